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
};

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
    return {[method] { return saved(*method); },
            [method](const std::string& bytes) { load(*method, bytes); }, epoch,
            [method, *this] { return step(*method, logits(7)); }};
  }

  [[nodiscard]] std::map<std::string, Subject> subjects() const {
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

  /// After two epochs.
  [[nodiscard]] std::map<std::string, Subject> trained() const {
    auto all = subjects();
    for (const auto& entry : all) {
      for (const Index epoch : {0, 1}) entry.second.epoch(epoch);
    }
    return all;
  }
};

}  // namespace test
