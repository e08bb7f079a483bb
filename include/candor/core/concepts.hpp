#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "candor/core/evaluation.hpp"
#include "candor/core/neighbour_graph.hpp"
#include "candor/core/ranks.hpp"
#include "candor/core/sort_item.hpp"
#include "candor/core/supervision.hpp"
#include "candor/core/supervision_buffer.hpp"

// Each concept holds only what every model must have. docs/reference/extending.md has the optional
// members.
namespace candor {
namespace detail {
struct AnyKernel {};
}  // namespace detail

/// Says where work runs: `Sequential`, `Parallel`, `Cuda` or `Mpi`. It is the first argument of
/// most functions. Only the library defines executors, and these requirements are the operations
/// that its own code uses.
template <class E>
concept Executor =
    std::derived_from<E, detail::OneRank> &&
    requires(const E& executor, detail::AnyKernel kernel,
             MatrixView<const float, typename E::Space> rows,
             VectorView<float, typename E::Space> sums,
             VectorView<Index, typename E::Space> numbers,
             VectorView<const Index, typename E::Space> ids,
             VectorView<detail::SortItem, typename E::Space> items) {
      typename E::Team;
      typename E::ExactSearch;
      executor.concurrency();
      executor.for_each(Index{}, kernel);
      executor.for_each_team(Index{}, 1, kernel);
      executor.for_each_row(rows, kernel);
      executor.sum_columns(rows, kernel, sums);
      executor.reduce(Index{}, 1, 0.0, kernel, kernel);
      executor.scatter(executor.checked_ids("", ids, Index{}), Index{}, kernel, kernel, nullptr);
      executor.sort(items, numbers, numbers);
      executor.scan(numbers);
      executor.template scratch<float>(Index{});
      executor.copy(ids, numbers);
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

template <class L, class E, class T, class Space = SpaceOf<E>>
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

/// An immutable, copyable value that computes a loss and its gradient from logits and supervision,
/// on the executor `E`. `needs` lists the fields of the supervision that it reads.
/// @code
/// static_assert(candor::Loss<candor::CrossEntropy, candor::Parallel>);
/// @endcode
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

/// Keeps the labels of a data set by sample id, and gives each batch its supervision, on the
/// executor `E`. `gives` lists the fields that `read` returns. It may also have `update`, `observe`
/// and `begin_epoch`, in which it revises the labels from the network's predictions.
/// @code
/// static_assert(candor::LabelUpdater<candor::FixedLabels, candor::Parallel>);
/// @endcode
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
/// @code
/// static_assert(candor::FeatureIndex<candor::ExactIndex, candor::Parallel>);
/// @endcode
template <class I, class E>
concept FeatureIndex =
    Executor<E> && std::move_constructible<I> &&
    requires(I& index, const E& executor, MatrixView<const float, typename E::Space> features,
             Index k, BasicNeighbourGraph<typename E::Space>& graph) {
      index.build_graph(executor, features, k, graph);
    };

namespace detail {

/// A `FeatureIndex` that did not know of the other ranks would quietly search one shard alone.
template <class I, class E>
constexpr void check_index_spans() {
  static_assert(
      !E::spans_ranks || requires { requires I::spans_ranks; },
      "candor: across ranks the index must be an ExactIndex, an AutoIndex, or your own "
      "with `static constexpr bool spans_ranks = true`");
}

}  // namespace detail

}  // namespace candor
