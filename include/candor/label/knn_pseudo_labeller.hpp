#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/optional_members.hpp"
#include "candor/core/ranks.hpp"
#include "candor/core/schedule.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/index/auto_index.hpp"
#include "candor/label/augmentation.hpp"
#include "candor/label/detail/pseudo_label_checkpoint.hpp"
#include "candor/label/detail/top_classes.hpp"
#include "candor/label/pseudo_labels.hpp"

namespace candor {

/// For `KnnPseudoLabeller`.
struct KnnPseudoLabellerOptions {
  /// As in `PseudoLabelOptions`.
  Index k = PseudoLabelOptions{}.k;
  std::optional<double> temperature{};
  std::optional<double> own_similarity{};
  Quota quota = PseudoLabelOptions{}.quota;
  std::optional<double> delta{};
  /// In [0, 1]: from the second epoch on, a prediction surer than this joins its row's candidates
  /// for that epoch. 1 turns that off. Unset, it falls from 0.45 to 0.35, and from higher below 10
  /// classes.
  std::optional<Schedule> threshold{};
  std::uint64_t seed = 0;
};

namespace detail {

CANDOR_HOST_DEVICE inline float confidence_of(float log_p) {
  return std::min(std::exp(log_p), 1.0F);
}

}  // namespace detail

/// PALS's labels (Saravanan, Manwani and Gandhi 2024). Before each epoch, neighbours in the
/// network's feature space vote on each row's class, and the rows with the clearest votes are
/// selected.
///
/// `observe` every sample before the first `begin_epoch`, and again before each later one; then
/// train on `training_ids()`. A selected row has its pseudo-label as target and only candidate, and
/// any other row the weight 0. If nothing is selected, every row has a target uniform on its given
/// set.
template <class Search = AutoIndex>
class KnnPseudoLabeller {
 public:
  static constexpr Field gives = Field::targets | Field::candidates | Field::weights;

  explicit KnnPseudoLabeller(CandidateSets candidates, KnnPseudoLabellerOptions options = {},
                             Search index = {})
      : sets_{std::move(candidates)},
        options_{options},
        index_{std::move(index)},
        predicted_(static_cast<std::size_t>(samples()), unobserved),
        confidence_(predicted_.size()) {
    static_cast<void>(steps());
    threshold_at({});
  }

  /// For crowd labels, given how many annotators chose each class.
  template <std::same_as<WeightedSets> Votes>
  explicit KnnPseudoLabeller(Votes votes, KnnPseudoLabellerOptions options = {}, Search index = {})
      : KnnPseudoLabeller{votes.support(), options, std::move(index)} {
    votes_ = std::move(votes);
  }

  [[nodiscard]] Index samples() const { return sets_.samples(); }
  [[nodiscard]] Index classes() const { return sets_.classes(); }
  [[nodiscard]] const CandidateSets& candidates() const { return sets_; }
  [[nodiscard]] const KnnPseudoLabellerOptions& options() const { return options_; }

  /// The delta that is in force.
  [[nodiscard]] double delta() const { return steps().selection.delta; }

  // These five describe the current epoch, and throw before the first.

  [[nodiscard]] const PseudoLabels& pseudo_labels() const { return epoch("pseudo_labels").labels; }
  [[nodiscard]] std::span<const Index> training_ids() const { return epoch("training_ids").ids; }
  /// How many sets gained their row's predicted class.
  [[nodiscard]] Index augmented() const { return epoch("augmented").augmented; }
  /// How the graph was found, if the index says.
  [[nodiscard]] std::optional<SearchReport> search_report() const { return epoch("search").search; }
  [[nodiscard]] const NeighbourGraph& graph() const {
    epoch("graph");
    return graph_;
  }

