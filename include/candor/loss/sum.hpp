#pragma once

#include <array>
#include <cstddef>
#include <tuple>
#include <utility>

#include "candor/core/value_checks.hpp"
#include "candor/loss/detail/row_loss.hpp"

namespace candor {

/// A weighted sum of losses, computed from one softmax in one kernel. The parts may be `Pointwise`,
/// or any of the library's losses but `Sparse`, `Evidential`, `EmObjective` and `Rowwise`.
/// @code
/// const candor::Sum loss{{0.1, 1.0}, candor::CrossEntropy{}, candor::ReverseCrossEntropy{}};
/// candor::evaluate(candor::par, loss, logits, labels, gradient);
/// @endcode
template <class... Losses>
class Sum : public detail::SoftmaxLoss<Sum<Losses...>> {
  static_assert(sizeof...(Losses) > 0 && (detail::OnSoftmax<Losses> && ...),
                "candor: Sum adds the library's losses on a plain softmax, and Pointwise ones. "
                "Sparse goes around it");

 public:
  /// The number of losses.
  static constexpr std::size_t size = sizeof...(Losses);
  static constexpr Field needs = (Losses::needs | ...);
  /// @cond
  static constexpr int arrays = (1 + ... + (Losses::arrays - 1));
  /// @endcond

  /// Gives each loss the weight 1.
  explicit Sum(Losses... losses) : losses_{std::move(losses)...} { weights_.fill(1); }

  /// Takes a weight of at least 0 for each loss, in braces. Another number of weights does not
  /// compile.
  template <std::size_t N>
  Sum(const double (&weights)[N], Losses... losses)  // NOLINT(*-avoid-c-arrays)
      : losses_{std::move(losses)...} {
    static_assert(N == size, "candor: Sum takes one weight for each loss");
    weights_ = std::to_array(weights);
    detail::check_values("Sum", "weights", detail::input_vector(weights_), detail::non_negative);
  }

  [[nodiscard]] const std::array<double, size>& weights() const { return weights_; }
  [[nodiscard]] const std::tuple<Losses...>& losses() const { return losses_; }

  /// @cond
  template <std::size_t I = 0, class Row, class Known>
  CANDOR_HOST_DEVICE auto term(Row& row, const detail::Softmax<Row>& softmax,
                               const Known& truth) const {
    const auto own = detail::weighted(weights_[I], std::get<I>(losses_).term(row, softmax, truth));
    if constexpr (I + 1 == size) {
      return own;
    } else {
      return own + term<I + 1>(row, softmax, truth);
    }
  }
  /// @endcond

 private:
  std::array<double, size> weights_{};
  std::tuple<Losses...> losses_;
};

}  // namespace candor
