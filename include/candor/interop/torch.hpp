#pragma once

#include <concepts>
#include <memory>
#include <string_view>

#include "candor/interop/detail/torch_call.hpp"
#include "candor/interop/detail/torch_supervision.hpp"
#include "candor/method/mixup.hpp"
#include "candor/method/supervisor.hpp"

/// Losses and methods on LibTorch's tensors, with autograd. docs/torch.md is the manual.
///
/// `executor` is `seq` or `par` for tensors on the CPU, and a `CurrentStream` for those on a GPU.
/// Logits are a tensor, or `Heads`, of any strides, and are not copied. A `Dtypes` list as the
/// first template argument shortens compilation.
namespace candor::libtorch {

/// A view of a tensor's elements, for the rest of the library. Its type must be `T`; booleans are
/// seen as `const std::uint8_t`.
template <class T, class Space = Host>
MatrixView<T, Space> matrix_view(const at::Tensor& tensor) {
  return detail::viewer_of<Space>("matrix_view", tensor).template matrix<T>("the tensor", tensor);
}

/// The same for a tensor with one axis.
template <class T, class Space = Host>
VectorView<T, Space> vector_view(const at::Tensor& tensor) {
  return detail::viewer_of<Space>("vector_view", tensor).template vector<T>("the tensor", tensor);
}

/// A copy on the CPU of a vector or a matrix, such as a method's `training_ids()`.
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

/// The value of a loss, as a `Result`. Its backward pass goes by the arguments as they are now.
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

/// The same for labels, or for a matrix of targets (floating point) or of candidates.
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

/// A method's loss on the samples `ids`, after which it updates its labels.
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

/// The loss alone, for mixup and validation. `buffer` is free again when it returns.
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

/// The update alone.
template <class Types = AllDtypes, class E, class L, class U, class Logits>
void update(const E& executor, Supervisor<L, U>& method, const at::Tensor& ids,
            const Logits& logits) {
  detail::with_batch<Types>("update", executor, ids, logits,
                            [&](const auto& core, auto /*viewer*/, auto samples, auto heads) {
                              method.update(core, samples, heads);
                            });
}

/// As `Supervisor::observe`. `features` may be undefined if the method needs none.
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

/// As `candor::probabilities`, of the clean head. They have no gradient.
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

/// As `candor::draw_mixup`, for a batch of `inputs` with any number of axes, on their device.
inline Mixup draw_mixup(const at::Tensor& inputs, MixupOptions options = {}) {
  if (!inputs.defined() || inputs.dim() == 0) detail::fail("draw_mixup", "inputs must have rows");
  const at::Tensor partners = at::empty({inputs.size(0)}, at::kLong);
  auto rows = vector_view<Index>(partners);
  const double mu = candor::draw_mixup(rows, options).mu;
  return {partners.to(inputs.device()), mu};
}

/// The blend of `inputs` that `mixup` stands for. Gradients flow through it.
inline at::Tensor mix(const Mixup& mixup, const at::Tensor& inputs) {
  return inputs.index_select(0, mixup.partners).lerp(inputs, mixup.mu);
}

}  // namespace candor::libtorch
