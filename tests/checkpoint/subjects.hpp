#pragma once

#include <functional>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include <candor/cpu/sequential.hpp>
#include <candor/policies.hpp>

#include "support/training.hpp"

// A small one of each stateful policy. The files in format_* belong to these, so never change them.
namespace test {

template <class Policy>
std::string saved(const Policy& policy) {
  std::ostringstream file;
  candor::save_checkpoint(candor::seq, policy, file);
  return file.str();
}

template <class Policy>
void load(Policy& policy, const std::string& bytes) {
  std::istringstream file{bytes};
  candor::load_checkpoint(candor::seq, policy, file);
}

struct Subject {
  std::function<std::string()> save;
  std::function<void(const std::string&)> load;
  /// Each returns the gradients that it has led to.
  std::function<std::vector<double>(Index epoch)> epoch;
  std::function<std::vector<double>()> step;
  /// These do nothing for a policy that shares no changes.
  std::function<void()> track_changes = [] {};
  std::function<std::string()> export_changes = [] { return std::string{}; };
  std::function<void(const std::string&)> merge_changes = [](const std::string& /*bytes*/) {};
};

using Subjects = std::map<std::string, Subject>;

inline std::vector<std::string> saved_all(const Subjects& subjects) {
  std::vector<std::string> files;
  for (const auto& entry : subjects) files.push_back(entry.second.save());
  return files;
}

struct Pupils {
  std::vector<Index> labels{0, 1, 2, 0, 1, 6};
  Index classes = 7;
  std::uint64_t seed = 5;

  [[nodiscard]] candor::CandidateSets sets() const {
    candor::CandidateSets result{classes};
    for (const Index label : labels) result.push_back({label, (label + 2) % 3});
    return result;
  }

  /// The last label is wrong.
  [[nodiscard]] Matrix<float> logits(Index epoch) const {
    Matrix<float> result(std::ssize(labels), classes);
    for (Index i = 0; i < result.rows(); ++i) {
      for (Index j = 0; j < classes; ++j) {
        result(i, j) =
            (j == i % 3 ? 4.0F : 0.0F) + static_cast<float>((i + j * (epoch + 2)) % 5) / 8;
      }
    }
    return result;
  }

  template <class Method>
  [[nodiscard]] std::vector<double> step(Method& method, const Matrix<float>& z) const {
    const std::vector<Index> ids{0, 1, 2, 3, 4, 5};
    Matrix<float> first = z;
    Matrix<float> second = z;  // NOLINT(performance-*): only some methods write to it.
    if constexpr (requires { method.members(); }) {
      method.step(candor::seq, ids, z, logits(9), first, second);
    } else if constexpr (requires { method.loss().heads; }) {
      method.step(candor::seq, ids, candor::Heads{z, z}, candor::Heads{first, second});
    } else {
      method.step(candor::seq, ids, z, first);
    }
    std::vector<double> both = flat(first);
    for (const double x : flat(second)) both.push_back(x);
    return both;
  }

  template <class Method>
  [[nodiscard]] Subject subject(Method original) const {
    const auto method = std::make_shared<Method>(std::move(original));
    const auto epoch = [method, *this](Index number) {
      const Matrix<float> z = logits(number);
      if constexpr (requires { Method::observes; }) {
        method->observe(candor::seq, std::vector<Index>{0, 1, 2, 3, 4, 5}, z, z);
      }
      method->begin_epoch(candor::seq, {number, 4});
      return step(*method, z);
    };
    Subject result{[method] { return saved(*method); },
                   [method](const std::string& bytes) { load(*method, bytes); }, epoch,
                   [method, *this] { return step(*method, logits(7)); }};
    if constexpr (requires { method->track_changes(); }) {
      result.track_changes = [method] { method->track_changes(); };
      result.export_changes = [method] { return candor::export_changes(candor::seq, *method); };
      result.merge_changes = [method](const std::string& bytes) {
        candor::merge_changes(candor::seq, *method,
                              std::vector{candor::export_changes(candor::seq, *method), bytes});
      };
    }
    return result;
  }

  [[nodiscard]] Subjects subjects() const {
    using namespace candor;
    const auto em = [&](std::optional<Index> kept) {
      return subject(
          direction_agnostic_em({labels, classes}, {.proxy = Proxy::data_set},
                                {.warm_up_epochs = 1, .seed = seed, .kept_classes = kept}));
    };
    const auto transition = [&](std::optional<Index> kept) {
      return subject(transition_em({labels, classes}, {.warm_up_epochs = 1, .kept_classes = kept}));
    };
    const Sparse scheduled{CrossEntropy{}, {.lambda = Schedule::linear(1, 9)}};
    return {
        {"fixed_labels", subject(Supervisor{scheduled, FixedLabels{labels, classes}})},
        {"fixed_candidates", subject(Supervisor{CrossEntropy{}, FixedCandidates{sets()}})},
        {"complementary_labels",
         subject(Supervisor{NegativeLearning{}, ComplementaryLabels{sets(), {seed}}})},
        {"proden", subject(proden(sets()))},
        {"proden_double", subject(proden<double>(sets()))},
        {"redistribution", subject(robust_pll(sets()))},
        {"transition_em", transition({})},
        {"transition_em_compact", transition(2)},
        {"pls_prior", em({})},
        {"pls_prior_compact", em(2)},
        {"pals", subject(pals(sets(), {.k = 2, .seed = seed}, ExactIndex{}))},
        {"pals_crowd",
         subject(pals(WeightedSets{sets().mask()}, {.k = 2, .seed = seed}, ExactIndex{}))},
        {"consensus", subject(Supervisor{CrossEntropy{}, Consensus{sets(),
                                                                   Matrix<float>(std::ssize(labels),
                                                                                 classes, 0.125F),
                                                                   {.seed = seed}}})},
        {"co_teaching", subject(CoTeaching{proden(sets()), {.noise_rate = 0.5, .ramp_epochs = 2}})},
        {"nlnl", subject(Nlnl{{labels, classes}, {.seed = seed}})},
    };
  }

  /// The other forms of `Consensus`, whose tables come from a fit.
  [[nodiscard]] Subjects fitted_subjects() const {
    using namespace candor;
    const auto held_out = [](const Pupils& pupils) {
      Matrix<float> table = pupils.logits(0);
      probabilities(seq, CrossEntropy{}, table, table);
      return table;
    };
    const Pupils many{labels, 40, seed};
    const Consensus listed{many.sets(), held_out(many), {.seed = seed, .kept_classes = 2}};
    std::vector<Vote> votes;
    for (Index i = 0; const Index label : labels) {
      votes.insert(votes.end(), {{i, 0, label}, {i, 1, i % 3}, {i, 2, i % 2}});
      ++i;
    }
    const Evidence evidence{Annotations{votes, std::ssize(labels), classes}, {{1, 1}, {4, 2}}};
    const Consensus weighed{weigh_evidence(seq, held_out(*this), evidence), {.seed = seed}};
    return {{"consensus_shortlists", many.subject(Supervisor{CrossEntropy{}, listed})},
            {"consensus_evidence", subject(Supervisor{CrossEntropy{}, weighed})}};
  }

  [[nodiscard]] Subjects all_subjects() const {
    Subjects all = subjects();
    all.merge(fitted_subjects());
    return all;
  }

  /// After two epochs.
  [[nodiscard]] Subjects trained() const { return trained(subjects()); }

  static Subjects trained(Subjects all) {
    for (const auto& entry : all) {
      for (const Index epoch : {0, 1}) entry.second.epoch(epoch);
    }
    return all;
  }
};

}  // namespace test
