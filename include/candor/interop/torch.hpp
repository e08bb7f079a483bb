#pragma once

#include <concepts>
#include <memory>
#include <string_view>

#include "candor/interop/detail/torch_call.hpp"
#include "candor/interop/detail/torch_supervision.hpp"
#include "candor/method/mixup.hpp"
#include "candor/method/supervisor.hpp"

/// Losses and methods on LibTorch's tensors, with autograd. docs/guides/other-libraries.md is the
/// manual.
///
/// `executor` is `seq` or `par` for tensors on the CPU, and a `CurrentStream` for those on a GPU.
/// Logits are a tensor, or `Heads`, of any strides, and are not copied. A `Dtypes` list as the
/// first template argument shortens compilation.
namespace candor::libtorch {

/// Returns a view of a tensor with two axes, without a copy, for the rest of the library. Throws
/// `InvalidArgument` unless its type is `T` and it lies in `Space`. Booleans are viewed as
/// `const std::uint8_t`.
/// @code
/// const candor::MatrixView<const float> view = candor::libtorch::matrix_view<const float>(logits);
/// @endcode
template <class T, class Space = Host>
MatrixView<T, Space> matrix_view(const at::Tensor& tensor) {
  return detail::viewer_of<Space>("matrix_view", tensor).template matrix<T>("the tensor", tensor);
}

/// The same as `matrix_view`, for a tensor with one axis.
/// @code
/// const candor::FixedLabels given{candor::libtorch::vector_view<const std::int64_t>(labels), K};
/// @endcode
template <class T, class Space = Host>
VectorView<T, Space> vector_view(const at::Tensor& tensor) {
  return detail::viewer_of<Space>("vector_view", tensor).template vector<T>("the tensor", tensor);
}

/// Copies a vector or a matrix on the host, such as a method's `training_ids()`, to a CPU tensor.
/// @code
/// const at::Tensor learned = candor::libtorch::to_tensor(method.updater().label_weights());
/// @endcode
template <class S>
at::Tensor to_tensor(const S& source) {
  const auto view = detail::as_record(source);
  using T = detail::Element<decltype(view)>;
  const at::Tensor tensor =
      at::empty({view.rows(), view.columns()}, c10::CppTypeToScalarType<T>::value);
  const MatrixView<T> copy = matrix_view<T>(tensor);
  for (Index i = 0; i < view.rows(); ++i) {
    for (Index j = 0; j < view.columns(); ++j) copy(i, j) = view(i, j);
  }
  return VectorLike<S> ? tensor.squeeze(1) : tensor;
}

/// Computes a loss on `logits` (B x K), and returns a `Result` whose `value` is in the autograd
/// graph. The backward pass uses the supervision as it is now, even if that changes in between.
/// Only the logits get a gradient: a target, prior or weight that requires one throws
/// `InvalidArgument`.
/// @code
/// candor::libtorch::evaluate(candor::par, candor::Focal{}, logits, labels).value.backward();
/// @endcode
template <class Types = AllDtypes, class E, class L, class Logits>
auto evaluate(const E& executor, const L& loss, const Logits& logits,
              const Supervision& supervision, const Options& options = {}) {
  constexpr std::string_view where = "evaluate";
  return executor.deferring_errors([&] {
    detail::check_constant(where, "targets", supervision.targets);
    detail::check_constant(where, "prior", supervision.prior);
    detail::check_constant(where, "weights", supervision.weights);
    detail::check_constant(where, "class_totals", supervision.class_totals);
    const auto on = [&loss](const Supervision& given, const Mixup& mixup) {
      return [loss, given, mixup]<class T, class Space>(const auto& core, const auto& viewer,
                                                        auto heads, auto gradient,
                                                        const EvaluateOptions<T, Space>& typed) {
        return detail::with_fields<L, T>(
            viewer, detail::completed<L>(viewer.where, given, detail::clean_head(heads).columns()),
            [&](const auto& fields) {
              return detail::with_mixup(viewer, mixup, fields, [&](const auto& known) {
                return candor::evaluate(core, loss, heads, known, gradient, typed);
              });
            });
      };
    };
    const auto frozen = [&] {
      const auto copy = [](const at::Tensor& tensor) {
        return tensor.defined() ? tensor.clone() : tensor;
      };
      const auto& [labels, targets, candidates, prior, weights, totals] = supervision;
      return on(
          {copy(labels), copy(targets), copy(candidates), copy(prior), copy(weights), copy(totals)},
          {copy(options.mixup.partners), options.mixup.mu});
    };
    return detail::Call<Types, L>{where, detail::heads_for<L>(logits), options}.run(
        executor, on(supervision, options.mixup), frozen);
  });
}

/// The same for B labels, or for a B x K matrix of targets (floating point) or of candidates.
template <class Types = AllDtypes, class E, class L, class Logits, std::same_as<at::Tensor> Tensor>
auto evaluate(const E& executor, const L& loss, const Logits& logits, const Tensor& truth,
              const Options& options = {}) {
  Supervision supervision;
  const bool dense = truth.defined() && truth.dim() == 2;
  at::Tensor& by_class =
      dense && truth.is_floating_point() ? supervision.targets : supervision.candidates;
  (dense ? by_class : supervision.labels) = truth;
  return evaluate<Types>(executor, loss, logits, supervision, options);
}

namespace detail {

/// `Call::run`, where `evaluate(core, viewer, ids, logits, gradient, options)` is a method's.
template <class Types, class E, class L, class U, class Logits, class Evaluate>
auto run_method(std::string_view where, const E& executor, const Supervisor<L, U>& method,
                const at::Tensor& samples, const Logits& logits, const Options& options,
                Evaluate evaluate) {
  const Call<Types, L> call{where, heads_for<L>(logits), options};
  const at::Tensor ids =
      executor.deferring_errors([&] { return as_indices(where, "ids", samples); });
  const auto frozen = [&](auto... /*only if it is needed*/) {
    const auto buffer = std::make_shared<typename Supervisor<L, U>::Buffer>();
    const auto fields =
        on_device_of(executor, where, call.logits[0], [&](const auto& core, auto viewer) {
          return method.read(core, viewer.template vector<const Index>("ids", ids), *buffer);
        });
    const at::Tensor& partners = options.mixup.partners;
    return [buffer, fields, loss = method.loss(),
            mixup = Mixup{partners.defined() ? partners.clone() : partners, options.mixup.mu}](
               const auto& core, const auto& viewer, auto heads, auto gradient, const auto& typed) {
      return with_mixup(viewer, mixup, fields, [&](const auto& known) {
        return candor::evaluate(core, loss, heads, known, gradient, typed);
      });
    };
  };
  return executor.deferring_errors([&] {
    return call.run(
        executor,
        [&](const auto& core, const auto& viewer, auto heads, auto gradient, const auto& typed) {
          return evaluate(core, viewer, viewer.template vector<const Index>("ids", ids), heads,
                          gradient, typed);
        },
        frozen);
  });
}

/// Calls `use(core, viewer, ids, logits)`. Of two heads, the clean one may come alone.
template <class Types, class E, class Logits, class Use>
void with_batch(std::string_view where, const E& executor, const at::Tensor& samples,
                const Logits& logits, Use use) {
  executor.deferring_errors([&] {
    const PerHead heads = per_head(logits);
    const at::Tensor ids = as_indices(where, "ids", samples);
    with_dtype(Types{}, where, heads[0], [&]<class Z>(Z) {
      on_device_of(executor, where, heads[0], [&](const auto& core, auto viewer) {
        use(core, viewer, viewer.template vector<const Index>("ids", ids),
            view_heads<count_of<Logits>, const Z>(viewer, heads));
      });
    });
  });
}

}  // namespace detail

/// One training step of a method on the samples `ids`: it computes the loss, and updates the
/// labels. Returns a `Result` whose `value` is in the autograd graph. Mixup in the options throws
/// `InvalidArgument`; for that, call `evaluate` and `update` apart.
/// @code
/// candor::libtorch::step(candor::par, method, ids, logits).value.backward();
/// @endcode
template <class Types = AllDtypes, class E, class L, class U, class Logits>
auto step(const E& executor, Supervisor<L, U>& method, const at::Tensor& ids, const Logits& logits,
          const Options& options = {}) {
  executor.deferring_errors([&] {
    if (!options.mixup.partners.defined()) return;
    detail::fail("step",
                 "a method must not learn from mixed inputs: call evaluate, and update apart");
  });
  return detail::run_method<Types>(
      "step", executor, method, ids, logits, options,
      [&](const auto& core, const auto& /*viewer*/, auto samples, auto heads, auto gradient,
          const auto& typed) { return method.step(core, samples, heads, gradient, typed); });
}

/// Computes a method's loss on the samples `ids` without updating its labels, for mixup or
/// validation. `buffer` can be used again as soon as it returns.
/// @code
/// candor::SupervisionBuffer buffer;
/// const auto result = candor::libtorch::evaluate(candor::par, method, ids, logits, buffer);
/// @endcode
template <class Types = AllDtypes, class E, class L, class U, class Logits>
auto evaluate(const E& executor, const Supervisor<L, U>& method, const at::Tensor& ids,
              const Logits& logits, typename Supervisor<L, U>::Buffer& buffer,
              const Options& options = {}) {
  return detail::run_method<Types>(
      "evaluate", executor, method, ids, logits, options,
      [&](const auto& core, const auto& viewer, auto samples, auto heads, auto gradient,
          const auto& typed) {
        return detail::with_mixup(viewer, options.mixup, method.read(core, samples, buffer),
                                  [&](const auto& known) {
                                    return method.evaluate(core, heads, known, gradient, typed);
                                  });
      });
}

/// Lets a method learn from the logits (B x K) of the samples `ids`, as `Supervisor::update` does.
/// @code
/// candor::libtorch::update(candor::par, method, ids, logits);
/// @endcode
template <class Types = AllDtypes, class E, class L, class U, class Logits>
void update(const E& executor, Supervisor<L, U>& method, const at::Tensor& ids,
            const Logits& logits) {
  detail::with_batch<Types>("update", executor, ids, logits,
                            [&](const auto& core, auto /*viewer*/, auto samples, auto heads) {
                              method.update(core, samples, heads);
                            });
}

/// Gives a method the `features` (B x d) and `logits` (B x K) of the samples `ids`, as
/// `Supervisor::observe` does. `features` may be undefined if the method needs none.
/// @code
/// candor::libtorch::observe(candor::par, method, ids, /*features=*/{}, logits);
/// @endcode
template <class Types = AllDtypes, class E, class L, class U, class Logits>
void observe(const E& executor, Supervisor<L, U>& method, const at::Tensor& ids,
             const at::Tensor& features, const Logits& logits) {
  const at::Tensor rows = executor.deferring_errors(
      [&] { return detail::as_numbers("observe", "features", features, at::kFloat); });
  detail::with_batch<Types>(
      "observe", executor, ids, logits,
      [&](const auto& core, auto viewer, auto samples, auto heads) {
        if (!rows.defined()) return method.observe(core, samples, heads);
        method.observe(core, samples, viewer.template matrix<const float>("features", rows), heads);
      });
}

/// Returns the B x K class probabilities of a network that was trained with `loss`, as
/// `candor::probabilities` writes them. Of two heads, pass the clean one. The result has no
/// gradient.
/// @code
/// const at::Tensor p = candor::libtorch::probabilities(candor::par, method.loss(), logits);
/// @endcode
template <class Types = AllDtypes, class E, class L>
at::Tensor probabilities(const E& executor, const L& loss, const at::Tensor& logits) {
  constexpr std::string_view where = "probabilities";
  return detail::with_dtype(Types{}, where, logits, [&]<class Z>(Z) {
    return detail::on_device_of(executor, where, logits, [&](const auto& core, auto viewer) {
      using T = ComputeType<Z>;
      const auto from = viewer.template matrix<const Z>("logits", logits);
      at::Tensor output =
          at::empty(logits.sizes(), logits.options().dtype(c10::CppTypeToScalarType<T>::value));
      candor::probabilities(core, loss, from, viewer.template matrix<T>("output", output));
      return output;
    });
  });
}

/// Draws partners and mu as `candor::draw_mixup` does, for a batch of `inputs` whose first axis is
/// the rows. The partners lie on the inputs' device. Pass the result to `mix`, and to `evaluate` in
/// its `Options`.
/// @code
/// const candor::libtorch::Options options{.mixup = candor::libtorch::draw_mixup(inputs)};
/// @endcode
inline Mixup draw_mixup(const at::Tensor& inputs, MixupOptions options = {}) {
  if (!inputs.defined() || inputs.dim() == 0) detail::fail("draw_mixup", "inputs must have rows");
  const at::Tensor partners = at::empty({inputs.size(0)}, at::kLong);
  auto rows = vector_view<Index>(partners);
  const double mu = candor::draw_mixup(rows, options).mu;
  return {partners.to(inputs.device()), mu};
}

/// Returns mu times each row of `inputs`, plus 1 - mu times its partner's row. Gradients flow
/// through it.
/// @code
/// const auto mixup = candor::libtorch::draw_mixup(inputs, {.step = step});
/// const at::Tensor blended = candor::libtorch::mix(mixup, inputs);
/// @endcode
inline at::Tensor mix(const Mixup& mixup, const at::Tensor& inputs) {
  return inputs.index_select(0, mixup.partners).lerp(inputs, mixup.mu);
}

}  // namespace candor::libtorch
