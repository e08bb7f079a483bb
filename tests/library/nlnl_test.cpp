#include <candor/analysis/label_noise.hpp>
#include <candor/method/nlnl.hpp>

#include "support/linear_problem.hpp"

namespace test {
namespace {

using candor::NlnlStage;
using candor::seq;

TEST_CASE("NLNL's stages train on ever surer rows", "[nlnl]") {
  // The label has the probabilities 0.6, 0.4 and 0.2, and the other classes share the rest evenly.
  const Matrix<double> logits{
      {std::log(3.0), 0, 0}, {std::log(4.0 / 3), 0, 0}, {std::log(0.5), 0, 0}};
  const std::array ids{0, 1, 2};
  candor::Nlnl method{{std::array{0, 0, 0}, 3}};
  const auto check = [&](Index epoch, NlnlStage stage, Index rows, double value) {
    method.begin_epoch(seq, {epoch, 6});
    CHECK(method.stage() == stage);
    const auto result = method.step(seq, ids, logits, candor::no_gradient);
    CHECK(result.count == rows);
    check_close<double>(result.value, value);
    CHECK(!method.step(seq, ids, Matrix<double>(3, 3, nan), candor::no_gradient).finite());
  };
  check(1, NlnlStage::negative, 3, -std::log(0.8 * 0.7 * 0.6) / 3);
  CHECK(method.step(seq, std::array{0}, Matrix<double>{{-inf, 0, 0}}, candor::no_gradient).count ==
        1);
  check(2, NlnlStage::selective_negative, 2, -std::log(0.8 * 0.7) / 2);
  check(4, NlnlStage::selective_positive, 1, -std::log(0.6));
  const Matrix<double> around_a_half{{0.7, 0, 0}, {0.69, 0, 0}};
  CHECK(method.step(seq, std::array{0, 1}, around_a_half, candor::no_gradient).count == 1);
  check_refused([&] { return candor::Nlnl{{ids, 3}, {.positive_from = 0.1}}; },
                "positive_from is 0.1");
}

TEST_CASE("NLNL learns from wrong labels", "[nlnl]") {
  const LinearProblem problem{GENERATE(2, 10)};
  candor::Nlnl method{{candor::symmetric_noise(seq, problem.truth, problem.classes, {.rate = 0.3}),
                       problem.classes}};
  CHECK(problem.accuracy_after_training(method) > 0.97);
  STATIC_REQUIRE(std::is_same_v<decltype(method.loss()), candor::CrossEntropy>);
}

}  // namespace
}  // namespace test
