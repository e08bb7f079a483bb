#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "candor/core/evaluation.hpp"
#include "candor/core/neighbour_graph.hpp"
#include "candor/core/supervision.hpp"
#include "candor/core/supervision_buffer.hpp"
#include "candor/core/view.hpp"

// Each concept holds only what every model must have. docs/own-*.md have the optional members.
namespace candor {

/// Says where work runs: `Sequential`, `Parallel` or `Cuda`. Executors are the library's to define.
template <class E>
concept Executor = requires(const E& executor, void (*task)(Index)) {
  typename E::Space;
  executor.for_each(Index{}, task);
};

namespace detail {

/// The cost, for `for_each`, of a task that is worth a thread of its own.
inline constexpr Index heavy_task = Index{1} << 20;

template <class L>
inline constexpr int heads_of = 1;

template <class L>
  requires requires { L::heads; }
inline constexpr int heads_of<L> = L::heads;

template <class L, class T, class Space>
using OutputsOf = std::conditional_t<heads_of<L> == 2, Heads<T, Space>, MatrixView<T, Space>>;

template <class T, class Space>
using EveryField = Supervision<Labels<Index, Space>, Targets<T, Space>,
                               Candidates<std::uint8_t, Space>, Prior<T, Space>, Weights<T, Space>>;

/// A `LossResult`, or a `DeviceResult`.
template <class R>
concept Evaluation = requires(const R& result) { result.value; } ||
                     requires(const R& result) { result.device_value(); };

template <class L, class E, class T, class Space = typename E::Space>
concept EvaluatesIn = requires(const L& loss, const E& executor,
                               OutputsOf<L, const T, Space> logits,
                               EveryField<T, Space> supervision, OutputsOf<L, T, Space> gradient,
                               EvaluateOptions<T, Space> options) {
  requires Evaluation<decltype(loss.evaluate(executor, logits, supervision, gradient, options))>;
};

template <class U>
struct ScalarTrait : std::type_identity<float> {};

template <class U>
  requires requires { typename U::Scalar; }
struct ScalarTrait<U> : std::type_identity<typename U::Scalar> {};

/// The type in which an updater keeps its state and sees log-probabilities.
template <class U>
using ScalarOf = typename ScalarTrait<U>::type;

}  // namespace detail

/// An immutable value that turns logits and supervision into a value and a gradient on `E`.
template <class L, class E>
concept Loss = Executor<E> && std::copy_constructible<L> && requires {
  { L::needs } -> std::convertible_to<Field>;
} && (detail::EvaluatesIn<L, E, float> || detail::EvaluatesIn<L, E, double>);

namespace detail {

template <class L, class E>
constexpr void require_loss() {
  static_assert(
      Loss<L, E>,
      "candor: a Loss is copyable, and has `needs` and a const evaluate(executor, logits, "
      "supervision, gradient, options) that returns a LossResult. Pointwise and Rowwise "
      "make one of a function, for the CPU");
}

}  // namespace detail

/// Per-sample state, addressed by sample id, that gives each batch its supervision on `E`.
template <class U, class E>
concept LabelUpdater =
    Executor<E> && std::move_constructible<U> &&
    requires(const U& updater, const E& executor, VectorView<const Index, typename E::Space> ids,
             SupervisionBuffer<detail::ScalarOf<U>, typename E::Space>& buffer) {
      { updater.samples() } -> std::convertible_to<Index>;
      { updater.classes() } -> std::convertible_to<Index>;
      requires contains(decltype(updater.read(executor, ids, buffer))::fields, U::gives);
    };

/// Finds, on `E`, the `k` nearest others of each row of features. On entry `graph` is empty or an
/// earlier graph of the same samples, from which the search may start.
template <class I, class E>
concept FeatureIndex =
    Executor<E> && std::move_constructible<I> &&
    requires(I& index, const E& executor, MatrixView<const float, typename E::Space> features,
             Index k, detail::GraphIn<typename E::Space>& graph) {
      index.build_graph(executor, features, k, graph);
    };

}  // namespace candor
