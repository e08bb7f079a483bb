#pragma once

#include <algorithm>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/ranks.hpp"
#include "candor/interop/detail/mpi_order.hpp"
#include "candor/interop/detail/mpi_ranks.hpp"
#include "candor/interop/detail/mpi_search.hpp"

namespace candor {

/// An executor for data-parallel training, which runs `seq` or `par` on each rank of an MPI
/// communicator. The ranks' batches count as one, in the order of the ranks, and their copies of a
/// method stay alike. A mean is over all ranks' rows, so add up the network's gradients, and do not
/// average them.
///
/// Every rank must make the same calls, from one thread at a time. If one fails or leaves, the
/// others throw `RankError` and do not wait for it. Destroy the executor and its copies before
/// `MPI_Finalize`. docs/guides/many-machines.md says which calls span the ranks.
/// @code
/// const candor::Mpi world{candor::par, MPI_COMM_WORLD};
/// auto method = candor::proden(candidates);   // all labels, on every rank
/// method.step(world, ids, logits, gradient);  // this rank's part of the batch
/// world.sum(network_gradient);
/// @endcode
template <class E>
class Mpi : public E {
  static_assert(detail::OnHost<E> && !E::spans_ranks, "candor: Mpi takes seq or par");

 public:
  Mpi(const E& local, MPI_Comm communicator)
      : E{local}, ranks_{std::make_shared<detail::Ranks>(communicator)} {}

  /// This process's rank in the communicator.
  [[nodiscard]] int rank() const { return ranks_->rank(); }
  /// The number of ranks.
  [[nodiscard]] int size() const { return ranks_->size(); }

  /// The wrapped executor, for work on this rank alone, such as validation.
  [[nodiscard]] const E& local() const { return *this; }

  /// The range that this rank owns of a data set with this many rows. The shares are even, unless
  /// this executor came from `with_own_rows`; another total then throws `InvalidArgument`.
  /// @code
  /// const candor::Mpi world{candor::par, MPI_COMM_WORLD};
  /// const candor::Shard own = world.own_rows(samples);
  /// @endcode
  [[nodiscard]] Shard own_rows(Index rows) const {
    detail::checked("own_rows", "rows", rows, detail::non_negative);
    if (total_ >= 0 && rows != total_) {
      detail::fail("Mpi", "the ranks' own rows add up to ", total_, ", but there are ", rows);
    }
    if (total_ >= 0) return own_;
    const auto first_of = [&](Index r) { return r * (rows / size()) + std::min(r, rows % size()); };
    return {first_of(rank()), first_of(rank() + 1) - first_of(rank())};
  }

  /// Returns a copy under which this rank owns `count` rows of the data set, after those of the
  /// lower ranks. Every rank must call it.
  /// @code
  /// const candor::Mpi world{candor::par, MPI_COMM_WORLD};
  /// const auto uneven = world.with_own_rows(own_features.rows());
  /// @endcode
  [[nodiscard]] Mpi with_own_rows(Index count) const {
    deferring_errors(
        [&] { detail::checked("with_own_rows", "count", count, detail::non_negative); });
    const std::vector<Index> counts = ranks_->join_one(count);
    Mpi copy = *this;
    copy.own_ = {std::accumulate(counts.begin(), counts.begin() + rank(), Index{0}), count};
    copy.total_ = std::accumulate(counts.begin(), counts.end(), Index{0});
    return copy;
  }

  /// Calls `work()` and returns its result. If it throws on any rank, all ranks throw `RankError`.
  /// Every rank must call it.
  /// @code
  /// const candor::Mpi world{candor::par, MPI_COMM_WORLD};
  /// const auto sets = world.together([&] { return candor::CandidateSets{labels, K}; });
  /// @endcode
  template <class Work>
  auto together(Work work) const {
    return ranks_->together(work);
  }

  /// Replaces a number, a vector or a matrix by its sum over the ranks, as a network's gradient
  /// needs. Every rank must call it with the same shape.
  template <class Values>
  void sum(Values&& values) const {
    const auto view = detail::as_record(values);
    Matrix<detail::Element<decltype(view)>> packed{view};
    ranks_->sum(detail::entries_of(packed));
    for (Index i = 0; i < view.rows(); ++i) {
      for (Index j = 0; j < view.columns(); ++j) view(i, j) = packed(i, j);
    }
  }

  /// @cond
  static constexpr bool spans_ranks = true;
  using ExactSearch = detail::ShardedSearch<typename E::ExactSearch>;

  [[nodiscard]] detail::Ranks& ranks() const { return *ranks_; }

  template <class Work>
  auto deferring_errors(Work work) const {
    return ranks_->deferring_errors(work);
  }

  void sum_over_ranks(auto&& values) const { ranks_->sum(VectorView(values)); }
  void max_over_ranks(auto&& values) const { ranks_->max(VectorView(values)); }

  template <class T>
  [[nodiscard]] std::vector<T> join_over_ranks(const std::vector<T>& own) const {
    return ranks_->join(std::span{own});
  }

  /// The counts are of all ranks' items, and become this rank's shares of them.
  void sort(VectorView<detail::SortItem> items, VectorView<Index> starts,
            VectorView<Index> counts = {}) const {
    local().sort(items, starts);
    if (!counts.empty()) detail::share_counts(ranks(), items, starts, counts);
  }

  static void track_changes(auto& method) { method.track_changes(); }

  template <class Method>
  void share_changes(Method& method) const {
    together([&] {
      const std::string own = export_changes(local(), method);
      std::vector<std::string> all;
      for (const auto& bytes : ranks_->gather(std::span{own}))
        all.emplace_back(bytes.begin(), bytes.end());
      merge_changes(local(), method, all);
    });
  }
  /// @endcond

 private:
  std::shared_ptr<detail::Ranks> ranks_;
  Shard own_;
  /// Of all ranks' `own_`, or -1 for even shares.
  Index total_ = -1;
};

}  // namespace candor
