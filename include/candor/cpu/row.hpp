#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cstddef>
#include <tuple>
#include <type_traits>

#include "candor/cpu/layouts.hpp"
#include "candor/cpu/lookahead.hpp"
#include "candor/math/lanes.hpp"

namespace candor::detail {

/// The row interface that every formula is written against, for the CPU.
///
/// To a formula this is one row. A `Real` is one number of that row, an `Array` has one per class,
/// and `j` stands for a class. In truth the lanes hold several rows or several classes, as `Layout`
/// has it. Arrays made by a copy of a row are free again when that copy is gone.
template <class Layout>
class CpuRow {
 public:
  using Real = typename Layout::Real;

  struct Class {
    Index slot;
    Real number;
  };

  struct Array {
    Real* slots;
    Real& operator[](const Class& j) const { return slots[j.slot]; }
  };

  /// How many registers `arrays` arrays take.
  static constexpr Index scratch_size(Index classes, Index arrays) {
    return arrays * (divide_up(classes, Layout::classes_per_register) + 1);
  }

  CpuRow(RowRange range, Index classes, VectorView<Real> scratch, Lookahead& ahead)
      : range_{range},
        ahead_{&ahead},
        classes_{classes},
        slots_{divide_up(classes, Layout::classes_per_register)},
        free_{scratch.data()},
        end_{scratch.data() + scratch.size()} {}

  Array array() {
    const Array result{free_};
    // The spare slot keeps arrays whose size is a power of two out of each other's cache sets.
    free_ += slots_ + 1;
    assert(free_ <= end_ && "the kernel declares too few arrays");
    return result;
  }

  /// An array that is seldom touched, but must last. A kernel gives each of them its own `Number`.
  template <int Number>
  Array running_total() {
    return array();
  }

  /// This row's array in memory of the executor's `kept_size`, as an earlier kernel has left it.
  /// `padding` is what it holds beyond the classes. Unless it is `needed`, it must not be read.
  template <class T>
  Array kept(T* memory, double /*padding*/ = 0, bool needed = true) const {
    const Array result{reinterpret_cast<Real*>(memory) + range_.first / Layout::rows * slots_};
    if constexpr (looks_ahead) {
      if (needed) ahead_->expect(result.slots, slots_, 1);
    }
    return result;
  }

  /// An array to fill and then to `keep` in `memory`. Here it lies there from the start.
  template <class T>
  Array to_keep(T* memory) const {
    return kept(memory);
  }

  template <class T>
  static void keep(T* /*memory*/, Array /*values*/) {}

  /// This row's entry of `source` or, with `order`, the entry of the row that `order` names for it.
  template <class U>
  [[nodiscard]] Real load(VectorView<const U> source, const Index* order = nullptr) const {
    return Layout::load(source, {range_.first, range_.count, order});
  }

  template <class U>
  Array load(const MatrixView<const U>& source, double padding, const Index* order = nullptr) {
    const Array result = array();
    Layout::load(source, {range_.first, range_.count, order}, result.slots, padding);
    if (order == nullptr) expect(source);
    return result;
  }

  /// The padding is 0.
  Array load(const SparseRows<typename Real::Scalar>& source, const Index* order) {
    const Array result = array();
    Layout::load(source, {range_.first, range_.count, order}, result.slots, classes_);
    return result;
  }

  /// Numbers that are the same for every row: one per class, padded to a multiple of `max_lanes`.
  template <class T>
  static Real of_class(const T* values, const Class& j) {
    return Layout::of_class(values, j.slot);
  }

  template <class U>
  void store(VectorView<U> target, Real value) const {
    Layout::store(target, range_, value);
  }

  template <class U>
  void store(const MatrixView<U>& target, Array values) const {
    Layout::store(target, range_, values.slots);
    expect(target);
  }

