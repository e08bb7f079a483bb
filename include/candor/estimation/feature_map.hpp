#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/random.hpp"
#include "candor/estimation/detail/tables.hpp"
#include "candor/estimation/tail_map.hpp"

namespace candor {
namespace detail {

/// The work of a ridge regression grows with the cube of this.
inline constexpr Index max_point_columns = 1024;

}  // namespace detail

/// Turns rows of embeddings into the points that predictors work on. Each column has its tails
/// drawn in, and is centred and scaled. Columns beyond 1,024 are added to random others with a
/// random sign, which nearly keeps distances. `prepare_points` makes it.
///
/// @code
/// const candor::LabelShares given{{labels, K}};
/// const candor::FeatureMap map = candor::prepare_points(candor::par, embeddings, given).map;
/// const auto new_points = map.points(candor::par, std::as_const(queries).view());
/// @endcode
class FeatureMap {
 public:
  FeatureMap() = default;

  /// @cond
  /// It standardises these rows, of which there is at least one.
  template <Executor E, class T>
  FeatureMap(const E& executor, MatrixView<const T> rows, bool draw_in_tails = true)
      : tails_(static_cast<std::size_t>(rows.columns())),
        means_(tails_.size()),
        scales_(tails_.size()),
        weights_(std::min<std::size_t>(tails_.size(), detail::max_point_columns), 1) {
    // A row's adjacent columns come in one fetch.
    constexpr Index at_once = 8;
    const auto fit_columns = [&](Index run) {
      const Index first = run * at_once;
      std::vector values(static_cast<std::size_t>(std::min(at_once, rows.columns() - first)),
                         std::vector<double>(static_cast<std::size_t>(rows.rows())));
      for (Index i = 0; i < rows.rows(); ++i) {
        for (Index j = first; auto& column : values)
          VectorView{column}[i] = static_cast<double>(rows(i, j++));
      }
      for (Index j = first; auto& column : values) fit_column(column, j++, draw_in_tails);
    };
    executor.for_each(detail::divide_up(rows.columns(), at_once), fit_columns,
                      16 * at_once * rows.rows());
  }
  /// @endcond

  /// The columns of a row, and those of a point.
  [[nodiscard]] Index inputs() const { return std::ssize(means_); }
  [[nodiscard]] Index outputs() const { return std::ssize(weights_); }

  /// @cond
  /// What each of the points' columns is multiplied by in the end.
  [[nodiscard]] std::vector<double>& weights() { return weights_; }

  /// This map with one scale for all columns, as suits embeddings.
  [[nodiscard]] FeatureMap with_common_scale() const {
    FeatureMap result = *this;
    const double largest = std::ranges::max(scales_);
    for (double& scale : result.scales_) scale = scale > 0 ? largest : 0;
    return result;
  }
  /// @endcond

  /// A point for each of these rows, which have `inputs()` columns.
  template <Executor E, class T>
  [[nodiscard]] Matrix<float> points(const E& executor, MatrixView<const T> rows) const {
    detail::check_shape("FeatureMap", "rows", rows, {rows.rows(), inputs()});
    Matrix<float> result(rows.rows(), outputs());
    executor.for_each(
        rows.rows(), [&](Index i) { write_point(rows.row(i), &result(i, 0)); }, 4 * inputs());
    return result;
  }

  /// @cond
  template <Executor E>
  void save(const E& /*executor*/, CheckpointWriter& out) const {
    out.write("means", means_);
    out.write("scales", scales_);
    out.write("weights", weights_);
    TailMap::write_all(out, "tails", tails_);
  }

  /// The map whose records' names start with `part`.
  static FeatureMap read(CheckpointReader& in, const std::string& part) {
    using Numbers = std::vector<double>;
    const auto finite = detail::within(detail::finite);
    FeatureMap map;
    map.means_ = in.read<Numbers>(part + "means", finite);
    map.scales_ = detail::read_shaped<Numbers>(in, part + "scales", {map.inputs(), 1}, finite);
    map.weights_ = detail::read_shaped<Numbers>(
        in, part + "weights", {std::min(map.inputs(), detail::max_point_columns), 1}, finite);
    map.tails_ = TailMap::read_all(in, part + "tails", map.inputs());
    return map;
  }
  /// @endcond

 private:
  CANDOR_NOINLINE void fit_column(std::vector<double>& values, Index j, bool draw_in_tails) {
    const TailMap tail = VectorView{tails_}[j] = draw_in_tails ? TailMap::fit(values) : TailMap{};
    if (tail.softness > 0) std::ranges::transform(values, values.begin(), tail);
    const auto [low, high] = std::ranges::minmax(values);
    if (low == high) return;
    // In units of the range, no square overflows.
    const auto mean_of = [&, least = low, range = high - low](auto term) {
      const auto of_value = [=](double value) { return term((value - least) / range); };
      return detail::total_of(detail::input_vector(values), detail::OneThread{}, of_value) /
             static_cast<double>(values.size());
    };
    const double mean = mean_of([](double x) { return x; });
    const double square = mean_of([](double x) { return x * x; });
    VectorView{means_}[j] = low + mean * (high - low);
    // The least deviation keeps a column that is nearly always 0 from outweighing the others.
    VectorView{scales_}[j] = std::sqrt(std::max(square - mean * mean, 1.0 / 64)) * (high - low);
  }

  template <class T>
  CANDOR_NOINLINE void write_point(VectorView<const T> row, float* point) const {
    // A new row may lie anywhere, and must not overflow a distance.
    constexpr double farthest = 1e3;
    Random random = detail::random_for(detail::Stream::folded_columns, 0, 0);
    for (Index j = 0; j < inputs(); ++j) {
      const Index place = j < outputs() ? 2 * j : random.below(2 * outputs());
      const double scale = VectorView{scales_}[j];
      if (scale == 0) continue;
      const double x = VectorView{tails_}[j](static_cast<double>(row[j])) - VectorView{means_}[j];
      const double value = std::clamp(x / scale, -farthest, farthest);
      point[place / 2] +=
          static_cast<float>((place % 2 == 0 ? value : -value) * VectorView{weights_}[place / 2]);
    }
  }

  std::vector<TailMap> tails_;
  std::vector<double> means_;
  /// 0 for a constant column.
  std::vector<double> scales_;
  std::vector<double> weights_;
};

}  // namespace candor
