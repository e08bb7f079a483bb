#pragma once

#include <cmath>
#include <optional>
#include <string_view>
#include <utility>

#include "candor/core/schedule.hpp"
#include "candor/loss/detail/row_loss.hpp"
#include "candor/loss/probabilities.hpp"

namespace candor {

/// For `Sparse`. The defaults are those of `sparse_presets::cifar10`, but with a constant lambda.
struct SparseOptions {
  /// tau, above 0: the temperature of the softmax s.
  double tau = 0.5;
  /// p, in (0, 1]: the power in the penalty.
  double p = 0.1;
  /// lambda, at least 0: the penalty's weight. Starting below 1 / p lets early training fit.
  Schedule lambda = 1.2;
  /// Scales each row of logits to length 1 first. `evaluate` then refuses masked classes.
  bool normalize = true;
  /// In [0, 1): the penalty takes smaller probabilities as this one, without a gradient.
  double floor = 1e-7;
  /// Above 0: the temperature that `probabilities` and label updaters use. Unset, it is tau, or 0.1
  /// with `normalize`, under which s itself can never be near one-hot.
  std::optional<double> report_tau{};
};

/// The parts of `Sparse`.
struct SparseTerms {
  /// The value of the wrapped loss.
  double base = 0;
  /// The penalty, before it is multiplied by lambda.
  double penalty = 0;
};

namespace detail {

/// The softmax of the logits over a temperature, perhaps after scaling them to length 1.
struct Sharpening {
  static constexpr double min_length = 1e-12;

  double tau;
  bool normalize;

  /// What the logits are divided by, the temperature aside.
  template <class Row>
  CANDOR_HOST_DEVICE auto length(Row& row, const Logits<Row>& logits) const {
    using Real = typename Row::Real;
    if (!normalize) return Real{1};
    const auto entry = [&](const auto& j) { return select(logits.live(j), logits.z[j], 0); };
    // Measuring in units of the largest entry keeps the squares in range.
    const Real unit = max(row.max([&](const auto& j) { return abs(entry(j)); }), min_length);
    const Real inverse = 1 / unit;
    return unit * sqrt(row.sum([&](const auto& j) {
             const Real x = entry(j) * inverse;
             return x * x;
           }));
  }

  template <class Row>
  CANDOR_HOST_DEVICE Softmax<Row> softmax(Row& row, const Logits<Row>& logits,
                                          typename Row::Real row_length) const {
    return {row, logits, (1 / tau) / max(row_length, min_length)};
  }

  template <class Row>
  CANDOR_HOST_DEVICE Softmax<Row> distribution(Row& row, const Logits<Row>& logits) const {
    return softmax(row, logits, length(row, logits));
  }
};

}  // namespace detail

/// Sparse regularisation: a penalty that pushes the outputs toward one-hot, which makes the loss
/// `Base` robust to wrong labels. With s the softmax of the logits at the temperature tau, a row's
/// loss is `Base` on s, plus lambda times sum s_j^p (Zhou et al. 2021). `Base` may be a `Sum`, or
/// any loss that a `Sum` takes.
/// @code
/// const candor::Sparse loss{candor::CrossEntropy{}, candor::sparse_presets::cifar10()};
/// const auto current = loss.at({.epoch = epoch, .epochs = epochs});
/// candor::evaluate(candor::par, current, logits, labels, gradient);
/// @endcode
template <class Base>
class Sparse : public detail::RowLoss<Sparse<Base>> {
  static_assert(
      detail::OnSoftmax<Base>,
      "candor: Sparse wraps a loss on a plain softmax: one of the library's, or a Pointwise");

 public:
  using Terms = SparseTerms;
  static constexpr Field needs = Base::needs;
  /// @cond
  static constexpr std::size_t terms = 2;
  static constexpr int arrays = Base::arrays + 2;
  /// @endcond

  Sparse() : Sparse{Base{}} {}

  explicit Sparse(Base base, SparseOptions options = {})
      : base_{std::move(base)},
        options_{options},
        lambda_{lambda_at({})},
        log_floor_{std::log(detail::checked(where, "floor", options.floor, {'[', 0, 1, ')'}))} {
    detail::checked(where, "tau", options.tau, detail::positive);
    detail::checked(where, "p", options.p, detail::positive_fraction);
    detail::checked(where, "report_tau", report_tau(), detail::positive);
  }

  [[nodiscard]] const Base& base() const { return base_; }
  [[nodiscard]] const SparseOptions& options() const { return options_; }

  /// The penalty's current weight: that of epoch 0, unless this loss came from `at`.
  [[nodiscard]] double lambda() const { return lambda_; }

  /// Returns this loss with the lambda of another epoch. A `Supervisor` calls it in `begin_epoch`.
  [[nodiscard]] Sparse at(Progress progress) const {
    Sparse result = *this;
    result.lambda_ = lambda_at(progress);
    return result;
  }

  /// Whether lambda changes with the epoch.
  [[nodiscard]] bool depends_on_epoch() const { return !options_.lambda.is_constant(); }

  /// Called by `candor::log_probabilities`. It uses the temperature `report_tau`.
  template <class E, class Z, class T>
  void log_probabilities(const E& executor, MatrixView<const Z, typename E::Space> logits,
                         MatrixView<T, typename E::Space> output) const {
    detail::write_log_probabilities(executor, detail::Sharpening{report_tau(), options_.normalize},
                                    logits, output);
  }

  /// @cond
  [[nodiscard]] bool refuses_masks() const { return options_.normalize; }

  template <class Row, class Known>
  CANDOR_HOST_DEVICE void formula(Row& row, const detail::Logits<Row>& logits, const Known& truth,
                                  const auto& finish) const {
    using Real = typename Row::Real;
    const detail::Sharpening sharpening{options_.tau, options_.normalize};
    const Real length = sharpening.length(row, logits);
    const auto softmax = sharpening.softmax(row, logits, length);

    const Real p = options_.p;
    const Real log_floor = log_floor_;
    const auto base = base_.term(row, softmax, truth);
    const auto penalty =
        detail::expectation(row, softmax, detail::EveryClass<Row>{logits}, [&](const auto& s) {
          const Real power = detail::exp_non_positive(p * max(s.log_p, log_floor));
          return ValueAndSlope{power, select(s.log_p > log_floor, p * power, 0)};
        });
    const auto total = base + detail::weighted(lambda_, penalty);

    // Normalising takes the part along the logits out of the gradient, unless they are too short.
    const auto projects =
        length > (options_.normalize ? detail::Sharpening::min_length : detail::infinity);
    const Real inverse = select(projects, 1 / length, 0);
    const auto direction = [&](const auto& j) {
      return select(logits.live(j), logits.z[j] * inverse, 0);
    };
    auto inner = row.array();
    const Real along = row.sum([&](const auto& j) {
      inner[j] = total.gradient(softmax, j);
      return inner[j] * direction(j);
    });
    const Real scale = select(length > 0, softmax.scale, 0);
    finish(std::array{total.value, base.value, penalty.value},
           [&](const auto& j) { return scale * fma(direction(j), -along, inner[j]); });
  }
  /// @endcond

 private:
  static constexpr std::string_view where = "Sparse";

  [[nodiscard]] double lambda_at(Progress progress) const {
    return detail::checked(where, "lambda", options_.lambda.at(progress), detail::non_negative);
  }

  [[nodiscard]] double report_tau() const {
    return options_.report_tau.value_or(options_.normalize ? 0.1 : options_.tau);
  }

  Base base_;
  SparseOptions options_;
  double lambda_;
  double log_floor_;
};

}  // namespace candor
