#pragma once

#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/estimation/feature_map.hpp"
#include "candor/estimation/pool.hpp"
#include "candor/estimation/ridge_predictor.hpp"

namespace candor {

/// Predicts the classes of new rows, by the pool of a ridge model, a kernel model and any further
/// predictors. `fit_evidence` makes it. It holds no copy of a training row, and `save_checkpoint`
/// stores it.
///
/// @code
/// const auto fit = candor::fit_evidence(candor::par, embeddings, candor::Evidence{{labels, K}});
/// const candor::PooledClassifier& classifier = fit.classifier;
/// const candor::Matrix<float> predicted = classifier.probabilities(candor::par, queries);
/// @endcode
class PooledClassifier {
 public:
  PooledClassifier() = default;

  /// @cond
  PooledClassifier(FeatureMap map, RidgeModel ridge, RidgeModel kernel, std::vector<double> offsets,
                   const std::vector<double>& further_weights = {})
      : map_{std::move(map)},
        ridge_{std::move(ridge)},
        kernel_{std::move(kernel)},
        pool_{{1, 1}, std::move(offsets)} {
    pool_.weights.insert(pool_.weights.end(), further_weights.begin(), further_weights.end());
  }
  /// @endcond

  [[nodiscard]] Index columns() const { return map_.inputs(); }
  [[nodiscard]] Index classes() const { return std::ssize(pool_.offsets); }

  /// The weight of each further predictor that `fit_evidence` was given.
  [[nodiscard]] std::vector<double> further_weights() const {
    return {pool_.weights.begin() + 2, pool_.weights.end()};
  }

  /// The N x K class probabilities of N rows like the training rows' embeddings. `further` has each
  /// further predictor's scores of these rows, from the fit of its last `score`.
  template <Executor E, MatrixLike Embeddings>
  [[nodiscard]] Matrix<float> probabilities(const E& executor, const Embeddings& embeddings,
                                            ScoreTables further = {}) const {
    constexpr std::string_view where = "PooledClassifier";
    const auto rows = detail::input_matrix(embeddings);
    detail::check_shape(where, "embeddings", rows, {rows.rows(), columns()});
    detail::check_values(where, "embeddings", rows, detail::finite);
    detail::check_size(where, "further", VectorView{further}, std::ssize(pool_.weights) - 2);
    const Matrix<float> points = map_.points(executor, rows);
    Matrix<float> result = ridge_.scores(executor, points);
    const Matrix<float> curved = kernel_.scores(executor, points);
    further.insert(further.begin(), {result, curved});
    pool_.probabilities(executor, further, result);
    return result;
  }

  template <Executor E>
  void save(const E& executor, CheckpointWriter& out) const {
    out.write("policy", "PooledClassifier");
    out.write("offsets", pool_.offsets);
    if (pool_.weights.size() > 2) out.write("further_weights", further_weights());
    out.save(executor, "map", map_);
    out.save(executor, "ridge", ridge_);
    out.save(executor, "kernel", kernel_);
  }

  /// It takes the saved one's size, so an empty one can load any.
  template <Executor E>
  void load(const E& /*executor*/, CheckpointReader& in) {
    in.assign(*this, read(in, ""));
  }

  /// The classifier that was saved as the part `name`, which is empty or ends with a slash.
  static PooledClassifier read(CheckpointReader& in, const std::string& name) {
    in.expect(name + "policy", "PooledClassifier");
    auto offsets = in.read<std::vector<double>>(name + "offsets", detail::within(detail::finite));
    if (offsets.empty()) in.refuse(name + "offsets", "is empty");
    FeatureMap map = FeatureMap::read(in, name + "map/");
    RidgeModel ridge = RidgeModel::read(in, name + "ridge/", map.outputs(), std::ssize(offsets));
    RidgeModel kernel = RidgeModel::read(in, name + "kernel/", map.outputs(), std::ssize(offsets));
    const std::string record = name + "further_weights";
    const auto further =
        in.has(record) ? in.read<std::vector<double>>(record, detail::within(detail::non_negative))
                       : std::vector<double>{};
    return {std::move(map), std::move(ridge), std::move(kernel), std::move(offsets), further};
  }

 private:
  FeatureMap map_;
  RidgeModel ridge_;
  RidgeModel kernel_;
  Pool pool_{{1, 1}, {}};
};

}  // namespace candor
