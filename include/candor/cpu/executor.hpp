#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/core/plain_loop.hpp"
#include "candor/core/ranks.hpp"
#include "candor/core/reductions.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/cpu/dense.hpp"
#include "candor/cpu/layouts.hpp"
#include "candor/cpu/loops.hpp"
#include "candor/cpu/neighbours/descent.hpp"
#include "candor/cpu/neighbours/exact_search.hpp"
#include "candor/cpu/row.hpp"
#include "candor/cpu/sharing.hpp"
#include "candor/cpu/simd.hpp"
#include "candor/cpu/sort.hpp"

namespace candor::detail {

struct LargerLanes {
  auto operator()(auto a, auto b) const { return math::max(a, b); }
};

/// Runs kernels with the instruction set `Isa` on the threads of `Threads`.
///
/// No result depends on how the rows are shared out. To that end a kernel's loop is compiled in one
/// place, in cpu/loops.hpp: in a second copy the compiler might fuse other multiplications with
/// additions.
template <class Threads, class Isa>
class CpuExecutor : Threads, public OneRank {
 public:
  using Space = Host;
  using Threads::concurrency;
  using Threads::Threads;

  /// The SIMD instruction set that the compiler's flags allow, such as "sse2" or "fma3+avx2".
  static constexpr std::string_view instruction_set() { return Isa::name(); }

  /// Calls `task(i)` for i in [0, count), perhaps on several threads. `cost` is roughly how many
  /// numbers one call touches; little work stays on the calling thread.
  template <class Task>
  void for_each(Index count, const Task& task, Index cost = 1) const {
    run(split(count, cost, 1),
        [&](Index /*worker*/, Index begin, Index end) { run_tasks(task, begin, end); });
  }

  /// Uninitialised memory for the current scope, as a `matrix()` or a `vector()`.
  template <class T>
  [[nodiscard]] static Scratch<T> scratch(Index rows, Index columns = 1) {
    return Scratch<T>{rows, columns};
  }

  // The members below are for the library's own use.

  using Team = OneThread;
  using ExactSearch = detail::ExactSearch<Simd<float, Isa>>;
  using Descent = detail::Descent<Simd<float, Isa>>;

  /// This executor without other ranks.
  [[nodiscard]] const CpuExecutor& local() const { return *this; }

  /// As `for_each`, with `task(i, team)` in each thread of a `Team`.
  template <class Task>
  void for_each_team(Index count, Index cost, const Task& task) const {
    for_each(count, [&](Index i) { task(i, Team{}); }, cost);
  }

  /// The merger of `value(i)` over [0, count), in an order that depends on the shape alone.
  template <class T, class Value, class Merge>
  [[nodiscard]] T reduce(Index count, Index cost, T neutral, Merge merge,
                         const Value& value) const {
    const Index chunk = divide_up(numbers_per_chunk, std::max<Index>(cost, 1));
    const Scratch<T> memory{divide_up(count, chunk)};
    const VectorView<T> partial = memory.vector();
    const auto merge_chunk = [&](Index c) {
      partial[c] = merge_values(value, merge, neutral, c * chunk, std::min((c + 1) * chunk, count));
    };
    for_each(partial.size(), merge_chunk, numbers_per_chunk);
    return std::accumulate(partial.data(), partial.data() + partial.size(), neutral, merge);
  }

  /// A batch's ids for a kernel. One that is not below `samples` is refused; on a device, the
  /// kernel that meets it gets -1.
  static VectorView<const Index> checked_ids(std::string_view where, VectorView<const Index> ids,
                                             Index samples) {
    check_indices(where, "ids", ids, samples);
    return ids;
  }

  /// Calls `write(row, id, team)` for the rows for which `sound(row, id, team)` holds, so that of
  /// several with one id the last one's writes stay. On the host their ids are added to any `log`.
  template <class Sound, class Write>
  static void scatter(VectorView<const Index> ids, Index /*samples*/, const Sound& sound,
                      const Write& write, std::vector<Index>* log) {
    for (Index row = 0; row < ids.size(); ++row) {
      if (!sound(row, ids[row], Team{})) continue;
      write(row, ids[row], Team{});
      if (log != nullptr) log->push_back(ids[row]);
    }
  }

  /// `SortItem` describes it.
  void sort(VectorView<SortItem> items, VectorView<Index> starts,
            VectorView<Index> counts = {}) const {
    sort_by_group(items, starts);
    const Index groups = starts.size() - 1;
    for_each(
        groups,
        [&](Index g) {
          order_group(items.slice(starts[g], starts[g + 1] - starts[g]),
                      counts.empty() ? nullptr : &counts[g]);
        },
        4 * items.size() / groups);
  }

