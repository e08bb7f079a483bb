#pragma once

#include <array>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include <candor/policies.hpp>

#include "manual/updater.hpp"
#include "support/catch.hpp"

// Four epochs of each method on made-up logits, written once for the CPU and the device.
namespace test {

/// All that could be seen from outside, by name.
using Trace = std::map<std::string, std::vector<double>>;

inline constexpr std::array trained_methods{"sparse",
                                            "fixed",
                                            "complementary",
                                            "proden",
                                            "robust-pll",
                                            "transition",
                                            "transition variant",
                                            "em",
                                            "em variant",
                                            "pals",
                                            "pals variant",
                                            "nlnl",
                                            "consensus",
                                            "consensus variant",
                                            "consensus listed",
                                            "evidence",
                                            "own"};

inline void check_same(const Trace& actual, const Trace& expected, bool to_the_bit) {
  REQUIRE(actual.size() == expected.size());
  for (const auto& entry : expected) {
    CAPTURE(entry.first);
    if (to_the_bit) check_within(actual.at(entry.first), entry.second, 0, 0);
    check_close<float>(actual.at(entry.first), entry.second);
  }
}

/// Loads into `target` what `source` saves, and returns those bytes.
std::string pass_on(const auto& from, const auto& source, const auto& to, auto& target) {
  std::stringstream file;
  candor::save_checkpoint(from, source, file);
  candor::load_checkpoint(to, target, file);
  return file.str();
}

struct Lesson {
  static constexpr Index epochs = 4;
  static constexpr Index dimensions = 9;

  Index classes;
  Index batch;
  Index samples = 3 * batch;
  std::vector<Index> labels;
  candor::CandidateSets sets;
  Matrix<int> votes;
  /// Unless it is 0, it seeds a change to the last bit of each held-out probability.
  std::uint64_t nudge = 0;

  /// Sets have 1 to 40 candidates, as far as there are classes.
  explicit Lesson(Index count, Index rows = 32)
      : classes{count}, batch{rows}, sets{count}, votes(samples, count) {
    candor::Random random{1};
    for (Index i = 0; i < samples; ++i) {
      labels.push_back(i % 3 == 0 ? random.below(classes) : truth(i));
      std::vector set{labels.back()};
      const Index start = random.below(classes);
      for (Index n = i % 4 == 3 ? 39 - i / 4 % 40 : i % 4; n > 0; --n)
        set.push_back((start + 7 * n) % classes);
      sets.push_back(set);
      for (const Index j : sets[i]) votes(i, j) = 1 + static_cast<int>(random.below(4));
    }
  }

  /// The last classes, so that a long row's end is used.
  [[nodiscard]] Index truth(Index sample) const {
    return classes - 1 - sample / 3 % std::min<Index>(classes, 4);
  }