  /// Keeps the features and the top prediction. A row that is not finite changes nothing.
  template <Executor E, class T>
  void observe(const E& executor, VectorView<const Index> ids, MatrixView<const T> features,
               MatrixView<const float> log_probabilities) {
    detail::check_indices("observe", "ids", ids, samples());
    detail::check_shape("observe", "log_probabilities", log_probabilities, {ids.size(), classes()});
    if (ids.empty()) return;
    const Index dimensions = checked_dimensions<E>(features, ids.size(), features_);
    const Shard own = checked_shard(executor);
    for (Index i = 0; i < ids.size(); ++i) {
      if (own.contains(ids[i])) continue;
      detail::fail("observe", "ids[", i, "] is ", ids[i], ", but this rank's own rows are [",
                   own.first, ", ", own.first + own.count, ")");
    }
    features_.resize(own.count, dimensions);
    first_row_ = own.first;
    const detail::TopClasses top{executor, log_probabilities};
    for (Index i = 0; i < ids.size(); ++i) {
      if (top[i] < 0 || !keep(ids[i], features.row(i), top[i], log_probabilities(i, top[i])))
        continue;
      // Across ranks, features stay where they are.
      if constexpr (!detail::AcrossRanks<E>) changed_.add(ids[i]);
    }
  }

  /// Augments the sets, builds the graph, votes, selects, and draws the epoch's ids.
  template <Executor E>
  void begin_epoch(const E& executor, Progress progress) {
    detail::require_index<Search, E>();
    const auto of_all_ranks = [&, own = checked_shard(executor)](const auto& values) {
      return detail::join_over_ranks(executor, std::vector(values.begin() + own.first,
                                                           values.begin() + own.first + own.count));
    };
    const auto predicted = of_all_ranks(predicted_);
    const auto missing = std::find(predicted.begin(), predicted.end(), unobserved);
    if (missing != predicted.end()) fail_unobserved(missing - predicted.begin());
    const CandidateSets sets = augment_candidates(
        executor, sets_, predicted, of_all_ranks(confidence_), {threshold_at(progress)});
    const std::optional<SearchReport> search =
        build_graph(executor, std::as_const(features_).view(), graph_);
    PseudoLabels labels = votes_ ? detail::vote_and_select(executor, graph_, *votes_, sets, steps())
                                 : detail::vote_and_select(executor, graph_, sets, sets, steps());
    std::vector<Index> ids = sample_selected(executor, labels, {options_.seed, progress.epoch});
    epoch_ = {std::move(labels), std::move(ids), sets.offset(samples()) - sets_.offset(samples()),
              search};
  }

  template <Executor E>
  Supervision<Targets<float>, Candidates<std::uint8_t>, Weights<float>> read(
      const E& executor, VectorView<const Index> ids, SupervisionBuffer<>& buffer) const {
    detail::check_indices("read", "ids", ids, samples());
    const Selection& selection = epoch("read").labels;
    const MatrixView<float> targets = buffer.targets(ids.size(), classes());
    const MatrixView<std::uint8_t> mask = buffer.candidates(ids.size(), classes());
    const VectorView<float> weights = buffer.weights(ids.size());
    const auto write_row = [&](Index i) {
      std::fill_n(&targets(i, 0), classes(), 0.0F);
      std::fill_n(&mask(i, 0), classes(), std::uint8_t{0});
      const auto label = static_cast<std::int32_t>(VectorView{selection.labels}[ids[i]]);
      const bool selected = label != Selection::unselected;
      const std::span<const std::int32_t> set = selected ? std::span{&label, 1} : sets_[ids[i]];
      for (const Index j : set) {
        targets(i, j) = 1 / static_cast<float>(set.size());
        mask(i, j) = 1;
      }
      weights[i] = selected || selection.selected == 0 ? 1.0F : 0.0F;
    };
    executor.for_each(ids.size(), write_row, detail::divide_up(classes(), 4));
    return {{targets}, {mask}, {weights}};
  }

