#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "candor/cpu/integer_simd.hpp"
#include "candor/cpu/neighbours/points.hpp"

namespace candor::detail {

/// Points that are also kept in 16-bit integers, whose dot products cost half as much and bound the
/// scores:
///
///     stretch * score(a, b) <= scale_a scale_b dot(a, b) + bias_a + bias_b.
///
/// Rounding moves a row by at most e. For distances, rows are centred, and the triangle inequality
/// gives rounded^2 <= (1 + slack) distance^2 + 2 (1 + 1 / slack) (e_a^2 + e_b^2). Unlike a bound on
/// the dot product's error, that stays tight inside a narrow cluster.
template <class S>
class RoundedPoints : public Points<S> {
 public:
  struct Factors {
    float scale;
    float bias;
    /// Half of the rounded row's squared length. It is infinite where only exact scores will do.
    float half_square;
  };

  template <class E>
  RoundedPoints(const E& executor, Points<S> points)
      : Points<S>{std::move(points)},
        words_{this->size(), divide_up(this->rows().columns(), 2)},
        factors_(static_cast<std::size_t>(this->size())) {
    const Rows<S> centre = find_centre();
    executor.for_each(this->size(), [&](Index i) { round(i, centre[0]); }, this->rows().columns());
  }

  /// Each lane has two coordinates.
  [[nodiscard]] const Rows<S>& words() const { return words_; }
  [[nodiscard]] const Factors& factors(Index i) const { return factors_.data()[i]; }

  [[nodiscard]] float stretch() const {
    return static_cast<float>(by_distance() ? 1 + slack + 2 * score_rounding() : 1);
  }

  /// The score from the rounded rows' `dot` product, which needs no look at the rows. For a pair so
  /// close that their rounding would show, it is the exact one. Either way round it is the same.
  [[nodiscard]] float quick_score(Index i, Index j, float dot) const {
    const float halves = factors(i).half_square + factors(j).half_square;
    const auto score =
        static_cast<float>(double{dot} * (factors(i).scale * factors(j).scale) - halves);
    return score < -halves / 64 ? score : this->score(i, *this, j);
  }

  [[nodiscard]] float quick_score(Index i, Index j) const {
    typename Integers::Register sum(0);
    for (Index w = 0; w < words_.registers(); ++w)
      sum = Integers::add_pair_products(sum, words_[i][w], words_[j][w]);
    return quick_score(i, j, static_cast<float>(Integers::total(sum)));
  }

 private:
  using Real = Lanes<S>;
  using Integers = IntegerSimd<S>;

  static constexpr double slack = 1.0 / 128;

  [[nodiscard]] bool by_distance() const { return this->metric() != Metric::inner_product; }

  /// A lane's sum has a term per register.
  [[nodiscard]] double score_rounding() const { return rounding(this->rows().registers()); }

  /// The mean of a few rows.
  [[nodiscard]] Rows<S> find_centre() const {
    Rows<S> centre{1, this->rows().columns()};
    centre.fill(0);
    const Index count = by_distance() ? std::min<Index>(this->size(), 256) : 0;
    for (Index i = 0; i < count; ++i) {
      add_scaled(centre[0], 1 / static_cast<double>(count), this->rows()[i * this->size() / count],
                 centre.registers());
    }
    return centre;
  }

  CANDOR_NOINLINE CANDOR_FLATTEN void round(Index i, const Real* centre) {
    const Index registers = this->rows().registers();
    const Real* row = this->rows()[i];
    const double length =
        std::max<double>(std::sqrt(squared_distance(row, centre, registers)), Integers::min_length);
    const auto scale = static_cast<float>(length / Integers::full_scale);
    const Real inverse = 1 / scale;
    const auto centred = [&](Index r) { return r < registers ? row[r] - centre[r] : Real{0}; };
    typename Integers::Register square(0);
    for (Index w = 0; w < words_.registers(); ++w) {
      const Real word = words_[i][w] = Integers::pair(centred(2 * w), centred(2 * w + 1), inverse);
      square = Integers::add_pair_products(square, word, word);
    }
    // In steps of `scale`. Each coordinate moves by half of one, and by float's rounding.
    const double error = 0.51 * std::sqrt(static_cast<double>(this->rows().columns()));
    const double reach = Integers::full_scale * (1 + score_rounding()) + error;
    const double of_integers = by_distance()
                                   ? (1 + 1 / slack) * error * error - 0.5 * Integers::total(square)
                                   : error * reach;
    const double of_floats = (by_distance() ? rounding(0) : 2 * score_rounding()) * reach * reach;
    const auto step = static_cast<double>(scale);
    // As in `score`. Else a row of zeros would seem the nearest pivot of most rows.
    const double of_zero = this->metric() == Metric::cosine && this->is_zero(i) ? -0.5 : 0;
    factors_.data()[i] = {scale,
                          static_cast<float>((of_integers + of_floats) * step * step + of_zero),
                          static_cast<float>(by_distance() && of_zero == 0
                                                 ? 0.5 * Integers::total(square) * step * step
                                                 : infinity)};
  }

  Rows<S> words_;
  LargeVector<Factors> factors_;
};

}  // namespace candor::detail
