#include <sstream>

#include <candor/candor.hpp>
#include <candor/interop/xgboost.hpp>

#include "manual/xgboost.hpp"
#include "support/clouds.hpp"

namespace test {
namespace {

using candor::BoostedTreePredictor;
using candor::par;
using candor::RowGroups;

/// The class follows from a category whose number says nothing, and from whether a cell is a gap.
struct GapsAndCategories {
  Matrix<float> table;
  Matrix<float> targets;
  std::vector<Index> truth;

  GapsAndCategories(Index rows, Index classes, std::uint64_t seed)
      : table(rows, 3), targets(rows, classes) {
    candor::Random random{seed};
    for (Index i = 0; i < rows; ++i) {
      const Index category = random.below(24);
      const Index gap = random.below(2);
      table(i, 0) = static_cast<float>(random.normal());
      table(i, 1) = static_cast<float>(category);
      table(i, 2) = static_cast<float>(gap == 1 ? nan : random.normal());
      truth.push_back(gap == 1 && category % 4 == 0 ? 1 : category % classes);
      targets(i, truth.back()) = 1;
    }
  }

  [[nodiscard]] double accuracy(const Matrix<float>& scores) const {
    return accuracy_of(scores, truth);
  }
};

TEST_CASE("trees learn from gaps and categories, on any number of threads", "[xgboost]") {
  const Index classes = GENERATE(2, 3);
  const GapsAndCategories data{600, classes, 1};
  BoostedTreePredictor trees{data.table, RowGroups{600}, {.categorical = {1}}};
  Matrix<float> scores(600, classes);
  Matrix<float> on_one_thread(600, classes);
  trees.score(candor::seq, data.targets, on_one_thread);
  trees.score(par, data.targets, scores);
  CHECK(data.accuracy(scores) > 0.99);
  CHECK(scores == on_one_thread);

  std::stringstream file;
  candor::save_checkpoint(par, trees.model(), file);
  candor::BoostedTrees loaded;
  candor::load_checkpoint(par, loaded, file);
  const GapsAndCategories fresh{300, classes, 2};
  CHECK(fresh.accuracy(loaded.scores(par, fresh.table)) > 0.99);
  CHECK(loaded.scores(par, fresh.table) == trees.model().scores(par, fresh.table));
}

TEST_CASE("a group's labels do not reach its own scores through the trees", "[xgboost]") {
  // Each group has a place and a random label of its own.
  GapsAndCategories data{800, 2, 3};
  std::vector<Index> groups;
  for (Index i = 0; i < 800; ++i) {
    const Index first = i / 20 * 20;
    groups.push_back(first);
    data.table(i, 0) = data.table(first, 0);
    data.table(i, 1) = data.table(i, 2) = 0;
    VectorView{data.truth}[i] = VectorView{data.truth}[first];
    for (Index j = 0; j < 2; ++j) data.targets(i, j) = data.targets(first, j);
  }
  const auto accuracy = [&](const RowGroups& apart) {
    Matrix<float> scores(800, 2);
    BoostedTreePredictor{data.table, apart}.score(par, data.targets, scores);
    return data.accuracy(scores);
  };
  CHECK(accuracy(RowGroups{800}) > 0.95);
  CHECK(accuracy(RowGroups{800, groups}) < 0.75);
}

TEST_CASE("trees join the pool, and the classifier for new rows", "[xgboost]") {
  const GapsAndCategories data{900, 3, 4};
  std::vector<Index> labels = data.truth;
  for (std::size_t i = 0; i < 90; ++i) labels[i] = (labels[i] + 1) % 3;
  const bool with_answers = GENERATE(false, true);
  const candor::Evidence evidence{
      {labels, 3}, std::vector(with_answers ? 1 : 0, candor::VerifiedRow{0, data.truth[0]})};
  // The other predictors get only the column that says nothing.
  const auto idle = [](const Matrix<float>& table) {
    return Matrix<float>{candor::detail::left_columns(table.view(), 1)};
  };
  auto rows = candor::prepare_points(par, idle(data.table), evidence.shares());
  BoostedTreePredictor trees{data.table, rows.groups, {.categorical = {1}}};
  const auto fit = candor::fit_evidence(par, std::move(rows), evidence, {}, {}, trees);
  CHECK(data.accuracy(fit.probabilities) > 0.95);
  const std::vector<Index> suspects = candor::audit_labels(par, fit).suspects();
  CHECK(std::count_if(suspects.begin(), suspects.begin() + 90, [](Index i) { return i < 90; }) >
        80);

  std::stringstream file;
  candor::save_checkpoint(par, fit.classifier, file);
  candor::PooledClassifier classifier;
  candor::load_checkpoint(par, classifier, file);
  const GapsAndCategories fresh{300, 3, 5};
  CHECK(fresh.accuracy(classifier.probabilities(par, idle(fresh.table),
                                                {trees.model().scores(par, fresh.table)})) > 0.95);
  check_refused([&] { return classifier.probabilities(par, idle(fresh.table)); },
                "further has 0 entries");
}

TEST_CASE("trees gain no weight by being unsure of a wrong label", "[xgboost]") {
  const auto seed = static_cast<std::uint64_t>(GENERATE(range(0, 12)));
  CAPTURE(seed);
  // Three classes lie far apart, and the first row of each has the next one's label.
  Matrix<float> table(90, 2);
  std::vector<Index> labels;
  for (Index i = 0; i < table.rows(); ++i) {
    table(i, 0) = static_cast<float>(1000 * (i % 3) + i);
    table(i, 1) = static_cast<float>((i % 3 == 1 ? 80 : 0) + i % 7);
    labels.push_back((i < 3 ? i + 1 : i) % 3);
  }
  const candor::Evidence evidence{{labels, 3}};
  const auto rows = candor::prepare_points(par, table, evidence.shares(), {.seed = seed});
  BoostedTreePredictor trees{table, rows.groups, {.seed = seed}};
  const auto audit = candor::audit_labels(
      par, candor::fit_evidence(par, rows, evidence, {.seed = seed}, {}, trees));
  std::vector<Index> wrong;
  for (Index i = 0; i < table.rows(); ++i) {
    if (VectorView{audit.rows}[i].kind == candor::Verdict::Kind::wrong) wrong.push_back(i);
  }
  CHECK(wrong == std::vector<Index>{0, 1, 2});
}

TEST_CASE("a list of predictors joins the pool as they would one by one", "[xgboost]") {
  const GapsAndCategories data{200, 3, 4};
  const candor::Evidence evidence{candor::CandidateSets{data.truth, 3}};
  const Matrix<float> points{candor::detail::left_columns(data.table.view(), 1)};
  const auto rows = candor::prepare_points(par, points, evidence.shares());
  BoostedTreePredictor first{data.table, rows.groups, {.max_trees = 9}};
  BoostedTreePredictor second{data.table, rows.groups, {.categorical = {1}}};
  const auto listed =
      candor::fit_evidence(par, rows, evidence, {}, {}, std::array{&first, &second});
  CHECK(listed.classifier.further_weights().size() == 2);
  CHECK(listed.probabilities ==
        candor::fit_evidence(par, rows, evidence, {}, {}, first, second).probabilities);
}

TEST_CASE("trees refuse what is no category, and take a handful of rows", "[xgboost]") {
  const auto scores_of = [](const Matrix<float>& table, const std::vector<Index>& groups) {
    Matrix<float> scores(2, 2, 7);
    BoostedTreePredictor{table, RowGroups{2, groups}, {.categorical = {0}}}.score(
        par, Matrix<float>{{1, 0}, {0, 1}}, scores);
    return flat(scores);
  };
  const auto gap = static_cast<float>(nan);
  CHECK(scores_of({{0.0F}, {1.0F}}, {5, 5}) == std::vector(4, 0.0));
  CHECK(std::isfinite(scores_of({{gap}, {gap}}, {})[1]));
  check_refused([&] { return scores_of({{0.0F}, {1.5F}}, {}); },
                "table(1, 0) is 1.5, but a category");
  check_refused([&] { return scores_of({{-1.0F}, {1.0F}}, {}); },
                "table(0, 0) is -1, but a category");
  check_refused([&] { return scores_of({{0.0F}, {static_cast<float>(inf)}}, {}); }, "is infinite");
}

}  // namespace
}  // namespace test
