#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "candor/core/random.hpp"
#include "candor/cpu/dense.hpp"
#include "candor/cpu/neighbours/duplicate_rows.hpp"
#include "candor/cpu/neighbours/points.hpp"

namespace candor::detail {

/// Splits a row, less the set's mean, into a head (its coordinates on the set's principal axes) and
/// the residual. The dot product of two rows is that of their heads plus that of their residuals,
/// and the first few coordinates say most of it. How good the axes are affects speed alone.
template <class S>
class Basis {
 public:
  template <class E>
  Basis(const E& executor, const Points<S>& points, std::span<const RowId> ids)
      : mean_{1, points.rows().columns()} {
    mean_.fill(0);
    // Distances do not depend on the origin, and bounds are tighter around the mean.
    if (points.metric() != Metric::inner_product) find_mean(points, ids);

    // A head longer than a third of the row costs more than it rules out.
    const Index count = std::min(max_axes, dimensions() / 3 / 16 * 16);
    if (count == 0 || std::ssize(ids) < std::max<Index>(1024, 4 * dimensions())) return;
    Random random{0};
    const Rows<S> fitted = sample(points, ids, 2048, random);
    // Power iteration. Orthogonalising in order also sorts the axes by their variance.
    Rows<S> axes = orthonormalised(sample(points, ids, count, random));
    for (int round = 0; round < 2; ++round) {
      const Rows<S> heads = product(executor, fitted.view(), Rows<S>::of(axes.view().transposed()));
      axes = orthonormalised(product(executor, heads.view().transposed(), fitted));
    }
    Rows<S> columns = Rows<S>::of(axes.view().transposed());
    const Rows<S> fresh = sample(points, ids, 256, random);
    if (energy(product(executor, fresh.view(), columns)) < min_share * energy(fresh)) return;
    axes_ = std::move(axes);
    columns_ = std::move(columns);
    leading_ = Rows<S>::of(axes_.view().slice(0, std::min(count, key_size)).transposed());
  }

  [[nodiscard]] Index dimensions() const { return mean_.columns(); }
  /// 0 where axes would not pay: for few rows, or variance that is spread evenly.
  [[nodiscard]] Index axes() const { return axes_.rows(); }

  [[nodiscard]] Rows<S> centred(const Points<S>& points, std::span<const RowId> ids) const {
    Rows<S> result{std::ssize(ids), dimensions()};
    Index i = 0;
    for (const RowId id : ids) {
      const Lanes<S>* row = points.rows()[id];
      std::transform(row, row + mean_.registers(), mean_[0], result[i++], std::minus<>{});
    }
    return result;
  }

  /// Returns the heads of centred rows, and leaves their residuals in their place.
  [[nodiscard]] Rows<S> take_heads(Rows<S>& rows) const {
    Rows<S> heads{rows.rows(), axes()};
    heads.fill(0);
    add_product(heads, 0, 1, rows.view(), columns_);
    add_product(rows, 0, -1, heads.view(), axes_);
    return heads;
  }

  /// A few leading coordinates of each row, by which to put near rows next to each other.
  template <class E>
  [[nodiscard]] Rows<S> keys(const E& executor, const Points<S>& points,
                             std::span<const RowId> ids) const {
    Rows<S> result{std::ssize(ids),
                   axes() > 0 ? leading_.columns() : std::min(dimensions(), key_size)};
    result.fill(0);
    for_each_run(executor, std::ssize(ids), 48, [&](Index first, Index count) {
      const Rows<S> rows = centred(points, run_of(ids, first, count));
      if (axes() > 0) return add_product(result, first, 1, rows.view(), leading_);
      for (Index i = 0; i < count; ++i) std::copy_n(rows[i], result.registers(), result[first + i]);
    });
    return result;
  }

 private:
  static constexpr Index max_axes = 192;
  static constexpr Index key_size = 32;
  /// With less of the variance in them, heads rule out too few pairs.
  static constexpr double min_share = 0.6;

  using Wide = typename S::template With<double>;

  void find_mean(const Points<S>& points, std::span<const RowId> ids) {
    const std::size_t step = 1 + ids.size() / 4096;
    Rows<S> sum{1, dimensions()};
    sum.fill(0);
    // Offsets from one row add up without the rounding that would swamp nearly identical rows.
    if (!ids.empty()) std::copy_n(points.rows()[ids[0]], mean_.registers(), mean_[0]);
    float count = 0;
    for (std::size_t at = 0; at < ids.size(); at += step) {
      ++count;
      add_scaled(sum[0], 1, centred(points, ids.subspan(at, 1))[0], sum.registers());
    }
    if (count > 0) add_scaled(mean_[0], 1 / count, sum[0], sum.registers());
  }

  /// Random centred rows, each of length 1 so that neither outliers nor the scale matter.
  Rows<S> sample(const Points<S>& points, std::span<const RowId> ids, Index count,
                 Random& random) const {
    std::vector<RowId> drawn(static_cast<std::size_t>(count));
    for (RowId& id : drawn) id = VectorView{ids}[random.below(std::ssize(ids))];
    Rows<S> rows = centred(points, drawn);
    for (Index i = 0; i < count; ++i) normalise(rows[i], rows.registers(), 1e-30F);
    return rows;
  }

  /// Scales to length 1, or to 0 if the squared length is not above `least`.
  template <class B>
  static void normalise(Lanes<B>* row, Index registers, typename B::Scalar least) {
    const auto squared = dot(row, row, registers);
    const Lanes<B> factor = squared > least ? 1 / std::sqrt(squared) : 0;
    for (Index j = 0; j < registers; ++j) row[j] *= factor;
  }

  /// Gram-Schmidt, twice over and in double, so that only the final rounding to float is left. A
  /// row that depends on the earlier ones becomes 0.
  static Rows<S> orthonormalised(const Rows<S>& rows) {
    Rows<Wide> wide = Rows<Wide>::of(rows.view());
    const Index registers = wide.registers();
    for (Index i = 0; i < wide.rows(); ++i) {
      normalise(wide[i], registers, 0);
      for (int pass = 0; pass < 2; ++pass) {
        for (Index j = 0; j < i; ++j) {
          add_scaled(wide[i], -dot(wide[i], wide[j], registers), wide[j], registers);
        }
      }
      normalise(wide[i], registers, 1e-16);
    }
    return Rows<S>::of(wide.view());
  }

  static double energy(const Rows<S>& rows) {
    return dot(rows[0], rows[0], rows.rows() * rows.registers());
  }

  Rows<S> mean_;
  Rows<S> axes_;
  /// The axes as columns: all, and the first few.
  Rows<S> columns_;
  Rows<S> leading_;
};

}  // namespace candor::detail