  template <Executor E>
  void save(const E& executor, CheckpointWriter& out) const {
    votes_ ? detail::write_policy(out, where, *this, *votes_)
           : detail::write_policy(out, where, *this, sets_);
    out.write("seed", options_.seed);
    const Shard own = checked_shard(executor);
    out.write("first_own_row", own.first);
    out.write("own_rows", own.count);
    out.write("features", features_);
    out.write("predicted", predicted_);
    out.write("confidence", confidence_);
    changed_.save(out);
    // An approximate search starts from the last graph, and its outcome depends on that.
    detail::write_graph(out, graph_);
    if constexpr (detail::names_save<Search>) out.save(executor, "index", index_);
    if (!epoch_) return;
    out.write("training_ids", epoch_->ids);
    out.write("augmented", epoch_->augmented);
    detail::write_pseudo_labels(out, epoch_->labels);
    if (epoch_->search) detail::write_search(out, *epoch_->search);
  }

  template <Executor E>
  void load(const E& executor, CheckpointReader& in) {
    votes_ ? detail::expect_policy(in, where, *this, *votes_)
           : detail::expect_policy(in, where, *this, sets_);
    in.restore("seed", options_.seed);
    const Shard own = detail::own_rows(executor, samples());
    in.expect("first_own_row", own.first);
    in.expect("own_rows", own.count);
    in.assign(first_row_, own.first);
    auto features = in.read<Matrix<float>>("features", detail::within(detail::finite));
    if (features.rows() != 0 && (features.rows() != own.count || features.columns() == 0)) {
      in.refuse("features", "must have a row for each sample");
    }
    in.restore("predicted", predicted_,
               detail::among(unobserved, features.rows() > 0 ? classes() : 0));
    // Only whole tables of features are exported.
    changed_.load(in, features.rows() == samples() ? samples() : 0);
    in.restore("confidence", confidence_, detail::within(detail::unit_interval));
    in.assign(features_, std::move(features));
    in.assign(graph_, detail::read_graph(in, samples(), own.count));
    if constexpr (detail::names_save<Search>) in.load(executor, "index", index_);
    if (!in.has("training_ids")) return in.assign(epoch_, {});
    in.assign(epoch_, Epoch{detail::read_pseudo_labels(in, {samples(), classes()}, own.count),
                            detail::read_shaped<std::vector<Index>>(
                                in, "training_ids", {samples(), 1}, detail::among(0, samples())),
                            in.read<Index>("augmented", detail::among(0, samples() + 1)),
                            detail::read_search(in)});
  }

  void track_changes() { votes_ ? changed_.start(*votes_) : changed_.start(sets_); }

  template <Executor E>
  void save_changes(const E& /*executor*/, CheckpointWriter& out) const {
    changed_.write_export(out, where, *this);
    if (changed_.ids().empty()) return;
    out.write("dimensions", features_.columns());
    out.write("features", detail::rows_at(features_, changed_.ids()));
    out.write("predicted", detail::entries_at(predicted_, changed_.ids()));
    out.write("confidence", detail::entries_at(confidence_, changed_.ids()));
  }

  template <Executor E>
  void load_changes(const E& /*executor*/, std::span<CheckpointReader> copies) {
    // A copy that has observed nothing yet gets its table here.
    const auto fresh = std::make_shared<Matrix<float>>();
    Matrix<float>& features = features_.rows() > 0 ? features_ : *fresh;
    for (CheckpointReader& in : copies) {
      const std::vector<Index> ids = changed_.read_export(in, where, *this);
      if (ids.empty()) continue;
      const auto dimensions =
          in.read<Index>("dimensions", detail::among(1, detail::max_dimensions + 1));
      if (features.rows() == 0) features = Matrix<float>(samples(), dimensions);
      if (features.rows() != samples()) in.refuse("features", "cannot join those of one shard");
      detail::restore_rows(in, "features", features.view(), ids, detail::within(detail::finite));
      detail::restore_rows(in, "predicted", detail::as_record(predicted_), ids,
                           detail::among(0, classes()));
      detail::restore_rows(in, "confidence", detail::as_record(confidence_), ids,
                           detail::within(detail::unit_interval));
    }
    copies.back().then([this, fresh] {
      if (features_.rows() == 0) features_ = std::move(*fresh);
      changed_.clear();
    });
  }