  /// Noise, and more in the column of each row's class.
  [[nodiscard]] Matrix<float> outputs(const std::vector<int>& ids, Index columns,
                                      Index step) const {
    Matrix<float> result(batch, columns);
    for (Index i = 0; i < batch; ++i) {
      const Index id = VectorView{ids}[i];
      candor::Random random{static_cast<std::uint64_t>(step), i, columns};
      for (Index j = 0; j < columns; ++j) result(i, j) = static_cast<float>(random.normal());
      result(i, truth(id) % columns) += classes > 100 ? 7 : 3;
    }
    return result;
  }
};

/// Shortlists take more classes than the other methods need.
inline Lesson small_lesson(const std::string& method) {
  return Lesson{method.ends_with("listed") ? 41 : 11};
}

/// For what follows from a fit, which can magnify rounding: beside the usual tolerance, `actual`
/// may be twice as far from the CPU's trace as that moves when the last bits of its input change.
void check_same_fit(const Trace& actual, Lesson lesson, const auto& on_cpu) {
  constexpr double largest_allowance = 2e-3;
  const Trace expected = on_cpu(lesson);
  std::map<std::string, double> moves;
  for (lesson.nudge = 1; lesson.nudge <= 4; ++lesson.nudge) {
    for (const auto& [name, values] : on_cpu(lesson)) {
      for (std::size_t n = 0; n < values.size(); ++n)
        moves[name] = std::fmax(moves[name], std::abs(values[n] - expected.at(name).at(n)));
    }
  }
  REQUIRE(actual.size() == expected.size());
  for (const auto& entry : expected) {
    CAPTURE(entry.first);
    check_within(actual.at(entry.first), entry.second, 1e-4,
                 2e-6 + std::min(2 * moves[entry.first], largest_allowance));
  }
}

/// If `resumed`, it goes on from a checkpoint twice an epoch.
Trace train_on_cpu(const std::string& method, const Lesson& lesson, bool resumed = false);

template <class S>
void note(Trace& trace, const std::string& name, const S& values) {
  const std::vector<double> numbers = flat(values);
  trace[name].insert(trace[name].end(), numbers.begin(), numbers.end());
}

template <class U>
void note_state(Trace& trace, const U& updater) {
  if constexpr (requires { updater.label_weights(); })
    note(trace, "state", updater.label_weights());
  if constexpr (requires { updater.targets; }) note(trace, "state", updater.targets);
  if constexpr (requires { updater.transition(); }) note(trace, "state", updater.transition());
  if constexpr (requires { updater.trust(); }) note(trace, "state", updater.posterior());
  if constexpr (requires { updater.mixture(); }) {
    for (Index i = 0; i < updater.samples(); ++i) note(trace, "state", updater.memory(i));
    note(trace, "chances", updater.mixture().chance_wrong);
    note(trace, "lost classes", updater.mixture().lost_classes);
    for (const candor::MixtureFit& fit : updater.mixture().fits) {
      note(trace, "fits",
           std::vector{fit.low.weight, fit.low.mean, fit.high.mean, fit.high.variance});
      note(trace, "rounds", std::vector<Index>{fit.rounds, fit.separated ? 1 : 0});
    }
  }
  if constexpr (requires { updater.graph(); }) {
    const candor::PseudoLabels& labels = updater.pseudo_labels();
    // Rounding may swap two neighbours that are about equally near.
    for (Index i = 0; i < updater.graph().neighbours.rows(); ++i) {
      std::vector<double> neighbours = flat(updater.graph().neighbours.row(i));
      std::ranges::sort(neighbours);
      note(trace, "neighbours", neighbours);
    }
    note(trace, "similarities", updater.graph().similarities);
    note(trace, "state", labels.posterior.matrix());
    note(trace, "selection", labels.labels);
    note(trace, "quotas", labels.quotas);
    note(trace, "counts", std::vector{labels.selected, updater.augmented()});
    note(trace, "training ids", updater.training_ids());
  }
}

template <class Rig, class S>
void note_supervision(Trace& trace, const S& known) {
  if constexpr (requires { known.labels; }) note(trace, "labels", Rig::fetch(known.labels));
  if constexpr (requires { known.targets; }) note(trace, "targets", Rig::fetch(known.targets));
  if constexpr (requires { known.candidates; }) note(trace, "sets", Rig::fetch(known.candidates));
  if constexpr (requires { known.weights; }) note(trace, "weights", Rig::fetch(known.weights));
  if constexpr (requires { known.class_totals; })
    note(trace, "totals", Rig::fetch(known.class_totals));
}

/// `Rig` can `place` data or a method, `fill` the data and `fetch` either. It has an `executor`,
/// says what happens `between_batches`, and makes a step `repeatable`.
template <class Rig, class Method>
Trace train(const Rig& rig, const Lesson& lesson, const Method& original) {
  const auto& executor = Rig::executor();
  auto method = Rig::place(original);
  std::vector<int> ids(static_cast<std::size_t>(lesson.batch));
  auto placed_ids = Rig::place(ids);
  const auto matrix = [&](Index columns) {
    return Rig::place(Matrix<float>(lesson.batch, columns));
  };
  auto features = matrix(Lesson::dimensions);
  auto clean = matrix(lesson.classes);
  auto noisy = matrix(lesson.classes);
  auto of_clean = matrix(lesson.classes);
  auto of_noisy = matrix(lesson.classes);
  const auto heads = [](auto& first, [[maybe_unused]] auto& second) {
    if constexpr (requires { original.loss().heads; }) {
      return candor::Heads{first, second};
    } else {
      return first.view();
    }
  };
  typename decltype(method)::Buffer buffer;
  auto step = rig.repeatable([&] {
    const auto known = method.read(executor, placed_ids, buffer);
    return std::pair{
        known, method.step(executor, placed_ids, heads(clean, noisy), heads(of_clean, of_noisy))};
  });

  Index steps = 0;
  const auto next_batch = [&](Index first, bool awkward) {
    for (Index i = 0; i < lesson.batch; ++i)
      VectorView{ids}[i] = static_cast<int>((first + i) * 5 % lesson.samples);
    if (awkward) ids[9] = ids[20] = ids[30] = ids[2];
    Matrix<float> logits = lesson.outputs(ids, lesson.classes, ++steps);
    Matrix<float> second = lesson.outputs(ids, lesson.classes, ++steps);
    Matrix<float> rows = lesson.outputs(ids, Lesson::dimensions, ++steps);
    if (awkward) logits(30, 1) = second(4, 0) = rows(20, 8) = static_cast<float>(nan);
    Rig::fill(placed_ids, ids);
    Rig::fill(clean, logits);
    Rig::fill(noisy, second);
    Rig::fill(features, rows);
  };
  Trace trace;
  for (Index epoch = 0; epoch < Lesson::epochs; ++epoch) {
    for (Index first = 0; Method::observes && first < lesson.samples; first += lesson.batch) {
      next_batch(first, epoch > 0 && first == 0);
      method.observe(executor, placed_ids, features, heads(clean, noisy));
      if (first == 0) rig.between_batches(method, original);
    }
    method.begin_epoch(executor, {epoch, Lesson::epochs});
    for (Index first = 0; first < lesson.samples; first += lesson.batch) {
      next_batch(first, first == lesson.batch);
      const auto& [known, result] = step();
      note_supervision<Rig>(trace, known);
      note(trace, "value", Rig::fetch(result).value);
      note(trace, "gradient", Rig::fetch(of_clean));
      note(trace, "noisy gradient", Rig::fetch(of_noisy));
      if (first == 0) rig.between_batches(method, original);
    }
    note_state(trace, Rig::fetch(method).updater());
  }
  return trace;
}

inline auto peers_for(const Lesson& lesson) {
  return candor::CoTeaching{candor::Supervisor{candor::CrossEntropy{},
                                               candor::FixedLabels{lesson.labels, lesson.classes}},
                            {.noise_rate = 0.6}};
}

/// The first network's gradient in epoch 5 of 9.
Matrix<float> co_teach_on_cpu(const Lesson& lesson, const std::vector<int>& ids);

/// By the probabilities alone, with them as the trained ones too, and by a `Consensus`.
std::array<candor::LabelAudit, 3> audit_on_cpu(const Matrix<float>& held_out,
                                               const candor::CandidateSets& given);

candor::LabelAudit audit_on_cpu(const candor::WeighedEvidence& evidence);

inline Trace trace_of(const candor::LabelAudit& audit) {
  Trace trace;
  note(trace, "transition", audit.transition);
  note(trace, "shares",
       std::array{audit.noise_rate, audit.disagreement, audit.wrong_share, audit.doubtful_share});
  note(trace, "warnings", audit.warnings.size());
  for (const candor::Verdict& row : audit.rows) {
    note(trace, "scores", row.score);
    note(trace, "classes",
         std::array{row.suggested, row.alternative, static_cast<Index>(row.kind)});
  }
  return trace;
}

/// Held-out probabilities that lean toward the truth, and differ from row to row.
inline Matrix<float> held_out_for(const Lesson& lesson) {
  Matrix<float> result(lesson.samples, lesson.classes);
  for (Index i = 0; i < lesson.samples; ++i) {
    candor::Random random{7, i};
    float total = 0;
    for (Index j = 0; j < lesson.classes; ++j) {
      total += result(i, j) =
          static_cast<float>(std::exp(random.normal() + (j == lesson.truth(i) ? 4 : 0)));
    }
    candor::Random side{lesson.nudge, i};
    for (Index j = 0; j < lesson.classes; ++j) {
      float& p = result(i, j) /= total;
      if (lesson.nudge != 0) p = std::nextafter(p, static_cast<float>(side.below(2)));
    }
  }
  return result;
}

/// Votes, of which every third row's are verified. It is made up, since nvcc cannot weigh evidence.
inline candor::WeighedEvidence evidence_for(const Lesson& lesson, bool with_verified = true) {
  candor::WeighedEvidence evidence;
  evidence.given = candor::LabelShares{{lesson.labels, lesson.classes}};
  evidence.probabilities = held_out_for(lesson);
  evidence.likelihood = Matrix<float>(lesson.samples, lesson.classes, 0.05F);
  for (Index i = 0; i < lesson.samples; ++i)
    evidence.likelihood(i, VectorView{lesson.labels}[i]) = 1;
  if (!with_verified) return evidence;
  evidence.corrected = evidence.probabilities;
  for (Index i = 0; i < lesson.samples; i += 3) {
    evidence.record.verified.push_back({i, lesson.truth(i)});
    evidence.record.checks.push_back({i, lesson.truth(i), 0.5});
    for (Index j = 0; j < lesson.classes; ++j)
      evidence.corrected(i, j) = j == lesson.truth(i) ? 1 : 0;
  }
  return evidence;
}

template <class Rig>
Trace train(const Rig& rig, const std::string& name, const Lesson& lesson) {
  using namespace candor;
  const Index classes = lesson.classes;
  const auto run = [&](const auto& method) { return train(rig, lesson, method); };
  const bool variant = name.ends_with("variant");
  const auto kept = variant ? std::optional<Index>{2} : std::nullopt;
  if (name == "sparse") {
    return run(Supervisor{Sparse{CrossEntropy{}, {.lambda = Schedule::geometric(1, 2)}},
                          FixedLabels{lesson.labels, classes}});
  }
  if (name == "fixed") return run(Supervisor{CrossEntropy{}, FixedCandidates{lesson.sets}});
  if (name == "complementary")
    return run(Supervisor{NegativeLearning{}, ComplementaryLabels{lesson.sets}});
  if (name == "nlnl")
    return run(Nlnl{{lesson.labels, classes},
                    {.selective_from = 0.2, .positive_from = 0.7, .threshold = 0.01}});
  if (name == "own") return run(Supervisor{CrossEntropy{}, manual::MovingAverage<>{lesson.sets}});
  if (name.starts_with("consensus")) {
    const auto listed = name.ends_with("listed") ? std::optional<Index>{4} : std::nullopt;
    const CandidateSets given = variant ? lesson.sets : CandidateSets{lesson.labels, classes};
    return run(Supervisor{CrossEntropy{},
                          Consensus{given, held_out_for(lesson), {.kept_classes = listed}}});
  }
  if (name == "evidence") return run(Supervisor{CrossEntropy{}, Consensus{evidence_for(lesson)}});
  if (name == "proden") return run(proden(lesson.sets));
  if (name == "robust-pll") return run(robust_pll(lesson.sets));
  if (name.starts_with("transition")) {
    return run(
        transition_em({lesson.labels, classes}, {.warm_up_epochs = 1, .kept_classes = kept}));
  }
  if (name.starts_with("em")) {
    return run(direction_agnostic_em({lesson.labels, classes},
                                     {.proxy = variant ? Proxy::data_set : Proxy::batch},
                                     {.warm_up_epochs = 2,
                                      .mixture = {.per_class = variant, .min_class_rows = 10},
                                      .kept_classes = kept}));
  }
  REQUIRE(name.starts_with("pals"));
  if (variant)
    return run(pals(WeightedSets{lesson.votes},
                    {.k = 40, .temperature = 0.1, .quota = Quota::own_count},
                    ExactIndex{{Metric::euclidean}}));
  return run(pals(lesson.sets, {.k = 5}, ExactIndex{}));
}

}  // namespace test
