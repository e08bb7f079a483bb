#pragma once

#include <algorithm>
#include <atomic>
#include <utility>

#include "candor/core/scratch.hpp"
#include "candor/cpu/memory.hpp"

// How threads share out a range of work.
namespace candor::detail {

/// A borrowed `void(Index)`, so that a thread pool's templates are compiled once, not per kernel.
class TaskRef {
 public:
  template <class Task>
  explicit TaskRef(const Task* task)
      : task_{task},
        call_{[](const void* erased, Index i) { (*static_cast<const Task*>(erased))(i); }} {}

  void operator()(Index i) const { call_(task_, i); }

 private:
  const void* task_;
  void (*call_)(const void*, Index);
};

/// The range [0, count), in blocks.
struct Split {
  Index count;
  Index block;
  Index workers;
};

/// Each worker starts on a share of its own, which is the same from kernel to kernel and so stays
/// in its cache. It goes on to the others' shares, so one that starts late holds nobody up.
class Shares {
 public:
  explicit Shares(Split split) : split_{split}, shares_{split.workers} {
    const Index blocks = divide_up(split.count, split.block);
    const auto start = [&](Index worker) {
      return std::min(divide_up(blocks * worker, split.workers) * split.block, split.count);
    };
    for (Index w = 0; w < split.workers; ++w) shares_.vector()[w] = {start(w), start(w + 1)};
  }

  /// The begin and end of a block, which is empty once none is left. `owner` starts as `worker`,
  /// and counts on past the shares that are used up.
  std::pair<Index, Index> claim(Index worker, Index& owner) const {
    for (; owner < worker + split_.workers; ++owner) {
      Share& share = shares_.vector()[owner % split_.workers];
      const Index begin =
          std::atomic_ref{share.next}.fetch_add(split_.block, std::memory_order_relaxed);
      if (begin < share.end) return {begin, std::min(begin + split_.block, share.end)};
    }
    return {};
  }

 private:
  struct alignas(cache_line) Share {
    Index next;
    Index end;
  };

  Split split_;
  Scratch<Share> shares_;
};

}  // namespace candor::detail
