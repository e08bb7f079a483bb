// The default on kinds of data that are common and easy to get wrong.

#include <functional>
#include <numeric>

#include <Eigen/Core>
#include <candor/candor.hpp>

#include "support/clouds.hpp"

namespace test {
namespace {

using candor::par;

/// Normal points, which `place` may move, and whose class it returns.
struct Drawn {
  using Place = std::function<Index(Index row, VectorView<float> point)>;

  Matrix<float> points;
  std::vector<Index> truth;
  std::vector<Index> labels;
  Index classes;

  Drawn(Index rows, Index columns, double noise, const Place& place, std::uint64_t seed = 1)
      : points(rows, columns) {
    candor::Random random{seed};
    std::generate_n(points.data(), rows * columns, [&] { return random.normal(); });
    for (Index i = 0; i < rows; ++i) truth.push_back(place(i, points.row(i)));
    classes = std::ranges::max(truth) + 1;
    labels = candor::symmetric_noise(par, truth, classes, {.rate = noise});
  }

  [[nodiscard]] candor::CandidateSets given() const { return {labels, classes}; }

  [[nodiscard]] double accuracy(const Matrix<float>& scores) const {
    double right = 0;
    for (Index i = 0; const Index label : truth) {
      right += candor::detail::top_class(scores.row(i++)) == label ? 1 : 0;
    }
    return right / static_cast<double>(truth.size());
  }

  /// Each row so many times, each copy moved by about `jitter`.
  [[nodiscard]] Drawn repeated(Index times, double jitter) const {
    Drawn result = *this;
    result.points.resize(times * points.rows(), points.columns());
    candor::Random random{9};
    for (Index i = 0; i < result.points.rows(); ++i) {
      for (Index j = 0; j < points.columns(); ++j) {
        result.points(i, j) =
            points(i % points.rows(), j) + static_cast<float>(jitter * random.normal());
      }
      if (i < points.rows()) continue;
      result.truth.push_back(VectorView{truth}[i % points.rows()]);
      result.labels.push_back(VectorView{labels}[i % points.rows()]);
    }
    return result;
  }

  /// Most wrong labels must be called wrong, and few others, and the rate must be right.
  void check_audit(const candor::LabelAudit& audit) const {
    double wrong = 0;
    double found = 0;
    double falsely = 0;
    for (std::size_t i = 0; i < truth.size(); ++i) {
      wrong += labels[i] != truth[i] ? 1 : 0;
      if (audit.rows[i].name() == "wrong") ++(labels[i] != truth[i] ? found : falsely);
    }
    const auto rows = static_cast<double>(truth.size());
    CHECK(found >= 0.8 * wrong);
    CHECK(falsely <= 0.01 * rows);
    check_within({audit.noise_rate, audit.wrong_share}, {wrong / rows, (found + falsely) / rows}, 0,
                 0.03);
  }

