#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "candor/estimation/detail/noisy_pool.hpp"
#include "candor/loss/detail/top_classes.hpp"

// How much noise out-of-sample scores show, as far as it can be told from overlap.
namespace candor::detail {

/// What one table of out-of-sample scores shows of the labels' noise.
template <class Noise, class Space = Host>
struct NoiseFit : NoisyPool<Noise, Space> {
  /// Whether the scores predict the labels better than the classes' sizes do.
  bool informative = false;
  /// Whether they show that there is noise. If not, the model has next to none.
  bool noisy = false;
  /// Whether the classes overlap so much, even under that noise, that it may be overlap too.
  bool overlapping = false;
  /// Whether every label that is not its row's likeliest class was taken for noise.
  bool separate = false;
  /// Whether noise, although it does not stand, explains the labels better. More rows may settle
  /// it.
  bool undecided = false;
};

/// How well a prior keeps the classes apart.
struct Separation {
  /// The share of the rows on which it expects its likeliest class to be wrong.
  double error = 0;
  /// The same over the error of always guessing the largest class.
  double beside_guessing = 0;
  /// The share of the labelled rows in classes that get some other label about as often as their
  /// own. The prior may have split such a pair at random.
  double arbitrary = 0;

  [[nodiscard]] bool far_apart() const { return beside_guessing < 0.25 && !is_arbitrary(); }
  [[nodiscard]] bool is_arbitrary() const { return arbitrary > 0.5; }
  [[nodiscard]] bool overlapping() const { return beside_guessing > 0.35 && error > 0.15; }
};

/// The column of each row's likeliest class.
template <class E>
auto likeliest_columns(const E& executor, TableView<E> prior, const SharesOn<E>& given) {
  return top_classes(executor, left_columns(prior, given.columns(prior).named(prior)));
}

/// A table like the prior that is 1 at each row's likeliest class, and else 0.
template <class E>
Table<E> likeliest_of(const E& executor, TableView<E> prior, const SharesOn<E>& given) {
  const auto top_memory = likeliest_columns(executor, prior, given);
  const float* top = top_memory.data();
  Table<E> memory = zeros<float>(executor, prior.rows(), prior.columns());
  const auto marks = memory.view();
  executor.for_each(
      prior.rows(), [=] CANDOR_KERNEL(Index i) { marks(i, static_cast<Index>(top[i])) = 1; }, 4);
  return memory;
}

/// As in `Separation`.
template <class E>
double expected_error(const E& executor, TableView<E> prior, const SharesOn<E>& given) {
  const auto top_memory = likeliest_columns(executor, prior, given);
  const float* top = top_memory.data();
  const auto doubt = [=] CANDOR_KERNEL(Index i) {
    return 1.0 - prior(i, static_cast<Index>(top[i]));
  };
  return executor.reduce(prior.rows(), 1, 0.0, Add{}, doubt) /
         static_cast<double>(std::max<Index>(prior.rows(), 1));
}

template <class E>
bool leaves_doubt(const E& executor, TableView<E> prior, const SharesOn<E>& given) {
  return expected_error(executor, prior, given) > 0.03;
}

template <class E>
Separation separation_of(const E& executor, TableView<E> prior, const SharesOn<E>& given) {
  const Columns columns = given.columns(prior);
  Separation result{expected_error(executor, prior, given)};
  result.beside_guessing =
      result.error / (1 - std::ranges::max(column_means(executor, prior, columns)) + 1e-9);
  const LabelCounts counts = label_counts(executor, given, likeliest_of(executor, prior, given));
  std::vector<double> commonest(counts.sizes.size());
  counts.each([&](Index j, Index k, double count) {
    if (j != k) VectorView{commonest}[j] = std::max(VectorView{commonest}[j], count);
  });
  for (Index j = 0; j < given.classes(); ++j) {
    const double own = counts.right(j);
    const double most = VectorView{commonest}[j];
    // The commonest of many labels stands out by chance alone, and that much is taken off. A set's
    // shares vary less than whole labels do.
    const auto others = static_cast<double>(given.classes() - 1);
    const double usual = std::max(counts.size(j) - own - most, 0.0) / std::max(others - 1, 1.0);
    const double other =
        std::max(most - std::sqrt(2 * std::log(others) * given.sharpness() * usual), usual);
    // Among very many classes, each may have too few rows for any lead to be significant.
    const bool too_close = own - other < 2 * std::sqrt(given.sharpness() * (own + other)) &&
                           (!columns.listed() || other > 0.5 * own);
    if (other > 0.8 * own || too_close)
      result.arbitrary += counts.size(j) / static_cast<double>(given.labelled().size());
  }
  return result;
}

/// Fits the noise and the pool together, from the anchors' noise on. Returns the log-probability.
template <class E, class Noise>
double fit_by_em(const E& executor, const FitterOn<E>& fitter, const SharesOn<E>& given,
                 NoisyPool<Noise, SpaceOf<E>>& fit) {
  constexpr int most_turns = 20;
  fit.fit_noise_to(executor, given, anchors_of(executor, fit.prior, given));
  if (fitter.columns().listed()) fit.sharpen_pool(executor, fitter, given);
  fit.fit_by_anchors(executor, fitter, given, 2);
  double value = -infinity;
  for (int turn = 0; turn < most_turns; ++turn) {
    fit.fit_noise_by_em(executor, given, 3);
    const double before = std::exchange(value, fit.fit_pool(executor, fitter, given, 5));
    if (std::abs(value - before) < fitter.tolerance()) break;
  }
  return value;
}

/// Takes every label that is not its row's likeliest class for noise. Returns the log-probability.
template <class E, class Noise>
double fit_as_separate(const E& executor, const FitterOn<E>& fitter, const SharesOn<E>& given,
                       NoisyPool<Noise, SpaceOf<E>>& fit) {
  double value = 0;
  for (int turn = 0; turn < 2; ++turn) {
    fit.fit_noise_to(executor, given, likeliest_of(executor, fit.prior, given));
    if (turn == 0 && fitter.columns().listed()) fit.sharpen_pool(executor, fitter, given);
    value = fit.fit_pool(executor, fitter, given);
  }
  return value;
}

/// Whether a prior's anchors have its likeliest class as their label more often than the other rows
/// do, by four standard errors. If all that disagrees were noise, they would not.
template <class E>
bool anchors_agree_more(const E& executor, TableView<E> prior, TableView<E> anchors,
                        const SharesOn<E>& given) {
  const Index* labelled = given.labelled().data();
  const SetsView shares = given.view();
  const Columns columns = given.columns(prior);
  const TableView<E> named = left_columns(prior, columns.named(prior));
  const auto [marked, marked_sum, sum, squares] = executor.reduce(
      std::ssize(given.labelled()), prior.columns(), std::array<double, 4>{}, AddEach{},
      [=] CANDOR_KERNEL(Index n) {
        const Index top = top_class(local(named.row(labelled[n])));
        const double share = shares.weight(labelled[n], columns.class_at(labelled[n], top));
        const double mark = anchors(labelled[n], top);
        return std::array<double, 4>{mark, mark * share, share, share * share};
      });
  const auto rows = static_cast<double>(given.labelled().size());
  const double mean = sum / rows;
  const double variance = std::max(squares / rows - mean * mean, 0.0);
  return marked_sum - marked * mean > 4 * std::sqrt(variance * marked * (1 - marked / rows));
}

/// Whether other labels come at a nearly flat rate, as noise does beside a rare class. Overlap
/// fades with the distance from a border. So the surer half of the rows must have them 0.7 times as
/// often as all rows do, and each class's anchors must mostly have its label, both by two standard
/// errors.
template <class E>
bool has_noise_floor(const E& executor, TableView<E> prior, const SharesOn<E>& given) {
  const auto labels_of_anchors = [&](double share) {
    return label_counts(executor, given, anchors_of(executor, prior, given, share));
  };
  const LabelCounts surest = labels_of_anchors(anchor_share);
  for (Index j = 0; j < given.classes(); ++j) {
    if (surest.right(j) - std::sqrt(surest.size(j)) < 0.6 * surest.size(j)) return false;
  }
  const auto misses_among = [&](double share) {
    const LabelCounts counts = labels_of_anchors(share);
    double misses = 0;
    for (Index j = 0; j < given.classes(); ++j) misses += counts.size(j) - counts.right(j);
    return std::max(misses, 0.0);
  };
  const double in_half = misses_among(0.5);
  return 2 * (in_half - 2 * std::sqrt(in_half)) > 0.7 * misses_among(1);
}

/// Whether the classes that are listed for being likely have their rows' labels more often than
/// chance gives, by four standard errors. Unlike a likelihood, this rests on no `RestSpread`.
template <class E>
bool lists_beat_chance(const E& executor, const SharesOn<E>& given) {
  const Index* labelled = given.labelled().data();
  const SetsView labels = given.view();
  const Columns columns = given.columns();
  const auto share_memory = staged(executor, given.class_shares());
  const double* shares = share_memory.data();
  const auto [excess, variance] =
      executor.reduce(std::ssize(given.labelled()), columns.ranked, std::array<double, 2>{},
                      AddEach{}, [=] CANDOR_KERNEL(Index n) {
                        const Index i = labelled[n];
                        double chance = 0;
                        for (Index j = 0; j < columns.ranked; ++j)
                          chance += shares[columns.lists(i, j)];
                        double met = 0;
                        double squares = 0;
                        labels.each(i, [&](Index k, double share) {
                          met += columns.column_of(i, k) < columns.ranked ? share : 0;
                          squares += share * share;
                        });
                        return std::array{met - chance, squares * chance * (1 - chance)};
                      });
  return excess > 4 * std::sqrt(std::max(variance, 0.0));
}

/// What the offsets of overlap alone may gain, in nats, by fitting the wrong labels' chance
/// pattern. Sharp scores under noise leave that pattern alone, so noise does not have to match this
/// gain. A dense table may be small, and there the few labels that `prior` misses must not decide
/// for noise.
template <class E>
double chance_gain_of(const E& executor, TableView<E> prior, const SharesOn<E>& given) {
  const auto classes = static_cast<double>(given.classes());
  const double most = classes / 2 + 2 * std::sqrt(classes);
  if (given.columns(prior).listed()) return most;
  const auto rows = static_cast<double>(given.labelled().size());
  return std::min(most, 0.1 * rows * expected_error(executor, prior, given));
}

/// In nats, of which chance alone gives about a half for each fitted number.
template <class Space>
double clear_gain_of(const PoolFitter<Space>& fitter) {
  return fitter.columns().listed() ? 3 + 2 * fitter.tolerance() : 3;
}

/// Fits `clean` as if overlap alone explained the labels, and tells whether the scores are
/// informative. Returns the log-probability. Fits with noise go on from `start`.
template <class E, class Fit>
double fit_as_overlap(const E& executor, const FitterOn<E>& fitter, const SharesOn<E>& given,
                      Fit& clean, Fit& start) {
  const bool listed = fitter.columns().listed();
  const double informative_gain = 2 * clear_gain_of(fitter);
  clean.likelihood.resize(given.samples(), fitter.scores().front().columns());
  TransitionNoise{given.classes(), 1e-6}.likelihoods(executor, given, clean.likelihood);
  PoolFitter sizes_only = fitter;
  sizes_only.belief.weight_deviations = {0};
  // Shortlists mean large tables, where steps count. Single labels' shares are the likeliest sizes
  // already, and the steps from a weight of 0 are short.
  const double by_sizes = listed && !given.has_sets()
                              ? sizes_only.log_probability(executor, clean.likelihood, clean.pool)
                              : sizes_only.improve(executor, clean.likelihood, clean.pool);
  if (listed) clean.pool.weights = {0.5};
  const double by_overlap = fitter.improve(executor, clean.likelihood, clean.pool);
  fitter.probabilities(executor, clean.pool, clean.prior);
  clean.informative = by_overlap > by_sizes + informative_gain;

  if (clean.informative) {
    start.pool = clean.pool;
    transfer(executor, clean.prior, start.prior);
  } else if (listed) {
    // A rest is least exact under a weight near 0, which is all that many wrong labels leave a fit
    // without noise. So shortlists get a second chance.
    NoisyPool<TransitionNoise, SpaceOf<E>> noisy{{{1}, fitter.belief.mean.offsets},
                                                 TransitionNoise{given.classes(), 0.5}};
    const double with_scores = noisy.fit_pool(executor, fitter, given);
    Pool without{{0}, noisy.pool.offsets};
    clean.informative =
        with_scores > sizes_only.improve(executor, noisy.likelihood, without) + informative_gain;
    start.pool = std::move(noisy.pool);
    start.prior = std::move(noisy.prior);
  }
  if (listed) {
    clean.informative = clean.informative && lists_beat_chance(executor, given);
    // These have fitted the wrong labels' chance pattern, which a sparse matrix leaves alone.
    start.pool.offsets = fitter.belief.mean.offsets;
  }
  return by_overlap;
}

/// Fits the scores' weight, the offsets and the noise under three explanations of the labels:
/// overlap alone, noise alone, and both. The likelihood often cannot tell them apart. Noise then
/// stands only if it leaves the classes far apart or shows as a floor, and so is the simplest
/// account.
template <class E, class Noise, class Fit = NoiseFit<Noise, SpaceOf<E>>>
Fit fit_noise(const E& executor, TableView<E> scores, const SharesOn<E>& given,
              const Noise& untrained) {
  const PoolFitter fitter{executor, {scores}, given};
  const double clear_gain = clear_gain_of(fitter);
  Fit clean{{fitter.belief.mean, untrained}};
  Fit both{{fitter.belief.mean, untrained}, true, true};
  const double by_overlap = fit_as_overlap(executor, fitter, given, clean, both);

  if (clean.informative) {
    const double chance_gain = chance_gain_of(executor, clean.prior, given);
    const double to_match = by_overlap - chance_gain;
    // For a dense table `both` starts from the offsets that have that gain, and may keep it.
    const double kept_gain = fitter.columns().listed() ? 0 : chance_gain;
    Fit separate{{both.pool, untrained}, true, true, false, true};
    transfer(executor, both.prior, separate.prior);
    const double by_both = fit_by_em(executor, fitter, given, both);
    const double by_noise = fit_as_separate(executor, fitter, given, separate);
    // Its likelihood alone would not do: a large matrix takes in the scores' own confusions, and
    // gains by fitting the labels' chance patterns with them.
    if (by_noise > std::max(by_both - kept_gain, to_match) - clear_gain &&
        separation_of(executor, separate.prior, given).far_apart() &&
        !anchors_agree_more(executor, separate.prior,
                            anchors_of(executor, separate.prior, given, 0.7), given)) {
      // The likelihood is flat in the weight there, and the belief alone would keep it low.
      Fit sharper{{separate.pool, separate.noise}, true, true, false, true};
      PoolFitter doubled = fitter;
      doubled.belief.mean.weights = sharper.pool.weights = {2 * separate.pool.weights[0]};
      doubled.belief.weight_deviations = {0};
      return std::move(sharper.fit_pool(executor, doubled, given) > by_noise - 1 ? sharper
                                                                                 : separate);
    }
    const Separation separation = separation_of(executor, both.prior, given);
    both.overlapping = separation.overlapping();
    if (by_both > to_match - clear_gain && !separation.is_arbitrary()) {
      if (by_both > by_overlap + clear_gain || separation.far_apart()) return both;
      // EM stops short of a floor, since scores that were fitted to the labels show it as overlap.
      if (!both.overlapping && has_noise_floor(executor, separate.prior, given)) return separate;
    }
    clean.undecided = by_both > by_overlap + clear_gain / 3;
  }
  clean.fit_noise_by_em(executor, given, 1);
  return clean;
}

}  // namespace candor::detail
