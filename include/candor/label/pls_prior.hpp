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
#include "candor/core/candidate_sets.hpp"
#include "candor/core/random.hpp"
#include "candor/core/schedule.hpp"
#include "candor/label/detail/mixture_checkpoint.hpp"
#include "candor/label/detail/pls_changes.hpp"
#include "candor/label/detail/pls_kernels.hpp"
#include "candor/label/detail/pls_sets.hpp"
#include "candor/label/detail/probability_table.hpp"
#include "candor/label/detail/top_classes.hpp"
#include "candor/label/fixed_labels.hpp"
#include "candor/label/loss_mixture.hpp"

namespace candor {

/// For `PlsPrior`.
struct PlsPriorOptions {
  /// At least 0. In these epochs a set's size is random, and no mixture is fitted.
  Index warm_up_epochs = 10;
  /// beta, in [0, 1]: the share of a sample's memory that an update keeps.
  double momentum = 0.9;
  /// T, above 0: the covering class is drawn in proportion to memory^(1 / T).
  double temperature = 0.5;
  /// Whether a set gets the covering class, and the classes that stand for its uncertainty.
  bool coverage = true;
  bool uncertainty = true;
  LossMixtureOptions mixture{};
  std::uint64_t seed = 0;
  /// At least 1: the memory holds only this many of a sample's likeliest classes, in 8 bytes each,
  /// and the others share the rest evenly. Unset, or from half the classes on, it takes 4 bytes
  /// for every class.
  std::optional<Index> kept_classes{};
};

/// The sets of a `PlsPrior`, as they stand.
struct PlsStatistics {
  /// The mean number of classes in a set.
  double set_size = 0;
  /// The share of the sets that hold the true class, if the memory is right about it.
  double coverage = 0;
  /// The share of the samples whose label was not their likeliest class when last observed.
  double noise_rate = 0;
};

/// Partial-label supervision (Liu et al. 2023): turns each noisy label into a set, drawn anew after
/// each use. The set holds the label; a class from the network's memory of the sample, to cover the
/// truth; and more classes the likelier the label is to be wrong.
///
/// The prior and the target are uniform on the set. Past the warm-up, `observe` every sample before
/// `begin_epoch`.
class PlsPrior {
 public:
  static constexpr Field gives =
      Field::labels | Field::targets | Field::candidates | Field::prior | Field::class_totals;

  explicit PlsPrior(FixedLabels given, PlsPriorOptions options = {})
      : given_{std::move(given)},
        options_{options},
        memory_{where, samples(), classes(), options.kept_classes},
        seen_(static_cast<std::size_t>(samples())),
        totals_(static_cast<std::size_t>(classes()), 1),
        next_totals_(totals_.size()) {
    detail::checked(where, "warm_up_epochs", options.warm_up_epochs, detail::non_negative);
    detail::checked(where, "momentum", options.momentum, detail::unit_interval);
    detail::checked(where, "temperature", options.temperature, detail::positive);
    detail::check_mixture_options(where, options.mixture);
  }

  [[nodiscard]] Index samples() const { return given_.samples(); }
  [[nodiscard]] Index classes() const { return given_.classes(); }
  [[nodiscard]] const PlsPriorOptions& options() const { return options_; }

  /// The moving average of a sample's probabilities.
  [[nodiscard]] std::vector<float> memory(Index sample) const {
    detail::checked("memory", "sample", sample, {'[', 0, static_cast<double>(samples()), ')'});
    std::vector<float> row(totals_.size());
    memory_.read(sample, row.data());
    return row;
  }

  /// This epoch's mixture on the observed losses. It is empty during the warm-up.
  [[nodiscard]] const LossMixture& mixture() const { return mixture_; }

  /// Every sample's set, as `read` would give it now.
  template <Executor E>
  [[nodiscard]] CandidateSets candidates(const E& executor) const {
    CandidateSets sets{classes()};
    each_set(executor,
             [&](Index /*sample*/, const std::vector<Index>& set) { sets.push_back(set); });
    return sets;
  }

  template <Executor E>
  [[nodiscard]] PlsStatistics statistics(const E& executor) const {
    PlsStatistics sums;
    std::vector<float> row(totals_.size());
    each_set(executor, [&](Index sample, const std::vector<Index>& set) {
      memory_.read(sample, row.data());
      sums.set_size += static_cast<double>(set.size());
      for (const Index j : set) sums.coverage += static_cast<double>(VectorView{row}[j]);
      sums.noise_rate += VectorView{seen_}[sample].contradicted ? 1 : 0;
    });
    const auto count = static_cast<double>(std::max<Index>(samples(), 1));
    return {sums.set_size / count, sums.coverage / count, sums.noise_rate / count};
  }

