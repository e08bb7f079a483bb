#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "candor/checkpoint.hpp"
#include "candor/core/optional_members.hpp"
#include "candor/core/schedule.hpp"
#include "candor/core/sparse_rows.hpp"
#include "candor/index/auto_index.hpp"
#include "candor/label/augmentation.hpp"
#include "candor/label/detail/candidate_weights.hpp"
#include "candor/label/detail/pals_epoch.hpp"
#include "candor/label/pseudo_labels.hpp"
#include "candor/loss/detail/top_classes.hpp"

namespace candor {

/// For `KnnPseudoLabeller`.
struct KnnPseudoLabellerOptions {
  /// This and the next four are as in `PseudoLabelOptions`.
  Index k = PseudoLabelOptions{}.k;
  std::optional<double> temperature{};
  std::optional<double> own_similarity{};
  Quota quota = PseudoLabelOptions{}.quota;
  std::optional<double> delta{};
  /// In [0, 1]: from the second epoch on, a predicted class with a probability above this joins its
  /// sample's candidates for that epoch. 1 turns that off. Unset, it falls from 0.45 to 0.35 over
  /// training; below 10 classes, both are higher by 0.5 / K - 0.05.
  std::optional<Schedule> threshold{};
  std::uint64_t seed = 0;
};

namespace detail {

/// What a `KnnPseudoLabeller`'s `read` needs of the epoch.
struct SelectedLabels {
  const Index* labels;
  bool any;
};

}  // namespace detail

/// The label updater of `pals`. Before each epoch, neighbours in the network's feature space vote
/// on each sample's class, and the samples with the clearest votes are selected (Saravanan, Manwani
/// and Gandhi 2024). `Search` is the `FeatureIndex` that finds the neighbours.
///
/// Call `observe` on every sample before each `begin_epoch`, and then train on `training_ids()`. A
/// selected sample has its voted class as its target and only candidate, and any other has the
/// weight 0. If nothing is selected, every sample has a target that is uniform on its given set.
/// @code
/// const candor::KnnPseudoLabeller updater{candidates, {.k = 30}, candor::ExactIndex{}};
/// candor::Supervisor method{candor::Focal{}, updater};
/// @endcode
template <class Search = AutoIndex, class MemorySpace = Host>
class KnnPseudoLabeller : public Stateful<KnnPseudoLabeller<Search, MemorySpace>> {
 public:
  using Space = MemorySpace;
  static constexpr std::string_view name = "KnnPseudoLabeller";
  static constexpr Field gives = Field::targets | Field::candidates | Field::weights;

  explicit KnnPseudoLabeller(CandidateSets candidates, KnnPseudoLabellerOptions options = {},
                             Search index = {})
      : sets_{std::move(candidates)},
        largest_set_{sets_.largest_set()},
        options_{options},
        index_{std::move(index)},
        predicted_(static_cast<std::size_t>(samples()), unobserved),
        confidence_(predicted_.size()) {
    static_cast<void>(steps());
    threshold_at({});
  }

  /// For labels from several annotators. `votes` counts how many chose each class.
  template <std::same_as<WeightedSets> Votes>
  explicit KnnPseudoLabeller(Votes votes, KnnPseudoLabellerOptions options = {}, Search index = {})
      : KnnPseudoLabeller{votes.support(), options, std::move(index)} {
    votes_ = std::move(votes);
  }

  [[nodiscard]] Index samples() const { return sets_.samples(); }
  [[nodiscard]] Index classes() const { return sets_.classes(); }
  [[nodiscard]] const BasicCandidateSets<Space>& candidates() const { return sets_; }
  [[nodiscard]] const KnnPseudoLabellerOptions& options() const { return options_; }
  /// The option `delta`, or its default if that is unset.
  [[nodiscard]] double delta() const { return steps().selection.delta; }

  /// This epoch's selection and posteriors. This and the next four members throw `InvalidArgument`
  /// before the first `begin_epoch`.
  [[nodiscard]] const BasicPseudoLabels<Space>& pseudo_labels() const {
    return epoch("pseudo_labels").labels;
  }

  /// This epoch's N ids, from `sample_selected`. On a device they stay at one address from epoch to
  /// epoch.
  [[nodiscard]] std::conditional_t<std::is_same_v<Space, Host>, std::span<const Index>,
                                   VectorView<const Index, Space>>
  training_ids() const {
    return epoch("training_ids").ids;
  }

