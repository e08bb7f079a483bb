#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "candor/core/random.hpp"
#include "candor/core/scratch.hpp"

namespace candor {

/// The mistakes in a training loop for which a method throws `InvalidArgument`. It throws only once
/// the result is certainly wrong. Pass this to `set_checks` to turn a check off.
struct LoopChecks {
  /// Labels were passed in place of sample ids.
  bool ids = true;
  /// A method that depends on the epoch has made three full passes without any `begin_epoch`.
  bool begin_epoch = true;
  /// A method that learns from predictions has gone through a whole epoch, and has never been given
  /// any.
  bool predictions = true;
};

namespace detail {

/// Counts what a loop does with a method. Its const members may run on several threads at once.
class LoopWatch {
 public:
  LoopChecks checks;

  /// For each batch whose supervision is read. On a device the ids cannot be looked at.
  template <class Space>
  void read(std::string_view where, VectorView<const Index, Space> ids, Index samples,
            Index classes) const {
    std::atomic_ref{read_rows_}.fetch_add(ids.size(), relaxed);
    if (ids.size() >= samples) set(several_batches_);
    if constexpr (std::is_same_v<Space, Host>) {
      if (ids.empty()) return;
      if (!is_set(several_batches_)) compare_with_first(ids);
      if (checks.ids && samples >= 4 * classes && !is_set(large_id_)) {
        check_ids(where, ids, samples, classes);
      }
    }
  }

  /// For each batch that is trained on.
  void train(std::string_view where, Index rows, Index samples, bool depends_on_epoch) {
    constexpr Index passes = 3;
    if (checks.begin_epoch && depends_on_epoch && !begun_ && several_batches_ != 0 && rows > 0 &&
        trained_rows_ >= passes * samples) {
      fail(where, "this method depends on the epoch, but has made ", passes,
           " passes over the data without begin_epoch. Call begin_epoch before each epoch, or turn "
           "off the check `begin_epoch` with set_checks");
    }
    trained_rows_ += rows;
  }

  void learn() { learned_ = true; }

  void begin_epoch(Index samples, bool learns) {
    if (checks.predictions && learns && begun_ && !learned_ && several_batches_ != 0 &&
        read_rows_ >= std::max<Index>(samples - samples / 10, 1)) {
      fail("begin_epoch",
           "this method learns from the network's predictions, but got none in a whole epoch. Call "
           "step or update for each batch or, under mixup, observe all samples between epochs; or "
           "turn off the check `predictions` with set_checks");
    }
    begun_ = true;
    read_rows_ = 0;
  }

  /// After a checkpoint, which may have been written in the middle of an epoch.
  void resume() {
    begun_ = true;
    read_rows_ = 0;
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;

  static void set(Index& flag) { std::atomic_ref{flag}.store(1, relaxed); }
  static bool is_set(Index& flag) { return std::atomic_ref{flag}.load(relaxed) != 0; }

  /// A smoke test steps on one batch again and again, and is no pass over the data.
  void compare_with_first(VectorView<const Index> ids) const {
    std::uint64_t hash = 0;
    for (Index i = 0; i < ids.size(); ++i) hash += Random{0, ids[i]}.bits();
    std::uint64_t first = 0;
    if (!std::atomic_ref{first_batch_}.compare_exchange_strong(first, hash, relaxed) &&
        first != hash) {
      set(several_batches_);
    }
  }

  void check_ids(std::string_view where, VectorView<const Index> ids, Index samples,
                 Index classes) const {
    const Scratch<Index> scratch{ids.size()};
    Index* const sorted = scratch.data();
    Index* const end = sorted + ids.size();
    for (Index i = 0; i < ids.size(); ++i) sorted[i] = ids[i];
    std::sort(sorted, end);
    if (end[-1] >= classes) {
      set(large_id_);
      return;
    }
    // Labels repeat within a batch, and the ids of a small part of the data do not.
    if (ids.size() == 1 || std::adjacent_find(sorted, end) != end) set(repeats_);
    const Index rows = std::atomic_ref{small_ids_}.fetch_add(ids.size(), relaxed) + ids.size();
    if (rows >= samples && is_set(repeats_) && is_set(several_batches_)) {
      fail(where, "all ", rows, " ids so far are below the number of classes, ", classes,
           ", though there are ", samples,
           " samples. Pass each sample's place in the data set, not its label; or turn off the "
           "check `ids` with set_checks");
    }
  }

  mutable Index read_rows_ = 0;
  mutable Index small_ids_ = 0;
  mutable std::uint64_t first_batch_ = 0;
  // Flags, as numbers that any target can set atomically.
  mutable Index several_batches_ = 0;
  mutable Index large_id_ = 0;
  mutable Index repeats_ = 0;
  Index trained_rows_ = 0;
  bool begun_ = false;
  bool learned_ = false;
};

}  // namespace detail
}  // namespace candor
