#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "candor/estimation/detail/noise_fit.hpp"
#include "candor/estimation/detail/shortlisting.hpp"

// `fit_noise` for a transition matrix, in a time that hardly grows with the rows.
namespace candor::detail {

template <class E>
using TransitionFit = NoiseFit<TransitionNoise, SpaceOf<E>>;

/// So many of the labelled rows, in rising order: a random one of each run of them.
inline std::vector<Index> spread_sample(const std::vector<Index>& labelled, Index count) {
  const Index rows = std::ssize(labelled);
  if (count >= rows) return labelled;
  Random random = random_for(Stream::noise_sample, 0, 0);
  std::vector<Index> sample(static_cast<std::size_t>(count));
  for (Index n = 0; n < count; ++n) {
    const Index first = n * rows / count;
    VectorView{sample}[n] =
        VectorView{labelled}[first + random.below((n + 1) * rows / count - first)];
  }
  return sample;
}

/// How many labelled rows tell noise from overlap as well as any number would, and have enough of
/// even the rarest label.
template <class Space>
Index rows_to_tell_noise(const BasicLabelShares<Space>& given) {
  constexpr double least_rows = 10'000;
  constexpr double of_each_label = 64;
  const auto rows = static_cast<double>(given.labelled().size());
  double rarest = 1;
  for (const double share : given.class_shares()) {
    if (share * rows > 0.5) rarest = std::min(rarest, share);
  }
  // A set says less than a label does.
  return static_cast<Index>(
      std::min(std::max(least_rows, of_each_label / rarest) / given.sharpness(), rows));
}

/// With many rows, a sample chooses among the explanations and fits the pool. All rows then fit the
/// matrix, whose rare entries need them.
template <class E>
TransitionFit<E> fit_transition(const E& executor, Table<E> held_out, const SharesOn<E>& given,
                                const TransitionNoise& untrained) {
  const Columns columns = given.columns(held_out);
  const Index count = given.labelled().empty() ? 0 : rows_to_tell_noise(given);
  if (4 * count >= std::ssize(given.labelled()))
    return fit_noise(executor, scores_of(executor, held_out, 1e-12, columns), given, untrained);

  const LabelShares& on_host = in_space<Host>(executor, given);
  const std::vector<Index> sample = spread_sample(on_host.labelled(), count);
  const auto& rows = in_space<SpaceOf<E>>(executor, sample);
  auto few = in_space<SpaceOf<E>>(executor, on_host.of_rows(sample));
  if (columns.listed()) {
    use_lists(executor, few, rows_at(executor, given.shortlists().classes, rows),
              rows_at(executor, held_out, rows));
  }
  Table<E> table = std::move(held_out);
  write_log_ratios(executor, table, column_means(executor, table, columns), 1e-12, table, columns);
  TransitionFit<E> fit = fit_noise(executor, rows_at(executor, table, rows), few, untrained);

  fit.pool.probabilities(executor, {table}, table, columns);
  fit.prior = std::move(table);
  if (fit.separate) {
    fit.likelihood = likeliest_of(executor, fit.prior, given);
    fit.noise.fit(executor, given, fit.likelihood);
  } else {
    fit.likelihood = Table<E>(fit.prior.rows(), fit.prior.columns());
    for (int step = 0; step < (fit.noisy ? 2 : 1); ++step) {
      fit.noise.likelihoods(executor, given, fit.likelihood);
      write_posterior(executor, fit.prior, fit.likelihood, fit.likelihood);
      fit.noise.fit(executor, given, fit.likelihood);
    }
  }
  fit.noise.likelihoods(executor, given, fit.likelihood);
  return fit;
}

template <class E>
TransitionFit<E> fit_transition(const E& executor, Table<E> held_out, const SharesOn<E>& given) {
  return fit_transition(executor, std::move(held_out), given, TransitionNoise{given.classes()});
}

/// The same for a table that is to stay.
template <class E>
TransitionFit<E> transition_in(const E& executor, TableView<E> held_out, const SharesOn<E>& given) {
  return fit_transition(executor, table_of(executor, held_out), given);
}

}  // namespace candor::detail
