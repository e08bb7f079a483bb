#pragma once

#include <cstdint>
#include <utility>

#include "candor/core/config.hpp"

namespace candor::detail {

/// The weight that each class has been given. Clearing costs only as much as voting did.
class Tally {
 public:
  struct Entry {
    /// Of the class with this entry's number.
    double total;
    std::int32_t voted;
    /// The classes with a vote are listed here, from the first entry on.
    std::int32_t listed;
  };

  /// The spare ones also keep two tallies off each other's cache lines.
  static constexpr Index entries_for(Index classes) { return classes + 8; }

  /// The entries start as zeros, and `drain` leaves them fit for another tally.
  constexpr explicit Tally(Entry* entries) : entries_{entries} {}

  /// It has no branch, since whether a class is new cannot be predicted.
  constexpr void add(std::int32_t label, double weight) {
    entries_[count_].listed = label;
    count_ += 1 - std::exchange(entries_[label].voted, 1);
    entries_[label].total += weight;
  }

  /// Makes `drain` begin with the lowest class. The list is short, so it goes by insertion.
  constexpr void sort() {
    for (Index n = 1; n < count_; ++n) {
      const std::int32_t label = entries_[n].listed;
      Index place = n;
      for (; place > 0 && entries_[place - 1].listed > label; --place) {
        entries_[place].listed = entries_[place - 1].listed;
      }
      entries_[place].listed = label;
    }
  }

  /// Calls `visit(label, total)` for each class with a vote, and starts afresh.
  template <class Visit>
  CANDOR_HOST_DEVICE void drain(Visit visit) {
    for (Index n = 0, count = std::exchange(count_, 0); n < count; ++n) {
      Entry& entry = entries_[entries_[n].listed];
      entry.voted = 0;
      visit(entries_[n].listed, std::exchange(entry.total, 0));
    }
  }

 private:
  Entry* entries_;
  Index count_ = 0;
};

}  // namespace candor::detail
