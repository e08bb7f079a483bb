#pragma once

#include "candor/loss/detail/row_loss.hpp"

namespace candor {

/// For `CrossEntropy`.
struct CrossEntropyOptions {
  /// r, in [0, 1]: the share of the target that is spread evenly over the classes.
  double smoothing = 0;
};

/// Cross-entropy, with optional label smoothing. With p the softmax of a row's logits, t its target
/// and r the smoothing, the row's loss is
///
///     -sum ((1 - r) t_j + r / K) log p_j
///
/// @code
/// const candor::CrossEntropy loss{{.smoothing = 0.1}};
/// candor::evaluate(candor::par, loss, logits, labels, gradient);
/// @endcode
class CrossEntropy : public detail::SoftmaxLoss<CrossEntropy> {
 public:
  /// @cond
  static constexpr bool is_light = true;
  /// @endcond

  CrossEntropy() = default;
  explicit CrossEntropy(CrossEntropyOptions options) : options_{options} {
    detail::checked("CrossEntropy", "smoothing", options.smoothing, detail::unit_interval);
  }

  [[nodiscard]] const CrossEntropyOptions& options() const { return options_; }

  /// @cond
  template <class Row, class Known>
  CANDOR_HOST_DEVICE auto term(Row& row, const detail::Softmax<Row>& softmax,
                               const Known& truth) const {
    using Real = typename Row::Real;
    const auto& logits = softmax.logits;
    const Real smoothing = options_.smoothing;
    const Real kept = 1 - options_.smoothing;
    const auto own = detail::expectation(row, softmax, truth.target, detail::Surprise{});
    Real even_share = 0;
    Real even_value = 0;
    if (options_.smoothing > 0) {
      const auto [log_product, classes] = row.sums([&](const auto& j) {
        return std::array{select(logits.live(j), softmax.log_p(j), 0),
                          select(logits.live(j), 1, 0)};
      });
      even_share = smoothing / classes;
      even_value = -even_share * log_product;
    }
    return detail::make_term(
        fma(kept, own.value, even_value), fma(kept, own.total_slope, -smoothing),
        [kept, even_share, z = logits.z, slope = own.slope](const auto& j) {
          return kept * slope(j) - select(detail::is_live(z[j]), even_share, 0);
        });
  }
  /// @endcond

 private:
  CrossEntropyOptions options_;
};

}  // namespace candor