  /// How many sets gained their sample's predicted class in this epoch.
  [[nodiscard]] Index augmented() const { return epoch("augmented").augmented; }
  /// How this epoch's graph was found, if the index reports that.
  [[nodiscard]] std::optional<SearchReport> search_report() const { return epoch("search").search; }

  /// This epoch's neighbours.
  [[nodiscard]] const BasicNeighbourGraph<Space>& graph() const {
    epoch("graph");
    return graph_;
  }

  /// Keeps the features (B x d) and the likeliest class of a batch of samples. A row that is not
  /// finite changes nothing.
  template <Executor E, class T>
  void observe(const E& executor, VectorView<const Index, Space> batch,
               MatrixView<const T, Space> features,
               MatrixView<const float, Space> log_probabilities) {
    const auto ids = executor.checked_ids("observe", batch, samples());
    detail::check_shape("observe", "log_probabilities", log_probabilities, {ids.size(), classes()});
    if (batch.empty()) return;
    const Index first = make_room(executor, batch, features);
    const auto top_memory = detail::top_classes(executor, log_probabilities);
    const float* top = top_memory.data();
    const auto kept = features_.view();
    std::int32_t* predicted = predicted_.data();
    float* confidence = confidence_.data();
    executor.scatter(
        ids, samples(),
        [=] CANDOR_KERNEL(Index i, Index /*id*/, typename E::Team team) {
          int overflowed = 0;
          detail::each_entry(
              detail::local(features.row(i)),
              [&](Index /*j*/, T x) { overflowed += std::isfinite(static_cast<float>(x)) ? 0 : 1; },
              team);
          return team.first(overflowed > 0) < 0 && top[i] >= 0;
        },
        [=] CANDOR_KERNEL(Index i, Index id, typename E::Team team) {
          float* row = &kept(id - first, 0);
          detail::each_entry(
              detail::local(features.row(i)), [&](Index j, T x) { row[j] = static_cast<float>(x); },
              team);
          if (!team.leads()) return;
          predicted[id] = static_cast<std::int32_t>(top[i]);
          confidence[id] = std::min(std::exp(log_probabilities(i, predicted[id])), 1.0F);
        },
        // Across ranks, features stay where they are.
        E::spans_ranks ? nullptr : this->changes());
  }

  /// Adds confident predictions to the sets, builds the graph, votes, selects, and draws the
  /// epoch's ids. Throws `InvalidArgument` if a sample has never been observed.
  template <Executor E>
  void begin_epoch(const E& executor, Progress progress) {
    detail::require_index<Search, E>();
    const Shard own = checked_shard(executor);
    const double threshold = threshold_at(progress);
    const detail::SetsView given = sets_.view();
    const std::int32_t* predicted = predicted_.data() + own.first;
    const float* confidence = confidence_.data() + own.first;
    const Index missing = detail::find_first(
        executor, own.count, [=] CANDOR_KERNEL(Index i) { return predicted[i] < 0; });
    if (missing >= 0) {
      detail::fail(
          name, "sample ", own.first + missing,
          " has no finite features and logits yet: observe every sample before begin_epoch");
    }
    auto gained_memory = detail::vector_for<std::int32_t>(executor, own.count);
    std::int32_t* gained = gained_memory.data();
    executor.for_each(own.count, [=] CANDOR_KERNEL(Index i) {
      gained[i] = detail::gained_class(given, own.first + i, predicted[i],
                                       static_cast<double>(confidence[i]), threshold);
    });
    const auto sets = detail::with_gained_classes(
        executor, sets_, executor.join_over_ranks(std::move(gained_memory)).data());

    const std::optional<SearchReport> search = build_graph(executor);
    auto labels = detail::vote_and_select(executor, graph_, votes_ ? votes_->view() : sets.view(),
                                          sets, steps());
    const auto ids = sample_selected(executor, labels, {options_.seed, progress.epoch});
    detail::PalsEpoch<Space>& next = epoch_ ? *epoch_ : epoch_.emplace();
    detail::transfer(executor, ids, next.ids);
    next.labels = std::move(labels);
    next.augmented = sets.entries() - sets_.entries();
    next.search = search;
    refresh(executor);
  }

