#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/candidate_sets.hpp"
#include "candor/core/random.hpp"
#include "candor/core/schedule.hpp"
#include "candor/label/detail/mixture_checkpoint.hpp"
#include "candor/label/detail/pls_kernels.hpp"
#include "candor/label/detail/pls_sets.hpp"
#include "candor/label/detail/probability_table.hpp"
#include "candor/label/fixed_labels.hpp"
#include "candor/label/loss_mixture.hpp"
#include "candor/loss/detail/top_classes.hpp"

namespace candor {

/// For `PlsPrior`.
struct PlsPriorOptions {
  /// At least 0. In these epochs the size of a set is random, and does not depend on the losses.
  Index warm_up_epochs = 10;
  /// In [0, 1]: the share of a sample's `memory`, the moving average of its probabilities, that an
  /// update keeps.
  double momentum = 0.9;
  /// Above 0: the class that `coverage` adds is drawn in proportion to memory^(1 / temperature).
  double temperature = 0.5;
  /// Whether a set gets a class that is drawn from the memory, to make it likely to hold the true
  /// one.
  bool coverage = true;
  /// Whether a set gets further random classes, the more the likelier its label is to be wrong.
  bool uncertainty = true;
  /// For the `fit_loss_mixture` that estimates how likely each label is to be wrong.
  LossMixtureOptions mixture{};
  std::uint64_t seed = 0;
  /// At least 1: the memory holds only this many of a sample's likeliest classes, in 8 bytes each,
  /// and the others share the rest evenly. Unset, or from half the classes on, it takes 4 bytes
  /// for every class.
  std::optional<Index> kept_classes{};
};

/// A summary of the current sets of a `PlsPrior`.
struct PlsStatistics {
  /// The mean number of classes in a set.
  double set_size = 0;
  /// The expected share of the sets that hold the true class, if the memory gives its
  /// probabilities.
  double coverage = 0;
  /// The share of the samples whose label was not their likeliest class when last observed.
  double noise_rate = 0;
};

/// The label updater of `direction_agnostic_em`, which widens each noisy label to a random set of
/// classes. PLS stands for partial-label supervision (Liu et al. 2023). A set holds the label, a
/// class drawn from the moving average of the network's probabilities, and more classes the
/// likelier the label is to be wrong. It is drawn anew in each epoch and after each update of its
/// sample.
///
/// The prior and the target are uniform on the set. After the warm-up, call `observe` on every
/// sample before each `begin_epoch`.
/// @code
/// const candor::PlsPrior prior{{labels, K}, {.warm_up_epochs = 5}};
/// candor::Supervisor method{candor::CrossEntropy{}, prior};
/// const double mean_size = method.updater().statistics(candor::par).set_size;
/// @endcode
template <class MemorySpace>
class BasicPlsPrior : public Stateful<BasicPlsPrior<MemorySpace>> {
 public:
  using Space = MemorySpace;
  static constexpr std::string_view name = "PlsPrior";
  static constexpr Field gives =
      Field::labels | Field::targets | Field::candidates | Field::prior | Field::class_totals;

  explicit BasicPlsPrior(FixedLabels given, PlsPriorOptions options = {})
      : given_{std::move(given)},
        options_{options},
        memory_{name, {samples(), classes()}, options.kept_classes},
        losses_(static_cast<std::size_t>(samples()), static_cast<float>(detail::not_a_number)),
        updates_(losses_.size()),
        contradicted_(losses_.size()),
        totals_(static_cast<std::size_t>(classes()), 1),
        next_totals_(totals_.size()),
        merged_totals_(totals_.size()) {
    detail::checked(name, "warm_up_epochs", options.warm_up_epochs, detail::non_negative);
    detail::checked(name, "momentum", options.momentum, detail::unit_interval);
    detail::checked(name, "temperature", options.temperature, detail::positive);
    detail::check_mixture_options(name, options.mixture);
  }

  [[nodiscard]] Index samples() const { return given_.samples(); }
  [[nodiscard]] Index classes() const { return given_.classes(); }
  [[nodiscard]] const PlsPriorOptions& options() const { return options_; }

  /// The moving average of a sample's K probabilities. Throws `InvalidArgument` for a bad id.
  [[nodiscard]] std::vector<float> memory(Index sample) const {
    detail::checked("memory", "sample", sample, {'[', 0, static_cast<double>(samples()), ')'});
    return memory_.row(sample);
  }

  /// This epoch's mixture on the observed losses. It is empty during the warm-up.
  [[nodiscard]] const BasicLossMixture<Space>& mixture() const { return mixture_; }

  /// Every sample's set, as `read` would give it now.
  template <Executor E>
  [[nodiscard]] CandidateSets candidates(const E& executor) const {
    CandidateSets sets{classes()};
    each_set(executor,
             [&](Index /*sample*/, const std::vector<Index>& set) { sets.push_back(set); });
    return sets;
  }

