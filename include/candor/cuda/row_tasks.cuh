#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "candor/cuda/context.cuh"
#include "candor/cuda/row.cuh"
#include "candor/loss/detail/row_plan.hpp"
#include "candor/math/exponential.hpp"

// Launches of a row kernel: over the rows, and with a sum down the columns as well.
namespace candor::detail {

/// The slots of a thread in an array that lies in registers. They take 8 registers, or fewer in a
/// kernel with so many arrays that they would spill.
template <class T>
constexpr int slots_for(int arrays) {
  constexpr int size = sizeof(T);
  if (arrays * size <= 28) return 32 / size;
  return (arrays * size <= 56 ? 16 : 8) / size;
}

/// The memory of one thread's arrays.
template <class Row, int Arrays>
struct ArrayStorage {
  using Real = typename Row::Real;

  std::array<Real, std::max(Arrays* Row::fixed_slots, 1)> registers;

  __device__ Real* begin(const RowShape& shape, Real* memory) {
    if constexpr (Row::fixed_slots > 0) {
      return registers.data();
    } else {
      return memory + block_in_grid() * Arrays * shape.slots * max_threads + thread_in_block();
    }
  }
};

/// Calls `visit(index, kernel)` with the index of each of this team's rows, as often in every team
/// of the block. A kernel that keeps something from row to row has a member `run` to do that in.
template <class Row, class Kernel, class Visit>
__device__ void visit_rows(const RowShape& shape, const Kernel& kernel, Visit visit) {
  const auto loop = [&](const auto& running) {
    const Index step = grid_size() * Row::per_block;
    for (Index first = block_in_grid() * Row::per_block; first < shape.rows; first += step) {
      visit(first + Row::team(), running);
    }
  };
  if constexpr (requires { Kernel::runs_itself; }) {
    kernel.template run<Row>(shape, loop);
  } else {
    loop(kernel);
  }
}

/// What keeps several blocks on a multiprocessor, to hide each other's waits for memory.
template <class Row, class Kernel>
struct RowBounds {
  static constexpr int threads = Row::threads;
  static constexpr int registers = [] {
    // Only a `Sum` of many losses has more arrays than this.
    if (Kernel::arrays > 14) return 255;
    if (sizeof(typename Row::Real) == 8) return 128;
    return is_light_kernel<Kernel> ? 64 : 96;
  }();
};

template <class Row, class Kernel>
struct RowTask : RowBounds<Row, Kernel> {
  RowShape shape;
  typename Row::Real* memory;
  Kernel kernel;

  __device__ void operator()() const {
    ArrayStorage<Row, Kernel::arrays> storage;
    visit_rows<Row>(shape, kernel, [&](Index index, const auto& running) {
      Row row{shape, index, storage.begin(shape, memory)};
      running(row);
    });
  }
};

struct ColumnSum {
  static constexpr double neutral = 0;
  __device__ static auto merge(auto a, auto b) { return a + b; }
  __device__ static auto finish(auto total) { return total; }
};

/// Adds numbers that are given by their logarithms. A column without any gets 0.
struct ColumnSumInLogs {
  static constexpr double neutral = -infinity;
  __device__ static auto merge(auto a, auto b) { return log_of_sum(a, b); }
  __device__ static auto finish(auto total) { return select(total > neutral, total, 0); }
};

/// Each team adds up its own rows.
template <class Row, class Kernel, class Sum>
struct ColumnTask : RowBounds<Row, Kernel> {
  using Real = typename Row::Real;

  RowShape shape;
  Real* memory;
  Kernel kernel;
  /// A row for each team.
  MatrixView<typename Real::Scalar> partial;

  __device__ void operator()() const {
    ArrayStorage<Row, Kernel::arrays + 1> storage;
    const RowShape of_partial{partial.rows(), shape.classes, shape.slots};
    Row own{of_partial, block_in_grid() * Row::per_block + Row::team(),
            storage.begin(shape, memory)};
    const auto totals = own.template running_total<-1>();
    own.each([&](const auto& j) { totals[j] = Sum::neutral; });
    visit_rows<Row>(shape, kernel, [&](Index index, const auto& running) {
      Row row{shape, index, storage.begin(shape, memory)};
      row.template running_total<-1>();
      running(row, [&](const auto& value) {
        if (index >= shape.rows) return;
        own.each([&](const auto& j) { totals[j] = Sum::merge(totals[j], Real{value(j)}); });
      });
    });
    own.store(partial, totals);
  }
};

/// Adds up the teams' rows in a fixed order. A block has as many columns as fill a sector of
/// memory.
template <class T, class Sum>
struct PartialSumTask {
  using Real = Lanes<OneLane<T>>;
  static constexpr int columns = 8;

