#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "candor/core/matrix.hpp"
#include "candor/label/detail/label_shares.hpp"

// A transition matrix from anchors: the rows that a prior is surest belong to a class. They stand
// in for that class, so their labels show how it is labelled.
namespace candor::detail {

/// For each class, its anchors.
using Anchors = std::vector<std::vector<Index>>;

/// Up to 30% of each class. A weak prior is right about fewer, so it takes the share of which,
/// with two standard errors to spare, the fewest lack their class among their labels. `reach`, from
/// 0 to 1, then widens that share toward the whole class.
CANDOR_NOINLINE inline Anchors find_anchors(MatrixView<const float> prior, const LabelShares& given,
                                            double reach) {
  constexpr double most = 0.3;
  const auto count_of = [](double share, double mass) {
    return static_cast<std::size_t>(std::ceil(share * mass));
  };
  Anchors anchors(static_cast<std::size_t>(given.classes()));
  std::vector<double> masses;
  std::vector<std::pair<float, Index>> ranked;
  for (Index j = 0; j < given.classes(); ++j) {
    double& mass = masses.emplace_back();
    ranked.clear();
    for (const Index i : given.labelled()) {
      ranked.emplace_back(-prior(i, j), i);
      mass += prior(i, j);
    }
    // A prior may round to just above 1.
    mass = std::min(mass, static_cast<double>(ranked.size()));
    const auto end = ranked.begin() + static_cast<Index>(count_of(std::lerp(most, 1, reach), mass));
    std::partial_sort(ranked.begin(), end, ranked.end());
    for (auto row = ranked.begin(); row != end; ++row)
      VectorView{anchors}[j].push_back(row->second);
  }

  const auto bound_on_misses = [&](double share) {
    double rows = 0;
    double missed = 0;
    for (std::size_t j = 0; j < anchors.size(); ++j) {
      for (std::size_t n = 0; n < count_of(share, masses[j]); ++n) {
        ++rows;
        missed += given.support().contains(anchors[j][n], static_cast<Index>(j)) ? 0 : 1;
      }
    }
    return rows == 0 ? 1 : (missed + 2 * std::sqrt(missed * (1 - missed / rows) + 1)) / rows;
  };
  const double share = std::lerp(
      std::ranges::min({most, most / 2, most / 4, most / 8}, {}, bound_on_misses), 1, reach);
  for (std::size_t j = 0; j < anchors.size(); ++j) anchors[j].resize(count_of(share, masses[j]));
  return anchors;
}

/// Noise that is the same for every class and every wrong label.
struct UniformNoise {
  double right;
  Index classes;

  double operator()(Index j, Index k) const {
    return j == k ? right : (1 - right) / static_cast<double>(classes - 1);
  }
};

/// Turns counts of (true class, label) into a transition matrix, and returns the share of right
/// labels. It is drawn toward uniform noise as far as chance explains the departures from that.
inline double shrink_to_transition(MatrixView<double> counts) {
  const Index classes = counts.rows();
  std::vector<double> sizes(static_cast<std::size_t>(classes));
  const VectorView size{sizes};
  double right = 0.5;
  double all = 1;
  for (Index j = 0; j < classes; ++j) {
    for (Index k = 0; k < classes; ++k) size[j] += counts(j, k);
    right += counts(j, j);
    all += size[j];
  }
  const UniformNoise uniform{right / all, classes};
  double chi_squared = 0;
  for (Index j = 0; j < classes; ++j) {
    for (Index k = 0; k < classes && size[j] > 0; ++k) {
      const double expected = size[j] * uniform(j, k);
      chi_squared += (counts(j, k) - expected) * (counts(j, k) - expected) / expected;
    }
  }
  const auto freedom = static_cast<double>(classes * (classes - 1) - 1);
  const double pull = chi_squared > 2 * freedom ? 2 * freedom / chi_squared : 1;
  for (Index j = 0; j < classes; ++j) {
    for (Index k = 0; k < classes; ++k) {
      counts(j, k) = std::lerp((counts(j, k) + uniform(j, k)) / (size[j] + 1), uniform(j, k), pull);
    }
  }
  return uniform.right;
}

/// A row's labels are taken for one noisy label among distractors. Which one that is, EM finds out.
CANDOR_NOINLINE inline Matrix<double> transition_from_anchors(MatrixView<const float> prior,
                                                              const LabelShares& given,
                                                              double reach) {
  const Index classes = given.classes();
  Matrix<double> transition(classes, classes, 1);
  if (classes == 1) return transition;
  const Anchors anchors = find_anchors(prior, given, reach);
  double right = 0;
  for (int round = 0; round < 100; ++round) {
    Matrix<double> counts(classes, classes);
    for (Index j = 0; j < classes; ++j) {
      for (const Index i : VectorView{anchors}[j]) {
        double total = 0;
        given.each(i, [&](Index k, double share) { total += share * transition(j, k); });
        given.each(
            i, [&](Index k, double share) { counts(j, k) += share * transition(j, k) / total; });
      }
    }
    const double before = std::exchange(right, shrink_to_transition(counts));
    transition = std::move(counts);
    if (std::abs(right - before) < 1e-4) break;
  }
  return transition;
}

}  // namespace candor::detail
