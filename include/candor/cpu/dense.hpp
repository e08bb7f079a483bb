#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "candor/core/concepts.hpp"
#include "candor/core/team.hpp"
#include "candor/cpu/memory.hpp"
#include "candor/cpu/simd.hpp"

// The matrix product under the search and the ridge regression. Eigen's would run on other threads,
// round by the size of the cache, and assume its caller's alignment in a program of mixed flags.
namespace candor::detail {

/// A matrix whose rows are whole, aligned registers. It starts uninitialised.
template <class S>
class Rows {
 public:
  using Real = Lanes<S>;
  using T = typename S::Scalar;

  Rows() = default;
  Rows(Index rows, Index columns)
      : rows_{rows},
        registers_{divide_up(columns, S::width)},
        memory_(static_cast<std::size_t>(rows_ * registers_)) {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index registers() const { return registers_; }
  /// With the padding.
  [[nodiscard]] Index columns() const { return registers_ * S::width; }

  Real* operator[](Index row) { return memory_.data() + row * registers_; }
  const Real* operator[](Index row) const { return memory_.data() + row * registers_; }

  MatrixView<T> view() { return {reinterpret_cast<T*>(memory_.data()), rows_, columns()}; }
  [[nodiscard]] MatrixView<const T> view() const {
    return {reinterpret_cast<const T*>(memory_.data()), rows_, columns()};
  }

  /// Fetches the start of a row, from where the processor goes on by itself.
  void prefetch(Index row) const {
    constexpr Index step = cache_line / sizeof(Real);
    for (Index r = 0; r < std::min(registers_, 20 * step); r += step) {
      detail::prefetch((*this)[row] + r);
    }
  }

  void fill(T value) { std::fill_n(memory_.data(), rows_ * registers_, Real{value}); }

  /// A copy of `source`, padded with zeros.
  template <class U>
  static Rows of(MatrixView<U> source) {
    Rows result{source.rows(), source.columns()};
    result.fill(0);
    const MatrixView<T> target = result.view();
    for (Index i = 0; i < source.rows(); ++i) {
      for (Index j = 0; j < source.columns(); ++j) target(i, j) = static_cast<T>(source(i, j));
    }
    return result;
  }

 private:
  Index rows_ = 0;
  Index registers_ = 0;
  LargeVector<Real> memory_;
};

/// A sum of `terms` products in float is off by at most this, relative to the lengths.
constexpr double rounding(Index terms) { return static_cast<double>(terms + 8) * 0x1p-24; }

/// The sum over all lanes of `add(i, sum)` applied for each register i, in a fixed order.
template <class S, class Add>
typename S::Scalar accumulate(Index registers, Add add) {
  using Real = Lanes<S>;
  std::array<Real, 4> sums{0, 0, 0, 0};
  Index i = 0;
  for (; i + 4 <= registers; i += 4) {
    unrolled<4>([&](auto n) { sums[n] = add(i + Index{n}, sums[n]); });
  }
  for (; i < registers; ++i) sums[0] = add(i, sums[0]);
  return S::first(
      S::fold((sums[0] + sums[1]) + (sums[2] + sums[3]), [](Real a, Real b) { return a + b; }));
}

template <class S>
CANDOR_NOINLINE CANDOR_FLATTEN auto dot(const Lanes<S>* a, const Lanes<S>* b, Index registers) {
  return accumulate<S>(registers, [&](Index i, Lanes<S> sum) { return fma(a[i], b[i], sum); });
}

template <class S>
CANDOR_NOINLINE CANDOR_FLATTEN auto squared_distance(const Lanes<S>* a, const Lanes<S>* b,
                                                     Index registers) {
  return accumulate<S>(registers,
                       [&](Index i, Lanes<S> sum) { return fma(a[i] - b[i], a[i] - b[i], sum); });
}

/// target += factor * source.
template <class S>
void add_scaled(Lanes<S>* target, math::Operand<S> factor, const Lanes<S>* source,
                Index registers) {
  for (Index i = 0; i < registers; ++i) target[i] = fma(source[i], factor, target[i]);
}

/// Adds `sign * a * b` to the rows of `c` from `first` on. `a` may have any strides.
template <class S>
CANDOR_NOINLINE CANDOR_FLATTEN void add_product(Rows<S>& c, Index first, float sign,
                                                MatrixView<const float> a, const Rows<S>& b) {
  using Real = Lanes<S>;
  constexpr std::size_t tall = 6;
  const Index inner = b.rows();
  for (Index j = 0; j < b.registers(); j += 2) {
    // At an edge the tile repeats its last row or column, and drops the copy.
    const Index second = std::min(j + 1, b.registers() - 1) - j;
    for (Index i = 0; i < a.rows(); i += Index{tall}) {
      std::array<const float*, tall> left;
      std::array<std::array<Real, 2>, tall> sums;
      unrolled<tall>([&](auto r) {
        left[r] = &a(std::min(i + Index{r}, a.rows() - 1), 0);
        sums[r] = {0, 0};
      });
      const Real* right = b[0] + j;
      for (Index k = 0; k < inner; ++k, right += b.registers()) {
        unrolled<tall>([&](auto r) {
          const Real x = left[r][k * a.column_stride()];
          sums[r] = {fma(x, right[0], sums[r][0]), fma(x, right[second], sums[r][1])};
        });
      }
      unrolled<tall>([&](auto r) {
        if (i + Index{r} >= a.rows()) return;
        Real* out = c[first + i + Index{r}] + j;
        out[0] = fma(sums[r][0], sign, out[0]);
        if (second == 1) out[1] = fma(sums[r][1], sign, out[1]);
      });
    }
  }
}

/// Calls `task(first, count)` for runs of `size` that cover [0, total), in parallel.
template <class E, class Task>
void for_each_run(const E& executor, Index total, Index size, const Task& task) {
  executor.for_each(
      divide_up(total, size),
      [&](Index run) { task(run * size, std::min(size, total - run * size)); }, heavy_task);
}

template <class E, class S>
Rows<S> product(const E& executor, MatrixView<const float> a, const Rows<S>& b) {
  Rows<S> c{a.rows(), b.columns()};
  c.fill(0);
  for_each_run(executor, a.rows(), 48, [&](Index first, Index count) {
    add_product(c, first, 1, a.slice(first, count), b);
  });
  return c;
}

/// The same between views. It takes `b` in panels, which fit the cache and keep float's sums short.
template <class S, class E>
void write_product(const E& executor, MatrixView<const float> a, MatrixView<const float> b,
                   MatrixView<float> output) {
  constexpr Index panel = 512;
  constexpr Index run = 48;
  Rows<S> c{a.rows(), b.columns()};
  c.fill(0);
  for (Index start = 0; start < b.rows(); start += panel) {
    const Index depth = std::min(panel, b.rows() - start);
    const Rows<S> right = Rows<S>::of(b.slice(start, depth));
    const MatrixView<const float> left = a.transposed().slice(start, depth).transposed();
    executor.for_each(
        divide_up(a.rows(), run),
        [&](Index n) {
          add_product(c, n * run, 1, left.slice(n * run, std::min(run, a.rows() - n * run)), right);
        },
        depth * right.columns());
  }
  const auto copy_row = [&](Index i) {
    each_entry(output.row(i), [row = &c.view()(i, 0)](Index j, float& x) { x = row[j]; });
  };
  executor.for_each(output.rows(), copy_row, divide_up(output.columns(), 4));
}

}  // namespace candor::detail
