#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>

#include "candor/cuda/collectives.cuh"
#include "candor/math/lanes.hpp"

namespace candor::detail {

/// A matrix, and how many of a row's classes each thread of its team has.
struct RowShape {
  Index rows;
  int classes;
  int slots;
};

/// The distance of the rows that kernels `keep`, which leaves each aligned.
constexpr Index kept_pitch(Index classes) { return divide_up(classes, 4) * 4; }

/// `threadIdx.x`, in a way that the compiler cannot move out of a loop. It would work out every
/// class's number and address before the first row, and hold them all in registers.
__device__ inline unsigned thread_read_anew() {
#ifdef __CUDA_ARCH__
  unsigned thread = 0;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  return thread;
#else
  return threadIdx.x;
#endif
}

/// Hides from the compiler that `x` is still the same. It would keep all that one side of a row has
/// worked out from it, for a second side that only mixup has.
template <class T>
__device__ void forget([[maybe_unused]] T& x) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 4) {
    asm volatile("" : "+f"(x));
  } else {
    asm volatile("" : "+d"(x));
  }
#endif
}

/// Adjacent numbers that move in as few instructions as their size allows.
template <class U, int Count>
struct alignas(std::min<std::size_t>(sizeof(U) * Count, 16)) Pack {
  std::array<U, Count> entries;
};

/// Merges each of several numbers over a team. All its threads get the same bits.
template <int Width, class Real, std::size_t N, class Merge>
__device__ std::array<Real, N> fold_team(std::array<Real, N> values, Merge merge) {
  unrolled<N>([&](auto i) {
    values[i].raw = fold_lanes<std::min(Width, int{warp_size})>(values[i].raw, merge);
  });
  if constexpr (Width > warp_size) {
    constexpr std::size_t warps = Width / warp_size;
    __shared__ std::array<std::array<Real, N>, warps> of_warps;
    if (thread_in_block() % warp_size == 0)
      VectorView{of_warps}[thread_in_block() / warp_size] = values;
    __syncthreads();
    values = of_warps[0];
    unrolled<warps - 1>([&](auto warp) {
      unrolled<N>([&](auto i) { values[i].raw = merge(values[i].raw, of_warps[warp + 1][i].raw); });
    });
    __syncthreads();
  }
  return values;
}

/// The row interface of cpu/row.hpp, for a team of `Width` GPU threads: a part of a warp for few
/// classes, and a whole block for many.
///
/// A thread has `Chunk` adjacent classes, then come its neighbour's, and so on in turn. With
/// `Slots` of them known when compiling, every loop unrolls and arrays dissolve into registers.
/// With 0, they lie in memory, interleaved with those of the block's other threads.
template <class T, int Chunk, int Slots, int Width>
class TeamRow {
  static constexpr int pitch = Slots > 0 ? 1 : max_threads;

 public:
  using Real = Lanes<OneLane<T>>;
  static constexpr int fixed_slots = Slots;
  static constexpr int threads = Width > warp_size ? Width : 128;
  static constexpr int per_block = threads / Width;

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
  __device__ TeamRow(const RowShape& shape, Index index, Real* storage)
      : shape_{shape}, index_{index}, free_{storage} {}

  /// This thread's team in its block, and its place in that.
  [[nodiscard]] __device__ static int team() {
    return per_block == 1 ? 0 : static_cast<int>(thread_read_anew() / Width);
  }
  [[nodiscard]] __device__ static int lane() {
    return static_cast<int>(thread_read_anew() % Width);
  }

  [[nodiscard]] __device__ Index index() const { return index_; }
  [[nodiscard]] __device__ bool exists() const { return index_ < shape_.rows; }
  /// True in one thread of a row.
  [[nodiscard]] __device__ bool leads() const { return exists() && lane() == 0; }

  __device__ Array array() {
    const Array result{free_};
    free_ += slots() * pitch;
    return result;
  }

  /// It lies in shared memory, where the odd distance keeps a warp's threads in different banks.
  template <int Number>
  __device__ Array running_total() {
    if constexpr (Slots == 0) {
      return array();
    } else {
      constexpr int distance = Slots | 1;
      __shared__ std::array<Real, std::size_t{threads} * distance> of_block;
      return {of_block.data() + thread_read_anew() * distance};
    }
  }

