#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/schedule.hpp"
#include "candor/estimation/detail/noise_fit.hpp"
#include "candor/estimation/row_groups.hpp"
#include "candor/label/detail/canaries.hpp"
#include "candor/label/detail/probability_table.hpp"
#include "candor/label/detail/sharpening.hpp"
#include "candor/label/detail/validation_rows.hpp"

namespace candor {

/// For `Consensus`.
struct ConsensusOptions {
  /// In [0, 1): how much of a sample's averaged prediction stays at each update or observation.
  double momentum = 0.5;
  /// In [0, 1]: the most that the network may replace the held-out probabilities.
  Schedule max_trust = Schedule::linear(0, 1, 0.3);
  /// For the canary labels and the validation rows.
  std::uint64_t seed = 0;
  /// Empty, or a number for each sample, such as its patient's. Samples with the same number do not
  /// vouch for each other.
  std::vector<Index> groups{};
};

namespace detail {

struct AverageKernel {
  static constexpr int arrays = 3;

  MatrixView<const float> log_probabilities;
  double momentum;
  MatrixView<float> average;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const Softmax<Row> now{row, load_logits(row, log_probabilities)};
    auto mean = row.load(MatrixView<const float>{average}, 0);
    row.each([&](const auto& j) {
      mean[j] =
          select(now.logits.usable(), fma(mean[j] - now.p(j), momentum, now.p(j)), not_a_number);
    });
    row.store(average, mean);
  }
};

}  // namespace detail

/// The default label updater, for wrong labels, candidate sets and unlabelled rows alike.
///
/// A row's target is its posterior: a prior on its class, times the chance of its given labels
/// under an estimated transition matrix. The prior starts as held-out probabilities, and passes to
/// the network's own predictions as far as they help and are not memorised. Validation rows, on
/// which the network is not trained, measure the first. For the second, each target holds a little
/// of a random class, its canary label, which only memorising can reproduce.
///
/// It learns from `update` or, under mixup, from `observe`.
class Consensus {
 public:
  static constexpr Field gives = Field::targets | Field::candidates;

  /// `held_out` is N x K, from `held_out_probabilities`, cross-validation, or a model that has not
  /// seen these labels.
  template <detail::GivenLabels Given = CandidateSets, MatrixLike Probabilities>
  // NOLINTNEXTLINE(modernize-pass-by-value): `given` may be of another type.
  Consensus(const Given& given, const Probabilities& held_out, ConsensusOptions options = {})
      : given_{given},
        options_{std::move(options)},
        held_out_{
            detail::checked_probabilities(where, "held_out", held_out, {samples(), classes()})},
        average_{held_out_},
        groups_{samples(), options_.groups},
        validation_{given_, groups_, options_.seed, held_out_} {
    detail::checked(where, "momentum", options_.momentum, {'[', 0, 1, ')'});
    static_cast<void>(max_trust_at({}));
  }

  [[nodiscard]] Index samples() const { return given_.samples(); }
  [[nodiscard]] Index classes() const { return given_.classes(); }
  [[nodiscard]] const ConsensusOptions& options() const { return options_; }

  /// The given labels, as shares that sum to 1 in each row.
  [[nodiscard]] const LabelShares& given() const { return given_; }
  [[nodiscard]] const Matrix<float>& held_out() const { return held_out_; }

  /// The samples whose targets are all 0 until the last quarter of training, in rising order.
  [[nodiscard]] const std::vector<Index>& validation_rows() const { return validation_.rows(); }

  /// False if `max_trust` is always 0.
  [[nodiscard]] bool needs_predictions() const {
    return !options_.max_trust.is_constant() || max_trust_at({}) > 0;
  }

  // These four are as of the last `begin_epoch`. Before the first they are empty or 0.

  /// Each row's probabilities of its true class.
  [[nodiscard]] const Matrix<float>& posterior() const { return posterior_; }
  /// T(j, k) = P(given label k | true class j), as training assumes it. With trust, it takes in the
  /// network's own confusions: `audit_labels` has the one to report.
  [[nodiscard]] const Matrix<double>& transition() const { return transition_; }
  /// The share of the canary labels that comes back in the network's predictions: about 0 to 1.
  [[nodiscard]] double memorisation() const { return memorisation_; }
  /// How far, from 0 to 1, the network has replaced the held-out probabilities in the prior.
  [[nodiscard]] double trust() const { return trust_; }

  /// The prior that this much trust in the network gives.
  template <Executor E>
  [[nodiscard]] Matrix<float> prior(const E& executor, double trust) const {
    detail::checked("prior", "trust", trust, detail::unit_interval);
    return prior_from(executor, calibrated(executor), trust);
  }

  /// The powers of a classifier's probabilities and of the network's, in this order, under whose
  /// product the validation rows' labels are likeliest. `held_out` has the classifier's N x K
  /// held-out probabilities.
  template <Executor E>
  [[nodiscard]] std::vector<double> weights_beside(const E& executor,
                                                   MatrixView<const float> held_out) const {
    detail::check_shape("weights_beside", "held_out", held_out, {samples(), classes()});
    if (validation_.unobserved(held_out_)) return {1, 0};
    return validate(executor, calibrated(executor), held_out);
  }

