#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <vector>

#include "candor/core/view.hpp"

namespace candor::detail {

/// Bytes that grow on demand, and lose their contents when they do. A device's are in
/// cuda/memory.cuh.
template <class Space>
class Memory {
 public:
  static constexpr std::align_val_t alignment{64};

  void reserve(std::size_t bytes) {
    if (block_ && bytes <= bytes_) return;
    block_.reset(::operator new(bytes, alignment));
    bytes_ = bytes;
  }

  [[nodiscard]] void* data() const { return block_.get(); }

 private:
  struct Free {
    void operator()(void* block) const { ::operator delete(block, alignment); }
  };

  std::unique_ptr<void, Free> block_;
  std::size_t bytes_ = 0;
};

/// A thread's or a stream's reusable buffers. It is a stack because calls nest: a thread that waits
/// for its workers may pick up another task that calls the library.
template <class Space>
struct Workspace {
  std::vector<Memory<Space>> buffers;
  std::size_t depth = 0;

  static Workspace& of_this_thread() {
    thread_local Workspace workspace;
    return workspace;
  }
};

/// Uninitialised memory for the current scope. It allocates only for a size not seen before. On a
/// device, the work that is queued in its scope may use it, whenever that runs.
template <class T, class Space = Host>
class Scratch {
  static_assert(std::is_trivially_copyable_v<T> &&
                std::align_val_t{alignof(T)} <= Memory<Host>::alignment);

 public:
  explicit Scratch(Index rows, Index columns = 1)
      : Scratch{Workspace<Host>::of_this_thread(), rows, columns} {}

  Scratch(Workspace<Space>& stack, Index rows, Index columns = 1) {
    if (stack.depth == stack.buffers.size()) stack.buffers.emplace_back();
    stack.buffers[stack.depth].reserve(static_cast<std::size_t>(rows * columns) * sizeof(T));
    matrix_ = {static_cast<T*>(stack.buffers[stack.depth++].data()), rows, columns};
    stack_.reset(&stack);
  }

  [[nodiscard]] T* data() const { return matrix_.data(); }
  [[nodiscard]] MatrixView<T, Space> matrix() const { return matrix_; }
  [[nodiscard]] VectorView<T, Space> vector() const {
    return {data(), matrix_.rows() * matrix_.columns()};
  }

 private:
  struct Pop {
    void operator()(Workspace<Space>* stack) const { --stack->depth; }
  };

  std::unique_ptr<Workspace<Space>, Pop> stack_;
  MatrixView<T, Space> matrix_;
};

/// Whole numbers of any type and stride, as a plain array.
template <class T>
Scratch<Index> index_array(VectorView<const T> source) {
  Scratch<Index> array{source.size()};
  for (Index i = 0; i < source.size(); ++i) array.data()[i] = static_cast<Index>(source[i]);
  return array;
}

/// A few of the host's numbers, where the executor's kernels can read them in this scope.
template <class E, class S>
auto staged(const E& executor, const S& values) {
  const auto from = input_vector(values);
  auto copy = executor.template scratch<Element<S>>(from.size());
  executor.copy(from, copy.vector());
  return copy;
}

}  // namespace candor::detail
