// The label updaters and their plain functions.

#include <candor/candor.hpp>
#include <candor/interop/eigen.hpp>

#include "support/linear_problem.hpp"
#include "support/random_batch.hpp"
#include "support/run_loss.hpp"

namespace test {
namespace {

using candor::CandidateSets;

TEMPLATE_TEST_CASE("label weights agree with their definitions", "[label]", float, double) {
  using T = TestType;
  const Index classes = GENERATE(2, 3, 8, 9, 17, 95, 97, 191, 193, 399);
  const RandomBatch<T> data{19, classes};
  Matrix<double> within(19, classes);
  Matrix<double> redistributed(19, classes);
  for (Index i = 0; i < 19; ++i) {
    const Eigen::ArrayXd set = candor::as_eigen(data.candidates.row(i)).template cast<double>();
    Eigen::ArrayXd p = candor::as_eigen(data.logits.row(i)).template cast<double>().array().exp();
    p /= p.sum();
    candor::as_eigen(within.row(i)) = set * p / (set * p).sum();
    candor::as_eigen(redistributed.row(i)) = set * (p + (1 - (set * p).sum()) / set.sum());
  }
  on_every_executor([&](const auto& executor) {
    Matrix<T> out(19, classes);
    candor::candidate_softmax(executor, data.logits, data.candidates, out);
    check_close<T>(out, within);
    candor::log_probabilities(executor, candor::CrossEntropy{}, data.logits, out);
    candor::redistribute(executor, out, data.candidates, out);
    check_close<T>(out, redistributed);
  });
}

TEST_CASE("the plain functions refuse what is not their input", "[label]") {
  const Matrix<float> p{{0.25, 0.75}};
  Matrix<float> out(1, 2, 7);
  check_refused([&] { candor::redistribute(candor::seq, p, Matrix<int>{{1, 0}}, out); },
                "log_probabilities[0][0] is 0.25, but must be at most 0");
  check_refused([&] { candor::candidate_softmax(candor::seq, p, Matrix<int>{{0, 0}}, out); },
                "candidates[0] is empty");
  check_refused([&] { candor::candidate_softmax(candor::seq, p, Matrix<int>{{1, 0, 1}}, out); },
                "candidates is 1 x 3, but must be 1 x 2");
  CHECK(out == Matrix<float>(1, 2, 7));
}

TEST_CASE("PRODEN where the candidates' probabilities underflow", "[label]") {
  auto method = candor::proden(Matrix<int>{{0, 1, 1}});
  method.update(candor::seq, std::array{0}, Matrix<float>{{0, 1, 0}});
  method.update(candor::seq, std::array{0}, Matrix<float>{{200, 0, 0}});
  CHECK(method.updater().label_weights() == Matrix<float>{{0, 0.5, 0.5}});
}

TEMPLATE_TEST_CASE("an update touches its own rows only, and the last of an id counts", "[label]",
                   candor::Proden<>, candor::Redistribution<>, candor::Redistribution<double>) {
  const RandomBatch<float> data{5, 4};
  const Matrix<int> sets{{1, 1, 0, 0}, {0, 1, 1, 1}, {1, 0, 1, 0}, {1, 1, 1, 1}, {1, 0, 0, 1}};
  on_every_executor([&](const auto& executor) {
    candor::Supervisor method{candor::CrossEntropy{}, TestType{sets}};
    candor::Supervisor one_by_one = method;
    check_close<float>(method.updater().label_weights(1), {1.0 / 3, 1.0 / 3, 1.0 / 3});
    Matrix<float> gradient(2, 4);
    Index first = 0;
    for (const std::vector<int>& ids : {std::vector{4, 0}, std::vector{2, 2}, std::vector{1}}) {
      const auto before = method.updater().label_weights();
      const auto logits = data.logits.view().slice(first, std::ssize(ids));
      method.step(executor, ids, logits, gradient.view().slice(0, std::ssize(ids)));
      const auto after = method.updater().label_weights();
      for (int i = 0; i < 5; ++i) {
        CHECK((flat(after.row(i)) == flat(before.row(i))) == (std::ranges::count(ids, i) == 0));
      }
      for (const int id : ids) {
        one_by_one.update(executor, std::array{id}, data.logits.view().slice(first++, 1));
      }
      CHECK(after == one_by_one.updater().label_weights());
    }
    check_refused([&] { return method.step(executor, std::array{0, 5}, gradient, gradient); },
                  "step: ids[1] is 5, but must be a whole number in [0, 5)");
    CHECK(method.updater().label_weights() == one_by_one.updater().label_weights());
  });
}

TEST_CASE("a row that is not finite leaves its labels as they were", "[label]") {
  const auto check = [](auto method) {
    const Matrix<float> good{{2, 0, 1}, {2, 0, 1}};
    method.update(candor::par, std::array{0, 1}, good);
    auto expected = method;
    expected.update(candor::par, std::array{1}, Matrix<float>{{0, 3, 0}});
    Matrix<float> gradient(3, 3);
    const Matrix<float> bad{Matrix<double>{{0, 5, inf}, {0, 3, 0}, {nan, 0, 0}}};
    CHECK(method.step(candor::par, std::array{0, 1, 1}, bad, gradient).non_finite_rows == 2);
    CHECK(method.updater().label_weights() == expected.updater().label_weights());
  };
  check(candor::proden(Matrix<int>(2, 3, 1)));
  check(candor::robust_pll(Matrix<int>(2, 3, 1)));
}

TEMPLATE_TEST_CASE("a masked candidate gets no weight", "[label]", candor::Proden<double>,
                   candor::Redistribution<double>) {
  candor::Supervisor method{candor::CrossEntropy{}, TestType{Matrix<int>{{1, 1, 0}, {1, 1, 0}}}};
  method.update(candor::seq, std::array{0, 1}, Matrix<double>{{0, -inf, 0}, {-inf, -inf, 0}});
  check_close<double>(method.updater().label_weights(), {1, 0, 0, 0.5, 0.5, 0});
}

TEST_CASE("complementary labels are uniform outside the set, and new each epoch", "[label]") {
  candor::ComplementaryLabels updater{Matrix<int>{{1, 0, 1, 1, 0, 0}, {1, 1, 1, 1, 1, 1}}};
  candor::SupervisionBuffer buffer;
  const std::array<Index, 2> ids{0, 1};
  std::vector<double> shares(6);
  for (Index epoch = 0; epoch < 3000; ++epoch) {
    updater.begin_epoch(candor::seq, {epoch, 3000});
    const auto batch = updater.read(candor::seq, ids, buffer);
    VectorView{shares}[batch.labels[0]] += 1.0 / 3000;
    REQUIRE(flat(batch.weights) == std::vector{1.0, 0.0});
  }
  check_within(shares, {0, 1.0 / 3, 0, 0, 1.0 / 3, 1.0 / 3}, 0, 0.03);
  CHECK(shares[0] + shares[2] + shares[3] == 0);
}

TEST_CASE("the methods learn from unreliable labels", "[label]") {
  const Index classes = GENERATE(2, 10);
  const LinearProblem problem{classes};
  const CandidateSets sets =
      candor::candidate_noise(candor::par, problem.truth, classes, {.q = 0.6});
  const auto noisy = candor::symmetric_noise(candor::par, problem.truth, classes, {.rate = 0.3});
  const auto learns = [&](auto method) { return problem.accuracy_after_training(method) > 0.97; };
  CHECK(learns(candor::proden(sets)));
  CHECK(learns(candor::Supervisor{candor::ClassifierConsistent{}, candor::FixedCandidates{sets}}));
  CHECK(learns(candor::Supervisor{candor::NegativeLearning{}, candor::ComplementaryLabels{sets}}));
  CHECK(learns(candor::Supervisor{candor::Sparse{candor::CrossEntropy{}, {.lambda = 5}},
                                  candor::FixedLabels{noisy, classes}}));
}

TEST_CASE("classes that no row has do no harm", "[label]") {
  auto method = candor::robust_pll({std::array{0, 0, 1, 1}, 3});
  const RandomBatch<float> data{4, 3};
  CHECK(
      method.step(candor::par, std::array{0, 1, 2, 3}, data.logits, candor::no_gradient).finite());
  check_close<float>(method.updater().label_weights(), method.updater().candidates().mask());
}

}  // namespace
}  // namespace test
