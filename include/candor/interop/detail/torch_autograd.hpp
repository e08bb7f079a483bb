#pragma once

#include <array>
#include <functional>
#include <optional>
#include <utility>

#include <torch/csrc/autograd/custom_function.h>

#include "candor/core/error.hpp"

namespace candor::libtorch::detail {

/// Of the clean head, and of the noisy one if there is one.
using PerHead = std::array<at::Tensor, 2>;

/// What a loss's forward pass has made.
struct Forward {
  at::Tensor value;
  /// In the type of the arithmetic: a half would lose small ones before the loss scale lifts them.
  PerHead gradients;
  /// In place of those, where each row has an upstream gradient and the rows are not independent.
  std::function<PerHead(const at::Tensor& upstream)> recompute;
};

/// Ties a value, whose gradients are known already, to its logits.
struct CandorLoss : torch::autograd::Function<CandorLoss> {
  using Context = torch::autograd::AutogradContext;
  using Tensors = torch::autograd::variable_list;

  struct Recompute : torch::CustomClassHolder {
    decltype(Forward::recompute) call;
  };

  static at::Tensor forward(Context* context, const at::Tensor& /*clean*/,
                            const std::optional<at::Tensor>& /*noisy*/, Forward* made) {
    context->save_for_backward({made->gradients[0], made->gradients[1]});
    if (made->recompute) {
      auto kept = c10::make_intrusive<Recompute>();
      kept->call = std::move(made->recompute);
      context->saved_data["recompute"] = c10::IValue::make_capsule(std::move(kept));
    }
    return std::move(made->value);
  }

  static Tensors backward(Context* context, const Tensors& of_value) {
    if (at::GradMode::is_enabled()) {
      candor::detail::fail(
          "backward", "Candor's losses have no second derivative, so create_graph must be false");
    }
    const at::Tensor& upstream = of_value.front();
    Tensors gradients = context->get_saved_variables();
    if (const auto kept = context->saved_data.find("recompute");
        kept != context->saved_data.end()) {
      const auto [clean, noisy] =
          dynamic_cast<Recompute&>(*kept->second.toCapsule()).call(upstream);
      return {clean, noisy, {}};
    }
    for (at::Tensor& gradient : gradients) {
      if (gradient.defined())
        gradient = gradient.mul(upstream.dim() == 0 ? upstream : upstream.unsqueeze(1));
    }
    return {gradients[0], gradients[1], {}};
  }
};

}  // namespace candor::libtorch::detail
