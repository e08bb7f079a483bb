#pragma once

#include <cmath>
#include <cstdint>

#include "candor/label/complementary_labels.hpp"
#include "candor/label/fixed_labels.hpp"
#include "candor/loss/cross_entropy.hpp"
#include "candor/loss/negative_learning.hpp"
#include "candor/loss/sum.hpp"
#include "candor/method/supervisor.hpp"

namespace candor {

/// For `Nlnl`.
struct NlnlOptions {
  /// In [0, 1] and in this order: the shares of training after which the second and third stage
  /// begin.
  double selective_from = 1.0 / 3;
  double positive_from = 2.0 / 3;
  /// In [0, 1): the third stage trains on the rows whose label has a probability above this.
  double threshold = 0.5;
  std::uint64_t seed = 0;
};

/// The stages of `Nlnl`, in their order.
enum class NlnlStage : std::uint8_t {
  negative,            ///< `NegativeLearning` on every row.
  selective_negative,  ///< The same on the rows whose label has a probability above 1 / K.
  selective_positive,  ///< `CrossEntropy` on the rows whose label has one above the threshold.
};

namespace detail {

/// The given labels, beside complementary ones.
template <class Space>
struct PositiveLabels {
  static constexpr Field field = Field{1U << 31U};
  VectorView<const Index, Space> positive_labels;
};

template <class Space>
class NlnlLabels : public BasicComplementaryLabels<Space> {
 public:
  using BasicComplementaryLabels<Space>::BasicComplementaryLabels;

  template <Executor E>
  Supervision<Labels<Index, Space>, Weights<float, Space>, Complementary, PositiveLabels<Space>>
  read(const E& executor, VectorView<const Index, Space> batch,
       SupervisionBuffer<float, Space>& buffer) const {
    const auto both = buffer.labels(2 * batch.size());
    const auto negative = both.slice(0, batch.size());
    const auto given_labels = both.slice(batch.size(), batch.size());
    const auto weights = buffer.weights(batch.size());
    this->draw(executor, batch, negative, weights);
    const auto ids = executor.checked_ids("read", batch, this->samples());
    const SetsView given = this->candidates().view();
    executor.for_each(ids.size(), [=] CANDOR_KERNEL(Index i) {
      const Index id = ids[i];
      given_labels[i] = id < 0 ? -1 : given[id][0];
    });
    return {{negative}, {weights}, {}, {given_labels}};
  }
};

/// The stage's loss on the stage's rows. All stages run the same kernels, so that a captured graph
/// follows them.
class NlnlLoss {
 public:
  static constexpr Field needs = Field::labels | Field::weights | Field::complementary;

  NlnlLoss(NlnlOptions options, Index classes, Progress progress = {})
      : options_{options}, classes_{classes} {
    checked("Nlnl", "selective_from", options.selective_from, unit_interval);
    checked("Nlnl", "positive_from", options.positive_from, {'[', options.selective_from, 1, ']'});
    checked("Nlnl", "threshold", options.threshold, {'[', 0, 1, ')'});
    const double done = static_cast<double>(progress.epoch) / static_cast<double>(progress.epochs);
    if (done >= options.positive_from) {
      rows_ = {NlnlStage::selective_positive, -std::log(options.threshold)};
      losses_ = {{0.0, 1.0}, {}, {}};
    } else if (done >= options.selective_from) {
      rows_ = {NlnlStage::selective_negative, std::log(static_cast<double>(classes))};
    }
  }

  [[nodiscard]] const NlnlOptions& options() const { return options_; }
  [[nodiscard]] NlnlStage stage() const { return rows_.stage; }
  [[nodiscard]] NlnlLoss at(Progress progress) const { return {options_, classes_, progress}; }

