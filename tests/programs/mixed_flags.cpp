// Compiled once for plain x86-64 and once for AVX2, without inlining, and linked in both orders.
// Each half must run its own kernels, which the width of their registers tells apart.

#include <array>

#ifndef CANDOR_NAMESPACE_PER_ISA
#include <candor/analysis/audit.hpp>
#endif
#include <candor/cpu/parallel.hpp>
#include <candor/loss/evaluate.hpp>
#include <candor/loss/pointwise.hpp>

// One type for both halves, so that only the library keeps their kernels apart.
struct RegisterSize {  // NOLINT(misc-use-internal-linkage)
  template <class Real>
  auto operator()(Real /*p*/, Real /*log_p*/) const {
    return candor::ValueAndSlope{sizeof(Real), 0};
  }
};

// NOLINTBEGIN(misc-use-internal-linkage): each is defined by one build of this file.
double plain_half();
double avx2_half();
// NOLINTEND(misc-use-internal-linkage)

double CANDOR_THIS_HALF() {
#ifndef CANDOR_NAMESPACE_PER_ISA
  // It brings functions that take no executor into this object, whose symbols another test reads.
  static_cast<void>(
      candor::audit_labels(candor::par, candor::Matrix<float>(2, 2, 0.5F), {std::array{0, 1}, 2}));
#endif
  const std::array<float, 2> logits{};
  return candor::evaluate(candor::par, candor::Pointwise{RegisterSize{}},
                          candor::MatrixView{logits, 1, 2}, std::array{0}, candor::no_gradient)
      .value;
}

#ifndef __AVX2__
int main() {  // NOLINT(bugprone-exception-escape)
  return plain_half() == 16 && (!__builtin_cpu_supports("avx2") || avx2_half() == 32) ? 0 : 1;
}
#endif
