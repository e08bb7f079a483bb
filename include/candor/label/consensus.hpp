#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/random.hpp"
#include "candor/core/schedule.hpp"
#include "candor/label/detail/pooling.hpp"
#include "candor/label/detail/probability_table.hpp"

namespace candor {

/// For `Consensus`.
struct ConsensusOptions {
  /// In [0, 1): how much of a sample's averaged prediction stays at each update or observation.
  double momentum = 0.8;
  /// In [0, 1]: the most that the network may replace the held-out probabilities.
  Schedule max_trust = Schedule::linear(0, 1, 0.3);
  /// For the decoys.
  std::uint64_t seed = 0;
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

/// A copy of a user's N x K probabilities.
template <class Probabilities>
Matrix<float> checked_probabilities(std::string_view where, std::string_view name,
                                    const Probabilities& probabilities, const WeightedSets& given) {
  const auto view = input_matrix(probabilities);
  static_assert(std::is_same_v<typename decltype(view)::Space, Host>,
                "candor: these probabilities must lie on the host");
  check_shape(where, name, view, {given.samples(), given.classes()});
  check_values(where, name, view, rounded_probability);
  return view.rows() > 0 ? Matrix<float>{view} : Matrix<float>(0, given.classes());
}

}  // namespace detail

/// The default label updater, for wrong labels, candidate sets and unlabelled rows alike.
///
/// A row's target is its posterior: a prior on its class, times the chance of its given labels
/// under an estimated transition matrix. The prior starts as held-out probabilities, and passes to
/// the network's own predictions as far as the network does not memorise. To measure that, each
/// target holds a little of a random class, its decoy, which only memorising can reproduce.
///
/// It learns from `update` or, under mixup, from `observe`.
class Consensus {
 public:
  static constexpr Field gives = Field::targets | Field::candidates;

  /// `held_out` is N x K, from `held_out_probabilities`, cross-validation, or a model that has not
  /// seen these labels.
  template <detail::GivenLabels Given = CandidateSets, MatrixLike Probabilities>
  Consensus(const Given& given, const Probabilities& held_out, ConsensusOptions options = {})
      : given_{given},
        options_{options},
        held_out_{detail::checked_probabilities(where, "held_out", held_out, given_)},
        average_{held_out_} {
    detail::checked(where, "momentum", options.momentum, {'[', 0, 1, ')'});
    static_cast<void>(max_trust_at({}));
  }

  [[nodiscard]] Index samples() const { return given_.samples(); }
  [[nodiscard]] Index classes() const { return given_.classes(); }
  [[nodiscard]] const ConsensusOptions& options() const { return options_; }

  /// The given labels, as shares that sum to 1 in each row.
  [[nodiscard]] const WeightedSets& given() const { return given_; }

  // These four are as of the last `begin_epoch`. Before the first they are empty or 0.

  /// Each row's probabilities of its true class.
  [[nodiscard]] const Matrix<float>& posterior() const { return posterior_; }
  /// T(j, k) = P(given label k | true class j), as training assumes it. With trust, it takes in the
  /// network's own confusions: `audit_labels` has the one to report.
  [[nodiscard]] const Matrix<double>& transition() const { return transition_; }
  /// The share of the decoys that comes back in the network's predictions: about 0 to 1.
  [[nodiscard]] double memorisation() const { return memorisation_; }
  /// How far, from 0 to 1, the network has replaced the held-out probabilities in the prior.
  [[nodiscard]] double trust() const { return trust_; }

  /// The prior that this much trust in the network gives.
  template <Executor E>
  [[nodiscard]] Matrix<float> prior(const E& executor, double trust) const {
    // Mixup and averaging leave a network less sure than it should be.
    constexpr double sharpening = 1.5;
    detail::checked("prior", "trust", trust, detail::unit_interval);
    Matrix<float> result = held_out_;
    Matrix<float> network = average_.dense();
    detail::take_logarithms(executor, result);
    detail::take_logarithms(executor, network);
    detail::pool(executor, {result, 1 - trust}, {network, sharpening * trust}, result);
    detail::balance(result, 0.25 * (1 + trust));
    return result;
  }

  template <Executor E>
  void begin_epoch(const E& executor, Progress progress) {
    const double most = max_trust_at(progress);
    memorisation_ = measure_memorisation();
    trust_ = most * std::clamp((distrusted - memorisation_) / (distrusted - trusted), 0.0, 1.0);
    const Matrix<float> chances = prior(executor, trust_);
    // Noise that depends on the features spares the clearest rows, so a trusted network's anchors
    // take in the others too. That counts its own confusions as noise, which would drown the little
    // that a large set says.
    const detail::NoiseModel noise{chances, given_, trust_ * given_.sharpness()};
    posterior_.resize(samples(), classes());
    noise.posterior(executor, chances, posterior_);
    transition_ = noise.transition();
  }

  /// The one candidate is a row's likeliest class.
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
    detail::write_policy(out, where, *this, given());
    out.write("seed", options_.seed);
    out.write("held_out", held_out_);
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
    detail::expect_policy(in, where, *this, given());
    in.restore("seed", options_.seed);
    in.restore("held_out", held_out_, probability);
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

  void track_changes() { changed_.start(given()); }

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
  static constexpr float decoy_share = 0.05F;
  // Trust falls from full to none as the memorisation rises between these.
  static constexpr double trusted = 0.08;
  static constexpr double distrusted = 0.2;

  [[nodiscard]] double max_trust_at(Progress progress) const {
    return detail::checked(where, "max_trust", options_.max_trust.at(progress),
                           detail::unit_interval);
  }

  [[nodiscard]] Index decoy(Index sample) const {
    return detail::random_for(detail::Stream::decoys, options_.seed, sample).below(classes());
  }

  CANDOR_NOINLINE void write_row(Index sample, float* targets, std::uint8_t* mask) const {
    for (Index j = 0; j < classes(); ++j) targets[j] = (1 - decoy_share) * posterior_(sample, j);
    targets[decoy(sample)] += decoy_share;
    std::fill_n(mask, classes(), std::uint8_t{0});
    mask[detail::top_class(posterior_.row(sample))] = 1;
  }

  /// The slope of the predictions on the decoys. What the posteriors explain of them is taken out
  /// first, which only makes it less noisy.
  [[nodiscard]] CANDOR_NOINLINE double measure_memorisation() const {
    if (posterior_.rows() == 0 || classes() == 1) return 0;
    const Matrix<float>& predicted = average_.dense();
    const double even = 1 / static_cast<double>(classes());
    double product = 0;
    double square = 1e-9;
    double predicted_at_decoys = 0;
    double posterior_at_decoys = 0;
    for (Index i = 0; i < samples(); ++i) {
      for (Index j = 0; j < classes(); ++j) {
        product += (predicted(i, j) - even) * (posterior_(i, j) - even);
        square += (posterior_(i, j) - even) * (posterior_(i, j) - even);
      }
      predicted_at_decoys += predicted(i, decoy(i)) - even;
      posterior_at_decoys += posterior_(i, decoy(i)) - even;
    }
    return (predicted_at_decoys - product / square * posterior_at_decoys) /
           (static_cast<double>(samples()) * (1 - even) * decoy_share);
  }

  detail::LabelShares given_;
  ConsensusOptions options_;
  Matrix<float> held_out_;
  /// Of the network's probabilities. It starts at the held-out ones.
  detail::ProbabilityTable average_;
  Matrix<float> posterior_;
  Matrix<double> transition_;
  double memorisation_ = 0;
  double trust_ = 0;
  detail::ChangeLog changed_;
};

}  // namespace candor