  template <class E, class Z, class S, class G, class Space = SpaceOf<E>>
  ResultIn<Space, NoTerms> evaluate(const E& executor, MatrixView<const Z, Space> logits,
                                    const S& known, MatrixView<G, Space> gradient,
                                    const EvaluateOptions<ComputeType<Z>, Space>& options) const {
    using T = ComputeType<Z>;
    if (options.ignore_label)
      fail("Nlnl", "ignore_label is set, but the stages have different labels");
    const auto label_memory = executor.template scratch<Index>(logits.rows());
    const auto weight_memory = executor.template scratch<T>(logits.rows());
    const auto labels = label_memory.vector();
    const auto weights = weight_memory.vector();
    // Until a row is judged, its weight holds its cross-entropy.
    CrossEntropy{}.evaluate(executor, logits, Supervision{Labels{known.positive_labels}},
                            MatrixView<G, Space>{}, {.row_values = weights});
    const auto rows = executor.hold(rows_);
    executor.for_each(logits.rows(), [=] CANDOR_KERNEL(Index i) {
      const bool is_positive = rows->stage == NlnlStage::selective_positive;
      // A row that is not finite stays in, so that it is reported.
      const bool left_out =
          std::isfinite(weights[i]) && static_cast<double>(weights[i]) >= rows->loss_limit;
      labels[i] = is_positive ? known.positive_labels[i] : known.labels[i];
      weights[i] = !left_out && (is_positive || known.weights[i] > 0) ? 1 : 0;
    });
    return losses_.evaluate(executor, logits,
                            without<Field::labels>(without<Field::weights>(known))
                                .with(Labels{labels})
                                .with(Weights{weights}),
                            gradient, options);
  }

  /// Which rows a stage takes.
  struct Rows {
    NlnlStage stage = NlnlStage::negative;
    /// The cross-entropy from which on a row is left out.
    double loss_limit = infinity;
  };

 private:
  NlnlOptions options_;
  Index classes_;
  Rows rows_;
  Sum<NegativeLearning, CrossEntropy> losses_{{1.0, 0.0}, {}, {}};
};

}  // namespace detail

/// NLNL, or negative learning for noisy labels. Training begins on complementary labels: for a
/// random class other than a sample's label, "it is not this class" is rarely wrong even if the
/// label is. It ends with cross-entropy on the labels that the network then agrees with (Kim et al.
/// 2019).
///
/// It is a `Supervisor`, and `begin_epoch` chooses the `NlnlStage`. The `count` in a step's result
/// says how many rows were trained on. The option `ignore_label` throws `InvalidArgument`.
/// @code
/// candor::Nlnl method{{labels, K}};
/// method.begin_epoch(candor::par, {.epoch = epoch, .epochs = epochs});
/// const candor::Index used = method.step(candor::par, ids, net.forward(ids), gradient).count;
/// @endcode
template <class Space>
class BasicNlnl : public Supervisor<detail::NlnlLoss, detail::NlnlLabels<Space>> {
  using Base = Supervisor<detail::NlnlLoss, detail::NlnlLabels<Space>>;

 public:
  /// `given` is `{labels, K}`.
  explicit BasicNlnl(const FixedLabels& given, NlnlOptions options = {})
      : Base{{options, given.classes()},
             detail::NlnlLabels<Space>{{given.labels(), given.classes()}, {options.seed}}} {}

  [[nodiscard]] NlnlOptions options() const {
    NlnlOptions result = Base::loss().options();
    result.seed = this->updater().options().seed;
    return result;
  }

  /// The loss to pass to `probabilities`, which in every stage are the softmax of the logits.
  [[nodiscard]] static CrossEntropy loss() { return {}; }
  /// The stage of the current epoch.
  [[nodiscard]] NlnlStage stage() const { return Base::loss().stage(); }

  /// Writes the epoch and the seed, for `save_checkpoint`.
  template <Executor E>
  void save(const E& executor, CheckpointWriter& out) const {
    out.write("policy", "Nlnl");
    out.save(executor, "negative", static_cast<const Base&>(*this));
  }

  /// Reads what `save` wrote, for `load_checkpoint`.
  template <Executor E>
  void load(const E& executor, CheckpointReader& in) {
    in.expect("policy", "Nlnl");
    in.load(executor, "negative", static_cast<Base&>(*this));
  }

  /// @cond
  explicit BasicNlnl(detail::Unfilled unfilled) : Base{unfilled} {}
  /// @endcond
};

/// NLNL on the host.
using Nlnl = BasicNlnl<Host>;

}  // namespace candor
