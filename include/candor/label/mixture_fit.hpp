#pragma once

#include "candor/core/config.hpp"

namespace candor {

/// For `fit_loss_mixture`.
struct LossMixtureOptions {
  /// Fits two Gaussians for each given label, so that a hard class whose losses are all high is not
  /// taken for wrong as a whole.
  bool per_class = false;
  /// Under `per_class`, a label with fewer rows counts as not `separated`, since a few losses
  /// always fall into two groups.
  Index min_class_rows = 20;
  /// At least 1: the most rounds of EM.
  Index max_rounds = 20;
  /// At least 0: EM stops once the mean log-likelihood gains less than this.
  double tolerance = 0.01;
  /// At least 1e-12: added to each variance.
  double added_variance = 5e-4;
};

/// One component of a `MixtureFit`. Its `weight` is its share of the rows.
struct Gaussian {
  double weight = 0;
  double mean = 0;
  double variance = 0;

  friend bool operator==(const Gaussian&, const Gaussian&) = default;
};

/// Two Gaussians, on the losses scaled to [0, 1].
struct MixtureFit {
  /// The component with the lower mean, which stands for right labels.
  Gaussian low;
  /// The component with the higher mean, which stands for wrong labels.
  Gaussian high;
  /// Whether their density has two peaks. If not, no row is taken for wrong.
  bool separated = false;
  /// How many rounds of EM were run.
  Index rounds = 0;

  friend bool operator==(const MixtureFit&, const MixtureFit&) = default;
};

}  // namespace candor
