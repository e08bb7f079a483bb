// The out-of-sample predictors, and what they are given.

#include <Eigen/Cholesky>
#include <candor/candor.hpp>

#include "support/clouds.hpp"

namespace test {
namespace {

using candor::par;
using candor::RowGroups;

Eigen::MatrixXd in_double(MatrixView<const float> table) {
  return Eigen::MatrixXd::NullaryExpr(table.rows(), table.columns(),
                                      [&](Index i, Index j) { return table(i, j); });
}

TEST_CASE("groups are numbered by their first rows, and can be joined", "[estimation]") {
  const RowGroups groups{5, std::vector<Index>{9, -3, 9, 4, -3}};
  CHECK(groups.ids() == std::vector<Index>{0, 1, 0, 2, 1});
  CHECK(std::ranges::equal(groups[1], std::array{1, 4}));
  CHECK(groups.joined(RowGroups{5, std::vector<Index>{0, 1, 2, 7, 7}}).ids() ==
        std::vector<Index>{0, 1, 0, 1, 1});
  CHECK(RowGroups{3}.size() == 3);
  check_refused([] { return RowGroups{3, std::vector<Index>{1}}; }, "groups has 1 entries");
}

TEST_CASE("a product takes any strides, and more terms than one panel", "[estimation]") {
  const Eigen::MatrixXf a = Eigen::MatrixXf::Random(53, 1100);
  const Eigen::MatrixXf b = Eigen::MatrixXf::Random(1100, 19);
  Matrix<float> actual(53, 19);
  par.multiply(a, b, actual);
  check_close<float>(actual, Eigen::MatrixXd{a.cast<double>() * b.cast<double>()});
}

TEST_CASE("ridge regression predicts a group as a regression without it does", "[estimation]") {
  constexpr Index rows = 48;
  // Single rows, groups smaller than the number of columns, and larger ones.
  const Index size = GENERATE(1, 4, 12);
  const Clouds clouds{rows, 3, 0.6};
  const Eigen::MatrixXd x = in_double(clouds.points);
  const Matrix<float> targets = clouds.sure_of(clouds.truth, 1);
  const Eigen::MatrixXd y = in_double(targets);
  const auto solve = [](const Eigen::MatrixXd& from, const Eigen::MatrixXd& to, double penalty) {
    Eigen::MatrixXd gram = from.transpose() * from;
    gram.diagonal().array() += penalty;
    return Eigen::MatrixXd{gram.llt().solve(from.transpose() * to)};
  };
  const auto validation_error = [&](double penalty) {
    const double freedom = rows - solve(x, x, penalty).trace();
    return (y - x * solve(x, y, penalty)).squaredNorm() / (freedom * freedom);
  };
  std::vector penalties{x.squaredNorm() * 0.01 / rows};
  while (penalties.size() < 9) penalties.push_back(4 * penalties.back());
  const double penalty = std::ranges::min(penalties, {}, validation_error);
  CHECK(penalty > penalties.front());

  std::vector<Index> ids;
  Eigen::MatrixXd expected = y;
  for (Index i = 0; i < rows; ++i) {
    ids.push_back(i / size);
    Eigen::MatrixXd others = x;
    others.middleRows(i / size * size, size).setZero();
    expected.row(i) = x.row(i) * solve(others, y, penalty);
  }
  candor::detail::RidgeRegression ridge{par, clouds.points, RowGroups{rows, ids}, rows};
  const candor::detail::RidgeTargets source{
      targets.columns(), [&](std::span<const Index> places, candor::MatrixView<float> output) {
        for (Index n = 0; const Index i : places)
          std::copy_n(&targets(i, 0), targets.columns(), &output(n++, 0));
      }};
  auto fit = ridge.fit_to_leave_out(par, source);
  std::vector<Index> all(ids.size());
  std::iota(all.begin(), all.end(), 0);
  Matrix<float> actual(rows, targets.columns());
  ridge.predict_left_out(par, fit, source, all, actual);
  check_close<float>(actual, expected);
}

TEST_CASE("a neighbour outside the group votes with the weight 1 / (rank + 5)", "[estimation]") {
  const Matrix<float> points{{0.0F}, {0.1F}, {0.3F}, {0.7F}};
  const Matrix<float> targets{{1, 0}, {1, 0}, {0, 1}, {1, 0}};
  const RowGroups groups{4, std::vector<Index>{0, 0, 1, 2}};
  Matrix<float> scores(4, 2);
  candor::NeighbourPredictor{par, {points, RowGroups{4}, groups}, {.k = 2}}.score(par, targets,
                                                                                  scores);
  check_close<float>(scores.row(0),
                     {std::log(5.0 / 11 / 0.75 + 0.05), std::log(6.0 / 11 / 0.25 + 0.05)});
}

TEST_CASE("a kernel model scores new rows by exp(-distance / width)", "[estimation]") {
  const Clouds clouds{90, 3};
  const RowGroups alone{90};
  const candor::RidgeModel model = candor::KernelPredictor{par, {clouds.points, alone, alone}}.fit(
      par, clouds.sure_of(clouds.truth, 1));
  const Eigen::MatrixXd x = in_double(clouds.points);
  const Eigen::MatrixXd centres = in_double(model.basis().centres);
  REQUIRE(centres.rows() == 45);
  Eigen::MatrixXd design = Eigen::MatrixXd::Ones(90, 46);
  double nearest = 1;
  for (Index i = 0; i < 90; ++i) {
    const Eigen::VectorXd distances = (centres.rowwise() - x.row(i)).rowwise().norm();
    design.row(i).head(45) = (-distances / model.basis().width).array().exp();
    nearest = std::min(nearest, distances.minCoeff());
  }
  const Matrix<float> scores = model.scores(par, clouds.points);
  check_close<float>(scores, Eigen::MatrixXd{design * in_double(model.coefficients())});
  CHECK(clouds.accuracy(scores) == 1);
  // No centre is a training row.
  CHECK(nearest > 0.05);
}

TEST_CASE("a tail map leaves ordinary columns, and draws in the others", "[estimation]") {
  candor::Random random{3};
  std::vector<double> normal(500);
  std::ranges::generate(normal, [&] { return random.normal(); });
  CHECK(candor::TailMap::fit(normal)(-9999) == -9999);
  CHECK(candor::TailMap::fit({0, 0, 0, 0, 255})(255) == 255);

  // One stray cell, or a code in every fifth.
  std::vector<double> coded = normal;
  for (std::size_t i = 0, step = GENERATE(500U, 5U); i < coded.size(); i += step) coded[i] = -9999;
  const auto map = candor::TailMap::fit(coded);
  CHECK(map(-9999) < map(-2));
  CHECK(map(1) - map(-9999) < 4 * (map(1) - map(-1)));

  std::vector<double> amounts = normal;
  for (double& x : amounts) x = std::exp(2 * x);
  const auto bent = candor::TailMap::fit(amounts);
  check_within({(bent(std::exp(2)) - bent(1)) / (bent(1) - bent(std::exp(-2)))}, {1.0}, 0, 0.25);
}

RowGroups copies_in(const Matrix<float>& points, const std::vector<Index>& labels, Index classes) {
  return candor::prepare_points(par, points, candor::LabelShares{{labels, classes}}).copies;
}

TEST_CASE("copies and near copies are found", "[estimation]") {
  const double jitter = GENERATE(0.0, 0.01);
  const Clouds clouds{100, 10};
  Matrix<float> points(300, clouds.points.columns());
  std::vector<Index> labels;
  std::vector<Index> expected;
  candor::Random random{4};
  for (Index i = 0; i < 300; ++i) {
    labels.push_back(i % 10);
    expected.push_back(i % 100);
    for (Index j = 0; j < points.columns(); ++j) {
      points(i, j) = clouds.points(i % 100, j) + static_cast<float>(jitter * random.normal());
    }
  }
  CHECK(copies_in(points, labels, 10).ids() == expected);
}

TEST_CASE("neither a common value nor a small, tight class is a set of copies", "[estimation]") {
  const Clouds tight{100, 20, 0.01};
  CHECK(copies_in(tight.points, tight.truth, 20).size() == 100);

  Matrix<float> bits(160, 5);
  std::vector<Index> labels;
  for (Index i = 0; i < 160; ++i) {
    labels.push_back(i % 2);
    for (Index j = 0; j < 5; ++j) bits(i, j) = static_cast<float>(i / (Index{1} << j) % 2);
  }
  CHECK(copies_in(bits, labels, 2).size() == 160);
}

}  // namespace
}  // namespace test