  /// Sets `values` to `value(j)`, which may read them. With a `target`, the outcome goes there
  /// instead, for the most part directly, and `values` are lost.
  template <class U, class Value>
  void write(Array values, const MatrixView<U>* target, Value value) const {
    using T = typename Real::Scalar;
    if constexpr (Layout::rows == 1 && std::is_same_v<U, T>) {
      constexpr Index width = Layout::classes_per_register;
      const bool adjacent = target != nullptr && target->column_stride() == 1;
      const Index direct = adjacent ? target->columns() / width : 0;
      T* const spare = reinterpret_cast<T*>(values.slots);
      T* const start = adjacent ? &(*target)(range_.first, 0) : spare;
      each([&](const Class& j) {
        Layout::Backend::store((j.slot < direct ? start : spare) + j.slot * width, value(j));
      });
      if (target == nullptr) return;
      Layout::store(*target, range_, values.slots, direct);
      expect(*target);
    } else {
      each([&](const Class& j) { values[j] = value(j); });
      if (target != nullptr) store(*target, values);
    }
  }

  template <class Visit>
  void each(Visit visit) const {
    auto stream = next_stream();
    for (Class j = first(); j.slot < slots_; advance(j), stream.advance()) visit(j);
  }

  template <class Value>
  Array map(Value value) {
    const Array result = array();
    each([&](const Class& j) { result[j] = value(j); });
    return result;
  }

  template <class Value>
  [[nodiscard]] Real max(Value value) const {
    const auto larger = [](Real a, Real b) { return math::max(a, b); };
    // This loop is too short to hide a wait for memory.
    return reduce(
        -infinity, larger, [&](const Class& j) { return std::array{value(j)}; }, NoStream{})[0];
  }

  template <class Value>
  [[nodiscard]] Real sum(Value value) const {
    return sums([&](const Class& j) { return std::array{value(j)}; })[0];
  }

  /// The entry of the class `number`. For a number that is no class, the result is unspecified.
  [[nodiscard]] Real pick(Array values, Real number) const {
    return Layout::pick(values.slots, slots_, number);
  }

  /// Several sums in one pass: `values(j)` is a `std::array`.
  template <class Values>
  [[nodiscard]] auto sums(Values values) const {
    return reduce(0, [](Real a, Real b) { return a + b; }, values, next_stream());
  }

 private:
  // Sums go block by block, so that their error stays small for any number of classes.
  static constexpr Index block = 256;

  // Short rows come in small blocks, which the processor fetches ahead by itself.
  static constexpr bool looks_ahead = Layout::rows == 1;

  struct NoStream {
    static void advance() {}
  };

  template <class U>
  void expect(const MatrixView<U>& matrix) const {
    if constexpr (looks_ahead) ahead_->expect(matrix, range_.first, Layout::classes_per_register);
  }

  [[nodiscard]] auto next_stream() const {
    if constexpr (looks_ahead) {
      return ahead_->take();
    } else {
      return NoStream{};
    }
  }

  static Class first() { return {0, Layout::first_classes()}; }

  static void advance(Class& j) {
    ++j.slot;
    j.number += Layout::classes_per_register;
  }

  template <class Combine, class Values, class Stream>
  [[nodiscard]] auto reduce(Real neutral, Combine combine, Values values, Stream stream) const {
    using Totals = decltype(values(first()));
    constexpr std::size_t count = std::tuple_size_v<Totals>;
    Totals totals;
    unrolled<count>([&](auto i) { totals[i] = neutral; });
    const Totals none = totals;
    for (Class j = first(); j.slot < slots_;) {
      Totals partial = none;
      for (const Index stop = std::min(j.slot + block, slots_); j.slot < stop; advance(j)) {
        stream.advance();
        const Totals next = values(j);
        unrolled<count>([&](auto i) { partial[i] = combine(partial[i], next[i]); });
      }
      unrolled<count>([&](auto i) { totals[i] = combine(totals[i], partial[i]); });
    }
    unrolled<count>([&](auto i) { totals[i] = Layout::fold(totals[i], combine); });
    return totals;
  }

  RowRange range_;
  Lookahead* ahead_;
  Index classes_;
  Index slots_;
  Real* free_;
  [[maybe_unused]] Real* end_;
};

}  // namespace candor::detail
