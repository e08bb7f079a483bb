#pragma once

#include <array>
#include <cstddef>
#include <type_traits>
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
  static constexpr Index ticket_count = 64;

  explicit StreamContext(cudaStream_t stream) : stream_{stream} {
    clear(status_.data(), 1);
    clear(tickets_.data(), ticket_count);
  }

  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] Check check(Rule rule) { return {status_.data(), rule}; }

  /// For `arrives_last`.
  [[nodiscard]] unsigned* tickets() { return tickets_.data(); }

  template <class T>
  void clear(T* memory, Index count) const {
    if (count == 0) return;
    check_cuda("cudaMemsetAsync", cudaMemsetAsync(memory, 0, bytes_of<T>(count), stream_));
  }

  /// Waits for the copy, so that the host's memory may go.
  template <class T>
  void copy(T* target, const T* source, Index count, cudaMemcpyKind kind) const {
    if (count > 0) {
      check_cuda("cudaMemcpyAsync",
                 cudaMemcpyAsync(target, source, bytes_of<T>(count), kind, stream_));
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

  /// A stack of buffers, as in `Workspace`.
  void* push(std::size_t bytes) {
    if (depth_ == buffers_.size()) buffers_.emplace_back();
    buffers_[depth_].reserve(bytes);
    return buffers_[depth_++].data();
  }

  void pop() { --depth_; }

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
  template <class T>
  static std::size_t bytes_of(Index count) {
    return static_cast<std::size_t>(count) * sizeof(T);
  }

  cudaStream_t stream_;
  DeviceVector<Status> status_{1};
  DeviceVector<unsigned> tickets_{ticket_count};
  std::vector<DeviceMemory> buffers_;
  std::size_t depth_ = 0;
  std::vector<DeviceVector<RowTotals>> pages_;
  std::vector<RowTotals*> free_slots_;
};

/// As `Scratch`. The work queued in its scope may use it, whenever that runs.
template <class T>
class DeviceScratch {
 public:
  DeviceScratch(StreamContext& context, Index rows, Index columns = 1)
      : context_{&context},
        matrix_{static_cast<T*>(context.push(static_cast<std::size_t>(rows * columns) * sizeof(T))),
                rows, columns} {}

  /// `fill(vector())` writes it.
  template <class Fill>
    requires std::is_class_v<Fill>
  DeviceScratch(StreamContext& context, Index size, Fill fill) : DeviceScratch{context, size} {
    fill(vector());
  }

  DeviceScratch(const DeviceScratch&) = delete;
  DeviceScratch& operator=(const DeviceScratch&) = delete;
  ~DeviceScratch() { context_->pop(); }

  [[nodiscard]] T* data() const { return matrix_.data(); }
  [[nodiscard]] MatrixView<T, Device> matrix() const { return matrix_; }
  [[nodiscard]] VectorView<T, Device> vector() const {
    return {data(), matrix_.rows() * matrix_.columns()};
  }

 private:
  StreamContext* context_;
  MatrixView<T, Device> matrix_;
};

}  // namespace candor::detail