  /// Returns the targets, candidates and weights of a batch of ids, in `buffer`. On a device, the
  /// row of a bad id gets the weight 0.
  template <Executor E>
  Supervision<Targets<float, Space>, Candidates<std::uint8_t, Space>, Weights<float, Space>> read(
      const E& executor, VectorView<const Index, Space> batch,
      SupervisionBuffer<float, Space>& buffer) const {
    const auto ids = executor.checked_ids("read", batch, samples());
    const auto selection = resident_(selected_labels());
    const auto targets = buffer.targets(ids.size(), classes());
    const auto mask = buffer.candidates(ids.size(), classes());
    const auto weights = buffer.weights(ids.size());
    const detail::SetsView given = sets_.view();
    executor.for_each_team(
        ids.size(), detail::divide_up(classes(), 4),
        [=] CANDOR_KERNEL(Index i, typename E::Team team) {
          const Index id = ids[i];
          const Index label = id < 0 ? Selection::unselected : selection->labels[id];
          const bool selected = label != Selection::unselected;
          const float share = id < 0 || selected ? 1 : 1 / static_cast<float>(given[id].size());
          detail::write_set(
              given, selected ? -1 : id, [=](Index /*place*/) { return share; }, &targets(i, 0),
              mask.columns(), team);
          detail::write_set(
              given, selected ? -1 : id, [](Index /*place*/) { return std::uint8_t{1}; },
              &mask(i, 0), mask.columns(), team);
          team.sync();
          if (!team.leads()) return;
          if (selected) targets(i, label) = mask(i, label) = 1;
          weights[i] = selected || (id >= 0 && !selection->any) ? 1 : 0;
        });
    return {{targets}, {mask}, {weights}};
  }

  /// @cond
  using SparseUpdater = KnnPseudoLabeller;

  /// A selected row has one class, however large its set.
  [[nodiscard]] Index sparse_width() const {
    return detail::is_sparse(1, classes()) ? largest_set_ : 0;
  }

  template <class E>
  void read_sparse(const E& executor, VectorView<const Index> ids,
                   const detail::SparseBatch<float>& batch) const {
    const auto selection = selected_labels();
    const auto read_row = [&](Index i) {
      const Index label = selection.labels[ids[i]];
      if (label != Selection::unselected) {
        batch.row(i).set(0, label, 1, 1);
        batch.finish(i, 1);
        return;
      }
      const VectorView set{sets_[ids[i]]};
      for (Index n = 0; n < set.size(); ++n)
        batch.row(i).set(n, set[n], 1 / static_cast<float>(set.size()), 1);
      batch.finish(i, set.size(), {.weight = selection.any ? 0.0F : 1.0F});
    };
    executor.for_each(ids.size(), read_row, 8);
  }
  /// @endcond

  /// Without samples.
  KnnPseudoLabeller() = default;

  /// @cond
  void refresh(const auto& executor) {
    if (epoch_) resident_.write(executor, selected_labels());
  }

  [[nodiscard]] std::uint32_t given_digest() const {
    return votes_ ? detail::digest_of(*votes_) : detail::digest_of(sets_);
  }

  static auto state(auto& self) {
    const auto probability = detail::within(detail::unit_interval);
    return std::tuple{
        declare::constant(self.sets_, self.largest_set_, self.votes_, self.options_),
        declare::global("seed", self.options_.seed),
        detail::encoded(
            self, std::tie(self.features_, self.first_row_),
            [](auto& own, const auto& executor, auto& out) { own.save_features(executor, out); },
            [](auto& own, const auto& executor, auto& in) { own.load_features(executor, in); }),
        detail::exchanged("features", self.features_, detail::within(detail::finite)),
        declare::per_sample("predicted", self.predicted_,
                            detail::among(unobserved, self.classes())),
        declare::per_sample("confidence", self.confidence_, probability),
        detail::encoded(
            self, std::tie(self.graph_, self.index_, self.epoch_),
            [](auto& own, const auto& executor, auto& out) { own.save_epoch(executor, out); },
            [](auto& own, const auto& executor, auto& in) { own.load_epoch(executor, in); })};
  }
  /// @endcond

 private:
  static constexpr std::int32_t unobserved = -1;

  // NOLINTBEGIN(*-unchecked-optional-access)
  [[nodiscard]] Search& index() { return *index_; }
  [[nodiscard]] const Search& index() const { return *index_; }
  // NOLINTEND(*-unchecked-optional-access)

  const detail::PalsEpoch<Space>& epoch(std::string_view caller) const {
    if (!epoch_) detail::fail(caller, "there are no pseudo-labels before the first begin_epoch");
    return *epoch_;
  }

  [[nodiscard]] detail::SelectedLabels selected_labels() const {
    const BasicSelection<Space>& selection = epoch("read").labels;
    return {selection.labels.data(), selection.selected > 0};
  }

