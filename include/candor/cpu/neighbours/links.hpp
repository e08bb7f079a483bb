#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "candor/core/value_checks.hpp"
#include "candor/cpu/memory.hpp"
#include "candor/cpu/neighbours/top_k.hpp"

namespace candor::detail {

/// All rows of a graph, in an order in which linked ones mostly come close together, and so find
/// each other in the cache. It grows ball after ball, each breadth first from a row at the rim of
/// the last. A link that is no row is skipped.
inline std::vector<RowId> order_by_links(MatrixView<const RowId> links) {
  constexpr std::size_t ball = 64;
  std::vector<bool> placed(static_cast<std::size_t>(links.rows()));
  std::vector<RowId> order;
  order.reserve(placed.size());
  std::vector<RowId> rim;
  const auto waits = [&](RowId row) {
    return is_index(row, links.rows()) && !placed[static_cast<std::size_t>(row)];
  };
  const auto place = [&](RowId row) {
    placed[static_cast<std::size_t>(row)] = true;
    order.push_back(row);
    prefetch(&links(row, 0));
  };
  for (RowId lowest = 0; order.size() < placed.size();) {
    const RowId seed = rim.empty() ? lowest++ : rim.back();
    if (!rim.empty()) rim.pop_back();
    if (!waits(seed)) continue;
    const std::size_t begin = order.size();
    place(seed);
    for (std::size_t at = begin; at < order.size(); ++at) {
      for (Index n = 0; n < links.columns(); ++n) {
        const RowId next = links(order[at], n);
        if (!waits(next)) continue;
        if (order.size() == begin + ball) {
          rim.push_back(next);
          break;
        }
        place(next);
      }
    }
  }
  return order;
}

/// Rows that are linked with one row. The first `fresh` have yet to be compared with the others.
struct Neighbourhood {
  std::vector<RowId> members;
  Index fresh = 0;
};

/// A snapshot of each row's best few matches, to be followed in both directions while the lists
/// change. A link is fresh if the snapshot before did not have it.
template <class S>
class Links {
 public:
  /// Every list must have `degree` matches.
  template <class E>
  void take(const E& executor, const TopK<S>& best, Index degree) {
    std::swap(earlier_, targets_);
    targets_.resize(best.rows(), degree);
    fresh_.resize(static_cast<std::size_t>(rows() * degree));
    const auto copy = [&](Index row) {
      for (Index n = 0; n < degree; ++n) {
        targets_.data(row)[n] = best(row, n).id;
        fresh_[static_cast<std::size_t>(row * degree + n)] =
            earlier_.has(row, link(row, n)) ? 0 : 1;
      }
    };
    executor.for_each(rows(), copy, 4 * degree);
    order_ = order_by_links(targets_.view());
    turn_round();
  }

  [[nodiscard]] std::span<const RowId> order() const { return order_; }

  /// A hub is the match of too many rows to compare them all, so it has several neighbourhoods.
  [[nodiscard]] Index neighbourhoods(RowId row) const {
    return std::max<Index>(divide_up(start(row + 1) - start(row), most_incoming()), 1);
  }

  /// Sets `neighbourhood` to `row`, its matches, and that neighbourhood's share of the rows whose
  /// match it is.
  void find_neighbourhood(RowId row, Index number, Neighbourhood& neighbourhood) const {
    const Index begin = start(row) + number * most_incoming();
    const Index end = std::min(begin + most_incoming(), start(row + 1));
    neighbourhood.members.resize(static_cast<std::size_t>(1 + degree() + end - begin));
    RowId* members = neighbourhood.members.data();
    Index fresh = 0;
    Index size = 0;
    const auto add = [&](RowId id, bool unmet) {
      const Index place = unmet ? fresh : size;
      members[size++] = members[place];
      members[place] = id;
      fresh += unmet ? 1 : 0;
    };
    add(row, false);
    for (Index n = 0; n < degree(); ++n) add(link(row, n), is_fresh(row, n));
    for (const RowId coded : run_of(incoming_, begin, end - begin)) {
      const RowId from = std::max(coded, ~coded);
      if (!targets_.has(row, from)) add(from, coded < 0);
    }
    neighbourhood.members.resize(static_cast<std::size_t>(size));
    neighbourhood.fresh = fresh;
  }

  void prefetch(RowId row) const {
    detail::prefetch(&targets_.view()(row, 0));
    detail::prefetch(fresh_.data() + row * degree());
    detail::prefetch(incoming_.data() + start(row));
  }

 private:
  /// Ids, with each row padded to whole registers.
  class Table {
   public:
    void resize(Index rows, Index columns) {
      if (rows_ == rows && columns_ == columns) return;
      rows_ = rows;
      columns_ = columns;
      stride_ = divide_up(columns, S::width) * S::width;
      ids_.assign(static_cast<std::size_t>(rows * stride_), DuplicateRows::none);
    }

    RowId* data(Index row) { return ids_.data() + row * stride_; }
    [[nodiscard]] MatrixView<const RowId> view() const {
      return {ids_.data(), rows_, columns_, stride_, 1};
    }

    [[nodiscard]] bool has(Index row, RowId id) const {
      return IntegerSimd<S>::contains(ids_.data() + row * stride_, stride_ / S::width, id);
    }

   private:
    Index rows_ = 0;
    Index columns_ = 0;
    Index stride_ = 0;
    LargeVector<RowId> ids_;
  };

  [[nodiscard]] Index rows() const { return targets_.view().rows(); }
  [[nodiscard]] Index degree() const { return targets_.view().columns(); }
  [[nodiscard]] Index most_incoming() const { return 4 * degree(); }
  [[nodiscard]] Index start(Index row) const { return VectorView{starts_}[row]; }

  [[nodiscard]] RowId link(Index row, Index n) const { return targets_.view()(row, n); }
  [[nodiscard]] bool is_fresh(Index row, Index n) const {
    return fresh_[static_cast<std::size_t>(row * degree() + n)] != 0;
  }

  /// Sorts the links by their target.
  void turn_round() {
    starts_.assign(static_cast<std::size_t>(rows() + 1), 0);
    Index* const starts = starts_.data();
    for (const RowId from : order_) {
      for (Index n = 0; n < degree(); ++n) ++starts[link(from, n)];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    incoming_.resize(static_cast<std::size_t>(starts_.back()));
    for (const RowId from : order_) {
      for (Index n = 0; n < degree(); ++n) {
        incoming_.data()[--starts[link(from, n)]] = is_fresh(from, n) ? ~from : from;
      }
    }
  }

  Table targets_;
  Table earlier_;
  LargeVector<std::uint8_t> fresh_;
  /// Where each row's incoming links begin. A fresh one is stored with its bits inverted.
  LargeVector<Index> starts_;
  LargeVector<RowId> incoming_;
  std::vector<RowId> order_;
};

}  // namespace candor::detail
