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
  for (Index n = 0; n < count; ++n)
    VectorView{sample}[n] = VectorView{labelled}[draw_from_stretch(n, count, rows, random)];
  return sample;
}

/// How many labelled rows usually show the noise, and have enough of even the rarest label.
template <class Space>
Index rows_to_tell_noise(const BasicLabelShares<Space>& given) {
  constexpr double least_rows = 10'000;
  constexpr double of_each_label = 100;
  const auto rows = static_cast<double>(given.labelled().size());
  double rarest = 1;
  for (const double share : given.class_shares()) {
    if (share * rows > 0.5) rarest = std::min(rarest, share);
  }
  // A set says less than a label does.
  return static_cast<Index>(
      std::min(std::max(least_rows, of_each_label / rarest) / given.sharpness(), rows));
}

/// `fit_noise` on so many of the labelled rows.
template <class E>
TransitionFit<E> fit_to_sample(const E& executor, TableView<E> scores, TableView<E> held_out,
                               const SharesOn<E>& given, Index count,
                               const TransitionNoise& untrained) {
  const LabelShares& on_host = in_space<Host>(executor, given);
  const std::vector<Index> sample = spread_sample(on_host.labelled(), count);
  const auto& rows = in_space<SpaceOf<E>>(executor, sample);
  auto few = in_space<SpaceOf<E>>(executor, on_host.of_rows(sample));
  if (given.columns(scores).listed()) {
    use_lists(executor, few, rows_at(executor, given.shortlists().classes, rows),
              rows_at(executor, held_out, rows));
    few.shortlists().rest_shape = given.shortlists().rest_shape;
  }
  return fit_noise(executor, rows_at(executor, scores, rows), few, untrained);
}

/// With many rows, a sample chooses among the explanations and fits the pool. All rows then fit the
/// matrix, whose rare entries need them.
template <class E>
TransitionFit<E> fit_transition(const E& executor, TableView<E> held_out, const SharesOn<E>& given,
                                const TransitionNoise& untrained) {
  const Columns columns = given.columns(held_out);
  Table<E> table = scores_of(executor, held_out, least_ratio, columns);
  TransitionFit<E> fit;
  // Noise that a sample shows is there. One that shows none may just be too small, and so may one
  // in which a few classes overlap much. Among many, more rows would only show more overlap as
  // noise.
  const auto is_settled = [&](int samples) {
    if (samples != 1) return samples > 1 && !fit.undecided;
    return fit.noisy && (columns.listed() || !fit.overlapping);
  };
  Index count = std::ssize(given.labelled()) == 0 ? 0 : rows_to_tell_noise(given);
  for (int samples = 0; !is_settled(samples); ++samples, count *= 5) {
    if (2 * count >= std::ssize(given.labelled()))
      return fit_noise(executor, table, given, untrained);
    fit = fit_to_sample(executor, table, held_out, given, count, untrained);
  }

  fit.pool.probabilities(executor, {table}, table, columns);
  fit.prior = std::move(table);
  fit.likelihood = Table<E>(held_out.rows(), held_out.columns());
  if (fit.separate) fit.fit_noise_to(executor, given, likeliest_of(executor, fit.prior, given));
  fit.write_likelihood(executor, given);
  if (!fit.separate) fit.fit_noise_by_em(executor, given, fit.noisy ? 2 : 1);
  return fit;
}

template <class E>
TransitionFit<E> fit_transition(const E& executor, TableView<E> held_out,
                                const SharesOn<E>& given) {
  return fit_transition(executor, held_out, given, TransitionNoise{given.classes()});
}

}  // namespace candor::detail
