#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/schedule.hpp"
#include "candor/estimation/row_groups.hpp"
#include "candor/estimation/weighed_evidence.hpp"
#include "candor/label/detail/assumed_noise.hpp"
#include "candor/label/detail/canaries.hpp"
#include "candor/label/detail/corrected_posterior.hpp"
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
template <class MemorySpace>
class BasicConsensus : public Stateful<BasicConsensus<MemorySpace>> {
 public:
  using Space = MemorySpace;
  static constexpr std::string_view name = "Consensus";
  static constexpr Field gives = Field::targets | Field::candidates;

  /// `held_out` is N x K, from `held_out_probabilities`, cross-validation, or a model that has not
  /// seen these labels.
  template <detail::GivenLabels Given = CandidateSets, MatrixLike Probabilities>
  BasicConsensus(const Given& given, const Probabilities& held_out, ConsensusOptions options = {})
      : given_{given}, options_{std::move(options)} {  // NOLINT(modernize-pass-by-value): any type.
    start_from(held_out, RowGroups{samples(), options_.groups});
  }

  /// From votes and verified rows. It takes their groups, unless the options have others.
  explicit BasicConsensus(const WeighedEvidence& evidence, ConsensusOptions options = {})
      : given_{evidence.given}, options_{std::move(options)}, record_{evidence.record} {
    const auto checked = [this, where = name](std::string_view field, const Matrix<float>& table) {
      return table.rows() == 0
                 ? table
                 : detail::checked_probabilities(where, field, table, {samples(), classes()});
    };
    noise_ = detail::AssumedNoise<Space>{checked("likelihood", evidence.likelihood)};
    corrected_ = {checked("corrected", evidence.corrected), record_};
    start_from(evidence.probabilities,
               RowGroups{samples(), options_.groups.empty() ? evidence.groups : options_.groups});
  }

  [[nodiscard]] Index samples() const { return given_.samples(); }
  [[nodiscard]] Index classes() const { return given_.classes(); }
  [[nodiscard]] const ConsensusOptions& options() const { return options_; }

  /// The given labels, as shares that sum to 1 in each row.
  [[nodiscard]] const BasicLabelShares<Space>& given() const { return given_; }
  [[nodiscard]] const Matrix<float, Space>& held_out() const { return held_out_; }
  /// @cond
  [[nodiscard]] const detail::AssumedNoise<Space>& noise() const { return noise_; }
  [[nodiscard]] const detail::CorrectedPosterior<Space>& corrected() const { return corrected_; }
  [[nodiscard]] const detail::EvidenceRecord& record() const { return record_; }
  /// @endcond

  /// The samples whose targets are all 0 until the last quarter of training, in rising order.
  [[nodiscard]] const VectorIn<Space, Index>& validation_rows() const { return validation_.rows(); }

  /// False if `max_trust` is always 0.
  [[nodiscard]] bool needs_predictions() const {
    return !options_.max_trust.is_constant() || max_trust_at({}) > 0;
  }

  // These four are as of the last `begin_epoch`. Before the first they are empty or 0.

  /// Each row's probabilities of its true class.
  [[nodiscard]] const Matrix<float, Space>& posterior() const { return posterior_; }
  /// T(j, k) = P(given label k | true class j), as training assumes it. With trust, it takes in the
  /// network's own confusions: `audit_labels` has the one to report.
  [[nodiscard]] const Matrix<double>& transition() const { return noise_.transition(); }
  /// The share of the canary labels that comes back in the network's predictions: about 0 to 1.
  [[nodiscard]] double memorisation() const { return memorisation_; }
  /// How far, from 0 to 1, the network has replaced the held-out probabilities in the prior.
  [[nodiscard]] double trust() const { return trust_; }

  /// The prior that this much trust in the network gives.
  template <Executor E>
  [[nodiscard]] Matrix<float, Space> prior(const E& executor, double trust) const {
    detail::checked("prior", "trust", trust, detail::unit_interval);
    const double sharpening =
        detail::sharpening(executor, average_.dense(), posterior_, validation_.withheld());
    return noise_.prior(executor, held_out_, 1 - trust, average_.dense(), sharpening * trust,
                        given_);
  }

