#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <tuple>

#include "candor/core/view.hpp"
#include "candor/cuda/collectives.cuh"
#include "candor/math/lanes.hpp"

namespace candor::detail {

/// How threads share out a matrix. A *team* has a row at a time: a part of a warp for few classes,
/// and a whole block for many.
struct Teams {
  static constexpr int threads_of_small_teams = 128;

  Index rows;
  int classes;
  /// A team has 2^`shift` threads, and each of those has `slots` classes.
  int shift;
  int slots;

  /// The smallest teams that can do with `wanted` slots, or else whole blocks with a multiple.
  static Teams of(Index rows, Index classes, int wanted) {
    const auto threads = static_cast<unsigned>(std::max<Index>(divide_up(classes, wanted), 1));
    const int width = std::min(static_cast<int>(std::bit_ceil(threads)), int{max_threads});
    return {rows, static_cast<int>(classes), std::countr_zero(static_cast<unsigned>(width)),
            wanted * static_cast<int>(divide_up(threads, width))};
  }

  [[nodiscard]] constexpr int width() const { return 1 << shift; }
  [[nodiscard]] constexpr int threads() const {
    return width() > warp_size ? width() : threads_of_small_teams;
  }
  [[nodiscard]] constexpr int per_block() const { return threads() >> shift; }
  [[nodiscard]] __device__ int own() const { return thread_in_block() >> shift; }
};

/// Adjacent numbers that move in as few instructions as their size allows.
template <class U, int Count>
struct alignas(std::min<std::size_t>(sizeof(U) * Count, 16)) Pack {
  std::array<U, Count> entries;
};

/// Merges each of several numbers over a team. All its threads get the same bits.
template <class Real, std::size_t N, class Merge>
__device__ std::array<Real, N> fold_team(std::array<Real, N> values, int width, Merge merge) {
  for (int step = (width < warp_size ? width : warp_size) / 2; step > 0; step /= 2) {
    unrolled<N>([&](auto i) {
      values[i].raw = merge(values[i].raw, __shfl_xor_sync(whole_warp, values[i].raw, step));
    });
  }
  if (width <= warp_size) return values;
  __shared__ std::array<std::array<Real, N>, max_threads / warp_size> of_warps;
  if (thread_in_block() % warp_size == 0)
    VectorView{of_warps}[thread_in_block() / warp_size] = values;
  __syncthreads();
  values = of_warps[0];
  for (int warp = 1; warp < width / warp_size; ++warp) {
    unrolled<N>(
        [&](auto i) { values[i].raw = merge(values[i].raw, VectorView{of_warps}[warp][i].raw); });
  }
  __syncthreads();
  return values;
}

/// The row interface of cpu/row.hpp, for a team of GPU threads.
///
/// A thread has `Chunk` adjacent classes, then come its neighbour's, and so on in turn. With
/// `Slots` of them known when compiling, every loop unrolls and arrays dissolve into registers.
/// With 0, they lie in memory, interleaved with those of the block's other threads.
template <class T, int Chunk, int Slots>
class TeamRow {
  static constexpr int pitch = Slots > 0 ? 1 : max_threads;

 public:
  using Real = Lanes<OneLane<T>>;
  static constexpr int fixed_slots = Slots;

  struct Class {
    int slot;
    int column;
    /// False in the padding.
    bool inside;
    Real number;
  };

  struct Array {
    Real* slots;
    __device__ Real& operator[](const Class& j) const { return slots[j.slot * pitch]; }
  };

  /// A team whose `index` is past the last row takes part in every step, but touches no memory.
  __device__ TeamRow(const Teams& teams, Index index, Real* storage)
      : teams_{teams}, index_{index}, free_{storage} {}

  [[nodiscard]] __device__ Index index() const { return index_; }
  [[nodiscard]] __device__ bool exists() const { return index_ < teams_.rows; }
  /// True in one thread of a row.
  [[nodiscard]] __device__ bool leads() const { return exists() && lane() == 0; }

  __device__ Array array() {
    const Array result{free_};
    free_ += slots() * pitch;
    return result;
  }

  __device__ Array kept(const T* memory, bool needed = true) {
    return map([&](const Class& j) { return needed && exists() ? memory[kept_at(j)] : T{0}; });
  }

  __device__ Array to_keep(T* /*memory*/) { return array(); }

  __device__ void keep(T* memory, Array values) const {
    if (exists()) each([&](const Class& j) { memory[kept_at(j)] = values[j].raw; });
  }

  template <class U>
  [[nodiscard]] __device__ Real load(VectorView<const U> source) const {
    return exists() ? static_cast<T>(source[index_]) : T{0};
  }