  /// Keeps each sample's loss, and the class totals. A row with NaN or +inf keeps its last.
  template <Executor E, class Features>
  void observe(const E& executor, VectorView<const Index> ids, const Features& /*features*/,
               MatrixView<const float> log_probabilities) {
    memory_.check_batch("observe", ids, log_probabilities);
    const detail::Scratch<float> totals{classes()};
    executor.sum_columns(log_probabilities, detail::ClassTotalKernel{log_probabilities},
                         totals.vector());
    for (Index j = 0; j < classes(); ++j) {
      VectorView{next_totals_}[j] += static_cast<double>(totals.vector()[j]);
    }
    const detail::TopClasses top{executor, log_probabilities};
    for (Index i = 0; i < ids.size(); ++i) {
      if (top[i] < 0) continue;
      VectorView{seen_}[ids[i]].observe(log_probabilities(i, given_.labels()[ids[i]]),
                                        log_probabilities(i, top[i]));
      changes_.observed.add(ids[i]);
    }
  }

  /// Past the warm-up, fits the mixture.
  template <Executor E>
  void begin_epoch(const E& executor, Progress progress) {
    mixture_ = progress.epoch < options_.warm_up_epochs ? LossMixture{} : fit_mixture(executor);
    move_to(progress);
  }

  template <Executor E>
  Supervision<Labels<Index>, Targets<float>, Candidates<std::uint8_t>, Prior<float>,
              ClassTotals<double>>
  read(const E& executor, VectorView<const Index> ids, SupervisionBuffer<>& buffer) const {
    const auto labels = given_.read(executor, ids, buffer).labels;
    const MatrixView<float> prior = buffer.prior(ids.size(), classes());
    const MatrixView<std::uint8_t> mask = buffer.candidates(ids.size(), classes());
    // Until a row's set is drawn, its prior holds the weights of its covering class.
    const detail::Scratch<float> cover_totals{ids.size()};
    if (options_.coverage) {
      memory_.read(executor, ids, prior);
      executor.for_each_row(
          MatrixView<const float>{prior},
          detail::CoverWeightKernel{prior, 1 / options_.temperature, cover_totals.vector()});
    }
    const detail::PlsSets sets = sets_with(mixture_.chance_wrong.data());
    const auto fill = [&](Index i) {
      const float share = sets.draw(ids[i], labels[i], VectorView{seen_}[ids[i]].updates,
                                    prior.row(i), &cover_totals.vector()[i], &mask(i, 0));
      std::transform(&mask(i, 0), &mask(i, 0) + classes(), &prior(i, 0),
                     [share](std::uint8_t held) { return share * static_cast<float>(held); });
    };
    executor.for_each(ids.size(), fill, 32 + 2 * classes());
    const VectorView<double> totals = buffer.class_totals(classes());
    std::copy(totals_.begin(), totals_.end(), totals.data());
    return {{labels}, {prior}, {mask}, {prior}, {totals}};
  }

  template <Executor E>
  void update(const E& executor, VectorView<const Index> ids,
              MatrixView<const float> log_probabilities) {
    memory_.revise(
        executor, ids, log_probabilities,
        [&](MatrixView<float> revised) {
          memory_.read(executor, ids, revised);
          executor.for_each_row(
              log_probabilities,
              detail::PlsMemoryKernel{log_probabilities, options_.momentum, revised});
        },
        [&](Index sample) {
          ++VectorView{seen_}[sample].updates;
          changes_.updated.add(sample);
        });
  }

  template <Executor E>
  void save(const E& executor, CheckpointWriter& out) const {
    detail::write_policy(out, where, *this, given_.labels());
    out.write("seed", options_.seed);
    out.write("epoch", epoch_);
    out.save(executor, "memory", memory_);
    out.write("losses", detail::each_of(seen_, &detail::PlsSample::loss));
    out.write("updates", detail::each_of(seen_, &detail::PlsSample::updates));
    out.write("contradicted", detail::each_of(seen_, &detail::PlsSample::contradicted));
    out.write("totals", totals_);
    out.write("next_totals", next_totals_);
    changes_.save(out);
    if (has_mixture()) detail::write_mixture(out, mixture_);
  }

