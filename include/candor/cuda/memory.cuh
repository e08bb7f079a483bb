#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "candor/core/matrix.hpp"
#include "candor/cuda/error.cuh"

namespace candor {
namespace detail {

/// Device memory that grows on demand. A captured graph may still use an outgrown block, so those
/// stay to the end; as each is at least twice the last, they add up to less than the one in use.
class DeviceMemory {
 public:
  /// The contents are lost if it has to grow.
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

/// A row-major matrix that owns memory on the current CUDA device. It can be moved, not copied.
template <class T>
class DeviceMatrix {
 public:
  using Space = Device;

  DeviceMatrix() = default;

  /// The elements are unspecified.
  DeviceMatrix(Index rows, Index columns) { resize(rows, columns); }

  /// Leaves the elements unspecified, and allocates only beyond the largest size so far.
  void resize(Index rows, Index columns) {
    memory_.reserve(detail::checked_count<T>("DeviceMatrix", rows, columns) * sizeof(T));
    rows_ = rows;
    columns_ = columns;
  }

  [[nodiscard]] T* data() { return static_cast<T*>(memory_.data()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(memory_.data()); }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] Index row_stride() const { return columns_; }
  [[nodiscard]] Index column_stride() const { return 1; }

  [[nodiscard]] MatrixView<T, Device> view() { return *this; }
  [[nodiscard]] MatrixView<const T, Device> view() const { return *this; }

 private:
  detail::DeviceMemory memory_;
  Index rows_ = 0;
  Index columns_ = 0;
};

/// The same for a vector.
template <class T>
class DeviceVector {
 public:
  using Space = Device;

  DeviceVector() = default;
  explicit DeviceVector(Index size) : column_{size, 1} {}

  void resize(Index size) { column_.resize(size, 1); }

  [[nodiscard]] T* data() { return column_.data(); }
  [[nodiscard]] const T* data() const { return column_.data(); }
  [[nodiscard]] Index size() const { return column_.rows(); }
  [[nodiscard]] Index stride() const { return 1; }

  [[nodiscard]] VectorView<T, Device> view() { return *this; }
  [[nodiscard]] VectorView<const T, Device> view() const { return *this; }

 private:
  DeviceMatrix<T> column_;
};

}  // namespace candor