  /// The rows whose features are kept here.
  template <class E>
  [[nodiscard]] Shard checked_shard(const E& executor) const {
    const Shard own = executor.own_rows(samples());
    if (features_.rows() > 0 && own != Shard{first_row_, features_.rows()}) {
      detail::fail(name, "it has the features of ", features_.rows(), " rows from ", first_row_,
                   " on, but this executor's own are ", own.count, " from ", own.first, " on");
    }
    return own;
  }

  /// Checks a batch's features, makes the table for them, and returns its first row's sample.
  template <class E, class Features>
  Index make_room(const E& executor, [[maybe_unused]] VectorView<const Index, Space> ids,
                  Features features) {
    if (features.columns() == 0)
      detail::fail("observe", "KnnPseudoLabeller needs features, to find neighbours");
    const Index dimensions = features_.rows() > 0 ? features_.columns() : features.columns();
    detail::check_search<E>("observe", "features", features, 0);
    detail::check_shape("observe", "features", features, {ids.size(), dimensions});
    const Shard own = checked_shard(executor);
    for (Index i = 0; E::spans_ranks && i < ids.size(); ++i) {
      if (own.contains(ids[i])) continue;
      detail::fail("observe", "ids[", i, "] is ", ids[i], ", but this rank's own rows are [",
                   own.first, ", ", own.first + own.count, ")");
    }
    if (features_.rows() == 0) features_ = detail::zeros<float>(executor, own.count, dimensions);
    return first_row_ = own.first;
  }

  [[nodiscard]] detail::PseudoLabelSteps steps() const {
    return {name, options_, index(), votes_.has_value()};
  }

  double threshold_at(Progress progress) const {
    // Smoothing by a half gives every class 0.5 / K for nothing. The paper's thresholds are for 10
    // classes or more; with 2, any guess would pass them.
    const double lift = std::max(0.5 / static_cast<double>(classes()) - 0.05, 0.0);
    const Schedule threshold =
        options_.threshold.value_or(Schedule::linear(0.45 + lift, 0.35 + lift));
    const double value =
        detail::checked(name, "threshold", threshold.at(progress), detail::unit_interval);
    return progress.epoch > 0 ? value : 1;
  }

  template <class E>
  std::optional<SearchReport> build_graph(const E& executor) {
    const auto build = [&] {
      return index().build_graph(executor, std::as_const(features_).view(), options_.k, graph_);
    };
    if constexpr (std::convertible_to<decltype(build()), SearchReport>) {
      return build();
    } else {
      build();
      return {};
    }
  }

  void save_features(const auto& executor, CheckpointWriter& out) const {
    const Shard own = checked_shard(executor);
    out.write("first_own_row", own.first);
    out.write("own_rows", own.count);
    out.write("features", features_);
  }

  void load_features(const auto& executor, CheckpointReader& in) {
    const Shard own = executor.own_rows(samples());
    in.expect("first_own_row", own.first);
    in.expect("own_rows", own.count);
    in.assign(first_row_, own.first);
    in.assign(features_, detail::read_features(in, own.count));
  }

  void save_epoch([[maybe_unused]] const auto& executor, CheckpointWriter& out) const {
    // An approximate search starts from the last graph, and its outcome depends on that.
    out.write("graph/neighbours", graph_.neighbours);
    out.write("graph/similarities", graph_.similarities);
    if constexpr (detail::names_save<Search>) out.save(executor, "index", index());
    if (epoch_) detail::write_epoch(out, *epoch_);
  }

  void load_epoch(const auto& executor, CheckpointReader& in) {
    const Index own = executor.own_rows(samples()).count;
    in.assign(graph_, detail::read_graph(in, samples(), own));
    if constexpr (detail::names_save<Search>) in.load(executor, "index", index());
    in.assign(epoch_, detail::read_epoch(in, {samples(), classes()}, own));
  }

  BasicCandidateSets<Space> sets_;
  Index largest_set_ = 0;
  std::optional<BasicWeightedSets<Space>> votes_;
  KnnPseudoLabellerOptions options_;
  // Optional only so that an index need not have a default constructor.
  std::optional<Search> index_;
  Matrix<float, Space> features_;
  Index first_row_ = 0;
  VectorIn<Space, std::int32_t> predicted_;
  VectorIn<Space, float> confidence_;
  BasicNeighbourGraph<Space> graph_;
  std::optional<detail::PalsEpoch<Space>> epoch_;
  detail::Resident<Space, detail::SelectedLabels> resident_;
};

}  // namespace candor
