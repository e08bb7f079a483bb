#include <candor/candor.hpp>

#include "support/executors.hpp"
#include "support/linear_problem.hpp"

namespace test {
namespace {

using candor::Activation;

/// The terms for one row whose label is class 0.
candor::EvidentialTerms terms(const std::vector<float>& logits) {
  const candor::Evidential loss{{.activation = Activation::relu, .kl_weight = 0.5}};
  const auto result = candor::evaluate(candor::seq, loss, MatrixView{logits, 1, std::ssize(logits)},
                                       std::array{0}, candor::no_gradient);
  check_close<float>(result.value, result.terms.fit + 0.5 * result.terms.kl);
  return result.terms;
}

TEST_CASE("the KL term holds for huge evidence in float", "[evidential]") {
  check_within({terms({0, 1e8F}).kl}, {17.420681}, 1e-6, 0);
  check_within({terms({0, 1e20F}).kl}, {45.051702}, 1e-6, 0);
}

TEST_CASE("the KL term is 0 without misplaced evidence, and never below", "[evidential]") {
  for (const std::size_t classes : {2U, 10U, 1000U, 10'000U}) {
    CAPTURE(classes);
    std::vector<float> logits(classes, -1);
    logits[0] = 50;
    CHECK(terms(logits).kl == 0);
    for (const float evidence : {1e-12F, 1e-9F, 1e-7F, 1e-6F, 1e-5F, 1e-4F}) {
      logits[1] = evidence;
      CHECK(terms(logits).kl >= 0);
      CHECK(terms(logits).kl < 1e-6);
    }
  }
}

TEST_CASE("a row without evidence is counted, and softplus revives it", "[evidential]") {
  const Matrix<float> logits{{-1, -2, -3}, {1, -2, -3}, {-1, -1, -1}};
  const std::array labels{1, 1, -1};
  Matrix<float> gradient(3, 3);
  const auto without_evidence = [&](Activation activation) {
    return candor::evaluate(candor::seq, candor::Evidential{{.activation = activation}}, logits,
                            labels, gradient, {.ignore_label = -1})
        .terms.rows_without_evidence;
  };
  CHECK(without_evidence(Activation::relu) == 1);
  CHECK(flat(gradient.row(0)) == std::vector<double>(3));
  CHECK(without_evidence(Activation::softplus) == 0);
  CHECK(gradient(0, 1) < 0);
}

TEST_CASE("the KL weight rises over half of training, less far for many classes", "[evidential]") {
  const candor::Evidential loss;
  CHECK(loss.kl_weight(10) == 0);
  CHECK(loss.at({25, 100}).kl_weight(10) == 0.5);
  CHECK(loss.at({99, 100}).kl_weight(10) == 1);
  CHECK(loss.at({99, 100}).kl_weight(200) == candor::default_kl_weight(200).at({99, 100}));
  CHECK(loss.at({99, 100}).kl_weight(200) < 0.01);
  CHECK(loss.at({99, 100}).kl_weight(32) == 1.0 / 16);
  CHECK(candor::Evidential{{.kl_weight = 3}}.at({7, 100}).kl_weight(200) == 3);

  std::vector<double> ceilings;
  for (auto& member : candor::robust_pll_ensemble(Matrix<int>(1, 10, 1))) {
    member.begin_epoch(candor::seq, {9, 10});
    ceilings.push_back(member.loss().kl_weight(10));
  }
  CHECK(ceilings == std::vector{0.5, 1.0, 2.0, 4.0, 8.0});
}

TEST_CASE("a masked class changes neither the KL weight nor the error at the target",
          "[evidential]") {
  const auto value = [](std::vector<double> logits, std::size_t classes) {
    logits.resize(classes, -inf);
    return candor::evaluate(candor::seq, candor::Evidential{}.at({9, 10}),
                            MatrixView{logits, 1, std::ssize(logits)}, std::array{0},
                            candor::no_gradient)
        .value;
  };
  check_close<double>(value({1, 2, 3}, 64), value({1, 2, 3}, 3));
  CHECK(value({-inf, 1, 1}, 3) > value({-100, 1, 1}, 3));
}

TEST_CASE("RobustPLL converges on many classes with its default options", "[evidential]") {
  const Index classes = GENERATE(2, 10, 64, 200);
  CAPTURE(classes);
  const LinearProblem problem{classes};
  const double q = std::min(0.3, 2 / static_cast<double>(classes));
  auto method =
      candor::robust_pll(candor::candidate_noise(candor::par, problem.truth, classes, {.q = q}));
  CHECK(problem.accuracy_after_training(method) > 0.95);
}

TEMPLATE_TEST_CASE("opinions, alone and of an ensemble", "[evidential]", float, double) {
  using T = TestType;
  const candor::Evidential loss{{.activation = Activation::relu}};
  const auto masked = static_cast<T>(-inf);
  const std::vector<Matrix<T>> members{{{7, -1, 0}, {2, masked, 0}, {0, static_cast<T>(nan), 0}},
                                       {{0, 0, 0}, {0, masked, 6}, {0, 0, 0}}};
  on_every_executor([&](const auto& executor) {
    Matrix<T> p(3, 3);
    Matrix<T> belief(3, 3);
    std::vector<T> uncertainty(3);
    candor::opinions(executor, loss, members[0], {p, belief, uncertainty});
    check_close<T>(p, {0.8, 0.1, 0.1, 0.75, 0, 0.25, nan, nan, nan});
    check_close<T>(belief, {0.7, 0, 0, 0.5, 0, 0, nan, nan, nan});
    check_close<T>(uncertainty, {0.3, 0.5, nan});

    candor::opinions(executor, loss, members, {p, belief, uncertainty});
    check_close<T>(p.row(1), {(0.75 + 0.125) / 2, 0, (0.25 + 0.875) / 2});
    check_close<T>(belief.row(0), {0.35, 0, 0});
    check_close<T>(uncertainty, {0.65, 0.375, nan});

    check_refused([&] { candor::opinions(executor, loss, std::vector<Matrix<T>>{}, {p}); },
                  "no members");
    check_refused([&] { candor::opinions(executor, loss, std::vector{p, Matrix<T>(3, 2)}, {p}); },
                  "a member's logits is 3 x 2, but must be 3 x 3");
  });
}

}  // namespace
}  // namespace test