  /// Draws every sample's set, and returns a summary of them.
  template <Executor E>
  [[nodiscard]] PlsStatistics statistics(const E& executor) const {
    PlsStatistics sums;
    each_set(executor, [&](Index sample, const std::vector<Index>& set) {
      const std::vector<float> row = memory_.row(sample);
      sums.set_size += static_cast<double>(set.size());
      for (const Index j : set) sums.coverage += static_cast<double>(VectorView{row}[j]);
      sums.noise_rate += VectorView{contradicted_}[sample] != 0 ? 1 : 0;
    });
    const auto count = static_cast<double>(std::max<Index>(samples(), 1));
    return {sums.set_size / count, sums.coverage / count, sums.noise_rate / count};
  }

  /// Keeps the loss of each sample in a batch, and adds to the class totals. It ignores the
  /// features. A row with NaN or +inf changes nothing.
  template <Executor E, class Features>
  void observe(const E& executor, VectorView<const Index, Space> batch,
               const Features& /*features*/, MatrixView<const float, Space> log_probabilities) {
    const auto ids = executor.checked_ids("observe", batch, samples());
    detail::check_shape("observe", "log_probabilities", log_probabilities, {ids.size(), classes()});
    const auto log_p = detail::local(log_probabilities);
    const auto sum_memory = executor.template scratch<float>(classes());
    const auto sums = sum_memory.vector();
    executor.sum_columns(log_probabilities, detail::ClassTotalKernel{log_p}, sums);
    double* totals = next_totals_.data();
    executor.for_each(classes(),
                      [=] CANDOR_KERNEL(Index j) { totals[j] += static_cast<double>(sums[j]); });

    const auto top_memory = detail::top_classes(executor, log_probabilities);
    const float* top = top_memory.data();
    const auto labels = given_.labels();
    float* losses = losses_.data();
    std::uint8_t* contradicted = contradicted_.data();
    executor.scatter(
        ids, samples(),
        [=] CANDOR_KERNEL(Index i, Index /*id*/, typename E::Team /*team*/) { return top[i] >= 0; },
        [=] CANDOR_KERNEL(Index i, Index id, typename E::Team team) {
          if (!team.leads()) return;
          losses[id] = -log_p(i, labels[id]);
          contradicted[id] = log_p(i, static_cast<Index>(top[i])) > log_p(i, labels[id]) ? 1 : 0;
        },
        this->changes(detail::Pass::observe));
  }

  /// After the warm-up, fits the mixture to the observed losses. It then throws `InvalidArgument`
  /// if a sample has never been observed.
  template <Executor E>
  void begin_epoch(const E& executor, Progress progress) {
    if (progress.epoch < options_.warm_up_epochs) {
      mixture_ = {};
    } else {
      const float* losses = losses_.data();
      const Index missing = detail::find_first(
          executor, samples(), [=] CANDOR_KERNEL(Index i) { return std::isnan(losses[i]); });
      if (missing >= 0) {
        detail::fail(
            name, "sample ", missing,
            " has no finite logits yet: past the warm-up, observe every sample before begin_epoch");
      }
      mixture_ = detail::fit_mixture(executor.local(), detail::input_vector(losses_),
                                     given_.labels().data(), classes(), options_.mixture);
    }
    epoch_ = progress.epoch;
    if (std::ranges::max(detail::in_space<Host>(executor, next_totals_)) > 0) {
      detail::transfer(executor, next_totals_, totals_);
      std::ranges::fill(merged_totals_, 0);
      detail::transfer(executor, merged_totals_, next_totals_);
    }
    refresh(executor);
  }

  /// Returns the labels and sets of a batch of ids, in `buffer`. On a device, the row of a bad id
  /// gets the label -1 and every class.
  template <Executor E>
  Supervision<Labels<Index, Space>, Targets<float, Space>, Candidates<std::uint8_t, Space>,
              Prior<float, Space>, ClassTotals<double, Space>>
  read(const E& executor, VectorView<const Index, Space> batch,
       SupervisionBuffer<float, Space>& buffer) const {
    const auto ids = executor.checked_ids("read", batch, samples());
    const auto labels = buffer.labels(ids.size());
    const auto prior = buffer.prior(ids.size(), classes());
    const auto mask = buffer.candidates(ids.size(), classes());
    const auto totals = buffer.class_totals(classes());
    // Until a row's set is drawn, its prior holds the weights of its covering class.
    const auto cover_memory = executor.template scratch<float>(ids.size());
    const auto cover_totals = detail::local(cover_memory.vector());
    if (options_.coverage) {
      memory_.read(executor, ids, prior);
      executor.for_each_row(
          detail::input_matrix(prior),
          detail::CoverWeightKernel{detail::local(prior), 1 / options_.temperature, cover_totals});
    }
    const auto sets = resident_(current_sets());
    const auto given = given_.labels();
    const std::uint32_t* updates = updates_.data();
    const double* current_totals = totals_.data();
    // The task after the last row copies the totals.
    executor.for_each_team(
        ids.size() + 1, 32 + 2 * classes(), [=] CANDOR_KERNEL(Index i, typename E::Team team) {
          if (i == ids.size()) return team.copy(current_totals, totals.size(), totals.data());
          const Index id = ids[i];
          float* const row = &prior(i, 0);
          std::uint8_t* const held = &mask(i, 0);
          if (team.leads()) labels[i] = id < 0 ? -1 : given[id];
          if (id < 0) team.fill(held, totals.size(), std::uint8_t{1});
          const float share =
              id < 0 ? 0
                     : sets->draw(id, given[id], updates[id], detail::local(prior.row(i)),
                                  &cover_totals[i], held, team);
          team.each(totals.size(), [=](Index j) { row[j] = share * static_cast<float>(held[j]); });
        });
    return {{labels}, {prior}, {mask}, {prior}, {totals}};
  }

