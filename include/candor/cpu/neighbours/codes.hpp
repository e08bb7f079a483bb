#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "candor/cpu/integer_simd.hpp"
#include "candor/cpu/layouts.hpp"
#include "candor/cpu/neighbours/basis.hpp"

namespace candor::detail {

/// Rows in 16-bit integers, from which an upper bound on any pair's score follows in stages.
///
/// A row's code is its head and then its residual, times 32000 over its length. After a stage,
///
///     score(a, b) <= scale_a scale_b (sum so far) + tail_a tail_b + bias_a + bias_b.
///
/// The tail is the length of the coordinates still to come (Cauchy-Schwarz), raised to
/// sqrt(tail^2 + error length^2). By the same inequality, that covers an error of up to
/// error length_a length_b from rounding. The bias is 0, or about -length^2 / 2 for distances.
///
/// A panel holds as many rows as a register has lanes, each row in its lane: the scales, the
/// biases, each stage's tails, and then words of two coordinates each.
template <class S>
class Codes {
 public:
  using Real = Lanes<S>;

  static constexpr Index scale_at = 0;
  static constexpr Index bias_at = 1;
  static constexpr Index tails_at = 2;
  /// Rows are padded to a multiple of this with ones whose bound is NaN.
  static constexpr Index multiple = 2 * S::width;

  template <class E>
  Codes(const E& executor, const Basis<S>& basis, const Points<S>& points,
        std::span<const RowId> ids) {
    for (const Index end : {16, 32, 64, 96, 128}) {
      if (end < basis.axes()) stage_ends_.push_back(end / 2);
    }
    if (basis.axes() > 0) stage_ends_.push_back(basis.axes() / 2);
    stage_ends_.push_back((basis.axes() + basis.dimensions()) / 2);
    const Index padded = divide_up(std::ssize(ids), multiple) * multiple;
    panels_ = Rows<S>{padded / S::width, (words_at() + stage_ends_.back()) * S::width};
    for_each_run(
        executor, padded, 3 * std::max<Index>(multiple, 16), [&](Index first, Index count) {
          encode(basis, points, run_of(ids, first, std::min(count, std::ssize(ids) - first)), first,
                 count);
        });
  }

  /// Where each stage ends, in words. The last one is the residual.
  [[nodiscard]] VectorView<const Index> stage_ends() const { return stage_ends_; }
  [[nodiscard]] Index words_at() const { return tails_at + std::ssize(stage_ends_); }
  [[nodiscard]] const Real* panel_of(Index row) const { return panels_[row / S::width]; }

 private:
  static constexpr double full_scale = IntegerSimd<S>::full_scale;
  static constexpr double min_length = IntegerSimd<S>::min_length;

  /// Quantising moves each of two rows by sqrt(coordinates) / 2 steps at most. The sums behind a
  /// head's coordinates move it by sqrt(axes) roundings, and the tails and the score add a few.
  static double error_of(const Basis<S>& basis) {
    const Index coordinates = basis.axes() + basis.dimensions();
    return 1.02 * std::sqrt(static_cast<double>(coordinates)) / full_scale +
           (2.5 * std::sqrt(static_cast<double>(basis.axes())) + 5) * rounding(coordinates);
  }

  CANDOR_NOINLINE CANDOR_FLATTEN void encode(const Basis<S>& basis, const Points<S>& points,
                                             std::span<const RowId> ids, Index first,
                                             Index padded) {
    using Layout = RowsAcrossLanes<S>;
    Rows<S> rows = basis.centred(points, ids);
    std::vector<float> squares(static_cast<std::size_t>(padded), static_cast<float>(not_a_number));
    for (Index i = 0; i < rows.rows(); ++i) {
      VectorView{squares}[i] = dot(rows[i], rows[i], rows.registers());
    }
    const Rows<S> heads = basis.take_heads(rows);

    Rows<S> coordinates{basis.axes() + basis.dimensions(), S::width};
    for (Index i = 0; i < padded; i += S::width) {
      const Index from = std::min(i, rows.rows() - 1);
      const RowRange range{from, std::min(S::width, rows.rows() - from)};
      if (basis.axes() > 0) Layout::load(heads.view(), range, coordinates[0], 0);
      Layout::load(std::as_const(rows).view(), range, coordinates[basis.axes()], 0);

      Real* panel = panels_[(first + i) / S::width];
      const Real square = S::load(squares.data() + i);
      const Real reach = select(square > min_length * min_length, square, min_length * min_length);
      panel[bias_at] = points.metric() == Metric::inner_product
                           ? 0 * square
                           : 4 * rounding(basis.dimensions()) * reach - 0.5 * square;
      panel[scale_at] = sqrt(reach) / full_scale;
      pack(coordinates[0], error_of(basis) * reach, panel);
    }
  }

  void pack(const Real* coordinates, Real tail_square, Real* panel) const {
    const Real inverse = 1 / panel[scale_at];
    Real* words = panel + words_at();
    for (Index stage = stage_ends().size() - 1; stage >= 0; --stage) {
      panel[tails_at + stage] = sqrt(tail_square);
      for (Index word = stage > 0 ? stage_ends()[stage - 1] : 0; word < stage_ends()[stage];
           ++word) {
        const Real low = coordinates[2 * word];
        const Real high = coordinates[2 * word + 1];
        words[word] = IntegerSimd<S>::pair(low, high, inverse);
        tail_square += fma(low, low, high * high);
      }
    }
  }

  std::vector<Index> stage_ends_;
  Rows<S> panels_;
};

}  // namespace candor::detail