  /// The powers of a classifier's probabilities and of the network's, in this order, under whose
  /// product the validation rows' labels are likeliest. `held_out` has the classifier's N x K
  /// held-out probabilities.
  template <Executor E>
  [[nodiscard]] std::vector<double> weights_beside(const E& executor,
                                                   MatrixView<const float, Space> held_out) const {
    detail::check_shape("weights_beside", "held_out", held_out, {samples(), classes()});
    if (validation_.unobserved(executor, held_out_)) return {1, 0};
    return validate(executor, held_out);
  }

  template <Executor E>
  void begin_epoch(const E& on_all_ranks, Progress progress) {
    // Every rank has the whole state.
    const auto& executor = on_all_ranks.local();
    const double most = max_trust_at(progress);
    const bool first = posterior_.rows() == 0;
    noise_.calibrate(executor, held_out_, given_);
    memorisation_ = detail::memorisation(executor, canaries(), average_.dense(), posterior_,
                                         {detail::local(validation_.rows())});
    validation_.begin_epoch(executor, progress, average_.dense());
    trust_ = most * generalisation();
    if (trust_ > 0) {
      // A network that helps as much as the held-out probabilities do may replace them.
      const std::vector<double> weights = validate(executor, held_out_);
      trust_ *= std::min(2 * weights[1] / (weights[0] + weights[1]), 1.0);
    }
    noise_.write_posterior(executor, prior(executor, trust_), trust_, given_, posterior_);
    if (!corrected_.empty()) {
      if (validation_.are_withheld() || first)
        corrected_.choose_share(executor, posterior_, record_.checks, validation_.rows());
      corrected_.mix_into(executor, posterior_.view(), corrected_.share());
    }
    refresh(executor);
  }

  /// The one candidate is a row's likeliest class. A withheld row has every class.
  template <Executor E>
  Supervision<Targets<float, Space>, Candidates<std::uint8_t, Space>> read(
      const E& executor, VectorView<const Index, Space> batch,
      SupervisionBuffer<float, Space>& buffer) const {
    const auto ids = executor.checked_ids("read", batch, samples());
    if (posterior_.rows() != samples())
      detail::fail("read", "there are no targets before the first begin_epoch");
    const auto targets = buffer.targets(ids.size(), classes());
    const auto mask = buffer.candidates(ids.size(), classes());
    const auto posterior = detail::local(posterior_);
    const auto withheld = resident_(validation_.withheld());
    const detail::Canaries canary = canaries();
    executor.for_each_team(
        ids.size(), classes(), [=] CANDOR_KERNEL(Index i, typename E::Team team) {
          constexpr float share = detail::Canaries::share;
          const Index id = ids[i];
          const bool idle = id < 0 || withheld->contains(id);
          float* const row = &targets(i, 0);
          team.fill(&mask(i, 0), canary.classes, static_cast<std::uint8_t>(idle));
          if (idle) return team.fill(row, canary.classes, 0.0F);
          const float* own = &posterior(id, 0);
          team.each(canary.classes, [=](Index j) { row[j] = (1 - share) * own[j]; });
          const Index top = detail::top_class(VectorView{own, canary.classes}, team);
          team.sync();
          if (!team.leads()) return;
          row[canary.of(id)] += share;
          mask(i, top) = 1;
        });
    return {{targets}, {mask}};
  }

  template <Executor E>
  void update(const E& executor, VectorView<const Index, Space> batch,
              MatrixView<const float, Space> log_probabilities) {
    const auto ids = executor.checked_ids("update", batch, samples());
    detail::check_shape("update", "log_probabilities", log_probabilities, {ids.size(), classes()});
    const auto revised = executor.template scratch<float>(ids.size(), classes());
    const auto rows = detail::local(revised.matrix());
    const auto log_p = detail::local(log_probabilities);
    const auto start = detail::local(std::as_const(held_out_));
    const auto withheld = resident_(validation_.withheld());
    average_.read(executor, ids, revised.matrix());
    // A validation row's average is to judge the network alone, so it drops its held-out start.
    executor.for_each_team(ids.size(), 1, [=] CANDOR_KERNEL(Index i, typename E::Team team) {
      const Index id = ids[i];
      if (id < 0 || !withheld->contains(id)) return;
      bool moved = false;
      team.each(rows.columns(), [&](Index j) { moved = moved || rows(i, j) != start(id, j); });
      if (team.first(moved) < 0)
        team.each(rows.columns(), [&](Index j) { rows(i, j) = std::exp(log_p(i, j)); });
    });
    executor.for_each_row(log_probabilities, detail::AverageKernel{log_p, options_.momentum, rows});
    average_.write(executor, ids, {rows}, this->changes());
  }

