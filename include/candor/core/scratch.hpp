#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <vector>

#include "candor/core/view.hpp"

namespace candor::detail {

/// A thread's stack of reusable buffers. It is a stack because calls nest: a thread that waits for
/// its workers may pick up another task that calls the library.
class Workspace {
 public:
  static constexpr std::size_t alignment = 64;

  static Workspace& of_this_thread() {
    thread_local Workspace workspace;
    return workspace;
  }

  void* push(std::size_t bytes) {
    if (depth_ == buffers_.size()) buffers_.emplace_back();
    Buffer& buffer = buffers_[depth_];
    if (!buffer.memory || buffer.bytes < bytes) {
      buffer.memory.reset(::operator new(bytes, std::align_val_t{alignment}));
      buffer.bytes = bytes;
    }
    ++depth_;
    return buffer.memory.get();
  }

  void pop() { --depth_; }

 private:
  struct Free {
    void operator()(void* memory) const { ::operator delete(memory, std::align_val_t{alignment}); }
  };

  struct Buffer {
    std::unique_ptr<void, Free> memory;
    std::size_t bytes = 0;
  };

  std::vector<Buffer> buffers_;
  std::size_t depth_ = 0;
};

/// Uninitialised host memory for the current scope. It allocates only for a size not seen before.
template <class T>
class Scratch {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= Workspace::alignment);

 public:
  explicit Scratch(Index rows, Index columns = 1)
      : workspace_{&Workspace::of_this_thread()},
        matrix_{
            static_cast<T*>(workspace_->push(static_cast<std::size_t>(rows * columns) * sizeof(T))),
            rows, columns} {}

  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { workspace_->pop(); }

  [[nodiscard]] MatrixView<T> matrix() const { return matrix_; }
  [[nodiscard]] VectorView<T> vector() const {
    return {matrix_.data(), matrix_.rows() * matrix_.columns()};
  }

 private:
  Workspace* workspace_;
  MatrixView<T> matrix_;
};

/// The same in the memory space of `executor`.
template <class T, class E>
auto scratch_for(const E& executor, Index rows, Index columns = 1) {
  if constexpr (OnHost<E>) {
    return Scratch<T>{rows, columns};
  } else {
    return executor.template scratch<T>(rows, columns);
  }
}

/// Whole numbers of any type and stride, as a plain array.
class IndexArray {
 public:
  template <class T>
  explicit IndexArray(VectorView<const T> source) : scratch_{source.size()} {
    for (Index i = 0; i < source.size(); ++i) scratch_.vector()[i] = static_cast<Index>(source[i]);
  }

  [[nodiscard]] VectorView<const Index> vector() const { return scratch_.vector(); }

 private:
  Scratch<Index> scratch_;
};

}  // namespace candor::detail
