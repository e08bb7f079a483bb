#pragma once

#include <cstdint>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include <candor/checkpoint.hpp>
#include <candor/estimation/row_groups.hpp>

#include "trainer/predictor.hpp"

// Boosted trees, for a program that may be built without them. It links trees.cpp or no_trees.cpp.
namespace trainer {

/// They also score new rows, by the fit of their last `score`.
class Trees : public Predictor {
 public:
  [[nodiscard]] std::string name() const final { return "boosted trees"; }

  [[nodiscard]] virtual candor::Matrix<float> scores_of(
      candor::MatrixView<const float> new_rows) const = 0;
  virtual void save(const candor::Parallel& executor, candor::CheckpointWriter& out) const = 0;
};

/// Trees that are yet to be fitted, while `inputs` last. A build without them says so, and returns
/// null.
std::shared_ptr<Trees> make_trees(candor::MatrixView<const float> inputs,
                                  const std::vector<Index>& categorical,
                                  const candor::RowGroups& groups, std::uint64_t seed,
                                  std::ostream& log);

/// Those that were saved as `part`. It refuses them if they are of another size, or the build has
/// none.
std::shared_ptr<const Trees> read_trees(candor::CheckpointReader& in, const std::string& part,
                                        Index inputs, Index classes);

}  // namespace trainer