  /// The same as `update`. It needs no features.
  template <Executor E, class T>
  void observe(const E& executor, VectorView<const Index, Space> ids,
               MatrixView<const T, Space> /*features*/,
               MatrixView<const float, Space> log_probabilities) {
    update(executor, ids, log_probabilities);
  }

  /// Without samples.
  BasicConsensus() = default;

  void refresh(const auto& executor) { resident_.write(executor, validation_.withheld()); }
  [[nodiscard]] std::uint32_t given_digest() const {
    return detail::digest_of<WeightedSets>(given_) ^ record_.digest;
  }

  static auto state(auto& self) {
    return std::tuple{
        declare::constant(self.given_, self.options_, self.canary_keys_, self.record_),
        declare::global("seed", self.options_.seed),
        declare::global("held_out", self.held_out_, detail::within(detail::rounded_probability)),
        self.corrected_.fields(self.corrected_),
        detail::encoded(
            self, std::tie(self.validation_),
            [](auto& own, const auto& /*executor*/, auto& out) { own.validation_.save(out); },
            [](auto& own, const auto& /*executor*/, auto& in) {
              own.validation_.load(in, own.samples(), own.classes());
            }),
        self.average_.fields(self.average_, "average/"),
        declare::global("memorisation", self.memorisation_, detail::within(detail::finite)),
        declare::global("trust", self.trust_, detail::within(detail::unit_interval)),
        detail::encoded(
            self, std::tie(self.noise_, self.posterior_),
            [](auto& own, const auto& /*executor*/, auto& out) { own.save_epoch(out); },
            [](auto& own, const auto& /*executor*/, auto& in) { own.load_epoch(in); })};
  }

 private:
  void start_from(const auto& held_out, const RowGroups& groups) {
    held_out_ = detail::checked_probabilities(name, "held_out", held_out, {samples(), classes()});
    average_ = detail::ProbabilityTable<Space>{held_out_};
    canary_keys_ = detail::Canaries::keys_for(groups);
    validation_ = {given_, groups, options_.seed, held_out_, record_};
    detail::checked(name, "momentum", options_.momentum, {'[', 0, 1, ')'});
    static_cast<void>(max_trust_at({}));
  }

  [[nodiscard]] detail::Canaries canaries() const {
    return {options_.seed, canary_keys_.data(), classes()};
  }

  [[nodiscard]] double max_trust_at(Progress progress) const {
    return detail::checked(name, "max_trust", options_.max_trust.at(progress),
                           detail::unit_interval);
  }

  /// Falls from 1 to 0 as the network starts to memorise.
  [[nodiscard]] double generalisation() const {
    constexpr double trusted = 0.08;
    constexpr double distrusted = 0.2;
    return std::clamp((distrusted - memorisation_) / (distrusted - trusted), 0.0, 1.0);
  }

  template <class E>
  [[nodiscard]] std::vector<double> validate(const E& executor,
                                             MatrixView<const float, Space> held_out) const {
    return validation_.weights(executor, held_out, noise_.likelihood(executor, held_out_, given_),
                               std::lerp(0.4, 0.5, generalisation()));
  }

  void save_epoch(CheckpointWriter& out) const {
    noise_.save(out);
    if (transition().rows() > 0) out.write("posterior", posterior_);
  }

  void load_epoch(CheckpointReader& in) {
    const auto probability = detail::within(detail::rounded_probability);
    const bool begun = in.has("transition");
    noise_.load(in, samples(), classes());
    in.assign(posterior_, begun ? detail::read_shaped<Matrix<float>>(
                                      in, "posterior", {samples(), classes()}, probability)
                                : Matrix<float>{});
  }

  BasicLabelShares<Space> given_;
  ConsensusOptions options_;
  detail::EvidenceRecord record_;
  Matrix<float, Space> held_out_;
  detail::AssumedNoise<Space> noise_;
  detail::CorrectedPosterior<Space> corrected_;
  /// Of the network's probabilities. It starts at the held-out ones.
  detail::ProbabilityTable<Space> average_;
  VectorIn<Space, Index> canary_keys_;
  detail::ValidationRows<Space> validation_;
  Matrix<float, Space> posterior_;
  double memorisation_ = 0;
  double trust_ = 0;
  detail::Resident<Space, detail::SortedRows> resident_;
};

/// The default label updater on the host.
using Consensus = BasicConsensus<Host>;

}  // namespace candor
