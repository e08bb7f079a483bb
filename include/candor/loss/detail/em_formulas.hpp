#pragma once

#include <array>

#include "candor/loss/detail/row_inputs.hpp"
#include "candor/loss/detail/softmax.hpp"
#include "candor/loss/detail/term.hpp"
#include "candor/math/exponential.hpp"

// One row of the EM objective. em_objective.hpp has the notation.
namespace candor::detail {

/// A row's prior, raised to a floor so that it has a logarithm. It takes one array more.
template <class Row>
struct FlooredPrior {
  static constexpr double floor = 1e-9;

  typename Row::Array value;
  typename Row::Array log;

  /// It overwrites `prior`.
  CANDOR_HOST_DEVICE FlooredPrior(Row& row, Dense<typename Row::Array> prior)
      : value{prior.weights}, log{row.array()} {
    row.each([&](const auto& j) {
      value[j] = max(value[j], floor);
      log[j] = log_bounded(value[j]);
    });
  }
};

/// The clean head's q, as the first phase has left it.
template <class Row>
struct KeptSoftmax {
  typename Row::Array p;
  typename Row::Array log_p;
};

/// The totals S_j that the proxy divides by, each a mean of q_j.
template <class T>
struct ProxyTotals {
  /// From here on, a q that underflows is too small a part of its total to matter.
  static constexpr double least_plain = 1e-15;

  /// For `of_class`.
  const T* log;
  /// 1 / S_j, or null if some total is below `least_plain`.
  const T* inverse;
};

/// Calls `use` with the proxy q_j / S_j of a row, as a function of the class.
template <class Row, class T>
CANDOR_HOST_DEVICE auto with_proxy(KeptSoftmax<Row> q, const ProxyTotals<T>& totals,
                                   const auto& use) {
  if (totals.inverse != nullptr) {
    return use([&](const auto& j) { return q.p[j] * Row::of_class(totals.inverse, j); });
  }
  // Only a row with next to no weight in the totals can get this far.
  constexpr double max_log = 60;
  return use([&](const auto& j) {
    return exp_bounded(min(q.log_p[j] - Row::of_class(totals.log, j), max_log));
  });
}

/// KL(a || q), or its reverse, for a proportional to the prior times the proxy. It takes two
/// arrays.
template <class Row>
class PriorDivergence {
 public:
  using Real = typename Row::Real;

  template <class T>
  CANDOR_HOST_DEVICE PriorDivergence(Row& row, KeptSoftmax<Row> q, const ProxyTotals<T>& totals,
                                     const FlooredPrior<Row>& prior, bool reversed)
      : q_{q}, mass_{row.array()}, tilt_{row.array()}, reversed_{reversed} {
    const auto [total, moment] = with_proxy(q, totals, [&](const auto& proxy) {
      return row.sums([&](const auto& j) {
        const Real mass = prior.value[j] * proxy(j);
        const Real tilt = prior.log[j] - Row::of_class(totals.log, j);
        mass_[j] = mass;
        tilt_[j] = tilt;
        return std::array{mass, (reversed ? q.p[j] : mass) * tilt};
      });
    });
    inverse_total_ = 1 / total;
    mean_tilt_ = moment * (reversed ? Real{1} : inverse_total_);
    value_ = (reversed ? -1 : 1) * (mean_tilt_ - math::log(total));
  }

  [[nodiscard]] CANDOR_HOST_DEVICE Real value() const { return value_; }

  /// The derivative with respect to the logarithm of the proxy.
  [[nodiscard]] CANDOR_HOST_DEVICE Real proxy_slope(const auto& j) const {
    return reversed_ ? a(j) - q_.p[j] : a(j) * (tilt_[j] - mean_tilt_);
  }

  /// The derivative with respect to logit j, with the totals held constant.
  [[nodiscard]] CANDOR_HOST_DEVICE Real gradient(const auto& j) const {
    return proxy_slope(j) + (reversed_ ? q_.p[j] * (mean_tilt_ - tilt_[j]) : q_.p[j] - a(j));
  }

 private:
  [[nodiscard]] CANDOR_HOST_DEVICE Real a(const auto& j) const { return mass_[j] * inverse_total_; }

  KeptSoftmax<Row> q_;
  typename Row::Array mass_;
  /// log(a_j / q_j), but for a constant. As q cancels, it is finite for a masked class too.
  typename Row::Array tilt_;
  bool reversed_;
  Real inverse_total_;
  Real mean_tilt_;
  Real value_;
};

/// The E-step: b, which is r or, `with_prior`, proportional to r times the prior.
template <class Row>
class EmPosterior {
 public:
  using Real = typename Row::Real;

  CANDOR_HOST_DEVICE EmPosterior(Row& row, const Softmax<Row>& r, const FlooredPrior<Row>& prior,
                                 bool with_prior)
      : r_{r}, prior_{prior}, with_prior_{with_prior} {
    if (!with_prior) return;
    const Real total = row.sum([&](const auto& j) { return r.power[j] * prior.value[j]; });
    inverse_total_ = 1 / total;
    log_total_ = math::log(total * r.inverse_total);
  }

  [[nodiscard]] CANDOR_HOST_DEVICE Real p(const auto& j) const {
    return with_prior_ ? r_.power[j] * prior_.value[j] * inverse_total_ : r_.p(j);
  }

  /// KL(q || b).
  [[nodiscard]] CANDOR_HOST_DEVICE Real divergence_from(Row& row, KeptSoftmax<Row> q) const {
    const Real weighted = row.sum([&](const auto& j) {
      const Real log_b = with_prior_ ? r_.log_p(j) + prior_.log[j] : r_.log_p(j);
      return select(is_live(q.log_p[j]), q.p[j] * (q.log_p[j] - log_b), 0);
    });
    return weighted + log_total_;
  }

 private:
  const Softmax<Row>& r_;
  FlooredPrior<Row> prior_;
  bool with_prior_;
  Real inverse_total_ = 1;
  Real log_total_ = 0;
};

}  // namespace candor::detail
