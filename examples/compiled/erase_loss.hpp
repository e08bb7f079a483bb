#pragma once

#include <memory>
#include <utility>

#include "compiled/instances.hpp"

// What lies behind an `AnyLoss`.
namespace compiled {

template <class L>
class Erased final : public ErasedLoss {
 public:
  explicit Erased(L loss) : loss_{std::move(loss)} {}

  [[nodiscard]] std::shared_ptr<const ErasedLoss> at(
      [[maybe_unused]] candor::Progress progress) const override {
    if constexpr (scheduled) return erase(loss_.at(progress));
    return erase(loss_);
  }

  [[nodiscard]] bool depends_on_epoch() const override {
    if constexpr (scheduled) return loss_.depends_on_epoch();
    return false;
  }

  candor::LossResult<> evaluate(const AnyExecutor& executor, const Batch<float>& batch,
                                MatrixView<float> gradient,
                                const candor::EvaluateOptions<float>& options) const override {
    return evaluate_in(executor, batch, gradient, options);
  }

  candor::LossResult<> evaluate(const AnyExecutor& executor, const Batch<double>& batch,
                                MatrixView<double> gradient,
                                const candor::EvaluateOptions<double>& options) const override {
    return evaluate_in(executor, batch, gradient, options);
  }

  void log_probabilities(const AnyExecutor& executor, MatrixView<const float> logits,
                         MatrixView<float> output) const override {
    candor::detail::write_loss_log_probabilities(executor, loss_, logits, output);
  }

  void log_probabilities(const AnyExecutor& executor, MatrixView<const double> logits,
                         MatrixView<double> output) const override {
    candor::detail::write_loss_log_probabilities(executor, loss_, logits, output);
  }

 private:
  static constexpr bool scheduled = candor::detail::names_at<L>;

  template <class T>
  static auto matrices_in(const Batch<T>& batch) {
    const candor::Supervision both{candor::Targets{batch.targets},
                                   candor::Candidates{batch.candidates}};
    if constexpr (!contains(L::needs, candor::Field::targets)) {
      return candor::detail::without<candor::Field::targets>(both);
    } else if constexpr (!contains(L::needs, candor::Field::candidates)) {
      return candor::detail::without<candor::Field::candidates>(both);
    } else {
      return both;
    }
  }

  template <class T>
  candor::LossResult<> evaluate_in(const AnyExecutor& executor, const Batch<T>& batch,
                                   MatrixView<T> gradient,
                                   const candor::EvaluateOptions<T>& options) const {
    using candor::detail::given;
    const auto on = [&](const auto& known) -> candor::LossResult<> {
      const auto r = loss_.evaluate(executor, batch.logits, known, gradient, options);
      return {r.value, {}, r.count, r.weight, r.non_finite_rows, r.first_non_finite_row};
    };
    const auto with_extras = [&](const auto& known) {
      const bool mixes = given(batch.mixup.partners);
      if (!mixes && !given(batch.weights)) return on(known);
      const T one = 1;
      const auto weighted = known.with(candor::Weights{
          given(batch.weights) ? batch.weights : VectorView{&one, batch.logits.rows(), 0}});
      return mixes ? on(weighted.with(batch.mixup)) : on(weighted);
    };
    if (given(batch.targets) || given(batch.candidates)) return with_extras(matrices_in(batch));
    return with_extras(candor::Supervision{candor::Labels{batch.labels}});
  }

  L loss_;
};

template <class L>
std::shared_ptr<const ErasedLoss> erase(const L& loss) {
  return std::shared_ptr<const ErasedLoss>{new Erased<L>{loss}};
}

#define CANDOR_ERASED(L) \
  CANDOR_EXTERN_LOSSES template std::shared_ptr<const ErasedLoss> erase(const L&);
CANDOR_EACH_LOSS(CANDOR_ERASED)

}  // namespace compiled
