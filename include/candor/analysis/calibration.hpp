#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/core/scratch.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/loss/detail/softmax.hpp"

// Whether a network's confidence matches how often it is right (Guo et al. 2017).
namespace candor {

/// For `calibration_error`.
struct CalibrationOptions {
  /// From 1 to a million: the number of equal ranges of confidence.
  Index bins = 15;
};

/// Returns the expected calibration error of `probabilities` (B x K) on B `labels`. The rows are
/// put in bins by their largest probability. The error is the gap between a bin's accuracy and its
/// mean confidence, averaged over the bins by their numbers of rows. It is 0 without rows.
/// @code
/// const double error = candor::calibration_error(candor::par, probabilities, labels);
/// @endcode
template <Executor E, MatrixLike Probabilities, VectorLike S>
double calibration_error(const E& executor, const Probabilities& probabilities, const S& labels,
                         CalibrationOptions options = {}) {
  constexpr std::string_view where = "calibration_error";
  const auto p = detail::input_matrix(probabilities);
  const auto truth = detail::input_vector(labels);
  detail::checked(where, "bins", options.bins, {'[', 1, 1e6, ']'});
  detail::check_labelled_probabilities(executor, where, p, truth);
  std::vector<double> gaps(static_cast<std::size_t>(options.bins));
  for (Index i = 0; i < p.rows(); ++i) {
    const Index top = detail::top_class(p.row(i));
    const auto confidence = static_cast<double>(p(i, top));
    const auto bin =
        static_cast<Index>(std::ceil(confidence * static_cast<double>(options.bins))) - 1;
    VectorView{gaps}[std::clamp<Index>(bin, 0, options.bins - 1)] +=
        confidence - (top == static_cast<Index>(truth[i]) ? 1 : 0);
  }
  double total = 0;
  for (const double gap : gaps) total += std::abs(gap);
  return total / static_cast<double>(std::max<Index>(p.rows(), 1));
}

namespace detail {

/// The derivative of a row's cross-entropy on softmax(scale z), with respect to the scale.
template <class Z, class Label>
struct TemperatureSlopeKernel {
  static constexpr int arrays = 2;

  MatrixView<const Z> logits;
  VectorView<const Label> labels;
  double scale;
  VectorView<ComputeType<Z>> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const Logits<Row> z = load_logits(row, logits);
    const Softmax<Row> softmax{row, z, scale};
    const auto own = row.pick(z.z, row.load(labels));
    const auto slope =
        row.sum([&](const auto& j) { return select(z.live(j), softmax.p(j) * (z.z[j] - own), 0); });
    row.store(output, select(z.usable(), slope, not_a_number));
  }
};

}  // namespace detail

/// Returns the temperature T in [0.001, 1000] under which softmax(logits / T) has the least
/// cross-entropy on `labels`, or 1 if T makes no difference. `logits` is B x K, and may hold
/// log-probabilities. Use rows that the network was not trained on. Throws `InvalidArgument` if a
/// row holds NaN or +inf, or masks its own label.
/// @code
/// const double temperature = candor::fit_temperature(candor::par, logits, labels);
/// @endcode
template <Executor E, MatrixLike Logits, VectorLike S>
double fit_temperature(const E& executor, const Logits& logits, const S& labels) {
  constexpr std::string_view where = "fit_temperature";
  using Z = detail::Element<Logits>;
  const auto z = detail::input_matrix(logits);
  const auto truth = detail::input_vector(labels);
  detail::check_space<E>(z, truth);
  detail::check_size(where, "labels", truth, detail::checked_shape(where, "logits", z).rows);
  detail::check_indices(where, "labels", truth, z.columns());
  const detail::Scratch<ComputeType<Z>> slopes{z.rows()};
  const auto slope_at = [&](double scale) {
    executor.for_each_row(
        z, detail::TemperatureSlopeKernel<Z, detail::Element<S>>{z, truth, scale, slopes.vector()});
    double total = 0;
    for (Index i = 0; i < z.rows(); ++i) {
      const auto slope = static_cast<double>(slopes.vector()[i]);
      if (!std::isfinite(slope)) {
        detail::fail(where, "logits[", i, "] holds NaN or +inf, or masks the row's label");
      }
      total += slope;
    }
    return total;
  };
  // The cross-entropy is convex in 1 / T, so its slope's sign leads to the least.
  double log_scale = 0;
  double reach = std::log(1000.0);
  for (int round = 0; round < 32; ++round) {
    const double slope = slope_at(std::exp(log_scale));
    if (slope == 0) break;
    reach /= 2;
    log_scale += slope > 0 ? -reach : reach;
  }
  return std::exp(-log_scale);
}

}  // namespace candor
