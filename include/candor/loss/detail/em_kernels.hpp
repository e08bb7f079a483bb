#pragma once

#include <array>
#include <cstddef>

#include "candor/loss/detail/em_formulas.hpp"
#include "candor/loss/detail/row_plan.hpp"

// The phases of the EM objective: q and its totals down the columns; the rows' terms, and the
// slopes of the totals; and the gradient that flows back through those.
namespace candor::detail {

/// What passes from phase to phase.
template <class T>
struct EmMemory {
  /// For a row's `kept`.
  T* q;
  T* log_q;
  T* clean_gradient;
  /// Each row's share of the batch's weight. One that is not finite has -1, and harms no other.
  VectorView<T> shares;

  template <class Row>
  [[nodiscard]] CANDOR_HOST_DEVICE auto share(const Row& row) const {
    return row.load(VectorView<const T>{shares});
  }
};

/// Keeps q, and gives a row's part in the totals S_j or, `InLogs`, the logarithm of that.
template <class Z, bool InLogs>
struct CleanSoftmaxKernel {
  static constexpr int arrays = 4;
  static constexpr bool records = false;

  MatrixView<const Z> logits;
  EmMemory<ComputeType<Z>> memory;

  template <class Row, class Plan>
  CANDOR_HOST_DEVICE void operator()(Row& row, Plan& plan, const auto& add) const {
    const KeptSoftmax<Row> kept{row.to_keep(memory.q), row.to_keep(memory.log_q)};
    const Softmax<Row> q{row, load_logits(row, logits)};
    row.each([&](const auto& j) {
      kept.p[j] = q.p(j);
      kept.log_p[j] = q.log_p(j);
    });
    row.keep(memory.q, kept.p);
    row.keep(memory.log_q, kept.log_p);
    auto weight = plan.weight_of(row, 0);
    if (plan.sides == 2) weight += plan.weight_of(row, 1);
    const auto share =
        select(q.logits.usable(), select(weight > 0, weight / plan.scales().total_weight, 0), -1);
    row.store(memory.shares, share);
    if constexpr (InLogs) {
      const auto log_share = math::log(share);
      add([&](const auto& j) { return select(share > 0, log_share + kept.log_p[j], -infinity); });
    } else {
      add([&](const auto& j) { return select(share > 0, share * kept.p[j], 0); });
    }
  }
};

/// Turns a row of totals, in any unit, into `ProxyTotals`.
template <class C, class T>
struct GivenTotalKernel {
  static constexpr int arrays = 2;

  MatrixView<const C> totals;
  MatrixView<T> logs;
  MatrixView<T> inverses;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const auto values = row.load(totals, 0);
    const auto largest = row.max([&](const auto& j) { return values[j]; });
    const auto total = [&](const auto& j) {
      return max(values[j] / largest, ProxyTotals<T>::least_plain);
    };
    row.store(logs, row.map([&](const auto& j) { return log_bounded(total(j)); }));
    row.write(values, &inverses, [&](const auto& j) { return 1 / total(j); });
  }
};

/// For the rows that have a part in the totals: log q_j or, given `log_units`, their part in
/// S_j / exp(log_units_j).
template <class T>
struct ScaledTotalKernel {
  static constexpr int arrays = 0;

  EmMemory<T> memory;
  const T* log_units = nullptr;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row& row, const auto& add) const {
    const auto log_q = row.kept(memory.log_q);
    const auto share = memory.share(row);
    add([&](const auto& j) {
      if (log_units == nullptr) return select(share > 0, log_q[j], -infinity);
      return select(share > 0, share * exp_bounded(log_q[j] - Row::of_class(log_units, j)), 0);
    });
  }
};

/// Writes a row's terms and its gradients with the totals held constant, and gives its part in
/// minus the value's derivative with respect to log S_j.
template <class Z, class P, class G>
struct EmKernel {
  using T = ComputeType<Z>;
  static constexpr std::size_t count = 4;
  static constexpr int arrays = 11;
  static constexpr bool records = true;

  MatrixView<const Z> noisy;
  MatrixView<const P> prior;
  EmMemory<T> memory;
  ProxyTotals<T> totals;
  bool reversed;
  bool posterior_has_prior;
  MatrixView<G> noisy_gradient;

  template <class Row, class Plan>
  CANDOR_HOST_DEVICE void operator()(Row& outer, Plan& plan, const auto& add) const {
    using Real = typename Row::Real;
    const auto of_clean = outer.to_keep(memory.clean_gradient);
    const KeptSoftmax<Row> q{outer.kept(memory.q), outer.kept(memory.log_q, -infinity)};
    const Softmax<Row> r{outer, load_logits(outer, noisy)};
    const auto has_q = memory.share(outer) >= 0;
    const auto usable = has_q && r.logits.usable();
    const auto of_noisy = outer.template running_total<0>();
    const auto of_totals = outer.template running_total<1>();
    for (int side = 0; side < plan.sides; ++side) {
      Row row = outer;
      const FlooredPrior<Row> floored{row, plan.template load<Field::prior>(row, prior, side)};
      const auto label = plan.template load<Field::labels>(row, FromLabels{}, side);
      const auto fit = expectation(row, r, label, Surprise{});
      const PriorDivergence<Row> divergence{row, q, totals, floored, reversed};
      const EmPosterior<Row> b{row, r, floored, posterior_has_prior};
      const Real e_step = b.divergence_from(row, q);
      std::array terms{fit.value + divergence.value() + e_step, fit.value, divergence.value(),
                       e_step};
      unrolled<count>([&](auto s) { terms[s] = select(usable, terms[s], not_a_number); });
      plan.record(row, side, terms);
      if (!given(noisy_gradient)) continue;

      const auto part = plan.gradient_part(row, side, is_finite(terms[0]));
      part.add(row, of_clean, [&](const auto& j) { return divergence.gradient(j); });
      part.add(
          row, of_noisy, [&](const auto& j) { return fit.gradient(r, j) + (b.p(j) - q.p[j]); },
          &noisy_gradient);
      auto shared = plan.gradient_part(row, side, has_q);
      shared.counts = shared.counts && has_q;
      shared.add(row, of_totals, [&](const auto& j) { return divergence.proxy_slope(j); });
    }
    if (!given(noisy_gradient)) return;
    outer.keep(memory.clean_gradient, of_clean);
    add([&](const auto& j) { return of_totals[j]; });
  }
};

/// Writes the clean head's gradient. d log S_j / d log q_j is the row's share times its proxy.
template <class T, class G>
struct CleanGradientKernel {
  static constexpr int arrays = 3;

  EmMemory<T> memory;
  ProxyTotals<T> totals;
  /// The sums of `EmKernel`, or null if no gradient flows through the totals.
  const T* total_slopes;
  MatrixView<G> gradient;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const auto direct = row.kept(memory.clean_gradient);
    if (total_slopes == nullptr) return row.store(gradient, direct);
    const auto p = row.kept(memory.q);
    const KeptSoftmax<Row> q{p, row.kept(memory.log_q, -infinity, totals.inverse == nullptr)};
    const auto share = memory.share(row);
    with_proxy(q, totals, [&](const auto& proxy) {
      const auto slope = [&](const auto& j) { return Row::of_class(total_slopes, j) * proxy(j); };
      const auto mean = row.sum(slope);
      row.write(direct, &gradient, [&](const auto& j) {
        return direct[j] + select(share > 0, share * fma(p[j], mean, -slope(j)), 0);
      });
    });
  }
};

}  // namespace candor::detail
