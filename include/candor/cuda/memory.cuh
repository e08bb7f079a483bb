#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "candor/core/matrix.hpp"
#include "candor/core/scratch.hpp"
#include "candor/cuda/error.cuh"

namespace candor {
namespace detail {

/// A captured graph may still use an outgrown block, so those stay to the end; as each is at least
/// twice the last, they add up to less than the one in use. Queued work may outlast an array, since
/// `cudaFree` waits for it.
template <>
class Memory<Device> {
 public:
  Memory() = default;
  Memory(Memory&&) noexcept = default;
  Memory& operator=(Memory&&) noexcept = default;

  void reserve(std::size_t bytes) {
    const std::size_t capacity = blocks_.empty() ? 0 : blocks_.back().bytes;
    if (bytes <= capacity && !blocks_.empty()) return;
    Block block{nullptr, std::max({bytes, 2 * capacity, std::size_t{1}})};
    void* memory = nullptr;
    check_cuda("cudaMalloc", cudaMalloc(&memory, block.bytes));
    block.memory.reset(memory);
    blocks_.push_back(std::move(block));
  }

  [[nodiscard]] void* data() const {
    return blocks_.empty() ? nullptr : blocks_.back().memory.get();
  }

 private:
  struct Free {
    void operator()(void* memory) const {
      const cudaError_t outcome = cudaFree(memory);
      if (outcome == cudaSuccess || outcome == cudaErrorCudartUnloading) return;
      warn_of_failure("cudaFree", cudaGetErrorString(outcome));
    }
  };

  struct Block {
    std::unique_ptr<void, Free> memory;
    std::size_t bytes;
  };

  std::vector<Block> blocks_;
};

}  // namespace detail

/// A vector that owns memory on the current CUDA device. It can be moved, but not copied. Throws
/// `CudaError` if the memory cannot be allocated.
/// @code
/// candor::DeviceVector<float> row_losses(rows);
/// const candor::EvaluateOptions<float, candor::Device> options{.row_values = row_losses};
/// @endcode
template <class T>
class DeviceVector {
 public:
  using Space = Device;

  DeviceVector() = default;

  /// The elements are unspecified.
  explicit DeviceVector(Index size) { resize(size); }

  /// Changes the size, and leaves the elements unspecified. It allocates only beyond the largest
  /// size so far.
  void resize(Index size) {
    memory_.reserve(detail::checked_count<T>("DeviceVector", size, 1) * sizeof(T));
    size_ = size;
  }

  [[nodiscard]] T* data() { return static_cast<T*>(memory_.data()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(memory_.data()); }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index stride() const { return 1; }

  [[nodiscard]] VectorView<T, Device> view() { return *this; }
  [[nodiscard]] VectorView<const T, Device> view() const { return *this; }

 private:
  detail::Memory<Device> memory_;
  Index size_ = 0;
};

/// A row-major matrix that owns memory on the current CUDA device. It can be moved, but not copied.
/// @code
/// candor::DeviceMatrix<float> outputs(rows, K);
/// @endcode
template <class T>
using DeviceMatrix = Matrix<T, Device>;

}  // namespace candor
