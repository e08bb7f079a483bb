#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include <ATen/Functions.h>

#include "candor/interop/detail/torch_arguments.hpp"
#include "candor/interop/detail/torch_autograd.hpp"
#include "candor/interop/detail/torch_views.hpp"
#include "candor/loss/detail/row_loss.hpp"
#include "candor/loss/evaluate.hpp"

// From tensors, whose types are known only at run time, to the core's typed calls.
namespace candor::libtorch::detail {

template <class Logits>
inline constexpr int count_of = std::is_same_v<Logits, Heads> ? 2 : 1;

inline PerHead per_head(const Heads& logits) { return {logits.clean, logits.noisy}; }
inline PerHead per_head(const at::Tensor& logits) { return {logits, {}}; }

template <class L, class Logits>
PerHead heads_for(const Logits& logits) {
  static_assert(heads_of<L> == count_of<Logits>,
                "candor: a loss on two heads takes libtorch::Heads, and any other loss one tensor");
  return per_head(logits);
}

template <int count, class T, class Space>
auto view_heads(const Viewer<Space>& viewer, const PerHead& heads) {
  const auto clean = viewer.template matrix<T>("logits", heads[0]);
  if constexpr (count == 2) {
    return candor::Heads<T, Space>{clean, viewer.template matrix<T>("the noisy head", heads[1])};
  } else {
    return clean;
  }
}

/// Calls `use(the core's executor, a Viewer)` for the device of `tensor`.
template <class E, class Use>
auto on_device_of(const E& executor, std::string_view where, const at::Tensor& tensor, Use use) {
  if constexpr (OnHost<E>) {
    return use(executor, Viewer<Host>{where, at::kCPU});
  } else {
    if (!tensor.defined() || tensor.device().type() != E::device_type) {
      fail(where, "logits must lie on a GPU; for the CPU, pass candor::par");
    }
    return executor.run(tensor.device(), [&](const auto& cuda) {
      return use(cuda, Viewer<Device>{where, tensor.device()});
    });
  }
}

/// Calls `use(a number of the logits' type)`.
template <class... Types, class Use>
auto with_dtype(Dtypes<Types...> /*types*/, std::string_view where, const at::Tensor& logits,
                Use use) {
  if (!logits.defined()) fail(where, "logits is not given");
  const auto from = [&]<class First, class... Rest>(const auto& self, Dtypes<First, Rest...>) {
    if (logits.scalar_type() == c10::CppTypeToScalarType<First>::value) return use(First{});
    if constexpr (sizeof...(Rest) > 0) {
      return self(self, Dtypes<Rest...>{});
    } else {
      fail(where, "logits holds ", c10::toString(logits.scalar_type()), ", but must hold one of:",
           text_of(" ", c10::toString(c10::CppTypeToScalarType<Types>::value))...);
    }
  };
  return from(from, Dtypes<Types...>{});
}

/// A gradient that nobody would compute must not pass for 0.
inline void check_constant(std::string_view where, std::string_view name,
                           const at::Tensor& tensor) {
  if (tensor.defined() && tensor.requires_grad() && at::GradMode::is_enabled()) {
    fail(where, name, " requires a gradient, which only logits get: detach it");
  }
}

/// One evaluation of the loss `L`.
template <class Types, class L>
struct Call {
  std::string_view where;
  PerHead logits;
  Options options;
  /// Per row.
  at::Tensor upstream{};

  [[nodiscard]] bool is_differentiated() const {
    const auto wants = [](const at::Tensor& head) {
      return head.defined() && head.requires_grad();
    };
    return at::GradMode::is_enabled() && (wants(logits[0]) || wants(logits[1]));
  }

  /// Whether the backward pass cannot simply scale each row's gradient.
  [[nodiscard]] bool recomputes() const {
    return !std::is_base_of_v<RowLoss<L>, L> && options.reduction == Reduction::none &&
           is_differentiated();
  }

  /// Returns the `Result` of `evaluate(executor, viewer, logits, gradient, options)`, in the graph.
  /// If it `recomputes`, `frozen()` must return a copy of `evaluate` that owns its supervision.
  template <class E, class Evaluate, class Freeze>
  auto run(const E& executor, const Evaluate& evaluate, [[maybe_unused]] Freeze frozen) const {
    check_constant(where, "class_weights", options.class_weights);
    Forward made;
    if constexpr (!std::is_base_of_v<RowLoss<L>, L>) {
      if (recomputes()) made.recompute = for_later(executor, frozen());
    }
    auto report = compute(executor, evaluate, is_differentiated() && !recomputes(), made);
    const auto noisy = logits[1].defined() ? std::optional{logits[1]} : std::nullopt;
    return Result<decltype(report)>{CandorLoss::apply(logits[0], noisy, &made), std::move(report)};
  }

 private:
  template <class E, class Evaluate>
  [[nodiscard]] auto for_later(const E& executor, const Evaluate& evaluate) const {
    Call later = *this;
    for (at::Tensor* tensor :
         {later.logits.data(), &later.logits[1], &later.options.class_weights}) {
      if (tensor->defined()) *tensor = tensor->detach().clone();
    }
    return [executor, evaluate, later](const at::Tensor& of_rows) {
      Call call = later;
      call.upstream = of_rows;
      Forward made;
      static_cast<void>(call.compute(executor, evaluate, true, made));
      return made.gradients;
    };
  }

  template <class E, class Evaluate>
  auto compute(const E& executor, const Evaluate& evaluate, bool with_gradient,
               Forward& made) const {
    return with_dtype(Types{}, where, logits[0], [&]<class Z>(Z) {
      using T = ComputeType<Z>;
      const auto like =
          at::TensorOptions{c10::CppTypeToScalarType<T>::value}.device(logits[0].device());
      const at::Tensor class_weights = as_numbers(where, "class_weights", options.class_weights,
                                                  c10::CppTypeToScalarType<T>::value);
      auto report = on_device_of(
          executor, where, logits[0], [&]<class Space>(const auto& core, Viewer<Space> viewer) {
            const auto heads = view_heads<heads_of<L>, const Z>(viewer, logits);
            if (options.reduction == Reduction::none)
              made.value = at::empty({logits[0].size(0)}, like);
            const EvaluateOptions<T, Space> typed{
                options.reduction,
                options.divisor,
                options.ignore_label,
                viewer.template optional<const T>("class_weights", class_weights),
                viewer.template optional<const T>("the upstream gradient", upstream),
                viewer.template optional<T>("the value", made.value)};
            // For halves, that would take a second kernel.
            if constexpr (std::is_same_v<Z, T>) {
              if (!with_gradient) return evaluate(core, viewer, heads, no_gradient, typed);
            }
            for (std::size_t n = 0; n < heads_of<L>; ++n)
              made.gradients[n] = at::empty(logits[n].sizes(), like);
            return evaluate(core, viewer, heads, view_heads<heads_of<L>, T>(viewer, made.gradients),
                            typed);
          });
      if (!made.value.defined()) made.value = value_of(report, like);
      return report;
    });
  }

  template <class Report>
  static at::Tensor value_of(const Report& report, const at::TensorOptions& like) {
    if constexpr (requires { report.value; }) {
      return at::scalar_tensor(report.value, like);
    } else {
      auto* value = const_cast<double*>(report.device_value());
      return at::from_blob(value, {}, like.dtype(at::kDouble))
          .to(like, /*non_blocking=*/false, /*copy=*/true);
    }
  }
};

}  // namespace candor::libtorch::detail
