#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <candor/cpu/parallel.hpp>

namespace trainer {

using candor::Index;

/// An `OutOfSamplePredictor` that is chosen at run time.
class Predictor {
 public:
  virtual ~Predictor() = default;

  /// What results call it.
  [[nodiscard]] virtual std::string name() const = 0;
  virtual void score(const candor::Parallel& executor, candor::MatrixView<const float> targets,
                     candor::MatrixView<float> scores) = 0;
};

using Predictors = std::vector<std::shared_ptr<Predictor>>;

/// Makes a client's own predictors. Each fold's rows are to be scored by a fit to the others'.
using MakePredictors = std::function<Predictors(const std::vector<std::vector<Index>>& folds)>;

}  // namespace trainer