  /// Replaces each entry by the sum of those before it.
  static void scan(VectorView<Index> values) { PlainLoop::scan(values); }

  /// Between vectors without gaps. On a device either may lie on the host, and it waits.
  template <class T>
  static void copy(VectorView<const T> from, VectorView<T> to) {
    std::copy_n(from.data(), from.size(), to.data());
  }

  /// What a kernel reaches a loss, or a part of one, through.
  template <class L>
  static const L* hold(const L& loss) {
    return &loss;
  }

  /// output = a * b, for any strides.
  void multiply(MatrixView<const float> a, MatrixView<const float> b,
                MatrixView<float> output) const {
    write_product<Simd<float, Isa>>(*this, a, b, output);
  }

  /// Calls `kernel(row)` with the row interface for each row of `matrix`, in its `ComputeType`.
  /// The kernel states how many `arrays` it makes.
  template <class U, class Kernel>
  void for_each_row(MatrixView<const U> matrix, const Kernel& kernel) const {
    in_layout_for(matrix, [&]<class Layout>(Layout) {
      // A kernel with few arrays makes few passes, and needs more rows to be worth waking a worker.
      const Index cost = Kernel::arrays > 6 ? matrix.columns() : divide_up(2 * matrix.columns(), 3);
      const Split plan = split(matrix.rows(), cost, Layout::rows);
      run_with_scratch<Layout>(plan, matrix.columns(), Kernel::arrays,
                               [&](Index begin, Index end, auto arrays) {
                                 run_rows<Layout>(kernel, begin, end, matrix.columns(), arrays);
                               });
    });
  }

  /// How many numbers it takes for each row of `matrix` to keep an array between kernels.
  template <class U>
  [[nodiscard]] static Index kept_size(MatrixView<const U> matrix) {
    Index size = 0;
    in_layout_for(matrix, [&]<class Layout>(Layout) {
      size = divide_up(matrix.rows(), Layout::rows) *
             divide_up(matrix.columns(), Layout::classes_per_register) * Layout::Backend::width;
    });
    return size;
  }

  /// `kernel(row, add)` calls `add` at most once, with a function of the class. Writes its sum over
  /// the rows.
  template <class U, class Kernel>
  void sum_columns(MatrixView<const U> matrix, const Kernel& kernel,
                   VectorView<ComputeType<U>> output) const {
    reduce_columns(matrix, kernel, 0, std::plus<>{}, output);
  }

  template <class U, class Kernel>
  void max_columns(MatrixView<const U> matrix, const Kernel& kernel,
                   VectorView<ComputeType<U>> output) const {
    reduce_columns(matrix, kernel, -infinity, LargerLanes{}, output);
  }

  /// `terms` maps an entry of each array, as `math::Lanes` of double, to a `std::array`. Returns
  /// its totals over `count` entries.
  template <class Terms, class... U>
  [[nodiscard]] auto sum_entries(Index count, const Terms& terms, const U*... entries) const {
    const auto sum_chunk = [&](Index c) {
      const Index first = c * numbers_per_chunk;
      return sum_terms<Simd<double, Isa>>(terms, std::min(numbers_per_chunk, count - first),
                                          (entries + first)...);
    };
    if (count <= numbers_per_chunk) return sum_chunk(0);
    return reduce(divide_up(count, numbers_per_chunk), numbers_per_chunk, decltype(sum_chunk(0)){},
                  AddEach{}, sum_chunk);
  }

  /// Whether every entry passes `test`, a function from `math::Lanes` to a mask.
  template <class U, class Test>
  [[nodiscard]] bool all_of(MatrixView<const U> matrix, Test test) const {
    using S = Simd<ComputeType<U>, Isa>;
    if (matrix.empty()) return true;
    if (matrix.column_stride() != 1) matrix = matrix.transposed();
    const Index columns = matrix.columns();
    const bool gapless = matrix.row_stride() == columns * matrix.column_stride();
    std::atomic<bool> passed{true};
    run(split(matrix.rows(), divide_up(columns, S::width), 1), [&](Index, Index begin, Index end) {
      const Index joined = gapless ? end - begin : 1;
      for (Index i = begin; i < end; i += joined) {
        const VectorView<const U> run{&matrix(i, 0), joined * columns, matrix.column_stride()};
        if (!all_pass<S>(run, test)) passed.store(false, std::memory_order_relaxed);
      }
    });
    return passed.load(std::memory_order_relaxed);
  }