  template <Executor E>
  void begin_epoch(const E& executor, Progress progress) {
    const double most = max_trust_at(progress);
    calibration_ = calibrated(executor);
    memorisation_ = canaries().memorisation(average_.dense(), posterior_, validation_.rows());
    validation_.begin_epoch(progress, average_.dense());
    trust_ = most * generalisation();
    if (trust_ > 0) {
      // A network that helps as much as the held-out probabilities do may replace them.
      const std::vector<double> weights = validate(executor, *calibration_, held_out_);
      trust_ *= std::min(2 * weights[1] / (weights[0] + weights[1]), 1.0);
    }
    const Matrix<float> chances = prior_from(executor, *calibration_, trust_);
    TransitionNoise noise = calibration_->noise;
    if (trust_ > 0) {
      // Noise that depends on the features spares the clearest rows, so a trusted network's anchors
      // take in more of the others. That counts its own confusions as noise, which would drown the
      // little that a large set says.
      constexpr double widest = 0.6;
      const double share = std::lerp(detail::anchor_share, widest, trust_ * sharpness());
      noise.fit(executor, given_, detail::anchors_of(executor, chances, given_, share));
    }
    posterior_.resize(samples(), classes());
    noise.likelihoods(executor, given_, posterior_);
    detail::write_posterior(executor, chances, posterior_, posterior_);
    transition_ = noise.transition();
  }

  /// The one candidate is a row's likeliest class. A withheld row has every class.
  template <Executor E>
  Supervision<Targets<float>, Candidates<std::uint8_t>> read(const E& executor,
                                                             VectorView<const Index> ids,
                                                             SupervisionBuffer<>& buffer) const {
    detail::check_indices("read", "ids", ids, samples());
    if (posterior_.rows() != samples()) {
      detail::fail("read", "there are no targets before the first begin_epoch");
    }
    const MatrixView<float> targets = buffer.targets(ids.size(), classes());
    const MatrixView<std::uint8_t> mask = buffer.candidates(ids.size(), classes());
    executor.for_each(
        ids.size(), [&](Index i) { write_row(ids[i], &targets(i, 0), &mask(i, 0)); }, classes());
    return {{targets}, {mask}};
  }

  template <Executor E>
  void update(const E& executor, VectorView<const Index> ids,
              MatrixView<const float> log_probabilities) {
    average_.revise(
        executor, ids, log_probabilities,
        [&](MatrixView<float> revised) {
          average_.read(executor, ids, revised);
          start_validation_averages(ids, log_probabilities, revised);
          executor.for_each_row(
              log_probabilities,
              detail::AverageKernel{log_probabilities, options_.momentum, revised});
        },
        [&](Index sample) { changed_.add(sample); });
  }

  /// The same as `update`. It needs no features.
  template <Executor E, class T>
  void observe(const E& executor, VectorView<const Index> ids, MatrixView<const T> /*features*/,
               MatrixView<const float> log_probabilities) {
    update(executor, ids, log_probabilities);
  }

  template <Executor E>
  void save(const E& executor, CheckpointWriter& out) const {
    detail::write_policy(out, where, *this, shares());
    out.write("seed", options_.seed);
    out.write("held_out", held_out_);
    validation_.save(out);
    out.save(executor, "average", average_);
    out.write("memorisation", memorisation_);
    out.write("trust", trust_);
    changed_.save(out);
    if (transition_.rows() == 0) return;
    out.write("transition", transition_);
    out.write("posterior", posterior_);
  }

  template <Executor E>
  void load(const E& executor, CheckpointReader& in) {
    const auto probability = detail::within(detail::rounded_probability);
    detail::expect_policy(in, where, *this, shares());
    in.restore("seed", options_.seed);
    in.restore("held_out", held_out_, probability);
    in.assign(calibration_, {});
    validation_.load(in, samples(), classes());
    in.load(executor, "average", average_);
    in.restore("memorisation", memorisation_, detail::within(detail::finite));
    in.restore("trust", trust_, detail::within(detail::unit_interval));
    changed_.load(in, samples());
    if (!in.has("transition")) {
      in.assign(transition_, {});
      in.assign(posterior_, {});
      return;
    }
    in.assign(transition_, detail::read_shaped<Matrix<double>>(
                               in, "transition", {classes(), classes()}, probability));
    in.assign(posterior_, detail::read_shaped<Matrix<float>>(in, "posterior",
                                                             {samples(), classes()}, probability));
  }

  void track_changes() { changed_.start(shares()); }

  template <Executor E>
  void save_changes(const E& /*executor*/, CheckpointWriter& out) const {
    changed_.write_export(out, where, *this);
    average_.write_rows(out, changed_.ids());
  }

