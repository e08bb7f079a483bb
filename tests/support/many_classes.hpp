#pragma once

#include <algorithm>
#include <vector>

#include <candor/candor.hpp>

#include "support/training.hpp"

namespace test {

/// Normal classes in eight dimensions, sorted by class, and each row's exact chances of them.
struct ManyClasses {
  static constexpr Index dimensions = 8;

  Index rows;
  Index classes;
  Matrix<float> points{Matrix<float>(rows, dimensions)};
  Matrix<float> chances{Matrix<float>(rows, classes)};
  std::vector<Index> truth{};
  std::vector<Index> labels{};

  /// A wrong label names the next class as often as `paired` says, and else any other.
  ManyClasses(Index count, Index kinds, double spread, double rate, double paired)
      : rows{count}, classes{kinds} {
    candor::Random random{3};
    Matrix<float> centres(classes, dimensions);
    std::generate_n(centres.data(), classes * dimensions, [&] { return spread * random.normal(); });
    for (Index i = 0; i < rows; ++i) {
      const Index own = truth.emplace_back(i * classes / rows);
      const Index step = random.uniform() < paired ? 1 : 1 + random.below(classes - 1);
      labels.push_back(random.uniform() < rate ? (own + step) % classes : own);
      for (Index d = 0; d < dimensions; ++d)
        points(i, d) = centres(own, d) + static_cast<float>(random.normal());
      for (Index j = 0; j < classes; ++j) {
        for (Index d = 0; d < dimensions; ++d)
          chances(i, j) += centres(j, d) * (points(i, d) - centres(j, d) / 2);
      }
    }
    candor::probabilities(candor::par, candor::CrossEntropy{}, chances, chances);
  }

  [[nodiscard]] candor::CandidateSets given() const { return {labels, classes}; }

  [[nodiscard]] double share(auto holds) const {
    double count = 0;
    for (Index i = 0; i < rows; ++i) count += holds(i, VectorView{truth}[i]) ? 1 : 0;
    return count / static_cast<double>(rows);
  }

  [[nodiscard]] double accuracy(const Matrix<float>& table) const {
    return share(
        [&](Index i, Index own) { return candor::detail::top_class(table.row(i)) == own; });
  }

  [[nodiscard]] double accuracy(const candor::LabelAudit& audit) const {
    return share([&](Index i, Index own) { return VectorView{audit.rows}[i].suggested == own; });
  }
};

}  // namespace test
