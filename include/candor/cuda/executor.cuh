#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "candor/core/ranks.hpp"
#include "candor/core/reductions.hpp"
#include "candor/cuda/checks.cuh"
#include "candor/cuda/planned_rows.cuh"
#include "candor/cuda/sort.cuh"

namespace candor {
namespace detail {

template <class E>
class DeviceSearch;

}  // namespace detail

/// The executor that runs kernels on a CUDA stream, which it does not own. All arrays that are
/// passed with it must be in device memory. `evaluate` and a method's `step` only queue work;
/// `to_host` and `synchronize` wait for it.
///
/// Copies share one workspace, so use them from one thread at a time, with the stream's device as
/// the current one. The executor must outlive every CUDA graph that has captured its work.
/// @code
/// const candor::Cuda gpu{stream};
/// auto on_gpu = candor::to_device(gpu, candor::proden(candidates));
/// const candor::MatrixView<float, candor::Device> outputs{pointer, rows, K};
/// on_gpu.step(gpu, ids, outputs, gradient);
/// gpu.synchronize();
/// @endcode
class Cuda : public detail::OneRank {
 public:
  using Space = Device;

  /// Without an argument it uses the default stream. Throws `CudaError` if there is no device.
  explicit Cuda(cudaStream_t stream = nullptr)
      : context_{std::make_shared<detail::StreamContext>(stream)} {}

  [[nodiscard]] cudaStream_t stream() const { return context().stream(); }

  /// Waits for the stream. If a kernel has met a bad value since the last wait, it throws
  /// `InvalidArgument` for one such value.
  void synchronize() const { context().synchronize(); }

  /// Queues `task(i)` for i in [0, count), where `task` is a `__device__` function object.
  template <class Task>
  void for_each(Index count, const Task& task, Index /*cost*/ = 1) const {
    detail::each_index(context(), count, task);
  }

  /// Uninitialised device memory for the work that is queued in the current scope. The result's
  /// `matrix()` and `vector()` are views of it.
  template <class T>
  [[nodiscard]] detail::Scratch<T, Device> scratch(Index rows, Index columns = 1) const {
    return {context().workspace(), rows, columns};
  }

  /// @cond
  // The members below are for the library's own use. Most are those of `CpuExecutor`.

  using Team = detail::Warp;
  using ExactSearch = detail::DeviceSearch<Cuda>;

  [[nodiscard]] detail::StreamContext& context() const { return *context_; }
  [[nodiscard]] const Cuda& local() const { return *this; }
  /// About as many tasks as keep a large GPU busy.
  static constexpr Index concurrency() { return Index{1} << 15; }

  /// An executor whose kernels read `loss` from its `resident` copy.
  template <class L>
  [[nodiscard]] Cuda with_resident(const L& loss, const L* resident) const {
    Cuda result = *this;
    result.residence_ = {std::as_bytes(std::span{&loss, 1}),
                         reinterpret_cast<const std::byte*>(resident)};
    return result;
  }

  template <class L>
  [[nodiscard]] detail::HeldLoss<L> hold(const L& loss) const {
    return {loss, residence_.find(loss)};
  }

  template <class Task>
  void for_each_team(Index count, Index /*cost*/, const Task& task) const {
    detail::each_in_warp(context(), count, task);
  }

  template <class T, class Value, class Merge>
  [[nodiscard]] T reduce(Index count, Index /*cost*/, T neutral, Merge merge,
                         const Value& value) const {
    const auto total = scratch<T>(1);
    detail::reduce_indices(context(), count, neutral, value, merge, total.data());
    return detail::entry(*this, total.vector(), 0);
  }

  template <class Terms, class U, class Real = math::Lanes<detail::OneLane<double>>,
            std::size_t N = std::tuple_size_v<std::invoke_result_t<Terms, Real>>>
  std::array<double, N> sum_entries(Index count, Terms terms, const U* entries) const {
    return reduce(count, 1, std::array<double, N>{}, detail::AddEach{}, [=] __device__(Index i) {
      const auto lanes = terms(Real{entries[i]});
      std::array<double, N> numbers;
      detail::unrolled<N>([&](auto s) { numbers[s] = lanes[s].raw; });
      return numbers;
    });
  }

  [[nodiscard]] detail::BatchIds checked_ids(std::string_view where,
                                             VectorView<const Index, Device> ids,
                                             Index samples) const {
    detail::check_size(where, "ids", ids, ids.size());
    return {detail::local(ids), context().check(detail::index_rule(where, "ids", samples))};
  }

  template <class Sound, class Write>
  void scatter(detail::BatchIds ids, Index samples, const Sound& sound, const Write& write,
               std::vector<Index>* /*log*/) const {
    detail::scatter_last_rows(context(), ids, context().claims(samples), sound, write);
  }

  // Templates, so that only a file that sorts compiles CUB's kernels.
  template <class Item>
  void sort(VectorView<Item, Device> items, VectorView<Index, Device> starts,
            VectorView<Index, Device> counts = {}) const {
    detail::sort_items(context(), detail::local(items), detail::local(starts),
                       detail::local(counts));
  }

  template <class Whole>
  void scan(VectorView<Whole, Device> values) const {
    detail::scan_entries(context(), detail::local(values));
  }

  template <class T, class From, class To>
  void copy(VectorView<const T, From> from, VectorView<T, To> to) const {
    constexpr cudaMemcpyKind upward =
        std::is_same_v<From, Host> ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToDevice;
    if (std::is_same_v<To, Host>) synchronize();
    context().copy(to.data(), from.data(), from.size(),
                   std::is_same_v<To, Host> ? cudaMemcpyDeviceToHost : upward);
  }

  template <class T>
  void clear(VectorView<T, Device> values) const {
    context().clear(values.data(), values.size());
  }

  template <class U, class Kernel>
  void for_each_row(MatrixView<const U, Device> matrix, const Kernel& kernel) const {
    if (matrix.rows() > 0) detail::launch_rows<U>(context(), detail::shape_of(matrix), kernel);
  }

  template <class U, class Kernel>
  void sum_columns(MatrixView<const U, Device> matrix, const Kernel& kernel,
                   VectorView<ComputeType<U>, Device> output) const {
    detail::launch_columns<U, detail::ColumnSum>(context(), detail::shape_of(matrix), kernel,
                                                 detail::local(output));
  }

  template <class U>
  [[nodiscard]] static Index kept_size(MatrixView<const U, Device> matrix) {
    return matrix.rows() * detail::kept_pitch(matrix.columns());
  }

  template <class Kept, class S, class T>
  [[nodiscard]] auto plan_rows(const S& supervision, detail::Shape shape,
                               const EvaluateOptions<T, Device>& options) const {
    using Label = detail::Element<decltype(detail::labels_in(supervision))>;
    return detail::DevicePlannedRows<T, Label, Kept>{*this, context_, supervision, shape, options};
  }
  /// @endcond

 private:
  std::shared_ptr<detail::StreamContext> context_;
  detail::Residence residence_;
};

}  // namespace candor
