#pragma once

#include <string_view>
#include <type_traits>

#include "candor/core/checks.hpp"
#include "candor/core/concepts.hpp"
#include "candor/core/optional_members.hpp"
#include "candor/loss/detail/row_inputs.hpp"
#include "candor/loss/detail/softmax.hpp"

namespace candor {
namespace detail {

/// Writes `model.distribution(row, logits).log_p(j)`, which may take two arrays.
template <class Model, class Z, class T>
struct LogProbabilityKernel {
  static constexpr int arrays = 4;

  Model model;
  MatrixView<const Z> logits;
  MatrixView<T> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const Logits<Row> z = load_logits(row, logits);
    const auto distribution = model.distribution(row, z);
    row.store(output, row.map([&](const auto& j) {
      return select(z.usable(), distribution.log_p(j), not_a_number);
    }));
  }
};

template <class E, class Model, class Z, class T>
void write_log_probabilities(const E& executor, Model model, MatrixView<const Z, SpaceOf<E>> logits,
                             MatrixView<T, SpaceOf<E>> output) {
  executor.for_each_row(logits,
                        LogProbabilityKernel<Model, Z, T>{model, local(logits), local(output)});
}

struct PlainSoftmax {
  template <class Row>
  CANDOR_HOST_DEVICE Softmax<Row> distribution(Row& row, const Logits<Row>& logits) const {
    return {row, logits};
  }
};

template <class T>
struct ExponentiateKernel {
  static constexpr int arrays = 1;

  MatrixView<T> values;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    auto array = row.load(MatrixView<const T>{values}, 0);
    row.each([&](const auto& j) { array[j] = exp_bounded(array[j]); });
    row.store(values, array);
  }
};

template <class E, class L, class From, class To>
void write_loss_log_probabilities(const E& executor, const L& loss, From from, To to) {
  if constexpr (requires { loss.log_probabilities(executor, from, to); }) {
    loss.log_probabilities(executor, from, to);
  } else {
    static_assert(
        !names_log_probabilities<L>,
        "candor: the loss's `log_probabilities` must be const and take (executor, logits, "
        "output)");
    write_log_probabilities(executor, PlainSoftmax{}, from, to);
  }
}

template <class E, class L, class Logits, class Output>
auto checked_log_probabilities(std::string_view where, const E& executor, const L& loss,
                               const Logits& logits, Output& output) {
  require_loss<L, E>();
  static_assert(std::is_floating_point_v<Element<Output>>,
                "candor: probabilities are written as float or double");
  const auto from = input_matrix(logits);
  const auto to = output_matrix(output);
  check_space<E>(from, to);
  checked_shape(where, "logits", from);
  check_output(where, "output", to, from);
  write_loss_log_probabilities(executor, loss, from, to);
  return to;
}

}  // namespace detail

/// Writes the logarithms of what `probabilities` writes. `logits` and `output` are B x K, and may
/// be the same memory. A masked class gets -inf, and a row with NaN or +inf gets NaN.
/// @code
/// candor::log_probabilities(candor::par, method.loss(), logits, logits);
/// @endcode
template <Executor E, class L, MatrixLike Logits, MatrixLike Output>
void log_probabilities(const E& executor, const L& loss, const Logits& logits, Output&& output) {
  detail::checked_log_probabilities("log_probabilities", executor, loss, logits, output);
}

/// Turns the logits of a network that was trained with `loss` into class probabilities. That is the
/// softmax for all the library's losses but `Sparse` and `Evidential`. `logits` and `output` are
/// B x K, and may be the same memory. A masked class gets 0, and a row with NaN or +inf gets NaN.
/// @code
/// candor::Matrix<float> p(logits.rows(), K);
/// candor::probabilities(candor::par, method.loss(), logits, p);
/// @endcode
template <Executor E, class L, MatrixLike Logits, MatrixLike Output>
void probabilities(const E& executor, const L& loss, const Logits& logits, Output&& output) {
  const auto values =
      detail::checked_log_probabilities("probabilities", executor, loss, logits, output);
  executor.for_each_row(detail::input_matrix(values),
                        detail::ExponentiateKernel<detail::Element<Output>>{detail::local(values)});
}

}  // namespace candor
