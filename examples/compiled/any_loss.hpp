#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include <candor/candor.hpp>

// A loss that is chosen at run time, for the CPU. A batch costs it one virtual call.
namespace compiled {

using candor::Index;
using candor::MatrixView;
using candor::VectorView;

/// The threads of `seq` or of a `Parallel`, which must outlive them.
class AnyThreads {
 public:
  explicit AnyThreads(const candor::Sequential& /*executor*/) {}
  explicit AnyThreads(const candor::Parallel& executor) : parallel_{&executor} {}

  [[nodiscard]] Index concurrency() const {
    return parallel_ != nullptr ? parallel_->concurrency() : 1;
  }

 protected:
  void run(Index workers, candor::detail::TaskRef task) const {
    parallel_->for_each(workers, task, candor::detail::heavy_task);
  }

 private:
  const candor::Parallel* parallel_ = nullptr;
};

using AnyExecutor = candor::detail::CpuExecutor<AnyThreads, candor::detail::NativeIsa>;

/// Checked arguments. A field that is not given is a default view.
template <class T>
struct Batch {
  MatrixView<const T> logits{};
  VectorView<const Index> labels{};
  MatrixView<const T> targets{};
  MatrixView<const std::uint8_t> candidates{};
  VectorView<const T> weights{};
  candor::Mixup<Index> mixup{};
};

template <class T>
struct LossIn {
  virtual ~LossIn() = default;
  virtual candor::LossResult<> evaluate(const AnyExecutor& executor, const Batch<T>& batch,
                                        MatrixView<T> gradient,
                                        const candor::EvaluateOptions<T>& options) const = 0;
  virtual void log_probabilities(const AnyExecutor& executor, MatrixView<const T> logits,
                                 MatrixView<T> output) const = 0;
};

struct ErasedLoss : LossIn<float>, LossIn<double> {
  [[nodiscard]] virtual std::shared_ptr<const ErasedLoss> at(candor::Progress progress) const = 0;
  [[nodiscard]] virtual bool depends_on_epoch() const = 0;
};

/// It is compiled for the losses that instances.hpp lists. For another, include erase_loss.hpp.
template <class L>
std::shared_ptr<const ErasedLoss> erase(const L& loss);

/// A `Loss` that stands for any with one head that needs no more than these fields. It takes float
/// or double, and its result has no terms.
template <candor::Field Needs>
class AnyLoss : public candor::detail::RowLoss<AnyLoss<Needs>> {
 public:
  static constexpr candor::Field needs = Needs;

  template <class L>
    requires(candor::contains(Needs, L::needs) && !std::is_same_v<L, AnyLoss>)
  AnyLoss(const L& loss) : loss_{erase(loss)} {}

  [[nodiscard]] AnyLoss at(candor::Progress progress) const {
    AnyLoss result = *this;
    result.loss_ = loss_->at(progress);
    return result;
  }

  [[nodiscard]] bool depends_on_epoch() const { return loss_->depends_on_epoch(); }

  template <class E, class T, class S>
  candor::LossResult<> evaluate(const E& executor, MatrixView<const T> logits, const S& known,
                                MatrixView<T> gradient, candor::EvaluateOptions<T> options) const {
    using candor::Field;
    constexpr bool dense = candor::contains(S::fields, Field::targets) ||
                           candor::contains(S::fields, Field::candidates);
    Batch<T> batch{logits};
    if constexpr (!dense) batch.labels = known.labels;
    if constexpr (candor::contains(S::fields, Field::targets)) batch.targets = known.targets;
    if constexpr (candor::contains(S::fields, Field::candidates))
      batch.candidates = known.candidates;
    if constexpr (candor::contains(S::fields, Field::weights)) batch.weights = known.weights;
    if constexpr (candor::contains(S::fields, Field::mixup)) batch.mixup = known;
    // The loss gets only the matrices that it reads, so what the other fields say goes into
    // weights.
    const bool reweighted =
        dense && (options.ignore_label || candor::detail::given(options.class_weights));
    const auto weights = executor.template scratch<T>(reweighted ? logits.rows() : 0);
    if (reweighted) {
      for (Index i = 0; i < logits.rows(); ++i)
        weights.vector()[i] = static_cast<T>(candor::detail::row_weight(known, options, i));
      batch.weights = weights.vector();
      options.ignore_label.reset();
      options.class_weights = {};
    }
    return in<T>().evaluate(AnyExecutor{executor}, batch, gradient, options);
  }

  template <class E, class T>
  void log_probabilities(const E& executor, MatrixView<const T> logits,
                         MatrixView<T> output) const {
    in<T>().log_probabilities(AnyExecutor{executor}, logits, output);
  }

 private:
  template <class T>
  [[nodiscard]] const LossIn<T>& in() const {
    return *loss_;
  }

  std::shared_ptr<const ErasedLoss> loss_;
};

}  // namespace compiled
