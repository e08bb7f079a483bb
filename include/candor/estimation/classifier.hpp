#pragma once

#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/estimation/feature_map.hpp"
#include "candor/estimation/pool.hpp"
#include "candor/estimation/ridge_predictor.hpp"

namespace candor {

/// The pool of a ridge and a kernel model, which predicts new rows. It holds fitted parameters, and
/// no copy of a training row. `fit_held_out` makes it.
class PooledClassifier {
 public:
  PooledClassifier() = default;

  /// @cond
  PooledClassifier(FeatureMap map, RidgeModel ridge, RidgeModel kernel, std::vector<double> offsets)
      : map_{std::move(map)},
        ridge_{std::move(ridge)},
        kernel_{std::move(kernel)},
        pool_{{1, 1}, std::move(offsets)} {}
  /// @endcond

  [[nodiscard]] Index columns() const { return map_.inputs(); }
  [[nodiscard]] Index classes() const { return std::ssize(pool_.offsets); }

  /// The N x K class probabilities of N rows like the training rows' embeddings.
  template <Executor E, MatrixLike Embeddings>
  [[nodiscard]] Matrix<float> probabilities(const E& executor, const Embeddings& embeddings) const {
    constexpr std::string_view where = "PooledClassifier";
    const auto rows = detail::input_matrix(embeddings);
    detail::check_shape(where, "embeddings", rows, {rows.rows(), columns()});
    detail::check_values(where, "embeddings", rows, detail::finite);
    const Matrix<float> points = map_.points(executor, rows);
    Matrix<float> result = ridge_.scores(executor, points);
    pool_.probabilities(executor, {result, kernel_.scores(executor, points)}, result);
    return result;
  }

  template <Executor E>
  void save(const E& executor, CheckpointWriter& out) const {
    out.write("policy", "PooledClassifier");
    out.write("offsets", pool_.offsets);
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
    return {std::move(map), std::move(ridge), std::move(kernel), std::move(offsets)};
  }

 private:
  FeatureMap map_;
  RidgeModel ridge_;
  RidgeModel kernel_;
  Pool pool_;
};

}  // namespace candor