  MatrixView<const T> partial;
  VectorView<T> output;

  __device__ void operator()() const {
    const int own = thread_in_block();
    const Index j = block_in_grid() * columns + own % columns;
    Real total = Sum::neutral;
    for (Index i = own / columns; j < output.size() && i < partial.rows();
         i += max_threads / columns) {
      total = Sum::merge(total, Real{partial(i, j)});
    }
    Real* totals = block_values<Real>();
    for (int half = max_threads / 2; half >= columns; half /= 2) {
      if (own < 2 * half) totals[own] = total;
      __syncthreads();
      if (own < half) total = Sum::merge(total, totals[own + half]);
    }
    if (own < columns && j < output.size()) output[j] = Sum::finish(total).raw;
  }
};

/// Calls `use(the row type, its shape, grid, memory)` for rows that are stored as `U`. Each width
/// of team is a kernel of its own, so there are few: for 16, 128 and 1,024 classes, and one in
/// memory.
template <class U, int Arrays, class Use>
void with_row_layout(StreamContext& context, Shape shape, Index most_teams, Use use) {
  using T = ComputeType<U>;
  using Real = Lanes<OneLane<T>>;
  constexpr int slots = slots_for<T>(Arrays);
  constexpr int chunk = std::min(16 / int{sizeof(U)}, slots);
  const int classes = shape.rows > 0 ? static_cast<int>(shape.columns) : 0;
  const auto in_registers = [&]<int Width>(std::integral_constant<int, Width> /*width*/) {
    using Row = TeamRow<T, chunk, slots, Width>;
    const Index blocks = std::clamp<Index>(
        divide_up(std::min(shape.rows, most_teams), Row::per_block), 1, Index{max_blocks});
    use(std::type_identity<Row>{}, RowShape{shape.rows, classes, slots}, Grid{blocks, Row::threads},
        static_cast<Real*>(nullptr));
  };
  constexpr int widest = slots > 1 ? std::min(1024 / slots, int{max_threads}) : 128;
  if constexpr (Arrays == 0) {
    in_registers(std::integral_constant<int, 1>{});
  } else if (classes <= 16) {
    in_registers(std::integral_constant<int, 16 / slots>{});
  } else if (classes <= 128) {
    in_registers(std::integral_constant<int, 128 / slots>{});
  } else if (classes <= widest * slots) {
    in_registers(std::integral_constant<int, widest>{});
  } else {
    constexpr Index most_bytes = Index{128} << 20;
    const auto needed = static_cast<int>(divide_up(classes, Index{chunk} * max_threads)) * chunk;
    const Index per_block = Index{Arrays} * needed * max_threads;
    const Index blocks = std::clamp<Index>(most_bytes / (per_block * Index{sizeof(T)}), 1,
                                           std::min({shape.rows, most_teams, Index{max_blocks}}));
    const Scratch<Real, Device> memory{context.workspace(), blocks, per_block};
    use(std::type_identity<TeamRow<T, chunk, 0, max_threads>>{},
        RowShape{shape.rows, classes, needed}, Grid{blocks}, memory.data());
  }
}

template <class U, class Kernel>
void launch_rows(StreamContext& context, Shape shape, const Kernel& kernel) {
  with_row_layout<U, Kernel::arrays>(
      context, shape, shape.rows, [&](auto row, RowShape rows, Grid grid, auto* memory) {
        launch(context.stream(), grid,
               RowTask<typename decltype(row)::type, Kernel>{{}, rows, memory, kernel});
      });
}

template <class U, class Sum, class Kernel, class T>
void launch_columns(StreamContext& context, Shape shape, const Kernel& kernel,
                    VectorView<T> output) {
  constexpr Index most_teams = 2048;
  with_row_layout<U, Kernel::arrays + 1>(
      context, shape, most_teams, [&](auto row, RowShape rows, Grid grid, auto* memory) {
        using Row = typename decltype(row)::type;
        using Last = PartialSumTask<T, Sum>;
        const Scratch<T, Device> scratch{context.workspace(), grid.blocks * Row::per_block,
                                         rows.classes};
        const MatrixView<T> partial = local(scratch.matrix());
        launch(context.stream(), grid,
               ColumnTask<Row, Kernel, Sum>{{}, rows, memory, kernel, partial});
        if (output.empty()) return;
        launch(context.stream(), {divide_up(output.size(), Last::columns)},
               Last{partial.slice(0, shape.rows > 0 ? partial.rows() : 0), output});
      });
}

}  // namespace candor::detail
