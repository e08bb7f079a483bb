#pragma once

#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

#include "candor/checkpoint.hpp"
#include "candor/estimation/detail/transition_fit.hpp"

namespace candor::detail {

/// What the held-out probabilities show by themselves.
struct Calibration {
  Pool pool;
  TransitionNoise noise;
};

/// How the given labels err, as `Consensus` assumes it in training.
///
/// That is a transition matrix, which is fitted anew in each epoch, unless annotators' models have
/// given the labels' likelihood once and for all. The matrix then only describes the posterior.
template <class Space>
class AssumedNoise {
 public:
  using Shares = BasicLabelShares<Space>;

  AssumedNoise() = default;

  /// `of_votes` is N x K, or empty.
  explicit AssumedNoise(Matrix<float> of_votes) : of_votes_{std::move(of_votes)} {}

  [[nodiscard]] bool has_votes() const { return of_votes_.rows() > 0; }
  [[nodiscard]] const Matrix<float, Space>& of_votes() const { return of_votes_; }
  /// As of the last `write_posterior`.
  [[nodiscard]] const TransitionNoise& latest() const { return latest_; }

  /// Keeps what the held-out probabilities show by themselves, which is slow to find. With
  /// shortlists they change from epoch to epoch.
  template <class E>
  void calibrate(const E& executor, TableView<E> held_out, const Shares& given) {
    if (given.columns().listed()) calibration_.reset();
    if (!has_votes()) calibration_ = calibrated(executor, held_out, given);
  }

  /// Of each row's labels, under the noise that the held-out probabilities show.
  template <class E>
  [[nodiscard]] Table<E> likelihood(const E& executor, TableView<E> held_out,
                                    const Shares& given) const {
    Table<E> result(held_out.rows(), held_out.columns());
    if (has_votes()) {
      transfer(executor, of_votes_, result);
    } else {
      calibrated(executor, held_out, given).noise.likelihoods(executor, given, result);
    }
    return result;
  }

  /// The pool of the held-out probabilities, with this share of their own weight, and of the
  /// network's, with this power.
  template <class E>
  [[nodiscard]] Table<E> prior(const E& executor, TableView<E> held_out, double share,
                               TableView<E> network, double power, const Shares& given) const {
    const Table<E> first = scores_of(executor, held_out, least_ratio, given.columns(held_out));
    const Table<E> second = scores_of(executor, network, 1e-6, given.columns(held_out));
    if (has_votes()) return pool_like(executor, {first, second}, {share, power}, held_out);
    // The offsets are fitted to the labels anew, so that no drift in the classes' sizes adds up.
    const Calibration alone = calibrated(executor, held_out, given);
    PoolFitter fitter{executor, {first, second}, given};
    fitter.belief.mean = {{alone.pool.weights[0] * share, power}, alone.pool.offsets};
    fitter.belief.weight_deviations = {0, 0};
    NoisyPool<TransitionNoise, Space> fit{fitter.belief.mean,
                                          latest_.classes() > 0 ? latest_ : alone.noise};
    fit.fit_pool(executor, fitter, given, 8);
    fit.shrink_class_sizes(executor, fitter, given);
    return std::move(fit.prior);
  }

  /// Fits the noise to a `prior` that has this `trust` in the network. It follows `calibrate`.
  template <class E>
  void write_posterior(const E& executor, TableView<E> prior, double trust, const Shares& given,
                       Table<E>& posterior) {
    posterior.resize(prior.rows(), prior.columns());
    TransitionNoise noise = calibration_ ? calibration_->noise : TransitionNoise{given.classes()};
    if (has_votes()) {
      detail::write_posterior(executor, prior, of_votes_, posterior);
      noise.fit(executor, given, posterior);
    } else {
      // Noise that depends on the features spares the clearest rows, so a trusted network's anchors
      // take in more of the others. That counts its own confusions as noise, which would drown the
      // little that a large set says.
      constexpr double widest = 0.6;
      const double share = std::lerp(anchor_share, widest, trust * given.sharpness());
      if (trust > 0) noise.fit(executor, given, anchors_of(executor, prior, given, share));
      noise.likelihoods(executor, given, posterior);
      detail::write_posterior(executor, prior, posterior, posterior);
    }
    latest_ = noise;
  }

  void save(CheckpointWriter& out) const {
    if (has_votes()) out.write("likelihood", of_votes_);
    latest_.save(out);
  }

  void load(CheckpointReader& in, Index samples, Index classes, TransitionNoise latest) {
    const auto probability = within(rounded_probability);
    if (has_votes()) {
      in.assign(of_votes_,
                read_shaped<Matrix<float>>(in, "likelihood", {samples, classes}, probability));
    }
    in.assign(calibration_, {});
    in.assign(latest_, std::move(latest));
  }

  static auto state(auto& self) {
    return std::tie(self.of_votes_, self.calibration_, self.latest_);
  }

 private:
  template <class E>
  [[nodiscard]] Calibration calibrated(const E& executor, TableView<E> held_out,
                                       const Shares& given) const {
    if (calibration_) return *calibration_;
    auto fit = fit_transition(executor, held_out, given);
    return {std::move(fit.pool), std::move(fit.noise)};
  }

  Matrix<float, Space> of_votes_;
  std::optional<Calibration> calibration_;
  TransitionNoise latest_;
};

}  // namespace candor::detail