  template <Executor E>
  void load_changes(const E& /*executor*/, std::span<CheckpointReader> copies) {
    for (CheckpointReader& in : copies) {
      average_.read_rows(in, changed_.read_export(in, where, *this));
      in.then([this] { changed_.clear(); });
    }
  }

 private:
  static constexpr std::string_view where = "Consensus";

  /// What the held-out probabilities show by themselves.
  struct Calibration {
    Pool pool;
    TransitionNoise noise;
  };

  [[nodiscard]] const WeightedSets& shares() const { return given_; }

  [[nodiscard]] detail::Canaries canaries() const { return {options_.seed, groups_, classes()}; }

  [[nodiscard]] double max_trust_at(Progress progress) const {
    return detail::checked(where, "max_trust", options_.max_trust.at(progress),
                           detail::unit_interval);
  }

  /// Falls from 1 to 0 as the network starts to memorise.
  [[nodiscard]] double generalisation() const {
    constexpr double trusted = 0.08;
    constexpr double distrusted = 0.2;
    return std::clamp((distrusted - memorisation_) / (distrusted - trusted), 0.0, 1.0);
  }

  /// The labelled rows' mean sum of squared shares: 1 for plain labels, and 1/n for sets of n.
  [[nodiscard]] double sharpness() const {
    double sum = 0;
    for (const Index i : given_.labelled()) {
      given_.each(i, [&](Index /*label*/, double share) { sum += share * share; });
    }
    return sum / std::max(static_cast<double>(given_.labelled().size()), 1.0);
  }

  template <class E>
  [[nodiscard]] Calibration calibrated(const E& executor) const {
    if (calibration_) return *calibration_;
    auto fit = detail::fit_transition(executor, held_out_, given_);
    return {std::move(fit.pool), std::move(fit.noise)};
  }

  template <class E>
  [[nodiscard]] std::vector<double> validate(const E& executor, const Calibration& calibration,
                                             MatrixView<const float> held_out) const {
    Matrix<float> likelihood(samples(), classes());
    calibration.noise.likelihoods(executor, given_, likelihood);
    return validation_.weights(executor, held_out, likelihood,
                               std::lerp(0.4, 0.5, generalisation()));
  }

  template <class E>
  [[nodiscard]] Matrix<float> prior_from(const E& executor, const Calibration& calibration,
                                         double trust) const {
    const double sharpening =
        detail::sharpening(executor, average_.dense(), posterior_, validation_);
    const Matrix<float> held_out = detail::scores_of(executor, held_out_);
    const Matrix<float> network = detail::scores_of(executor, average_.dense(), 1e-6);
    // The offsets are fitted to the labels anew, so that no drift in the classes' sizes adds up.
    detail::PoolFitter fitter{{held_out, network}, given_.class_shares()};
    fitter.belief.mean = {{calibration.pool.weights[0] * (1 - trust), sharpening * trust},
                          calibration.pool.offsets};
    fitter.belief.weight_deviations = {0, 0};
    detail::NoisyPool<TransitionNoise> fit{fitter.belief.mean, transition_.rows() > 0
                                                                   ? TransitionNoise{transition_}
                                                                   : calibration.noise};
    fit.fit_pool(executor, fitter, given_, 8);
    fit.shrink_class_sizes(executor, fitter, given_);
    return std::move(fit.prior);
  }

  /// A validation row's average is to judge the network alone, so it drops its held-out start.
  CANDOR_NOINLINE void start_validation_averages(VectorView<const Index> ids,
                                                 MatrixView<const float> log_probabilities,
                                                 MatrixView<float> averages) const {
    for (Index i = 0; i < ids.size(); ++i) {
      float* const row = &averages(i, 0);
      if (!std::equal(row, row + classes(), &held_out_(ids[i], 0)) ||
          !validation_.withholds(ids[i]))
        continue;
      for (Index j = 0; j < classes(); ++j) row[j] = std::exp(log_probabilities(i, j));
    }
  }

  CANDOR_NOINLINE void write_row(Index sample, float* targets, std::uint8_t* mask) const {
    constexpr float share = detail::Canaries::share;
    const bool withheld = validation_.withholds(sample);
    std::fill_n(mask, classes(), static_cast<std::uint8_t>(withheld));
    if (withheld) {
      std::fill_n(targets, classes(), 0.0F);
      return;
    }
    for (Index j = 0; j < classes(); ++j) targets[j] = (1 - share) * posterior_(sample, j);
    targets[canaries().of(sample)] += share;
    mask[detail::top_class(posterior_.row(sample))] = 1;
  }

  LabelShares given_;
  ConsensusOptions options_;
  Matrix<float> held_out_;
  /// Of the network's probabilities. It starts at the held-out ones.
  detail::ProbabilityTable average_;
  RowGroups groups_;
  detail::ValidationRows validation_;
  /// It follows from `held_out_`, and is found when first needed.
  std::optional<Calibration> calibration_;
  Matrix<float> posterior_;
  Matrix<double> transition_;
  double memorisation_ = 0;
  double trust_ = 0;
  detail::ChangeLog changed_;
};

}  // namespace candor