  /// Where `order` has -1, the row is all padding.
  template <class U>
  __device__ Array load(const MatrixView<const U>& source, double padding,
                        const Index* order = nullptr) {
    const Array result = array();
    Index row = exists() ? index_ : -1;
    if (exists() && order != nullptr) row = order[index_];
    each_chunk([&](int slot) {
      if (const auto* whole = pack_at<const Pack<U, Chunk>>(source, row, slot)) {
        const Pack<U, Chunk> pack = *whole;
        each_from(slot, [&](const Class& j, int n) {
          result[j] = static_cast<T>(VectorView{pack.entries}[n]);
        });
      } else {
        each_from(slot, [&](const Class& j, int /*n*/) {
          result[j] = row >= 0 && j.inside ? static_cast<T>(source(row, j.column))
                                           : static_cast<T>(padding);
        });
      }
    });
    return result;
  }

  __device__ static Real of_class(const T* values, const Class& j) {
    return j.inside ? values[j.column] : T{0};
  }

  template <class U>
  __device__ void store(VectorView<U> target, Real value) const {
    if (leads()) target[index_] = static_cast<U>(value.raw);
  }

  template <class U>
  __device__ void store(const MatrixView<U>& target, Array values) const {
    if (!exists()) return;
    each_chunk([&](int slot) {
      if (auto* whole = pack_at<Pack<U, Chunk>>(target, index_, slot)) {
        Pack<U, Chunk> pack;
        each_from(slot, [&](const Class& j, int n) {
          VectorView{pack.entries}[n] = static_cast<U>(values[j].raw);
        });
        *whole = pack;
      } else {
        each_from(slot, [&](const Class& j, int /*n*/) {
          if (j.inside) target(index_, j.column) = static_cast<U>(values[j].raw);
        });
      }
    });
  }

  template <class U, class Value>
  __device__ void write(Array values, const MatrixView<U>* target, Value value) const {
    each([&](const Class& j) { values[j] = value(j); });
    // The copy stays in registers, where the view itself would be read again after each store.
    if (target != nullptr) store(MatrixView<U>{*target}, values);
  }

  template <class Visit>
  __device__ void each(Visit visit) const {
    const int count = slots();
    CANDOR_UNROLL_FIXED(Slots)
    for (int slot = 0; slot < count; ++slot) visit(class_at(slot));
  }

  template <class Value>
  __device__ Array map(Value value) {
    const Array result = array();
    each([&](const Class& j) { result[j] = value(j); });
    return result;
  }

  template <class Value>
  [[nodiscard]] __device__ Real max(Value value) const {
    return reduce(-infinity, Larger{}, [&](const Class& j) { return std::array{value(j)}; })[0];
  }

  template <class Value>
  [[nodiscard]] __device__ Real sum(Value value) const {
    return sums([&](const Class& j) { return std::array{value(j)}; })[0];
  }

  template <class Values>
  [[nodiscard]] __device__ auto sums(Values values) const {
    return reduce(0, Add{}, values);
  }

  [[nodiscard]] __device__ Real pick(Array values, Real number) const {
    return sum([&](const Class& j) { return select(j.number == number, values[j], 0); });
  }

 private:
  [[nodiscard]] __device__ int slots() const { return Slots > 0 ? Slots : teams_.slots; }
  [[nodiscard]] __device__ int lane() const { return thread_in_block() & (teams_.width() - 1); }

  [[nodiscard]] __device__ Class class_at(int slot) const {
    const int column = (((slot / Chunk) << teams_.shift) + lane()) * Chunk + slot % Chunk;
    return {slot, column, column < teams_.classes, column};
  }

  [[nodiscard]] __device__ Index kept_at(const Class& j) const {
    return ((index_ * slots() + j.slot) << teams_.shift) + lane();
  }

  template <class Visit>
  __device__ void each_chunk(Visit visit) const {
    const int count = slots();
    CANDOR_UNROLL_FIXED(Slots)
    for (int slot = 0; slot < count; slot += Chunk) visit(slot);
  }

  template <class Visit>
  __device__ void each_from(int slot, Visit visit) const {
    CANDOR_UNROLL_FIXED(Chunk)
    for (int n = 0; n < Chunk; ++n) visit(class_at(slot + n), n);
  }

  /// The chunk that begins at `slot`, if it is whole, without gaps and aligned.
  template <class P, class U>
  [[nodiscard]] __device__ P* pack_at(const MatrixView<U>& matrix, Index row, int slot) const {
    if (row < 0 || matrix.column_stride() != 1 || !class_at(slot + Chunk - 1).inside)
      return nullptr;
    U* first = &matrix(row, class_at(slot).column);
    return reinterpret_cast<std::uintptr_t>(first) % alignof(P) == 0 ? reinterpret_cast<P*>(first)
                                                                     : nullptr;
  }

  template <class Merge, class Values>
  [[nodiscard]] __device__ auto reduce(double neutral, Merge merge, Values values) const {
    constexpr std::size_t count = std::tuple_size_v<decltype(values(class_at(0)))>;
    std::array<Real, count> totals;
    unrolled<count>([&](auto i) { totals[i] = neutral; });
    each([&](const Class& j) {
      const auto next = values(j);
      unrolled<count>([&](auto i) { totals[i].raw = merge(totals[i].raw, next[i].raw); });
    });
    return fold_team(totals, teams_.width(), merge);
  }

  Teams teams_;
  Index index_;
  Real* free_;
};

}  // namespace candor::detail
