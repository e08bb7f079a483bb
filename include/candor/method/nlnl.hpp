#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "candor/core/scratch.hpp"
#include "candor/label/complementary_labels.hpp"
#include "candor/label/fixed_labels.hpp"
#include "candor/loss/cross_entropy.hpp"
#include "candor/loss/negative_learning.hpp"
#include "candor/method/supervisor.hpp"

namespace candor {

/// For `Nlnl`.
struct NlnlOptions {
  /// In [0, 1] and in this order: the shares of training after which the second and third stage
  /// begin.
  double selective_from = 1.0 / 3;
  double positive_from = 2.0 / 3;
  /// gamma, in [0, 1): the probability that a label must pass in the third stage.
  double threshold = 0.5;
  std::uint64_t seed = 0;
};

/// The stages of `Nlnl`, in their order.
enum class NlnlStage : std::uint8_t {
  negative,            ///< `NegativeLearning` on every row.
  selective_negative,  ///< The same on the rows whose label has a probability above 1 / K.
  selective_positive,  ///< `CrossEntropy` on the rows whose label has one above the threshold.
};

/// NLNL (Kim et al. 2019). "It is not class k" is rarely wrong even if the label is, so training
/// starts with that, and ends on the labels that it has confirmed.
class Nlnl {
 public:
  explicit Nlnl(const FixedLabels& given, NlnlOptions options = {})
      : positive_{CrossEntropy{}, given},
        negative_{NegativeLearning{},
                  ComplementaryLabels{{given.labels(), given.classes()}, {options.seed}}},
        options_{options} {
    detail::checked("Nlnl", "selective_from", options.selective_from, detail::unit_interval);
    detail::checked("Nlnl", "positive_from", options.positive_from,
                    {'[', options.selective_from, 1, ']'});
    detail::checked("Nlnl", "threshold", options.threshold, {'[', 0, 1, ')'});
  }

  [[nodiscard]] const NlnlOptions& options() const { return options_; }

  /// As `Supervisor::set_checks`.
  void set_checks(LoopChecks checks) {
    positive_.set_checks(checks);
    negative_.set_checks(checks);
  }

  /// For `probabilities`: every stage means the softmax by its logits.
  [[nodiscard]] const CrossEntropy& loss() const { return positive_.loss(); }

  [[nodiscard]] NlnlStage stage() const {
    const Progress progress = negative_.progress();
    const double done = static_cast<double>(progress.epoch) / static_cast<double>(progress.epochs);
    if (done >= options_.positive_from) return NlnlStage::selective_positive;
    return done >= options_.selective_from ? NlnlStage::selective_negative : NlnlStage::negative;
  }

  template <Executor E>
  void begin_epoch(const E& executor, Progress progress) {
    negative_.begin_epoch(executor, progress);
  }

  /// As `Supervisor::step`. The result's `count` says how many rows were trained on.
  template <Executor E, VectorLike Ids, MatrixLike Logits, class Gradient>
  LossResult<> step(const E& executor, const Ids& ids, const Logits& logits, Gradient&& gradient,
                    const detail::OptionsFor<Logits>& options = {}) {
    using T = ComputeType<detail::Element<Logits>>;
    return detail::alone(executor, [&] {
      if (options.ignore_label) {
        detail::fail("Nlnl", "ignore_label is set, but the stages have different labels");
      }
      const auto given = positive_.read(executor, ids, positive_buffer_);
      const detail::Scratch<T> scratch{given.labels.size()};
      const VectorView<T> weights = scratch.vector();
      detail::check_shape("step", "logits", detail::input_matrix(logits),
                          {weights.size(), positive_.updater().classes()});
      if (stage() == NlnlStage::negative) {
        std::fill_n(weights.data(), weights.size(), T{0});
      } else {
        positive_.evaluate(executor, logits, given, no_gradient, {.row_values = weights});
      }
      // A row that is not finite stays in, so that it is reported.
      const double limit = loss_limit();
      for (Index i = 0; i < weights.size(); ++i) {
        weights[i] = std::isfinite(weights[i]) && static_cast<double>(weights[i]) >= limit ? 0 : 1;
      }

      if (stage() == NlnlStage::selective_positive) {
        return positive_.evaluate(executor, logits, given.with(Weights{weights}), gradient,
                                  options);
      }
      const auto others = negative_.read(executor, ids, negative_buffer_);
      // It learns nothing, but notices a missing `begin_epoch`.
      negative_.update(executor, ids, logits);
      for (Index i = 0; i < weights.size(); ++i) weights[i] *= others.weights[i];
      return negative_.evaluate(executor, logits,
                                detail::without<Field::weights>(others).with(Weights{weights}),
                                gradient, options);
    });
  }

  template <Executor E>
  void save(const E& executor, CheckpointWriter& out) const {
    out.write("policy", "Nlnl");
    out.save(executor, "negative", negative_);
  }

  template <Executor E>
  void load(const E& executor, CheckpointReader& in) {
    in.expect("policy", "Nlnl");
    in.load(executor, "negative", negative_);
    in.then([this] { options_.seed = negative_.updater().options().seed; });
  }

 private:
  /// The cross-entropy from which on a row is left out.
  [[nodiscard]] double loss_limit() const {
    if (stage() == NlnlStage::negative) return detail::infinity;
    if (stage() == NlnlStage::selective_positive) return -std::log(options_.threshold);
    return std::log(static_cast<double>(positive_.updater().classes()));
  }

  Supervisor<CrossEntropy, FixedLabels> positive_;
  Supervisor<NegativeLearning, ComplementaryLabels> negative_;
  SupervisionBuffer<> positive_buffer_;
  SupervisionBuffer<> negative_buffer_;
  NlnlOptions options_;
};

}  // namespace candor