  /// Moves the memory of a batch of ids toward their predictions, given as B x K log-probabilities.
  template <Executor E>
  void update(const E& executor, VectorView<const Index, Space> batch,
              MatrixView<const float, Space> log_probabilities) {
    const auto ids = executor.checked_ids("update", batch, samples());
    detail::check_shape("update", "log_probabilities", log_probabilities, {ids.size(), classes()});
    const auto revised = executor.template scratch<float>(ids.size(), classes());
    const auto rows = detail::local(revised.matrix());
    memory_.read(executor, ids, revised.matrix());
    executor.for_each_row(
        log_probabilities,
        detail::PlsMemoryKernel{detail::local(log_probabilities), options_.momentum, rows});
    memory_.write(executor, ids, {rows, detail::local(updates_)}, this->changes());
  }

  /// Without samples.
  BasicPlsPrior() = default;

  /// @cond
  void refresh(const auto& executor) {
    resident_.write(executor, current_sets());
    if constexpr (std::is_same_v<Space, Host>) {
      mixture_.lost_classes =
          detail::lost_classes(mixture_.chance_wrong, given_.labels(), classes());
    }
  }

  [[nodiscard]] std::uint32_t given_digest() const { return given_.given_digest(); }

  static auto state(auto& self) {
    using detail::Pass;
    const auto not_negative = detail::within(detail::non_negative);
    return std::tuple{declare::constant(self.given_, self.options_),
                      declare::global("seed", self.options_.seed),
                      declare::global("epoch", self.epoch_, not_negative),
                      self.memory_.fields(self.memory_, "memory/"),
                      detail::saved("losses", self.losses_),
                      detail::saved("updates", self.updates_),
                      detail::saved("contradicted", self.contradicted_),
                      detail::exchanged("losses", self.losses_, {}, Pass::observe),
                      detail::exchanged("contradicted", self.contradicted_, {}, Pass::observe),
                      detail::update_counts(detail::local(self.updates_)),
                      declare::global("totals", self.totals_, not_negative),
                      declare::global("next_totals", self.next_totals_, not_negative),
                      detail::observed_totals(self.next_totals_, self.merged_totals_),
                      detail::encoded(
                          self, std::tie(self.mixture_),
                          [](auto& own, const auto& /*executor*/, auto& out) {
                            detail::write_mixture(out, own.mixture_);
                          },
                          [](auto& own, const auto& /*executor*/, auto& in) {
                            in.assign(own.mixture_,
                                      detail::read_mixture(in, own.samples(), own.classes()));
                          })};
  }
  /// @endcond

 private:
  [[nodiscard]] detail::PlsSets current_sets() const {
    return {classes(),
            options_.coverage,
            options_.uncertainty,
            options_.seed,
            epoch_,
            mixture_.fits.empty() ? nullptr : mixture_.chance_wrong.data()};
  }

  /// Calls `visit(sample, its set)` for every sample, without holding all sets at once.
  template <class E, class Visit>
  void each_set(const E& executor, Visit visit) const {
    SupervisionBuffer<> buffer;
    std::vector<Index> set;
    detail::in_batches(executor, {0, samples()}, [&](VectorView<const Index> ids) {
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

  BasicFixedLabels<Space> given_;
  PlsPriorOptions options_;
  detail::ProbabilityTable<Space> memory_;
  VectorIn<Space, float> losses_;
  VectorIn<Space, std::uint32_t> updates_;
  /// Whether a sample's label was not its likeliest class.
  VectorIn<Space, std::uint8_t> contradicted_;
  /// Of the last pass, of the one under way, and of that as all copies have it.
  VectorIn<Space, double> totals_;
  VectorIn<Space, double> next_totals_;
  std::vector<double> merged_totals_;
  BasicLossMixture<Space> mixture_;
  Index epoch_ = 0;
  detail::Resident<Space, detail::PlsSets> resident_;
};

/// Partial-label supervision on the host.
using PlsPrior = BasicPlsPrior<Host>;

}  // namespace candor
