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
  /// The paper uses ReLU, which loses whole classes when there are many.
  Activation activation = Activation::softplus;
  /// lambda, at least 0: the weight of the KL term. Unset, it is `default_kl_weight(K)`.
  std::optional<Schedule> kl_weight{};
};

/// The parts of `Evidential`.
struct EvidentialTerms {
  double fit = 0;
  /// Before its weight lambda.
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

/// Rises from 0 over the first half of training, to `factor` times min(1, (16 / K)^4).
inline Schedule default_kl_weight(Index classes, double factor = 1) {
  detail::checked("default_kl_weight", "factor", factor, detail::non_negative);
  const detail::Number count = detail::checked_classes("default_kl_weight", classes);
  return detail::kl_ramp(factor * detail::kl_ceiling(count).raw);
}

/// RobustPLL's loss (Fuchs and Kalinke 2025). The logits are evidence for a Dirichlet distribution;
/// the loss is its expected squared error from the target, plus lambda times the divergence from
/// flat of the evidence for classes that are not candidates.
class Evidential : public detail::RowLoss<Evidential> {
 public:
  using Terms = EvidentialTerms;
  static constexpr Field needs = Field::targets | Field::candidates;
  static constexpr std::size_t terms = 2;
  static constexpr std::size_t counters = 1;
  static constexpr int arrays = 3;
  static constexpr bool has_distribution = true;

  Evidential() = default;
  explicit Evidential(EvidentialOptions options) : options_{options}, scheduled_{scheduled({})} {}

  [[nodiscard]] const EvidentialOptions& options() const { return options_; }

  /// The weight that is in force: that of epoch 0, unless this loss came from `at`.
  [[nodiscard]] double kl_weight(Index classes) const {
    return lambda_for(detail::Number{classes}).raw;
  }

  /// This loss with its schedule at `progress`.
  [[nodiscard]] Evidential at(Progress progress) const {
    Evidential result = *this;
    result.scheduled_ = scheduled(progress);
    return result;
  }

  [[nodiscard]] bool depends_on_epoch() const {
    return !options_.kl_weight || !options_.kl_weight->is_constant();
  }

  template <class E, class Z, class T>
  void log_probabilities(const E& executor, MatrixView<const Z, typename E::Space> logits,
                         MatrixView<T, typename E::Space> output) const {
    detail::write_log_probabilities(executor, *this, logits, output);
  }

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
