#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/core/matrix.hpp"
#include "candor/core/random.hpp"
#include "candor/core/value_checks.hpp"

// Simulated wrong labels, for experiments. A row's outcome depends on the seed and that row alone.
namespace candor {

/// For `symmetric_noise`, `asymmetric_noise` and `instance_dependent_noise`.
struct LabelNoiseOptions {
  /// In [0, 1]: the chance that a label changes.
  double rate = 0;
  std::uint64_t seed = 0;
};

/// For `transition_noise`.
struct TransitionNoiseOptions {
  std::uint64_t seed = 0;
};

namespace detail {

/// The new labels `relabel(row, label, random)`.
template <class E, class S, class Relabel>
std::vector<Index> relabelled(std::string_view where, const E& executor, const S& labels,
                              Index classes, std::uint64_t seed, Index cost, Relabel relabel) {
  const auto truth = input_vector(labels);
  check_indices(where, "labels", truth, checked_classes(where, classes));
  std::vector<Index> result(static_cast<std::size_t>(truth.size()));
  const VectorView<Index> noisy{result};
  executor.for_each(
      truth.size(),
      [&](Index i) {
        Random random = random_for(Stream::label_noise, seed, i);
        noisy[i] = relabel(i, static_cast<Index>(truth[i]), random);
      },
      cost);
  return result;
}

/// A class other than `label`, from the softmax of `weights * x`: the highest score plus Gumbel
/// noise.
template <class T>
Index draw_other_class(VectorView<const T> x, const Matrix<double>& weights, Index label,
                       Random& random) {
  double best = -infinity;
  Index drawn = (label + 1) % weights.rows();
  for (Index k = 0; k < weights.rows(); ++k) {
    double score = -std::log(-std::log(random.uniform()));
    for (Index f = 0; f < x.size(); ++f) score += static_cast<double>(x[f]) * weights(k, f);
    if (k != label && score > best) {
      best = score;
      drawn = k;
    }
  }
  return drawn;
}

inline void check_flip_rate(std::string_view where, double rate, Index classes) {
  checked(where, "rate", rate, unit_interval);
  if (classes < 2) fail(where, "a label can be wrong only among 2 classes or more, not ", classes);
}

}  // namespace detail

/// Returns a copy of `labels` with simulated errors. With the chance `rate`, a label becomes one of
/// the other classes, all equally likely. A row's outcome depends only on the seed and that row.
/// @code
/// const auto noisy = candor::symmetric_noise(candor::par, labels, K, {.rate = 0.4, .seed = 1});
/// @endcode
template <Executor E, VectorLike S>
std::vector<Index> symmetric_noise(const E& executor, const S& labels, Index classes,
                                   LabelNoiseOptions options) {
  constexpr std::string_view where = "symmetric_noise";
  detail::check_flip_rate(where, options.rate, classes);
  return detail::relabelled(where, executor, labels, classes, options.seed, 4,
                            [&](Index, Index label, Random& random) {
                              if (random.uniform() >= options.rate) return label;
                              return (label + 1 + random.below(classes - 1)) % classes;
                            });
}

/// Returns a copy of `labels` in which, with the chance `rate`, a label y becomes `class_map[y]`.
/// The map has K entries. A class that maps to itself keeps its labels.
/// @code
/// const std::vector<int> class_map{0, 2, 1};  // Classes 1 and 2 are mistaken for each other.
/// const auto noisy = candor::asymmetric_noise(candor::par, labels, class_map, {.rate = 0.3});
/// @endcode
template <Executor E, VectorLike S, VectorLike Map>
std::vector<Index> asymmetric_noise(const E& executor, const S& labels, const Map& class_map,
                                    LabelNoiseOptions options) {
  constexpr std::string_view where = "asymmetric_noise";
  const auto map = detail::input_vector(class_map);
  detail::check_flip_rate(where, options.rate, map.size());
  detail::check_indices(where, "class_map", map, map.size());
  return detail::relabelled(
      where, executor, labels, map.size(), options.seed, 4,
      [&](Index, Index label, Random& random) {
        return random.uniform() < options.rate ? static_cast<Index>(map[label]) : label;
      });
}

/// Returns a copy of `labels` in which a label j becomes k with the chance `transition(j, k)`. The
/// matrix is K x K. Throws `InvalidArgument` unless each of its rows sums to 1.
/// @code
/// const candor::Matrix<double> transition{{0.9, 0.1}, {0.3, 0.7}};
/// const auto noisy = candor::transition_noise(candor::par, labels, transition);
/// @endcode
template <Executor E, VectorLike S, MatrixLike Transition>
std::vector<Index> transition_noise(const E& executor, const S& labels,
                                    const Transition& transition,
                                    TransitionNoiseOptions options = {}) {
  constexpr std::string_view where = "transition_noise";
  const auto matrix = detail::input_matrix(transition);
  const Index classes = matrix.rows();
  detail::check_shape(where, "transition", matrix, {classes, classes});
  detail::check_values(where, "transition", matrix, detail::unit_interval);
  for (Index j = 0; j < classes; ++j) {
    double total = 0;
    for (Index k = 0; k < classes; ++k) total += static_cast<double>(matrix(j, k));
    if (std::abs(total - 1) > 1e-4) {
      detail::fail(where, "transition[", j, "] sums to ", total, ", but must sum to 1");
    }
  }
  return detail::relabelled(where, executor, labels, classes, options.seed, classes,
                            [&](Index, Index label, Random& random) {
                              return detail::draw_index(matrix.row(label), random);
                            });
}

/// Returns a copy of `labels` with simulated errors that depend on `features` (N x d). Each label
/// changes with its own chance, drawn from a normal distribution around `rate` with the deviation
/// 0.1, truncated to [0, 1]. For a row x of class y, the new class is drawn from the softmax of x
/// W_y over the other classes, where W_y is a standard normal d x K matrix (Xia et al. 2020).
/// @code
/// const auto noisy =
///     candor::instance_dependent_noise(candor::par, features, labels, K, {.rate = 0.2});
/// @endcode
template <Executor E, MatrixLike Features, VectorLike S>
std::vector<Index> instance_dependent_noise(const E& executor, const Features& features,
                                            const S& labels, Index classes,
                                            LabelNoiseOptions options) {
  constexpr std::string_view where = "instance_dependent_noise";
  const auto x = detail::input_matrix(features);
  const auto truth = detail::input_vector(labels);
  detail::check_flip_rate(where, options.rate, classes);
  detail::check_size(where, "labels", truth, x.rows());
  detail::check_values(where, "features", x, detail::finite);

  // First mark the rows that flip, then make one class's matrix at a time.
  constexpr Index flips = -1;
  std::vector<Index> result = detail::relabelled(where, executor, labels, classes, options.seed, 16,
                                                 [&](Index, Index label, Random& random) {
                                                   double chance = -1;
                                                   while (!detail::unit_interval.contains(chance)) {
                                                     chance = options.rate + 0.1 * random.normal();
                                                   }
                                                   return random.uniform() < chance ? flips : label;
                                                 });
  const VectorView<Index> noisy{result};
  Matrix<double> weights(classes, x.columns());
  std::vector<Index> rows;
  for (Index label = 0; label < classes; ++label) {
    rows.clear();
    for (Index i = 0; i < noisy.size(); ++i) {
      if (noisy[i] == flips && static_cast<Index>(truth[i]) == label) rows.push_back(i);
    }
    if (rows.empty()) continue;
    const auto make_weights = [&](Index k) {
      Random random = detail::random_for(detail::Stream::noise_weights, options.seed, label, k);
      for (Index f = 0; f < x.columns(); ++f) weights(k, f) = random.normal();
    };
    executor.for_each(classes, make_weights, 16 * x.columns());
    const auto flip = [&](Index r) {
      const Index i = rows[static_cast<std::size_t>(r)];
      Random random = detail::random_for(detail::Stream::label_noise, options.seed, i, 1);
      noisy[i] = detail::draw_other_class(x.row(i), weights, label, random);
    };
    executor.for_each(std::ssize(rows), flip, classes * x.columns());
  }
  return result;
}

}  // namespace candor
