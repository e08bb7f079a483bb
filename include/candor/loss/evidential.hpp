#pragma once

#include <array>
#include <optional>

#include "candor/core/schedule.hpp"
#include "candor/loss/detail/dirichlet.hpp"
#include "candor/loss/detail/row_loss.hpp"
#include "candor/loss/probabilities.hpp"

namespace candor {

/// For `Evidential`.
struct EvidentialOptions {
  /// How a logit becomes evidence. The paper uses ReLU, under which a class whose logits are all
  /// negative gets no gradient and is never learned.
  Activation activation = Activation::softplus;
  /// lambda, at least 0: the weight of the KL term. Unset, it is `default_kl_weight(K)`.
  std::optional<Schedule> kl_weight{};
};

/// The parts of `Evidential`.
struct EvidentialTerms {
  /// The expected squared error.
  double fit = 0;
  /// The KL term, before it is multiplied by lambda.
  double kl = 0;
  /// Rows with no evidence for any class. Under ReLU that is common, and they get no gradient.
  Index rows_without_evidence = 0;
};

namespace detail {

/// The fit term's gradient fades as classes are added and the KL term's does not, so with many
/// classes a weight of 1 drives all evidence to 0. This joins the authors' two settings: 1 for few
/// classes, and about 0.0005 for 100.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> kl_ceiling(Lanes<B> classes) {
  const Lanes<B> share = min(16 / classes, 1);
  return share * share * (share * share);
}

using Number = Lanes<OneLane<double>>;

inline Schedule kl_ramp(double ceiling) { return Schedule::linear(0, ceiling, 0.5); }

}  // namespace detail

/// The default schedule for the weight of the KL term in `Evidential`, times `factor`. It rises
/// from 0 over the first half of training, to `factor` times min(1, (16 / K)^4).
/// @code
/// const candor::Evidential loss{{.kl_weight = candor::default_kl_weight(K, /*factor=*/2)}};
/// @endcode
inline Schedule default_kl_weight(Index classes, double factor = 1) {
  detail::checked("default_kl_weight", "factor", factor, detail::non_negative);
  const detail::Number count = detail::checked_classes("default_kl_weight", classes);
  return detail::kl_ramp(factor * detail::kl_ceiling(count).raw);
}

/// The loss of `robust_pll`, for a network that also says how uncertain it is. Each logit becomes
/// non-negative evidence e_j, and e + 1 are the parameters of a Dirichlet distribution over the
/// class probabilities (Fuchs and Kalinke 2025).
///
/// A row's loss is the expected squared error from the target, plus lambda times a KL divergence
/// that penalises evidence for classes that are not candidates. It needs targets and candidates, or
/// labels. Read the network's outputs with `probabilities` or `opinions`, not with a softmax.
/// @code
/// const auto loss = candor::Evidential{}.at({.epoch = epoch, .epochs = epochs});
/// const double kl = candor::evaluate(candor::par, loss, logits, labels, gradient).terms.kl;
/// @endcode
class Evidential : public detail::RowLoss<Evidential> {
 public:
  using Terms = EvidentialTerms;
  static constexpr Field needs = Field::targets | Field::candidates;
  /// @cond
  static constexpr std::size_t terms = 2;
  static constexpr std::size_t counters = 1;
  static constexpr int arrays = 3;
  static constexpr bool has_distribution = true;
  /// @endcond

  Evidential() = default;
  explicit Evidential(EvidentialOptions options) : options_{options}, scheduled_{scheduled({})} {}

  [[nodiscard]] const EvidentialOptions& options() const { return options_; }

  /// The current lambda for this many classes: that of epoch 0, unless this loss came from `at`.
  [[nodiscard]] double kl_weight(Index classes) const {
    return lambda_for(detail::Number{classes}).raw;
  }

  /// Returns this loss with the lambda of another epoch. A `Supervisor` calls it in `begin_epoch`.
  [[nodiscard]] Evidential at(Progress progress) const {
    Evidential result = *this;
    result.scheduled_ = scheduled(progress);
    return result;
  }

  /// Whether lambda changes with the epoch.
  [[nodiscard]] bool depends_on_epoch() const {
    return !options_.kl_weight || !options_.kl_weight->is_constant();
  }

  /// Called by `candor::log_probabilities`. The probabilities are the Dirichlet distribution's
  /// mean.
  template <class E, class Z, class T>
  void log_probabilities(const E& executor, MatrixView<const Z, typename E::Space> logits,
                         MatrixView<T, typename E::Space> output) const {
    detail::write_log_probabilities(executor, *this, logits, output);
  }

  /// @cond
  template <class Row>
  CANDOR_HOST_DEVICE detail::Dirichlet<Row> distribution(Row& row,
                                                         const detail::Logits<Row>& logits) const {
    return {row, logits, options_.activation};
  }

  template <class Row, class Known>
  CANDOR_HOST_DEVICE void formula(Row& row, const detail::Logits<Row>& logits, const Known& truth,
                                  const auto& finish) const {
    using Real = typename Row::Real;
    const auto dirichlet = distribution(row, logits);
    const auto error = [&](const auto& j) { return dirichlet.p(j) - truth.target[j]; };
    const auto [squared_error, purity, alignment] = row.sums([&](const auto& j) {
      const Real p = dirichlet.p(j);
      return std::array{error(j) * error(j), p * p, error(j) * p};
    });
    const Real spread = 1 / (dirichlet.total_evidence + dirichlet.classes + 1);
    const Real variance = (1 - purity) * spread;
    const Real fit = squared_error + variance;

    auto h_slopes = row.array();
    const auto [misplaced, h_total] = row.sums([&](const auto& j) {
      const Real excess = select(truth.candidates.holds(j), 0, dirichlet.evidence[j]);
      const detail::GammaPoint a{excess};
      h_slopes[j] = a.h_slope();
      return std::array{excess, a.h()};
    });
    const auto shared = detail::shared_divergence(dirichlet.classes, misplaced);
    const Real divergence = h_total + shared[0];
    const Real kl = select(divergence < 0, 0, divergence);

    // Through p = alpha / A, a slope g_j in p_j becomes (g_j - sum g p) / A in alpha_j.
    const Real lambda = lambda_for(dirichlet.classes);
    const Real gain = 2 * dirichlet.inverse_strength;
    const Real offset = -gain * (alignment - purity * spread) - variance * spread;
    finish(
        std::array{fma(lambda, kl, fit), fit, kl, select(dirichlet.total_evidence > 0, 0, 1)},
        [&](const auto& j) {
          const Real of_fit = fma(gain, fma(dirichlet.p(j), -spread, error(j)), offset);
          const Real of_kl = select(truth.candidates.holds(j), 0, h_slopes[j] + shared[1]);
          return dirichlet.response[j] * fma(lambda, of_kl, of_fit);
        },
        dirichlet);
  }
  /// @endcond

 private:
  template <class Real>
  [[nodiscard]] CANDOR_HOST_DEVICE Real lambda_for(Real classes) const {
    return options_.kl_weight ? Real{scheduled_} : scheduled_ * detail::kl_ceiling(classes);
  }

  [[nodiscard]] double scheduled(Progress progress) const {
    const double weight = options_.kl_weight.value_or(detail::kl_ramp(1)).at(progress);
    return detail::checked("Evidential", "kl_weight", weight, detail::non_negative);
  }

  EvidentialOptions options_;
  double scheduled_ = 0;
};

}  // namespace candor
