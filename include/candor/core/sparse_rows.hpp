#pragma once

#include <cstdint>

#include "candor/core/scratch.hpp"
#include "candor/core/supervision.hpp"

// Supervision for a few of many classes. Between the library's own updaters and losses, on the
// host, it saves writing and checking dense rows.
namespace candor::detail {

/// Whether rows with so many entries are worth keeping sparse.
constexpr bool is_sparse(Index entries, Index classes) {
  return classes >= 32 && 4 * entries <= classes;
}

/// Each row has its `fill` at every class but those that it names, up to the first -1.
template <class T>
struct SparseRows {
  MatrixView<const std::int32_t> classes;
  MatrixView<const T> values;
  VectorView<const T> fill;

  /// Calls `visit(class, value)` for those that a row names.
  template <class Visit>
  void each(Index row, Visit visit) const {
    const std::int32_t* named = &classes(row, 0);
    const T* own = &values(row, 0);
    for (Index n = 0; n < classes.columns() && named[n] >= 0; ++n) visit(named[n], own[n]);
  }
};

/// Where a kernel writes what a network says of some classes of each row.
template <class T>
struct ListedOutput {
  /// -1 counts as a masked class.
  MatrixView<const std::int32_t> classes;
  /// A row that cannot be used gets NaN.
  MatrixView<T> log_probabilities;
  /// Empty, or for each row its likeliest class and the chance of that.
  MatrixView<T> favourites;
};

/// Stands for `Targets` and `Candidates`, whose values are sound.
template <class T>
struct SparseFields {
  static constexpr Field field = Field::targets | Field::candidates;

  SparseRows<T> sparse_targets;
  SparseRows<T> sparse_candidates;
  /// If it has classes, the loss fills it in passing.
  ListedOutput<T> listed{};
};

template <class S>
concept IsSparse = requires(const S& supervision) { supervision.sparse_targets; };

/// Whether a supervision has that field as a matrix.
template <class S, Field Wanted>
concept HasDense = Has<S, Wanted> && !IsSparse<S>;

/// What an updater reads a sparse batch into. Its targets and its candidates name the same classes.
template <class T>
class SparseBatch {
 public:
  struct RowScalars {
    T other_targets = 0;
    T other_candidates = 0;
    T weight = 1;
  };

  SparseBatch(Index rows, Index width)
      : classes_{rows, width}, values_{2 * rows, width}, scalars_{rows, 3} {}

  [[nodiscard]] MatrixView<std::int32_t> classes() const { return classes_.matrix(); }

  struct Row {
    std::int32_t* classes;
    T* targets;
    T* candidates;

    void set(Index place, Index label, T target, T candidate) const {
      classes[place] = static_cast<std::int32_t>(label);
      targets[place] = target;
      candidates[place] = candidate;
    }
  };

  [[nodiscard]] Row row(Index i) const {
    return {&classes()(i, 0), &values_.matrix()(i, 0), &values_.matrix()(rows() + i, 0)};
  }

  /// Ends a row that has so many entries.
  void finish(Index row, Index entries, RowScalars scalars = {}) const {
    if (entries < classes().columns()) classes()(row, entries) = -1;
    scalars_.matrix()(row, 0) = scalars.other_targets;
    scalars_.matrix()(row, 1) = scalars.other_candidates;
    scalars_.matrix()(row, 2) = scalars.weight;
  }

  [[nodiscard]] Supervision<SparseFields<T>, Weights<T>> supervision() const {
    const auto part = [&](Index n) {
      return SparseRows<T>{classes(), values_.matrix().slice(n * rows(), rows()),
                           scalars_.matrix().column(n)};
    };
    return {{part(0), part(1)}, {scalars_.matrix().column(2)}};
  }

 private:
  [[nodiscard]] Index rows() const { return classes().rows(); }

  Scratch<std::int32_t> classes_;
  Scratch<T> values_;
  Scratch<T> scalars_;
};

}  // namespace candor::detail