  template <Executor E>
  void load(const E& executor, CheckpointReader& in) {
    detail::expect_policy(in, where, *this, given_.labels());
    in.restore("seed", options_.seed);
    in.restore("epoch", epoch_, detail::within(detail::non_negative));
    in.load(executor, "memory", memory_);
    detail::restore_each(in, "losses", seen_, &detail::PlsSample::loss);
    detail::restore_each(in, "updates", seen_, &detail::PlsSample::updates);
    detail::restore_each(in, "contradicted", seen_, &detail::PlsSample::contradicted);
    in.restore("totals", totals_, detail::within(detail::non_negative));
    in.restore("next_totals", next_totals_, detail::within(detail::non_negative));
    in.assign(mixture_, detail::read_mixture(in, given_.labels(), classes()));
    changes_.load(in, samples(), next_totals_);
  }

  void track_changes() { changes_.start(given_.labels(), next_totals_); }

  template <Executor E>
  void save_changes(const E& /*executor*/, CheckpointWriter& out) const {
    changes_.updated.write_export(out, where, *this);
    changes_.write(out, memory_, seen_, next_totals_);
  }

  template <Executor E>
  void load_changes(const E& /*executor*/, std::span<CheckpointReader> copies) {
    for (CheckpointReader& in : copies) {
      changes_.read(in, changes_.updated.read_export(in, where, *this), memory_, seen_);
    }
    copies.back().then([this] { changes_.settle(seen_, next_totals_); });
  }

 private:
  static constexpr std::string_view where = "PlsPrior";

  template <class>
  friend class candor::OnDevice;

  [[noreturn]] static void fail_unobserved(Index sample) {
    detail::fail(
        where, "sample ", sample,
        " has no finite logits yet: past the warm-up, observe every sample before begin_epoch");
  }

  void move_to(Progress progress) {
    epoch_ = progress.epoch;
    if (*std::max_element(next_totals_.begin(), next_totals_.end()) > 0) {
      totals_.swap(next_totals_);
      std::fill(next_totals_.begin(), next_totals_.end(), 0.0);
      changes_.count_from(next_totals_);
    }
  }

  [[nodiscard]] bool has_mixture() const { return !mixture_.fits.empty(); }

  [[nodiscard]] detail::PlsSets sets_with(const double* chance_wrong) const {
    return {classes(),
            options_.coverage,
            options_.uncertainty,
            options_.seed,
            epoch_,
            has_mixture() ? chance_wrong : nullptr};
  }

  template <class E>
  [[nodiscard]] LossMixture fit_mixture(const E& executor) const {
    std::vector<float> losses;
    float worst = 0;
    for (const detail::PlsSample& sample : seen_) {
      if (std::isnan(sample.loss)) fail_unobserved(std::ssize(losses));
      losses.push_back(sample.loss);
      if (std::isfinite(sample.loss)) worst = std::max(worst, sample.loss);
    }
    // A masked label has an infinite loss, which would flatten the scale of the others.
    for (float& loss : losses) loss = std::min(loss, worst);
    const auto [first, count] = detail::own_rows(executor, samples());
    LossMixture mixture =
        fit_loss_mixture(executor, VectorView{losses}.slice(first, count),
                         given_.labels().slice(first, count), classes(), options_.mixture);
    mixture.chance_wrong = detail::join_over_ranks(executor, std::move(mixture.chance_wrong));
    return mixture;
  }

  /// Calls `visit(sample, its set)` for every sample, without holding all sets at once.
  template <class E, class Visit>
  void each_set(const E& executor, Visit visit) const {
    SupervisionBuffer<> buffer;
    std::vector<Index> set;
    detail::in_batches({0, samples()}, [&](VectorView<const Index> ids) {
      const auto mask = read(executor, ids, buffer).candidates;
      for (Index i = 0; i < ids.size(); ++i) {
        set.clear();
        for (Index j = 0; j < classes(); ++j) {
          if (mask(i, j) != 0) set.push_back(j);
        }
        visit(ids[i], set);
      }
    });
  }

  FixedLabels given_;
  PlsPriorOptions options_;
  detail::ProbabilityTable memory_;
  std::vector<detail::PlsSample> seen_;
  /// Of the last pass, and of the one under way.
  std::vector<double> totals_;
  std::vector<double> next_totals_;
  LossMixture mixture_;
  Index epoch_ = 0;
  detail::PlsChanges changes_;
};

}  // namespace candor
