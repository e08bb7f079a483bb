#pragma once

#include <vector>

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <torch/csrc/autograd/autograd.h>
#include <candor/interop/torch.hpp>

#include "support/catch.hpp"

namespace test {

namespace libtorch = candor::libtorch;

inline std::vector<double> entries(const at::Tensor& tensor) {
  const at::Tensor copy = tensor.detach().to(at::kCPU, at::kDouble).flatten();
  return flat(libtorch::vector_view<const double>(copy));
}

/// Seeded logits of two heads, with supervision that agrees with itself.
struct TensorBatch {
  static constexpr Index rows = 7;
  static constexpr Index classes = 5;

  at::Tensor logits;
  at::Tensor noisy;
  at::Tensor labels;
  at::Tensor candidates;
  at::Tensor targets;
  at::Tensor upstream;

  explicit TensorBatch(at::ScalarType type, c10::Device device = at::kCPU) {
    const at::Generator random = at::detail::createCPUGenerator(1);
    logits = at::randn({rows, classes}, random).to(device, type).requires_grad_();
    noisy = at::randn({rows, classes}, random).to(device, type).requires_grad_();
    labels = at::randint(classes, {rows}, random).to(device);
    candidates = (at::rand({rows, classes}, random) < 0.4)
                     .to(device)
                     .logical_or(at::one_hot(labels, classes));
    targets = candidates / candidates.sum(1, true);
    upstream = at::randn({rows}, random).to(device);
  }

  /// Of the values, and of their gradients under an upstream one. Those of halves may be one
  /// rounding apart.
  void check_same(const at::Tensor& actual, const at::Tensor& expected,
                  std::vector<at::Tensor> inputs = {}) const {
    if (inputs.empty()) inputs = {logits, noisy};
    const auto gradients = [&](const at::Tensor& value) {
      const at::Tensor total = (value * (value.dim() == 0 ? upstream[0] : upstream)).sum();
      return torch::autograd::grad({total}, inputs, {}, /*retain_graph=*/true, false,
                                   /*allow_unused=*/true);
    };
    const at::ScalarType type = logits.scalar_type();
    REQUIRE(actual.sizes() == expected.sizes());
    const double relative = type == at::kDouble ? 1e-12 : 1e-5;
    check_within(entries(actual), entries(expected), relative, 0);
    const auto ours = gradients(actual);
    const auto theirs = gradients(expected);
    for (std::size_t n = 0; n < inputs.size(); ++n) {
      REQUIRE(ours[n].defined() == theirs[n].defined());
      if (!ours[n].defined()) continue;
      CHECK(ours[n].scalar_type() == type);
      const double rounding = type == at::kHalf ? 0x1p-10 : 0x1p-7;
      check_within(entries(ours[n]), entries(theirs[n]),
                   c10::elementSize(type) == 2 ? rounding : relative, 0);
    }
  }
};

}  // namespace test
