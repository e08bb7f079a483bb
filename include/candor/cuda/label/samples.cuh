#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include <string_view>
#include <vector>

#include "candor/core/candidate_sets.hpp"
#include "candor/core/supervision_buffer.hpp"
#include "candor/cuda/transfer.cuh"

// What the updaters on a device share: checked ids, candidate sets, and the rule for a repeated id.
namespace candor::detail {

using DeviceIds = VectorView<const Index, Device>;
using DeviceLogProbabilities = MatrixView<const float, Device>;

/// A batch's ids as a kernel reads them: a bad one is reported, and comes out as -1.
class BatchIds {
 public:
  BatchIds(const Cuda& executor, std::string_view where, DeviceIds ids, Index samples)
      : ids_{local(ids)}, check_{executor.context().check(index_rule(where, "ids", samples))} {
    check_size(where, "ids", ids, ids.size());
  }

  [[nodiscard]] constexpr Index size() const { return ids_.size(); }
  __device__ Index operator[](Index row) const { return check_.index(ids_[row], row); }

 private:
  VectorView<const Index> ids_;
  Check check_;
};

/// `CandidateSets` as a kernel reads them.
struct SetsView {
  const Index* offsets;
  const std::int32_t* members;

  __device__ VectorView<const std::int32_t> operator[](Index sample) const {
    return {members + offsets[sample], offsets[sample + 1] - offsets[sample]};
  }

  /// The place among all `members` of a sample's first candidate from `label` on.
  [[nodiscard]] __device__ Index first_from(Index sample, Index label) const {
    const auto set = (*this)[sample];
    return offsets[sample] + partition_point(set.size(), [&](Index n) { return set[n] < label; });
  }

  /// The place of `label` itself, or -1.
  [[nodiscard]] __device__ Index find(Index sample, Index label) const {
    const Index place = first_from(sample, label);
    return place < offsets[sample + 1] && members[place] == label ? place : -1;
  }
};

class DeviceSets {
 public:
  DeviceSets(const Cuda& executor, const CandidateSets& sets) {
    std::vector<Index> offsets;
    for (Index i = 0; i <= sets.samples(); ++i) offsets.push_back(sets.offset(i));
    offsets_ = to_device(executor, offsets);
    members_ = to_device(executor,
                         VectorView{sets.samples() > 0 ? sets[0].data() : nullptr, offsets.back()});
  }

  [[nodiscard]] SetsView view() const { return {offsets_.data(), members_.data()}; }

 private:
  DeviceVector<Index> offsets_;
  DeviceVector<std::int32_t> members_;
};

/// Settles which row of a batch gets to write to a sample. It takes 4 bytes a sample.
class LastRows {
 public:
  LastRows(const Cuda& executor, Index samples) : claims_{samples} {
    executor.context().clear(claims_.data(), samples);
  }

  /// `samples[row]` becomes the row's id if it is the last with that id for which `sound(row, id)`
  /// holds, and else -1.
  template <class Sound>
  void find(const Cuda& executor, BatchIds ids, Sound sound, Index* samples) {
    checked("update", "the number of rows", ids.size(),
            {'[', 0, std::numeric_limits<int>::max(), ')'});
    int* claims = claims_.data();
    executor.for_each(ids.size(), [=] __device__(Index row) {
      const Index id = ids[row];
      if (id >= 0 && sound(row, id)) atomicMax(claims + id, static_cast<int>(row + 1));
    });
    executor.for_each(ids.size(), [=] __device__(Index row) {
      const Index id = ids[row];
      const auto claim = static_cast<int>(row + 1);
      samples[row] = id >= 0 && atomicCAS(claims + id, claim, 0) == claim ? id : -1;
    });
  }

 private:
  DeviceVector<int> claims_;
};

}  // namespace candor::detail