 private:
  static constexpr std::string_view where = "KnnPseudoLabeller";
  static constexpr std::int32_t unobserved = -1;

  struct Epoch {
    PseudoLabels labels;
    std::vector<Index> ids;
    Index augmented;
    std::optional<SearchReport> search;
  };

  template <class>
  friend class candor::OnDevice;

  [[noreturn]] static void fail_unobserved(Index sample) {
    detail::fail(where, "sample ", sample,
                 " has no finite features and logits yet: observe every sample before begin_epoch");
  }

  [[noreturn]] static void fail_too_early(std::string_view caller) {
    detail::fail(caller, "there are no pseudo-labels before the first begin_epoch");
  }

  const Epoch& epoch(std::string_view caller) const {
    if (!epoch_) fail_too_early(caller);
    return *epoch_;
  }

  /// A batch's features must have as many columns as those that are `kept`.
  template <class E, class Features, class Kept>
  static Index checked_dimensions(Features features, Index rows, const Kept& kept) {
    if (features.columns() == 0) {
      detail::fail("observe", "KnnPseudoLabeller needs features, to find neighbours");
    }
    const Index dimensions = kept.rows() > 0 ? kept.columns() : features.columns();
    detail::check_search<E>("observe", "features", features, 0);
    detail::check_shape("observe", "features", features, {rows, dimensions});
    return dimensions;
  }

  /// The rows whose features are kept here.
  template <class E>
  [[nodiscard]] Shard checked_shard(const E& executor) const {
    const Shard own = detail::own_rows(executor, samples());
    if (features_.rows() > 0 && own != Shard{first_row_, features_.rows()}) {
      detail::fail(where, "it has the features of ", features_.rows(), " rows from ", first_row_,
                   " on, but this executor's own are ", own.count, " from ", own.first, " on");
    }
    return own;
  }

  [[nodiscard]] detail::PseudoLabelSteps steps() const {
    return {where, options_, index_, votes_.has_value()};
  }

  double threshold_at(Progress progress) const {
    // Smoothing by a half gives every class 0.5 / K for nothing. The paper's thresholds are for 10
    // classes or more; with 2, any guess would pass them.
    const double lift = std::max(0.5 / static_cast<double>(classes()) - 0.05, 0.0);
    const Schedule threshold =
        options_.threshold.value_or(Schedule::linear(0.45 + lift, 0.35 + lift));
    const double value =
        detail::checked(where, "threshold", threshold.at(progress), detail::unit_interval);
    return progress.epoch > 0 ? value : 1;
  }

  template <class E, class Features, class Graph>
  std::optional<SearchReport> build_graph(const E& executor, Features features, Graph& graph) {
    const auto build = [&] { return index_.build_graph(executor, features, options_.k, graph); };
    if constexpr (std::convertible_to<decltype(build()), SearchReport>) {
      return build();
    } else {
      build();
      return {};
    }
  }

  template <class T>
  bool keep(Index sample, VectorView<const T> features, Index top, float log_p) {
    int overflowed = 0;
    detail::each_entry(features, [&](Index /*j*/, T x) {
      overflowed += std::isfinite(static_cast<float>(x)) ? 0 : 1;
    });
    if (overflowed > 0) return false;
    float* kept = &features_(sample - first_row_, 0);
    detail::each_entry(features, [&](Index j, T x) { kept[j] = static_cast<float>(x); });
    VectorView{predicted_}[sample] = static_cast<std::int32_t>(top);
    VectorView{confidence_}[sample] = detail::confidence_of(log_p);
    return true;
  }

  CandidateSets sets_;
  std::optional<WeightedSets> votes_;
  KnnPseudoLabellerOptions options_;
  Search index_;
  Matrix<float> features_;
  Index first_row_ = 0;
  std::vector<std::int32_t> predicted_;
  std::vector<float> confidence_;
  NeighbourGraph graph_;
  std::optional<Epoch> epoch_;
  detail::ChangeLog changed_;
};

}  // namespace candor