  void check_default(const Drawn& fresh, double least_accuracy,
                     const candor::HeldOutOptions& options = {}) const {
    const candor::EvidenceFit fit =
        candor::fit_evidence(par, points, candor::Evidence{given()}, options);
    check_audit(candor::audit_labels(par, fit.probabilities, given()));
    CHECK(fresh.accuracy(fit.classifier.probabilities(par, fresh.points)) >= least_accuracy);
  }
};

/// Moves a point along its class's own column.
Drawn::Place apart(float distance, const std::function<Index(Index)>& class_of) {
  return [=](Index row, VectorView<float> point) {
    point[class_of(row)] += distance;
    return class_of(row);
  };
}

Drawn::Place evenly(Index classes, float distance) {
  return apart(distance, [=](Index row) { return row % classes; });
}

void check_on(Index rows, Index columns, double noise, const Drawn::Place& place,
              double least_accuracy) {
  Drawn{rows, columns, noise, place}.check_default({1000, columns, 0, place, 2}, least_accuracy);
}

TEST_CASE("a rare class neither swallows the others nor is lost", "[estimation]") {
  const auto one_in = [](Index count) {
    return [=](Index row) -> Index { return row % count == 0 ? 1 : 0; };
  };
  check_on(1000, 4, 0, apart(3, one_in(50)), 0.99);
  check_on(1000, 4, 0.1, apart(4.5, one_in(20)), 0.99);
}

TEST_CASE("a long tail of classes comes out right", "[estimation]") {
  const auto halving = [](Index row) {
    return std::min<Index>(std::countr_one(static_cast<std::uint64_t>(row)), 6);
  };
  check_on(1000, 7, 0.1, apart(5, halving), 0.98);
}

TEST_CASE("copies and near copies do not vouch for each other", "[estimation]") {
  const auto [times, jitter] = GENERATE(table<Index, double>({{2, 0}, {30, 0}, {4, 0.05}}));
  Drawn{120, 16, 0.15, evenly(3, 5)}
      .repeated(times, jitter)
      .check_default({500, 16, 0, evenly(3, 5), 2}, 0.97);
}

TEST_CASE("the rows of a named group do not vouch for each other", "[estimation]") {
  // A group's rows share their label, and are too far apart to be near copies.
  const Drawn data = Drawn{100, 40, 0.15, evenly(2, 6)}.repeated(6, 0.7);
  candor::HeldOutOptions options;
  const candor::LabelAudit blind = candor::audit_labels(
      par, candor::held_out_probabilities(par, data.points, data.given()), data.given());
  CHECK(blind.noise_rate < 0.03);
  for (Index i = 0; i < 600; ++i) options.groups.push_back(i % 100);
  data.check_default({500, 40, 0, evenly(2, 6), 2}, 0.97, options);
}

TEST_CASE("stray cells and heavy tails do not flatten a column", "[estimation]") {
  Drawn data{400, 4, 0.1, evenly(3, 5)};
  data.points(7, 0) = data.points(300, 1) = -9999;
  data.check_default({500, 4, 0, evenly(3, 5), 2}, 0.98);

  check_on(
      1000, 4, 0,
      [](Index /*row*/, VectorView<float> x) -> Index {
        const bool large = x[0] + x[1] > 0;
        for (Index j = 0; j < x.size(); ++j) x[j] = std::exp(2 * x[j]);
        return large ? 1 : 0;
      },
      0.95);
}

TEST_CASE("curved classes are found in few columns, and among many", "[estimation]") {
  const auto quadrant = [](Index /*row*/, VectorView<float> x) -> Index {
    return x[0] * x[1] > 0 ? 1 : 0;
  };
  check_on(1500, 2, 0.1, quadrant, 0.93);
  check_on(1000, 15, 0, quadrant, 0.9);
}

TEST_CASE("rows of a few categories are separate records", "[estimation]") {
  check_on(
      600, 3, 0.1,
      [](Index /*row*/, VectorView<float> x) -> Index {
        for (Index j = 0; j < x.size(); ++j) x[j] = x[j] > 0 ? 1 : 0;
        return x[0] == x[1] ? 1 : 0;
      },
      1);
}

TEST_CASE("overlap is not taken for noise", "[estimation]") {
  check_on(1000, 5, 0, evenly(2, 0.7F), 0.62);
  check_on(600, 5, 0, evenly(3, 0), 0.25);

  // Nested classes look just like noise, so no row is called wrong.
  const Drawn nested{3000, 3, 0, [](Index row, VectorView<float> x) {
                       for (Index j = 0; j < x.size(); ++j)
                         x[j] *= 1 + 0.5F * static_cast<float>(row % 3);
                       return row % 3;
                     }};
  const auto held_out = candor::held_out_probabilities(par, nested.points, nested.given());
  CHECK(candor::audit_labels(par, held_out, nested.given()).wrong_share == 0);
}

TEST_CASE("among many classes, the overlap of similar ones is not added to the noise",
          "[estimation]") {
  // Six pairs that lie far apart. Within a pair, a sixth of the rows look like the other class.
  const Drawn data{900, 7, 0.15, [](Index row, VectorView<float> x) {
                     x[row % 12 / 2] += 8;
                     x[6] += row % 2 == 0 ? 1.0F : -1.0F;
                     return row % 12;
                   }};
  const auto held_out = candor::held_out_probabilities(par, data.points, data.given());
  check_within({candor::audit_labels(par, held_out, data.given()).noise_rate}, {0.15}, 0, 0.03);
}

TEST_CASE("one clear class does not make noise of two that nothing tells apart", "[estimation]") {
  check_on(
      600, 5, 0,
      [](Index row, VectorView<float> x) {
        if (row % 3 == 2) x[0] += 8;
        return row % 3;
      },
      0.6);
}

TEST_CASE("with as many columns as rows, a label does not come back to its row", "[estimation]") {
  const Drawn data{300, 300, 0.2, evenly(2, 5)};
  data.check_default({500, 300, 0, evenly(2, 5), 2}, 0.95);
}

TEST_CASE("training neither grows a rare class nor spoils the audit", "[consensus]") {
  const double noise = GENERATE(0.0, 0.1);
  const Drawn data{1000, 4, noise,
                   apart(4, [](Index row) -> Index { return row % 25 == 0 ? 1 : 0; })};
  auto method = candor::consensus(par, data.points, data.given());
  std::vector<Index> ids(1000);
  std::iota(ids.begin(), ids.end(), 0);
  Eigen::MatrixXf inputs = Eigen::MatrixXf::Ones(1000, 5);
  inputs.leftCols(4) = Eigen::Map<const Eigen::MatrixXf>{data.points.data(), 4, 1000}.transpose();
  Eigen::MatrixXf weights = Eigen::MatrixXf::Zero(5, 2);
  Eigen::MatrixXf gradient(1000, 2);
  for (Index epoch = 0; epoch < 30; ++epoch) {
    method.begin_epoch(par, {epoch, 30});
    for (int step = 0; step < 10; ++step) {
      method.step(par, ids, Eigen::MatrixXf{inputs * weights}, gradient);
      weights -= 0.2F * inputs.transpose() * gradient;
    }
  }
  CHECK(method.updater().trust() > 0);
  CHECK(data.accuracy(method.updater().posterior()) > 0.99);
  data.check_audit(candor::audit_labels(par, method));
}

}  // namespace
}  // namespace test