 private:
  // Below this, sums across lanes and a row's own arithmetic cost more than transposing does.
  static constexpr Index min_registers_per_row = 24;
  // A block takes a few microseconds, and a worker must have several to be worth waking.
  static constexpr Index numbers_per_block = 2048;
  static constexpr Index numbers_per_worker = 6 * numbers_per_block;
  static constexpr Index max_blocks_per_worker = 32;
  static constexpr Index numbers_per_chunk = 2 * numbers_per_block;
  static constexpr Index max_chunks = 64;

  [[nodiscard]] Split split(Index count, Index cost, Index multiple) const {
    const Index least =
        divide_up(numbers_per_block, std::max<Index>(cost, 1) * multiple) * multiple;
    const Index useful =
        count / std::max(least, divide_up(numbers_per_worker, std::max<Index>(cost, 1)));
    const Index workers = useful < 2 ? 1 : std::min(useful, concurrency());
    const Index even = divide_up(count, workers * max_blocks_per_worker * multiple) * multiple;
    return {count, std::max(least, even), workers};
  }

  template <class Work>
  void run(Split split, const Work& work) const {
    if (split.count <= 0) return;
    if (split.workers == 1) return work(0, 0, split.count);
    const Shares shares{split};
    const auto claim_blocks = [&](Index worker) {
      for (Index owner = worker;;) {
        const auto [begin, end] = shares.claim(worker, owner);
        if (begin >= end) return;
        work(worker, begin, end);
      }
    };
    Threads::run(split.workers, TaskRef{&claim_blocks});
  }

  template <class U, class Use>
  static void in_layout_for(MatrixView<const U> matrix, Use use) {
    using S = Simd<ComputeType<U>, Isa>;
    const bool column_major = matrix.row_stride() == 1 && matrix.column_stride() != 1;
    if (matrix.columns() < min_registers_per_row * S::width || column_major) {
      use(RowsAcrossLanes<S>{});
    } else {
      use(ClassesAcrossLanes<S>{});
    }
  }

  template <class Layout, class Work>
  void run_with_scratch(Split plan, Index classes, Index arrays, const Work& work) const {
    // The gap keeps workers off each other's cache lines.
    constexpr Index gap = 16;
    const Index size = CpuRow<Layout>::scratch_size(classes, arrays);
    const Scratch<typename Layout::Real> memory{plan.workers, size + gap};
    run(plan, [&](Index worker, Index begin, Index end) {
      work(begin, end, memory.matrix().row(worker).slice(0, size));
    });
  }

  /// The rows go in chunks that depend on the shape alone, and so does the order of the sums.
  template <class U, class Kernel, class Combine, class T>
  void reduce_columns(MatrixView<const U> matrix, const Kernel& kernel, double neutral,
                      Combine combine, VectorView<T> output) const {
    const Index rows = matrix.rows();
    const Index classes = matrix.columns();
    const Index least = std::max(divide_up(rows, max_chunks),
                                 divide_up(numbers_per_chunk, std::max<Index>(classes, 1)));
    in_layout_for(matrix, [&]<class Layout>(Layout) {
      // Folding a chunk's lanes costs about as much as a register of rows does.
      const Index chunk = std::max<Index>(divide_up(least, Layout::rows), 4) * Layout::rows;
      const Index chunks = divide_up(rows, chunk);
      const Scratch<T> partial{chunks, classes};
      const Split plan{chunks, 1, std::min(chunks, split(rows, classes, Layout::rows).workers)};
      run_with_scratch<Layout>(
          plan, classes, Kernel::arrays + 1, [&](Index begin, Index end, auto arrays) {
            for (Index c = begin; c < end; ++c) {
              reduce_rows<Layout>(kernel, c * chunk, std::min((c + 1) * chunk, rows), neutral,
                                  combine, arrays, partial.matrix().row(c));
            }
          });
      using One = Lanes<OneLane<T>>;
      for (Index j = 0; j < classes; ++j) output[j] = static_cast<T>(neutral);
      for (Index c = 0; c < chunks; ++c) {
        for (Index j = 0; j < classes; ++j) {
          output[j] = combine(One{output[j]}, One{partial.matrix()(c, j)}).raw;
        }
      }
    });
  }
};

}  // namespace candor::detail
