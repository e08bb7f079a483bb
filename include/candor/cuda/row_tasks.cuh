#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "candor/cuda/context.cuh"
#include "candor/cuda/row.cuh"
#include "candor/math/exponential.hpp"

// Launches of a row kernel: over the rows, and with a sum down the columns as well.
namespace candor::detail {

/// The slots of a thread in an array that lies in registers. They take 8 registers, or half as many
/// in a kernel with so many arrays that they would spill.
template <class T>
constexpr int slots_for(int arrays) {
  return (arrays <= 12 ? 32 : 16) / int{sizeof(T)};
}

/// How many numbers it takes for each row to `keep` an array, in kernels of up to 12 arrays.
template <class T>
Index kept_size_on_device(Index rows, Index classes) {
  const Teams teams = Teams::of(rows, classes, slots_for<T>(0));
  return rows * teams.width() * teams.slots;
}

/// The memory of one thread's arrays.
template <class Row, int Arrays>
struct ArrayStorage {
  using Real = typename Row::Real;

  std::array<Real, std::max(Arrays* Row::fixed_slots, 1)> registers;

  __device__ Real* begin(const Teams& teams, Real* memory) {
    if constexpr (Row::fixed_slots > 0) {
      return registers.data();
    } else {
      return memory + block_in_grid() * Arrays * teams.slots * max_threads + thread_in_block();
    }
  }
};

/// Calls `visit(index, kernel)` with the index of each of this team's rows, as often in every team
/// of the block. A kernel that keeps something from row to row has a member `run` to do that in.
template <class Kernel, class Visit>
__device__ void visit_rows(const Teams& teams, const Kernel& kernel, Visit visit) {
  const auto loop = [&](const auto& running) {
    const Index step = grid_size() * teams.per_block();
    for (Index first = block_in_grid() * teams.per_block(); first < teams.rows; first += step) {
      visit(first + teams.own(), running);
    }
  };
  if constexpr (requires { Kernel::runs_itself; }) {
    kernel.run(teams, loop);
  } else {
    loop(kernel);
  }
}

template <class Row, class Kernel>
struct RowTask {
  Teams teams;
  typename Row::Real* memory;
  Kernel kernel;

  __device__ void operator()() const {
    ArrayStorage<Row, Kernel::arrays> storage;
    visit_rows(teams, kernel, [&](Index index, const auto& running) {
      Row row{teams, index, storage.begin(teams, memory)};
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

/// Teams add up their own rows, then a block its teams, the last block of a squad the squad's
/// blocks, and the last of those the squads. That takes one launch, and its order is fixed.
template <class Row, class Kernel, class Sum>
struct ColumnTask {
  using Real = typename Row::Real;
  using T = typename Real::Scalar;
  static constexpr Index squad = 32;

  Teams teams;
  Real* memory;
  Kernel kernel;
  /// A row for each team.
  MatrixView<T> partial;
  unsigned* tickets;
  VectorView<T> output;

  __device__ void operator()() const {
    add_own_rows();
    const Index per_block = teams.per_block();
    __syncthreads();
    add_partial(block_in_grid() * per_block, per_block, 1);
    const Index own_squad = block_in_grid() / squad;
    const Index members = std::min(grid_size() - own_squad * squad, Index{squad});
    if (!arrives_last(tickets + 1 + own_squad, members)) return;
    add_partial(own_squad * squad * per_block, members, per_block);
    const Index squads = divide_up(grid_size(), squad);
    if (!arrives_last(tickets, squads)) return;
    add_partial(0, squads, squad * per_block);
    for (Index j = thread_in_block(); j < teams.classes; j += block_size()) {
      output[j] = Sum::finish(Real{partial(0, j)}).raw;
    }
  }

 private:
  __device__ void add_own_rows() const {
    ArrayStorage<Row, Kernel::arrays + 1> storage;
    Teams of_partial = teams;
    of_partial.rows = partial.rows();
    Row own{of_partial, block_in_grid() * teams.per_block() + teams.own(),
            storage.begin(teams, memory)};
    const auto totals = own.map([](const auto& /*j*/) { return Real{Sum::neutral}; });
    visit_rows(teams, kernel, [&](Index index, const auto& running) {
      Row row{teams, index, storage.begin(teams, memory)};
      row.array();  // The first array is the totals.
      running(row, [&](const auto& value) {
        if (index >= teams.rows) return;
        own.each([&](const auto& j) { totals[j] = Sum::merge(totals[j], Real{value(j)}); });
      });
    });
    own.store(partial, totals);
  }

  /// Adds to the row `first` those that follow it in steps, `count` in all.
  __device__ void add_partial(Index first, Index count, Index step) const {
    for (Index j = thread_in_block(); count > 1 && j < teams.classes; j += block_size()) {
      Real total = partial(first, j);
      for (Index n = 1; n < count; ++n)
        total = Sum::merge(total, Real{partial(first + n * step, j)});
      partial(first, j) = total.raw;
    }
  }
};

/// Calls `use(the row type, teams, grid, memory)` for rows that are stored as `U`.
template <class U, int Arrays, class Use>
void with_row_layout(StreamContext& context, Shape shape, Index most_blocks, Use use) {
  using T = ComputeType<U>;
  using Real = Lanes<OneLane<T>>;
  constexpr int slots = slots_for<T>(Arrays);
  constexpr int chunk = std::min(16 / int{sizeof(U)}, slots);
  const Teams teams = Teams::of(shape.rows, shape.rows > 0 ? shape.columns : 0, slots);
  Grid grid{std::clamp<Index>(divide_up(teams.rows, teams.per_block()), 1, most_blocks),
            teams.threads()};
  if (teams.slots == slots) {
    use(std::type_identity<TeamRow<T, chunk, slots>>{}, teams, grid, static_cast<Real*>(nullptr));
    return;
  }
  constexpr Index most_bytes = Index{128} << 20;
  const Index per_block = std::max<Index>(Index{Arrays} * teams.slots * max_threads, 1);
  grid.blocks = std::clamp<Index>(most_bytes / (per_block * Index{sizeof(T)}), 1, grid.blocks);
  const DeviceScratch<Real> memory{context, grid.blocks, per_block};
  use(std::type_identity<TeamRow<T, chunk, 0>>{}, teams, grid, memory.data());
}

template <class U, class Kernel>
void launch_rows(StreamContext& context, Shape shape, const Kernel& kernel) {
  with_row_layout<U, Kernel::arrays>(context, shape, max_blocks,
                                     [&](auto row, Teams teams, Grid grid, auto* memory) {
                                       using Task = RowTask<typename decltype(row)::type, Kernel>;
                                       launch(context.stream(), grid, Task{teams, memory, kernel});
                                     });
}

template <class U, class Sum, class Kernel, class T>
void launch_columns(StreamContext& context, Shape shape, const Kernel& kernel,
                    VectorView<T> output) {
  constexpr Index most_blocks = 1024;
  with_row_layout<U, Kernel::arrays + 1>(
      context, shape, most_blocks, [&](auto row, Teams teams, Grid grid, auto* memory) {
        using Task = ColumnTask<typename decltype(row)::type, Kernel, Sum>;
        static_assert(2 + most_blocks / Task::squad <= StreamContext::ticket_count);
        const DeviceScratch<T> partial{context, grid.blocks * teams.per_block(), teams.classes};
        // The first ticket is left to the kernel.
        launch(context.stream(), grid,
               Task{teams, memory, kernel, local(partial.matrix()), context.tickets() + 1, output});
      });
  if (shape.rows == 0) context.clear(output.data(), output.size());
}

}  // namespace candor::detail
