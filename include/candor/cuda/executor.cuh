#pragma once

#include <memory>
#include <string_view>
#include <type_traits>

#include "candor/cuda/checks.cuh"
#include "candor/cuda/planned_rows.cuh"

namespace candor {
namespace detail {

template <class E>
class DeviceSearch;

}  // namespace detail

/// Runs kernels on a CUDA stream, which it borrows. Calls only queue work: `to_host` and
/// `synchronize` wait for it.
///
/// Copies share one workspace, so use them from one thread at a time, with the stream's device as
/// the current one. The executor must outlive every graph that has captured its work.
class Cuda {
 public:
  using Space = Device;

  /// By default it is the default stream. Throws `CudaError` if there is no device.
  explicit Cuda(cudaStream_t stream = nullptr)
      : context_{std::make_shared<detail::StreamContext>(stream)} {}

  [[nodiscard]] cudaStream_t stream() const { return context_->stream(); }

  /// Waits for the stream. If a kernel has met a bad value since the last wait, it throws
  /// `InvalidArgument` for one such value.
  void synchronize() const { context_->synchronize(); }

  /// Queues `task(i)` for i in [0, count), where `task` is a `__device__` function object.
  template <class Task>
  void for_each(Index count, const Task& task, Index /*cost*/ = 1) const {
    detail::each_index(context(), count, task);
  }

  /// @cond
  // The members below are for the library's own use. Most are those of `CpuExecutor`.

  using ExactSearch = detail::DeviceSearch<Cuda>;

  [[nodiscard]] detail::StreamContext& context() const { return *context_; }

  [[nodiscard]] Cuda with(detail::Residence residence) const {
    Cuda result = *this;
    result.residence_ = residence;
    return result;
  }

  template <class T>
  [[nodiscard]] detail::DeviceScratch<T> scratch(Index rows, Index columns = 1) const {
    return {context(), rows, columns};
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
    return detail::kept_size_on_device<ComputeType<U>>(matrix.rows(), matrix.columns());
  }

  template <class Kept, class S, class T>
  [[nodiscard]] auto plan_rows(const S& supervision, detail::Shape shape,
                               const EvaluateOptions<T, Device>& options) const {
    using Label = detail::Element<decltype(detail::labels_in(supervision))>;
    return detail::DevicePlannedRows<T, Label, Kept>{context_, residence_, supervision, shape,
                                                     options};
  }

  template <class T>
  void check_values(std::string_view where, std::string_view name,
                    MatrixView<const T, Device> values, detail::Interval allowed,
                    double rounding = 0) const {
    detail::queue_value_check(context(), detail::value_rule(where, name, allowed),
                              detail::local(values), rounding, false);
  }

  template <class T>
  void check_values(std::string_view where, std::string_view name,
                    VectorView<const T, Device> values, detail::Interval allowed) const {
    detail::queue_value_check(context(), detail::value_rule(where, name, allowed),
                              detail::local(detail::as_column(values)), 0, true);
  }

  template <class T>
  void check_candidates(std::string_view where, MatrixView<const T, Device> mask) const {
    if constexpr (!std::is_unsigned_v<T>)
      check_values(where, "candidates", mask, detail::non_negative);
    detail::queue_empty_row_check(context(), detail::empty_set_rule(where), detail::local(mask));
  }

  template <class T>
  void check_class_totals(VectorView<const T, Device> totals) const {
    check_values(detail::evaluating, "class_totals", totals, detail::non_negative);
    detail::queue_empty_row_check(context(), detail::own_rule(refuse_class_totals),
                                  detail::local(detail::as_column(totals).transposed()));
  }

  template <class T>
  void check_log_probabilities(std::string_view where, MatrixView<const T, Device> values) const {
    detail::queue_logarithm_check(context(), where, detail::local(values));
  }

  template <class T>
  [[nodiscard]] detail::DeviceScratch<Index> checked_indices(std::string_view where,
                                                             std::string_view name,
                                                             VectorView<const T, Device> values,
                                                             Index count) const {
    const auto fill = [&](VectorView<Index, Device> indices) {
      detail::queue_indices(context(), detail::index_rule(where, name, count),
                            detail::local(values), indices.data());
    };
    return {context(), values.size(), fill};
  }
  /// @endcond

 private:
  static void refuse_class_totals(const detail::Fault& /*fault*/) {
    detail::fail_no_class_totals();
  }

  std::shared_ptr<detail::StreamContext> context_;
  detail::Residence residence_;
};

}  // namespace candor
