#pragma once

#include <array>
#include <cstdint>

#include "candor/loss/detail/row_inputs.hpp"
#include "candor/math/exponential.hpp"
#include "candor/math/gamma.hpp"

namespace candor {

/// How a logit z becomes evidence.
enum class Activation : std::uint8_t {
  relu,      ///< max(z, 0), as in the paper. A negative logit gets no gradient.
  softplus,  ///< log(1 + e^z).
  exp,       ///< e^min(z, 10).
};

namespace detail {

/// The Dirichlet distribution with alpha = evidence + 1 that a row's logits stand for. It takes two
/// arrays. A masked class has no evidence and no alpha.
template <class Row>
struct Dirichlet {
  using Real = typename Row::Real;

  Logits<Row> logits;
  typename Row::Array evidence;
  /// d evidence / d logit.
  typename Row::Array response;
  Real total_evidence;
  Real classes;
  /// 1 / A, where A is the sum of the alphas.
  Real inverse_strength;

  CANDOR_HOST_DEVICE Dirichlet(Row& row, const Logits<Row>& row_logits, Activation activation)
      : logits{row_logits}, evidence{row.array()}, response{row.array()} {
    if (activation == Activation::relu) {
      activate(row, [](Real z) { return std::array{max(z, 0), select(z > 0, 1, 0)}; });
    } else if (activation == Activation::softplus) {
      activate(row, [](Real z) {
        const Real small = exp_bounded(-abs(z));
        return std::array{max(z, 0) + log1p_bounded(small), select(z > 0, 1, small) / (1 + small)};
      });
    } else {
      activate(row, [](Real z) {
        constexpr double cap = 10;
        const Real value = exp_bounded(min(z, cap));
        return std::array{value, select(z <= cap, value, 0)};
      });
    }
    inverse_strength = 1 / (total_evidence + classes);
  }

  /// The expected probability alpha / A.
  [[nodiscard]] CANDOR_HOST_DEVICE Real p(const auto& j) const {
    return p_at(logits.z[j], evidence[j]);
  }
  [[nodiscard]] CANDOR_HOST_DEVICE Real log_p(const auto& j) const { return min(log(p(j)), 0); }
  [[nodiscard]] CANDOR_HOST_DEVICE Real log_p_of(const Row& row, Real number) const {
    return min(log(p_at(row.pick(logits.z, number), row.pick(evidence, number))), 0);
  }
  [[nodiscard]] CANDOR_HOST_DEVICE Real belief(const auto& j) const {
    return evidence[j] * inverse_strength;
  }
  [[nodiscard]] CANDOR_HOST_DEVICE Real uncertainty() const { return classes * inverse_strength; }

 private:
  [[nodiscard]] CANDOR_HOST_DEVICE Real p_at(Real logit, Real its_evidence) const {
    return select(is_live(logit), fma(its_evidence, inverse_strength, inverse_strength), 0);
  }

  template <class Activate>
  CANDOR_HOST_DEVICE void activate(Row& row, Activate value_and_response) {
    const auto totals = row.sums([&](const auto& j) {
      const std::array<Real, 2> pair = value_and_response(logits.z[j]);
      const Real counted = select(logits.live(j), 1, 0);
      evidence[j] = pair[0];
      response[j] = pair[1];
      return std::array{pair[0], counted};
    });
    total_evidence = totals[0];
    classes = totals[1];
  }
};

/// KL(Dir(a) || Dir(1)) is the sum of h(a_j) and of a part that depends on their total alone.
/// This is that part, and its derivative, for K `classes` with a total of K + `excess`.
///
/// It is (K - 1)(digamma - 1) - h - lgamma(K) at the total, and 0 at the total K. Written as a
/// difference from there, its large terms cancel on paper, so float suffices for any K.
template <class B>
CANDOR_HOST_DEVICE std::array<Lanes<B>, 2> shared_divergence(Lanes<B> classes, Lanes<B> excess) {
  const Lanes<B> others = classes - 1;
  const auto bounded = [&](const GammaPoint<B>& x) {
    return x.h_deficit() - others * x.digamma_deficit();
  };
  const GammaPoint<B> total{others + excess};
  const Lanes<B> change = select(excess > 0, bounded(total) - bounded(GammaPoint<B>{others}), 0);
  return {fma(classes - 0.5, log1p(excess / classes), change),
          others * total.trigamma() - total.h_slope()};
}

}  // namespace detail
}  // namespace candor
