#pragma once

#include <string_view>
#include <type_traits>

#include "candor/core/checks.hpp"
#include "candor/core/concepts.hpp"
#include "candor/core/evaluation.hpp"
#include "candor/core/supervision.hpp"
#include "candor/loss/detail/check_evaluation.hpp"

namespace candor {
namespace detail {

template <class S>
concept TwoHeads = requires(const S& source) {
  source.clean;
  source.noisy;
};

/// A matrix of logits, or `Heads`.
template <class S>
concept Outputs = MatrixLike<S> || TwoHeads<S>;

template <Outputs S>
constexpr auto clean_head(const S& logits) {
  if constexpr (TwoHeads<S>) {
    return input_matrix(logits.clean);
  } else {
    return input_matrix(logits);
  }
}

template <Outputs S>
using LogitOf = Element<decltype(clean_head(std::declval<const S&>()))>;

template <Outputs S>
using OptionsFor = EvaluateOptions<ComputeType<LogitOf<S>>, SpaceOf<S>>;

/// For overloads that only a wrong call reaches, so that it gets a sentence and not a list of
/// candidates.
template <class E, class Logits, class Ids = VectorView<const Index>>
constexpr void explain_call() {
  static_assert(Executor<E>, "candor: the first argument must be an executor, such as candor::par");
  static_assert(VectorLike<Ids>, "candor: the samples' ids, a vector, come before the logits");
  static_assert(
      Outputs<Logits>,
      "candor: logits must lie in memory as a matrix: add .eval() to an Eigen expression, "
      "or pass MatrixView{pointer, rows, classes}");
}

/// The gradient of one head as a checked view, which is empty for `no_gradient`.
template <class E, class Z, class Space, class Gradient>
auto checked_gradient(MatrixView<const Z, Space> logits, Gradient& gradient) {
  if constexpr (std::is_same_v<std::remove_const_t<Gradient>, NoGradient>) {
    return MatrixView<Z, Space>{};
  } else {
    static_assert(MatrixLike<Gradient>,
                  "candor: the gradient must be a matrix like the logits, or candor::no_gradient");
    const auto view = output_matrix(gradient);
    static_assert(!std::is_integral_v<Element<Gradient>>, "candor: a gradient cannot be integers");
    check_space<E>(view);
    check_output(evaluating, "gradient", view, logits);
    return view;
  }
}

/// Under mixup a row reads its partner's supervision, perhaps after that row's gradient is written.
template <class Gradient, class S>
void check_partners_stay(Gradient gradient, const S& supervision) {
  constexpr std::string_view name = "under mixup the gradient";
  if constexpr (Has<S, Field::mixup> && HasDense<S, Field::targets>) {
    check_apart(evaluating, name, gradient, "the targets", supervision.targets);
  }
  if constexpr (Has<S, Field::mixup> && Has<S, Field::prior>) {
    check_apart(evaluating, name, gradient, "the prior", supervision.prior);
  }
}

template <class E, class L, class Logits, class S, class Gradient>
auto check_and_evaluate(const E& executor, const L& loss, const Logits& logits,
                        const S& supervision, Gradient& gradient,
                        const OptionsFor<Logits>& options) {
  const auto known = as_supervision(supervision);
  require_fields<L::needs, decltype(known)::fields>();

  const auto clean = clean_head(logits);
  check_space<E>(clean);
  const Shape shape = checked_shape(evaluating, "logits", clean);
  check_options(options, shape);
  check_supervision_shapes(executor, known, shape, options);
  if constexpr (OnHost<E>) check_supervision_values(executor, known, shape, options);

  if constexpr (TwoHeads<Logits>) {
    const auto noisy = input_matrix(logits.noisy);
    check_space<E>(noisy);
    check_shape(evaluating, "the noisy head", noisy, shape);
    const auto gradients = [&] {
      if constexpr (TwoHeads<Gradient>) {
        static_assert(MatrixLike<decltype(gradient.clean)> == MatrixLike<decltype(gradient.noisy)>,
                      "candor: give both heads a gradient, or neither");
        return Heads{checked_gradient<E>(clean, gradient.clean),
                     checked_gradient<E>(noisy, gradient.noisy)};
      } else {
        static_assert(!MatrixLike<Gradient>, "candor: two heads have two gradients: pass Heads");
        return Heads{checked_gradient<E>(clean, gradient), checked_gradient<E>(noisy, gradient)};
      }
    }();
    check_apart(evaluating, "one head's gradient", gradients.clean, "the other's", gradients.noisy);
    check_partners_stay(gradients.clean, known);
    check_partners_stay(gradients.noisy, known);
    return loss.evaluate(executor, Heads{clean, noisy}, known, gradients, options);
  } else {
    const auto output = checked_gradient<E>(clean, gradient);
    check_partners_stay(output, known);
    return loss.evaluate(executor, clean, known, output, options);
  }
}

}  // namespace detail

/// Computes the value of `loss` on a batch, and its gradient with respect to the logits.
///
/// - `logits` is B x K, or `Heads` for `EmObjective`. A logit of -inf masks its class.
/// - `supervision` is a vector of B labels, a B x K matrix of targets (floating point) or of
///   candidates (integers), or a `Supervision`.
/// - `gradient` has the shape of the logits, and may be the same memory. With `no_gradient`, only
///   the value is computed.
///
/// Returns a `LossResult`. Bad arguments throw `InvalidArgument` before anything is written. A row
/// with NaN or +inf among its logits does not throw: the result reports it, and the value is not
/// finite. On a device the result is a `DeviceResult`, and a bad value in an array is thrown by the
/// next call that waits for the stream.
/// @code
/// const auto result = candor::evaluate(candor::par, candor::Focal{}, logits, labels, gradient);
/// if (result.finite()) net.backward(gradient);
/// @endcode
template <Executor E, class L, detail::Outputs Logits, class S, class Gradient>
auto evaluate(const E& executor, const L& loss, const Logits& logits, const S& supervision,
              Gradient&& gradient, const detail::OptionsFor<Logits>& options = {}) {
  detail::require_loss<L, E>();
  static_assert(detail::heads_of<L> == (detail::TwoHeads<Logits> ? 2 : 1),
                "candor: a loss on two heads takes candor::Heads, and any other loss one matrix");
  static_assert(!std::is_integral_v<detail::LogitOf<Logits>>, "candor: logits cannot be integers");
  return executor.together([&] {
    return detail::check_and_evaluate(executor, loss, logits, supervision, gradient, options);
  });
}

/// @cond
template <class E, class L, class Logits, class... Rest>
  requires(requires { E::needs; } || (requires { L::needs; } && !detail::Outputs<Logits>))
LossResult<> evaluate(const E& /*executor*/, const L& /*loss*/, const Logits& /*logits*/,
                      const Rest&... /*rest*/) {
  detail::explain_call<E, Logits>();
  return {};
}
/// @endcond

}  // namespace candor
