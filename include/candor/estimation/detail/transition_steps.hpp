#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "candor/estimation/detail/sparse_transition.hpp"
#include "candor/estimation/detail/tables.hpp"

// From a transition matrix to the rows' likelihoods, and from their classes back to the matrix.
namespace candor::detail {

/// Wrong labels at this rate, spread as evenly as the labels' `shares` of the rows allow. A label
/// that few rows have, such as a misspelt one, cannot have taken its even part.
class EvenNoise {
 public:
  EvenNoise(double rate, std::vector<double> shares)
      : rate_{shares.size() > 1 ? rate : 0}, appeal_{std::move(shares)} {
    std::vector<double> rising = appeal_;
    std::ranges::sort(rising);
    double level = 0;
    for (double left = rate, takers = static_cast<double>(rising.size());
         const double share : rising) {
      level = left / takers--;
      if (share >= level) break;
      left -= share;
    }
    for (double& appeal : appeal_) {
      appeal = std::min(appeal / level, 1.0);
      total_ += appeal;
    }
  }

  [[nodiscard]] double operator()(Index true_class, Index label) const {
    const VectorView appeal{appeal_};
    return true_class == label ? 1 - rate_ : rate_ * appeal[label] / (total_ - appeal[true_class]);
  }

 private:
  double rate_;
  std::vector<double> appeal_;
  double total_ = 0;
};

/// The labels' shares of their `uses`, without the differences that chance explains. With about as
/// many classes as rows, a label may well have no row and still not be rare.
inline std::vector<double> smoothed_shares(std::vector<double> uses) {
  const std::vector<double> all(uses.size(), std::accumulate(uses.begin(), uses.end(), 0.0));
  return shrunk_rates(std::move(uses), all);
}

/// Turns counts of (true class, label) into a transition matrix, and returns the share of wrong
/// labels. Each row gets pseudo-counts of `EvenNoise`: the more, the better chance explains the
/// counts' departure from that. So a rare class borrows from the others, and a large one does not.
/// `uses` says how often each label is given.
CANDOR_NOINLINE inline double shrink_to_transition(MatrixView<double> counts,
                                                   std::vector<double> uses) {
  const Index classes = counts.rows();
  std::vector<double> sizes(static_cast<std::size_t>(classes));
  const VectorView size{sizes};
  double right = 0;
  double all = 0;
  for (Index j = 0; j < classes; ++j) {
    for (Index k = 0; k < classes; ++k) size[j] += counts(j, k);
    right += counts(j, j);
    all += size[j];
  }
  const double rate = (std::max(all - right, 0.0) + 0.01) / (all + 1);
  const EvenNoise even{rate, smoothed_shares(std::move(uses))};
  double chi_squared = 0;
  for (Index j = 0; j < classes; ++j) {
    for (Index k = 0; k < classes; ++k)
      chi_squared += chi_squared_of(counts(j, k), size[j] * even(j, k));
  }
  const double pseudo_count = pseudo_count_for(chi_squared, classes * (classes - 1) - 1,
                                               all / static_cast<double>(classes));
  for (Index j = 0; j < classes; ++j) {
    for (Index k = 0; k < classes; ++k) {
      counts(j, k) = (counts(j, k) + pseudo_count * even(j, k)) / (size[j] + pseudo_count);
    }
  }
  return rate;
}

/// The memberships, each over the chance of its row's labels for its class.
template <class E>
Table<E> over_likelihoods(const E& executor, const SharesOn<E>& given, TableView<E> memberships,
                          const Matrix<double>& transition) {
  const auto& placed = in_space<SpaceOf<E>>(executor, transition);
  const auto chances = placed.view();
  const SetsView shares = given.view();
  Table<E> memory = zeros<float>(executor, given.samples(), given.classes());
  const auto result = memory.view();
  executor.for_each_team(
      given.samples(), 4 * given.classes(), [=] CANDOR_KERNEL(Index i, typename E::Team team) {
        team.each(result.columns(), [&](Index j) {
          if (memberships(i, j) < 1e-6F) return;
          double total = 1e-30;
          shares.each(i, [&](Index k, double share) { total += share * chances(j, k); });
          result(i, j) = static_cast<float>(memberships(i, j) / total);
        });
      });
  return memory;
}

/// The counts of (true class, label). A set is shared out among its labels as `transition` explains
/// them.
template <class E>
Matrix<double> expected_counts(const E& executor, const SharesOn<E>& given,
                               TableView<E> memberships, const Matrix<double>& transition) {
  const bool has_sets = given.has_sets();
  const Table<E> shared =
      has_sets ? over_likelihoods(executor, given, memberships, transition) : Table<E>{};
  Matrix<double> counts{
      sums_by_label(executor, given, has_sets ? shared.view() : memberships).view().transposed()};
  for (Index j = 0; has_sets && j < counts.rows(); ++j) {
    for (Index k = 0; k < counts.columns(); ++k) counts(j, k) *= transition(j, k);
  }
  return counts;
}

/// The likelihoods of dense tables.
template <class E>
void write_likelihoods(const E& executor, const SharesOn<E>& given,
                       const Matrix<double>& transition, MatrixView<float, SpaceOf<E>> output) {
  const auto memory = in_space<SpaceOf<E>>(executor, Matrix<float>{transition.view().transposed()});
  const auto by_label = memory.view();
  const SetsView shares = given.view();
  const std::uint8_t* labelled = given.labelled_flags();
  executor.for_each_team(
      output.rows(), 2 * output.columns(), [=] CANDOR_KERNEL(Index i, typename E::Team team) {
        const auto row = output.row(i);
        team.each(row.size(),
                  [&, start = labelled[i] != 0 ? 0.0F : 1.0F](Index j) { row[j] = start; });
        if (labelled[i] == 0) return;
        shares.each(i, [&](Index k, double share) {
          const float* chances = &by_label(k, 0);
          team.each(row.size(), [&](Index j) { row[j] += static_cast<float>(share) * chances[j]; });
        });
      });
}

/// For each label, its chance under a class that has no column of its own, and so is another.
inline std::vector<double> chances_of_rests(const SparseTransition& transition,
                                            const std::vector<double>& shares) {
  const std::vector<double>& slips = transition.slips();
  const double mean = std::inner_product(shares.begin(), shares.end(), slips.begin(), 0.0);
  std::vector<double> chances = transition.appeal();
  for (std::size_t k = 0; k < chances.size(); ++k)
    chances[k] *= std::max(mean - shares[k] * slips[k], 1e-9 * mean) / (1 - shares[k]);
  return chances;
}

/// Those of shortlists.
template <class E>
void write_likelihoods(const E& executor, const SharesOn<E>& given,
                       const SparseTransition& transition, MatrixView<float, SpaceOf<E>> output) {
  const auto excess_memory =
      in_space<SpaceOf<E>>(executor, transition.excess_at(given.shortlists().rivals));
  const auto slip_memory = staged(executor, padded(transition.slips()));
  const auto appeal_memory = staged(executor, padded(transition.appeal()));
  const auto excess = excess_memory.view();
  const float* slips = slip_memory.data();
  const float* appeal = appeal_memory.data();
  const auto rest_memory =
      staged(executor, padded(chances_of_rests(transition, given.class_shares())));
  const float* of_rest = rest_memory.data();
  const auto lists = given.columns().lists;
  const RivalPlaces rivals = given.rival_places();
  const std::uint8_t* labelled = given.labelled_flags();
  executor.for_each_team(
      output.rows(), 2 * output.columns(), [=] CANDOR_KERNEL(Index i, typename E::Team team) {
        float* const row = &output(i, 0);
        const Index named = lists.columns();
        if (labelled[i] == 0) return team.fill(row, named + 1, 1.0F);
        const std::int32_t* list = &lists(i, 0);
        Index n = 0;
        rivals.given.each(i, [&](Index k, double weight) {
          const auto share = static_cast<float>(weight);
          const std::uint8_t* places = rivals.of(i, n);
          const float* own = &excess(k, 0);
          const float drawn = appeal[k];
          const bool first = n++ == 0;
          team.each(named, [=](Index j) {
            row[j] = (first ? 0 : row[j]) + share * (own[places[j]] + slips[list[j]] * drawn);
          });
          if (team.leads()) row[named] = (first ? 0 : row[named]) + share * of_rest[k];
        });
      });
}

/// The `expected_counts` for shortlists, which take the place of those in `counts`.
template <class E>
void share_out_sets(const E& executor, const SharesOn<E>& given, TableView<E> memberships,
                    const SparseTransition& transition, LabelCounts& counts) {
  Table<E> memory(memberships.rows(), memberships.columns());
  const auto weights = memory.view();
  write_likelihoods(executor, given, transition, weights);
  executor.for_each_team(
      weights.rows(), weights.columns(), [=] CANDOR_KERNEL(Index i, typename E::Team team) {
        team.each(weights.columns(),
                  [&](Index j) { weights(i, j) = memberships(i, j) / (weights(i, j) + 1e-30F); });
      });
  counts.by_label = sums_by_label(executor, given, memory);
  const std::vector<double> of_rest = chances_of_rests(transition, given.class_shares());
  const Index named = counts.rivals.lists.columns();
  for (Index k = 0; k < given.classes(); ++k) {
    for (Index n = 0; n < named; ++n)
      counts.by_label(k, n) *= transition(counts.rivals.class_at(k, n), k);
    counts.by_label(k, named) *= VectorView{of_rest}[k];
  }
}

}  // namespace candor::detail