  __device__ Array kept(const T* memory, double padding = 0, bool /*needed*/ = true) {
    return load(kept_rows(memory), padding);
  }

  __device__ Array to_keep(T* /*memory*/) { return array(); }
  __device__ void keep(T* memory, Array values) const { store(kept_rows(memory), values); }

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
    each_chunk([&](const Class& first) {
      if (const auto* whole = pack_at<const Pack<U, Chunk>>(source, row, first)) {
        const Pack<U, Chunk> pack = *whole;
        each_from(first, [&](const Class& j, int n) {
          result[j] = static_cast<T>(VectorView{pack.entries}[n]);
        });
      } else {
        each_from(first, [&](const Class& j, int /*n*/) {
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
    store_each(target, [&](const Class& j) { return values[j]; });
  }

  template <class U, class Value>
  __device__ void store_each(const MatrixView<U>& target, Value value) const {
    if (!exists()) return;
    each_chunk([&](const Class& first) {
      Pack<U, Chunk> pack;
      each_from(first, [&](const Class& j, int n) {
        VectorView{pack.entries}[n] = static_cast<U>(Real{value(j)}.raw);
      });
      if (auto* whole = pack_at<Pack<U, Chunk>>(target, index_, first)) {
        *whole = pack;
      } else {
        each_from(first, [&](const Class& j, int n) {
          if (j.inside) target(index_, j.column) = VectorView{pack.entries}[n];
        });
      }
    });
  }

  template <class U, class Value>
  __device__ void write(Array values, const MatrixView<U>* target, Value value) const {
    if (target == nullptr) return each([&](const Class& j) { values[j] = value(j); });
    // The copy stays in registers, where the view itself would be read again after each store.
    store_each(MatrixView<U>{*target}, value);
  }

  template <class Visit>
  __device__ void each(Visit visit) const {
    const int count = slots();
    const int own = lane();
    CANDOR_UNROLL_FIXED(Slots)
    for (int slot = 0; slot < count; ++slot) visit(class_at(own, slot));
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
  [[nodiscard]] __device__ int slots() const { return Slots > 0 ? Slots : shape_.slots; }

  [[nodiscard]] __device__ Class class_at(int own, int slot) const {
    const int column = (slot / Chunk * Width + own) * Chunk + slot % Chunk;
    return {slot, column, column < shape_.classes, column};
  }

  template <class U>
  [[nodiscard]] __device__ MatrixView<U> kept_rows(U* memory) const {
    return {memory, shape_.rows, shape_.classes, kept_pitch(shape_.classes), 1};
  }

  template <class Visit>
  __device__ void each_chunk(Visit visit) const {
    const int count = slots();
    const int own = lane();
    CANDOR_UNROLL_FIXED(Slots)
    for (int slot = 0; slot < count; slot += Chunk) visit(class_at(own, slot));
  }

  template <class Visit>
  __device__ void each_from(const Class& first, Visit visit) const {
    CANDOR_UNROLL_FIXED(Chunk)
    for (int n = 0; n < Chunk; ++n)
      visit(Class{first.slot + n, first.column + n, first.column + n < shape_.classes,
                  first.column + n},
            n);
  }

  /// The chunk that begins at `j`, if it is whole, without gaps and aligned.
  template <class P, class U>
  [[nodiscard]] __device__ P* pack_at(const MatrixView<U>& matrix, Index row,
                                      const Class& j) const {
    if (row < 0 || matrix.column_stride() != 1 || j.column + Chunk > shape_.classes) return nullptr;
    U* first = &matrix(row, j.column);
    return reinterpret_cast<std::uintptr_t>(first) % alignof(P) == 0 ? reinterpret_cast<P*>(first)
                                                                     : nullptr;
  }

  template <class Merge, class Values>
  [[nodiscard]] __device__ auto reduce(double neutral, Merge merge, Values values) const {
    constexpr std::size_t count = std::tuple_size_v<decltype(values(class_at(0, 0)))>;
    std::array<Real, count> totals;
    unrolled<count>([&](auto i) { totals[i] = neutral; });
    each([&](const Class& j) {
      const auto next = values(j);
      unrolled<count>([&](auto i) { totals[i].raw = merge(totals[i].raw, next[i].raw); });
    });
    return fold_team<Width>(totals, merge);
  }

  const RowShape& shape_;
  Index index_;
  Real* free_;
};

}  // namespace candor::detail
