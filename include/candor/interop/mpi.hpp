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

/// The executor `E` on each rank of a communicator, for data-parallel training. The ranks' batches
/// count as one, in the order of the ranks, and their copies of a method stay alike.
///
/// Every rank must make the same calls, from one thread at a time. If one fails or leaves, the
/// others throw `RankError` and do not wait for it. Let the executor and its copies go before
/// `MPI_Finalize`. docs/mpi.md says which calls span the ranks.
template <class E>
class Mpi : public E {
  static_assert(detail::OnHost<E> && !detail::AcrossRanks<E>, "candor: Mpi takes seq or par");

 public:
  Mpi(const E& local, MPI_Comm communicator)
      : E{local}, ranks_{std::make_shared<detail::Ranks>(communicator)} {}

  [[nodiscard]] int rank() const { return ranks_->rank(); }
  [[nodiscard]] int size() const { return ranks_->size(); }

  /// For work that concerns this rank alone.
  [[nodiscard]] const E& local() const { return *this; }

  /// This rank's share of so many rows: an even one, unless `with_own_rows` has said otherwise.
  [[nodiscard]] Shard own_rows(Index rows) const {
    detail::checked("own_rows", "rows", rows, detail::non_negative);
    if (total_ >= 0 && rows != total_) {
      detail::fail("Mpi", "the ranks' own rows add up to ", total_, ", but there are ", rows);
    }
    if (total_ >= 0) return own_;
    const auto first_of = [&](Index r) { return r * (rows / size()) + std::min(r, rows % size()); };
    return {first_of(rank()), first_of(rank() + 1) - first_of(rank())};
  }

  /// A copy under which this rank owns `count` rows of the data set, after those of the lower
  /// ranks.
  [[nodiscard]] Mpi with_own_rows(Index count) const {
    ranks_->alone([&] { detail::checked("with_own_rows", "count", count, detail::non_negative); });
    const std::vector<Index> counts = ranks_->join_one(count);
    Mpi copy = *this;
    copy.own_ = {std::accumulate(counts.begin(), counts.begin() + rank(), Index{0}), count};
    copy.total_ = std::accumulate(counts.begin(), counts.end(), Index{0});
    return copy;
  }

  /// Returns `work()`. If that throws on any rank, all throw `RankError`.
  template <class Work>
  auto together(Work work) const {
    return ranks_->together(work);
  }

  /// Replaces a number, a vector or a matrix by its sum over the ranks, as a network's gradient
  /// needs.
  template <class Values>
  void sum(Values&& values) const {
    const auto view = detail::as_record(values);
    Matrix<detail::Element<decltype(view)>> packed{view};
    ranks_->sum(VectorView{packed.data(), packed.rows() * packed.columns()});
    for (Index i = 0; i < view.rows(); ++i) {
      for (Index j = 0; j < view.columns(); ++j) view(i, j) = packed(i, j);
    }
  }

  /// @cond
  // The members below are for the library's own use.

  using ExactSearch = detail::ShardedSearch<typename E::ExactSearch>;

  [[nodiscard]] detail::Ranks& ranks() const { return *ranks_; }

  [[nodiscard]] detail::GroupAcrossRanks<E> group_of(const std::vector<double>& values) const {
    return {local(), ranks(), values};
  }

  [[nodiscard]] std::vector<Index> own_quotas(const std::vector<std::vector<detail::Claim>>& claims,
                                              const std::vector<Index>& quotas) const {
    return detail::own_quotas(local(), ranks(), claims, quotas);
  }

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
