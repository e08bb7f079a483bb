#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/plain_loop.hpp"
#include "candor/core/schedule.hpp"
#include "candor/estimation/row_groups.hpp"
#include "candor/estimation/weighed_evidence.hpp"
#include "candor/label/detail/assumed_noise.hpp"
#include "candor/label/detail/averaging.hpp"
#include "candor/label/detail/consensus_records.hpp"
#include "candor/label/detail/consensus_targets.hpp"
#include "candor/label/detail/corrected_posterior.hpp"
#include "candor/label/detail/relisting.hpp"
#include "candor/label/detail/sharpening.hpp"
#include "candor/loss/detail/listed.hpp"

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
  /// At least 2: how many classes each sample keeps beside its labels, while the others share its
  /// rest. Without it, that is all of them, but 30 if the classes are many.
  std::optional<Index> kept_classes{};
};

/// The default label updater, for wrong labels, candidate sets and unlabelled rows alike.
///
/// A row's target is its posterior: a prior on its class, times the chance of its given labels
/// under an estimated transition matrix. The prior starts as held-out probabilities, and passes to
/// the network's own predictions as far as they help and are not memorised. Validation rows, on
/// which the network is not trained, measure the first. For the second, each target holds a little
/// of a random class, its canary label, which only memorising can reproduce.
///
/// It learns from `update` or, under mixup, from `observe`.
///
/// @code
/// const candor::Consensus updater{{labels, K}, cross_validated};
/// candor::Supervisor corrector{candor::CrossEntropy{}, updater};
/// @endcode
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
    given_.shortlists() = {};
    take(held_out);
    start(RowGroups{samples(), options_.groups});
  }

  /// From votes and verified rows. It takes their groups, unless the options have others.
  explicit BasicConsensus(const WeighedEvidence& evidence, ConsensusOptions options = {})
      : given_{evidence.given}, options_{std::move(options)}, record_{evidence.record} {
    const auto checked = [&, where = name](std::string_view field, const Matrix<float>& table) {
      return table.rows() == 0 ? table : evidence.checked(where, field, table);
    };
    noise_ = detail::AssumedNoise<Space>{checked("likelihood", evidence.likelihood)};
    corrected_ = {checked("corrected", evidence.corrected), record_};
    given_.shortlists() = {};
    if (!evidence.columns().listed()) {
      take(evidence.probabilities);
    } else if (options_.kept_classes && list_length() != evidence.shortlists.columns()) {
      take(evidence.dense(detail::PlainLoop{}, evidence.probabilities));
    } else {
      held_out_ = evidence.checked(name, "held_out", evidence.probabilities);
      given_.shortlists().classes = evidence.shortlists;
    }
    start(RowGroups{samples(), options_.groups.empty() ? evidence.groups : options_.groups});
  }

  [[nodiscard]] Index samples() const { return given_.samples(); }
  [[nodiscard]] Index classes() const { return given_.classes(); }
  [[nodiscard]] const ConsensusOptions& options() const { return options_; }

  /// The given labels, as shares that sum to 1 in each row.
  [[nodiscard]] const BasicLabelShares<Space>& given() const { return given_; }
  /// Whether each sample keeps only some classes. `held_out`, `posterior` and `transition` then
  /// write out their whole table when they are first called, and again for each epoch. That takes
  /// the host.
  [[nodiscard]] bool has_shortlists() const { return given_.columns().listed(); }
  [[nodiscard]] const Matrix<float, Space>& held_out() const {
    return whole(&held_out_, written_out_.held_out);
  }
  /// @cond
  /// In the columns of any shortlists.
  struct Tables {
    const Matrix<float, Space>& held_out;
    const Matrix<float, Space>& posterior;
  };
  [[nodiscard]] Tables tables() const { return {held_out_, posterior_}; }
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
  [[nodiscard]] const Matrix<float, Space>& posterior() const {
    return whole(&posterior_, written_out_.posterior);
  }
  /// T(j, k) = P(given label k | true class j), as training assumes it. With trust, it takes in the
  /// network's own confusions: `audit_labels` has the one to report.
  [[nodiscard]] const Matrix<double>& transition() const {
    const TransitionNoise& noise = noise_.latest();
    if (!has_shortlists()) return noise.dense();
    const std::scoped_lock lock{writing_out};
    if (written_out_.transition.rows() == 0) written_out_.transition = noise.transition();
    return written_out_.transition;
  }
  /// The share of the canary labels that comes back in the network's predictions: about 0 to 1.
  [[nodiscard]] double memorisation() const { return memorisation_; }
  /// How far, from 0 to 1, the network has replaced the held-out probabilities in the prior.
  [[nodiscard]] double trust() const { return trust_; }

  /// The prior that this much trust in the network gives.
  template <Executor E>
  [[nodiscard]] Matrix<float, Space> prior(const E& executor, double trust) const {
    Matrix<float, Space> table = listed_prior(executor, trust);
    if (!has_shortlists()) return table;
    return dense(table);
  }

  /// @cond
  template <Executor E>
  [[nodiscard]] Matrix<float, Space> listed_prior(const E& executor, double trust) const {
    detail::checked("prior", "trust", trust, detail::unit_interval);
    const double sharpening = detail::sharpening(executor, average_, posterior_,
                                                 validation_.withheld(), given_.columns());
    return noise_.prior(executor, held_out_, 1 - trust, average_, sharpening * trust, given_);
  }
  /// @endcond

  /// The powers of a classifier's probabilities and of the network's, in this order, under whose
  /// product the validation rows' labels are likeliest. `held_out` has the classifier's N x K
  /// held-out probabilities.
  template <Executor E>
  [[nodiscard]] std::vector<double> weights_beside(const E& executor,
                                                   MatrixView<const float, Space> held_out) const {
    detail::check_shape("weights_beside", "held_out", held_out, {samples(), classes()});
    if (validation_.unobserved(executor, held_out_)) return {1, 0};
    if (!has_shortlists()) return validate(executor, held_out);
    return validate(executor, detail::at_columns(executor, held_out, given_.columns()));
  }

  /// The same on the host for a table of an `EvidenceFit`, which has these `shortlists` or none.
  template <Executor E>
  [[nodiscard]] std::vector<double> weights_beside(const E& executor, const Matrix<float>& held_out,
                                                   const Matrix<std::int32_t>& shortlists) const {
    if (shortlists.columns() == 0) return weights_beside(executor, held_out);
    detail::check_lists("weights_beside", shortlists, given_);
    detail::check_shape("weights_beside", "held_out", held_out.view(),
                        {samples(), shortlists.columns() + 1});
    if (validation_.unobserved(executor, held_out_)) return {1, 0};
    Matrix<float> table(samples(), held_out_.columns());
    const detail::ClassRows rows{held_out, {shortlists, given_.class_shares()}};
    for (const Index i : validation_.rows()) rows.write(i, given_.columns(), &table(i, 0));
    return validate(executor, table);
  }

  template <Executor E>
  void begin_epoch(const E& on_all_ranks, Progress progress) {
    // Every rank has the whole state.
    const auto& executor = on_all_ranks.local();
    const double most = max_trust_at(progress);
    const bool first = posterior_.rows() == 0;
    memorisation_ = detail::memorisation(executor, canaries(), average_, posterior_,
                                         {detail::local(validation_.rows())}, given_.columns());
    if (has_shortlists() && !first) {
      detail::list_favourites(executor, relisting(), favourites_,
                              {detail::local(validation_.rows())}, record_.verified);
      detail::use_lists(executor, given_, std::move(given_.shortlists().classes), held_out_);
    }
    noise_.calibrate(executor, held_out_, given_);
    validation_.begin_epoch(executor, progress, average_);
    trust_ = most * generalisation();
    if (trust_ > 0) {
      // A network that helps as much as the held-out probabilities do may replace them.
      const std::vector<double> weights = validate(executor, held_out_);
      trust_ *= std::min(2 * weights[1] / (weights[0] + weights[1]), 1.0);
    }
    noise_.write_posterior(executor, listed_prior(executor, trust_), trust_, given_, posterior_);
    if (corrected_.empty()) detail::give_verified_labels(executor, record_.verified, relisting());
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
    const detail::ConsensusTargets own = own_targets();
    const auto targets = buffer.targets(ids.size(), classes());
    const auto mask = buffer.candidates(ids.size(), classes());
    const auto withheld = resident_(validation_.withheld());
    executor.for_each_team(
        ids.size(), classes(), [=] CANDOR_KERNEL(Index i, typename E::Team team) {
          const Index id = ids[i];
          own.write(id, id < 0 || withheld->contains(id), &targets(i, 0), &mask(i, 0), team);
        });
    return {{targets}, {mask}};
  }

  template <Executor E>
  void update(const E& executor, VectorView<const Index, Space> batch,
              MatrixView<const float, Space> log_probabilities) {
    const auto ids = executor.checked_ids("update", batch, samples());
    detail::check_shape("update", "log_probabilities", log_probabilities, {ids.size(), classes()});
    if (!has_shortlists()) return average_in(executor, ids, log_probabilities);
    const auto listed = executor.template scratch<float>(ids.size(), held_out_.columns());
    const auto favourites = executor.template scratch<float>(ids.size(), 2);
    const auto lists = executor.template scratch<std::int32_t>(ids.size(), listed_width());
    detail::gather_rows(executor, std::as_const(given_).shortlists().classes.view(), ids,
                        lists.matrix());
    const detail::ListedOutput<float> output{detail::local(lists.matrix()),
                                             detail::local(listed.matrix()),
                                             detail::local(favourites.matrix())};
    executor.for_each_row(log_probabilities,
                          detail::ListKernel<float>{detail::local(log_probabilities), output});
    update_listed(executor, ids, output);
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

  /// @cond
  void refresh(const auto& executor) {
    resident_.write(executor, validation_.withheld());
    if constexpr (std::is_same_v<Space, Host>) {
      // In place, since a caller may have kept a view.
      const auto rewrite = [](auto& copy, const auto& make) {
        if (copy.rows() > 0)
          copy = static_cast<const std::remove_reference_t<decltype(copy)>&>(make());
      };
      rewrite(written_out_.held_out, [&] { return dense(held_out_); });
      rewrite(written_out_.posterior, [&] { return dense(posterior_); });
      rewrite(written_out_.transition, [&] { return noise_.latest().transition(); });
    }
  }
  [[nodiscard]] std::uint32_t given_digest() const {
    return detail::digest_of<WeightedSets>(given_) ^ record_.digest;
  }

  static auto state(auto& self) {
    return std::tuple{
        declare::constant(self.given_, self.options_, self.canary_keys_, self.record_),
        declare::global("seed", self.options_.seed),
        detail::encoded(
            self,
            std::tie(self.held_out_, self.average_, self.favourites_, self.validation_, self.noise_,
                     self.posterior_),
            [](auto& own, const auto& /*executor*/, auto& out) {
              out.write("held_out", own.held_out_);
            },
            [](auto& own, const auto& /*executor*/, auto& in) {
              detail::ConsensusRecords::load(own, in);
            }),
        self.corrected_.fields(self.corrected_),
        detail::written(
            self,
            [](auto& own, auto& out) { detail::ConsensusRecords::save_predictions(own, out); }),
        declare::global("memorisation", self.memorisation_, detail::within(detail::finite)),
        declare::global("trust", self.trust_, detail::within(detail::unit_interval)),
        detail::written(
            self, [](auto& own, auto& out) { detail::ConsensusRecords::save_epoch(own, out); }),
        detail::exchanged("average/probabilities", self.average_,
                          detail::within(detail::non_negative)),
        detail::exchanged("favourites", self.favourites_, detail::within(detail::non_negative))};
  }

  using SparseUpdater = BasicConsensus;
  static constexpr bool keeps_favourites = true;

  [[nodiscard]] Index listed_width() const { return given_.columns().lists.columns(); }
  /// One more entry is for a canary that is not on its list.
  [[nodiscard]] Index sparse_width() const { return has_shortlists() ? listed_width() + 1 : 0; }

  /// As `read`.
  template <class E>
  void read_sparse(const E& executor, VectorView<const Index> ids,
                   const detail::SparseBatch<float>& batch) const {
    const detail::ConsensusTargets own = own_targets();
    const auto read_row = [&](Index i) {
      own.prefetch_listed(ids[std::min(i + 4, ids.size() - 1)]);
      own.write(ids[i], validation_.withheld().contains(ids[i]), batch, i);
    };
    executor.for_each(ids.size(), read_row, 4 * listed_width());
  }

  template <class E, class Ids>
  void update_listed(const E& executor, Ids ids, const detail::ListedOutput<float>& listed) {
    const MatrixView<float, Space> table{listed.log_probabilities.data(), ids.size(),
                                         held_out_.columns()};
    detail::write_rest(executor, table);
    detail::scatter_rows(executor, detail::UnlessNan<float>{listed.favourites}, ids,
                         detail::local(favourites_), nullptr);
    average_in(executor, ids, table);
  }
  /// @endcond

 private:
  friend struct detail::ConsensusRecords;

  [[nodiscard]] detail::ConsensusTargets own_targets() const {
    if (posterior_.rows() != samples())
      detail::fail("read", "there are no targets before the first begin_epoch");
    return {detail::local(posterior_), given_.columns(), canaries()};
  }

  template <class E, class Ids>
  void average_in(const E& executor, Ids ids, MatrixView<const float, Space> log_probabilities) {
    detail::average_in(executor, ids, log_probabilities, options_.momentum, held_out_,
                       resident_(validation_.withheld()), average_, this->changes());
  }

  [[nodiscard]] Index list_length() const {
    detail::check_kept_classes(name, options_.kept_classes);
    return detail::list_length(given_, detail::classes_to_train, options_.kept_classes);
  }

  /// The user's N x K table.
  void take(const auto& held_out) {
    const auto view = detail::input_matrix(held_out);
    const detail::Shape shape{samples(), classes()};
    const Index length = list_length();
    if (length == 0 || noise_.has_votes() || !corrected_.empty()) {
      held_out_ = detail::checked_probabilities(name, "held_out", view, shape);
      return;
    }
    detail::check_shape(name, "held_out", view, shape);
    detail::check_values(name, "held_out", view, detail::rounded_probability);
    held_out_ = detail::shortlist(detail::PlainLoop{}, given_, view, length);
    given_.shortlists().rest_shape = detail::measured_shape(view, given_.columns());
  }

  void start(const RowGroups& groups) {
    average_ = held_out_;
    canary_keys_ = detail::Canaries::keys_for(groups);
    if (has_shortlists()) {
      const detail::Relisting lists = relisting();
      for (Index i = 0; i < samples(); ++i) lists.admit(i, lists.canaries.of(i));
      for (const auto& [row, label] : record_.verified) lists.admit(row, label);
      detail::use_lists(detail::PlainLoop{}, given_, std::move(given_.shortlists().classes),
                        held_out_);
    }
    favourites_.resize(samples(), 2);
    validation_ = {given_, groups, options_.seed, held_out_, record_};
    detail::checked(name, "momentum", options_.momentum, {'[', 0, 1, ')'});
    static_cast<void>(max_trust_at({}));
  }

  [[nodiscard]] detail::Relisting relisting() {
    using detail::local;
    return {local(given_.shortlists().classes),
            local(held_out_),
            local(average_),
            local(posterior_),
            given_.view(),
            given_.labelled_flags(),
            canaries()};
  }

  [[nodiscard]] Matrix<float, Space> dense(
      [[maybe_unused]] const Matrix<float, Space>& table) const {
    if constexpr (std::is_same_v<Space, Host>) {
      return detail::ClassRows{table, given_.columns()}.dense(detail::PlainLoop{});
    } else {
      detail::fail(name, "with shortlists, look at a device's tables with to_host");
    }
  }

  [[nodiscard]] const Matrix<float, Space>& whole(const Matrix<float, Space>* table,
                                                  Matrix<float, Space>& copy) const {
    if (!has_shortlists() || table->rows() == 0) return *table;
    const std::scoped_lock lock{writing_out};
    if (copy.rows() == 0) copy = dense(*table);
    return copy;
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
                               std::lerp(0.4, 0.5, generalisation()), given_.columns());
  }

  BasicLabelShares<Space> given_;
  ConsensusOptions options_;
  detail::EvidenceRecord record_;
  Matrix<float, Space> held_out_;
  detail::AssumedNoise<Space> noise_;
  detail::CorrectedPosterior<Space> corrected_;
  /// Of the network's probabilities. It starts at the held-out ones.
  Matrix<float, Space> average_;
  /// With shortlists: the class that the network last found likeliest, and its chance.
  Matrix<float, Space> favourites_;
  VectorIn<Space, Index> canary_keys_;
  detail::ValidationRows<Space> validation_;
  Matrix<float, Space> posterior_;
  double memorisation_ = 0;
  double trust_ = 0;
  detail::Resident<Space, detail::SortedRows> resident_;
  mutable struct {
    Matrix<float, Space> held_out;
    Matrix<float, Space> posterior;
    Matrix<double> transition;
  } written_out_;
  inline static std::mutex writing_out;
};

/// The default label updater on the host.
using Consensus = BasicConsensus<Host>;

}  // namespace candor
