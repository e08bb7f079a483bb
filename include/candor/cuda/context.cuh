#pragma once

#include <array>
#include <vector>

#include "candor/cuda/memory.cuh"
#include "candor/cuda/status.cuh"

namespace candor::detail {

/// What a loss adds up over the rows of a batch.
struct RowTotals {
  std::array<double, 4> statistics;
  double weight;
  Index count;
  Index non_finite_rows;
  Index first_non_finite_row;
};

/// What the copies of one `Cuda` executor share. All of it is used in the order of the stream.
class StreamContext {
 public:
  explicit StreamContext(cudaStream_t stream) : stream_{stream} {
    clear(status_.data(), 1);
    clear(ticket_.data(), 1);
  }

  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] Workspace<Device>& workspace() { return workspace_; }
  [[nodiscard]] Check check(Rule rule) { return {status_.data(), rule}; }

  /// For `arrives_last`.
  [[nodiscard]] unsigned* ticket() { return ticket_.data(); }

  /// For `scatter_last_rows`. All updaters share them.
  [[nodiscard]] int* claims(Index samples) {
    if (samples > claims_.size()) {
      claims_.resize(samples);
      clear(claims_.data(), samples);
    }
    return claims_.data();
  }

  template <class T>
  void clear(T* memory, Index count) const {
    if (count == 0) return;
    check_cuda("cudaMemsetAsync",
               cudaMemsetAsync(memory, 0, checked_count<T>("Cuda", count, 1) * sizeof(T), stream_));
  }

  /// Waits for the copy, so that the host's memory may go.
  template <class T>
  void copy(T* target, const T* source, Index count, cudaMemcpyKind kind) const {
    if (count > 0) {
      check_cuda("cudaMemcpyAsync",
                 cudaMemcpyAsync(target, source, checked_count<T>("Cuda", count, 1) * sizeof(T),
                                 kind, stream_));
    }
    check_cuda("cudaStreamSynchronize", cudaStreamSynchronize(stream_));
  }

  void synchronize() {
    Status status{};
    copy(&status, status_.data(), 1, cudaMemcpyDeviceToHost);
    if (status.raised == 0) return;
    clear(status_.data(), 1);
    status.fault.rule.refuse(status.fault);
  }

  [[nodiscard]] bool is_capturing() const {
    cudaStreamCaptureStatus capture{};
    check_cuda("cudaStreamIsCapturing", cudaStreamIsCapturing(stream_, &capture));
    return capture != cudaStreamCaptureStatusNone;
  }

  /// Memory for a result. Outside a capture it stocks up, since within one it cannot.
  RowTotals* take_slot(bool capturing) {
    constexpr Index page = 1024;
    if (std::ssize(free_slots_) < (capturing ? 1 : page / 2)) {
      RowTotals* first = pages_.emplace_back(page).data();
      free_slots_.reserve(pages_.size() * page);
      for (Index i = 0; i < page; ++i) free_slots_.push_back(first + i);
    }
    RowTotals* slot = free_slots_.back();
    free_slots_.pop_back();
    return slot;
  }

  void give_back(RowTotals* slot) { free_slots_.push_back(slot); }

 private:
  cudaStream_t stream_;
  DeviceVector<Status> status_{1};
  DeviceVector<unsigned> ticket_{1};
  DeviceVector<int> claims_;
  Workspace<Device> workspace_;
  std::vector<DeviceVector<RowTotals>> pages_;
  std::vector<RowTotals*> free_slots_;
};

}  // namespace candor::detail
