#include <candor/analysis/label_noise.hpp>
#include <candor/method/em.hpp>

#include "support/linear_problem.hpp"

namespace test {
namespace {

using candor::seq;

TEST_CASE("the transition matrix is each class's mass by label", "[transition]") {
  const Matrix<float> q{{1, 0, 0}, {0.5, 0.5, 0}, {0.5, 0.5, 0}, {0, 1, 0}};
  const auto matrix = candor::transition_matrix(seq, q, std::array{0, 0, 1, 2});
  check_close<double>(matrix, {0.75, 0.25, 0, 0.25, 0.25, 0.5, 0, 0, 1});
  check_close<double>(
      candor::transition_error(matrix, Matrix<int>{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}), 2.0 / 9);

  check_refused([&] { return candor::transition_matrix(seq, q, std::array{0, 0, 1, 3}); },
                "labels[3] is 3");
  check_refused(
      [&] { return candor::transition_matrix(seq, Matrix<float>{{2, -1}}, std::array{0}); },
      "probabilities[0][0] is 2");
  check_refused([&] { return candor::transition_error(matrix, q); }, "truth is 4 x 3");
}

TEST_CASE("the E-step weighs q by the label's column, or keeps it", "[transition]") {
  const Index classes = GENERATE(3, 400);
  Matrix<double> matrix(classes, classes);
  matrix(0, 0) = matrix(2, 2) = 1;
  matrix(1, 0) = 0.25;
  matrix(1, 1) = 0.75;
  Matrix<float> q(3, classes);
  for (Index i = 0; i < 3; ++i) q(i, 0) = q(i, 1) = 0.5;
  candor::transition_posterior(seq, q, std::array{0, 1, 2}, matrix, q);
  check_close<float>(q.view().transposed().slice(0, 3), {0.8, 0, 0.5, 0.2, 1, 0.5, 0, 0, 0});
}

TEST_CASE("TransitionEm alternates the two plain steps", "[transition]") {
  const std::array labels{0, 0, 1, 1};
  const std::array ids{0, 1, 2, 3};
  auto method = candor::transition_em({labels, 3}, {.warm_up_epochs = 1, .temperature = 0.5});
  const Matrix<float> logits{{2, 0, 0}, {0, 1, 0}, {0, 2, -1}, {0.5, 0, 0}};
  method.update(seq, ids, logits);
  method.update(seq, std::array{1}, Matrix<float>(1, 3, static_cast<float>(nan)));
  candor::SupervisionBuffer buffer;
  check_close<float>(method.read(seq, std::array{2, 0}, buffer).targets, {0, 1, 0, 1, 0, 0});

  Matrix<float> q{{4, 0, 0}, {0, 2, 0}, {0, 4, -2}, {1, 0, 0}};
  candor::probabilities(seq, candor::CrossEntropy{}, q, q);
  Matrix<float> posterior = q;
  for (const Index epoch : {1, 2, 3}) {
    method.begin_epoch(seq, {epoch, 4});
    const auto matrix = candor::transition_matrix(seq, posterior, labels);
    check_close<float>(method.updater().transition(), matrix);
    candor::transition_posterior(seq, q, labels, matrix, posterior);
    check_close<float>(method.read(seq, ids, buffer).targets, posterior);
  }
}

TEST_CASE("a sample that TransitionEm has not seen keeps its label", "[transition]") {
  auto method = candor::transition_em({std::array{0, 1}, 2});
  candor::SupervisionBuffer buffer;
  method.begin_epoch(seq, {8, 10});
  check_close<float>(method.read(seq, std::array{0, 1}, buffer).targets, {1, 0, 0, 1});
  method.update(seq, std::array{0}, Matrix<float>(1, 2));
  method.begin_epoch(seq, {9, 10});
  check_close<float>(method.read(seq, std::array{0, 1}, buffer).targets, {0.75, 0.25, 0, 1});
}

TEST_CASE("TransitionEm finds the matrix that made the labels", "[transition]") {
  const LinearProblem problem{GENERATE(2, 3)};
  const double flip = GENERATE(0.0, 0.3);
  CAPTURE(problem.classes, flip);
  Matrix<double> truth(problem.classes, problem.classes);
  for (Index j = 0; j < problem.classes; ++j) truth(j, j) = 1;
  truth(0, 0) = 1 - flip;
  truth(0, 1) = flip;
  auto method =
      candor::transition_em({candor::transition_noise(seq, problem.truth, truth), problem.classes});
  CHECK(problem.accuracy_after_training(method) > 0.97);
  check_within(flat(method.updater().transition()), flat(truth), 0, flip > 0 ? 0.08 : 0.005);
}

}  // namespace
}  // namespace test
