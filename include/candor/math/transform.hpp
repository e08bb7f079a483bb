#pragma once

#include "candor/core/checks.hpp"
#include "candor/core/concepts.hpp"

namespace candor {
namespace detail {

template <class Function, class Input, class Output>
struct TransformKernel {
  static constexpr int arrays = 0;

  Function function;
  Input input;
  Output output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    row.store(output, function(row.load(input)));
  }
};

}  // namespace detail

/// Sets `output[i] = function(input[i])` for two vectors of the same size. `function` is generic:
/// it takes and returns `math::Lanes`, so that it works on several entries at a time.
/// @code
/// std::vector<float> out(losses.size());
/// candor::transform(candor::par, [](auto x) { return candor::math::exp(-x); }, losses, out);
/// @endcode
template <Executor E, class Function, VectorLike Input, VectorLike Output>
void transform(const E& executor, Function function, const Input& input, Output&& output) {
  const auto from = detail::input_vector(input);
  const VectorView to(output);
  detail::check_space<E>(from, to);
  detail::check_size("transform", "input", from, from.size());
  detail::check_size("transform", "output", to, from.size());
  using Kernel =
      detail::TransformKernel<Function, decltype(detail::local(from)), decltype(detail::local(to))>;
  executor.for_each_row(detail::as_column(from),
                        Kernel{function, detail::local(from), detail::local(to)});
}

}  // namespace candor
