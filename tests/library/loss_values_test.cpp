// Single values that are known by hand, most of them where a naive formula breaks down.

#include <sys/mman.h>

#include <numbers>

#include <Eigen/Core>
#include <candor/candor.hpp>

#include "support/random_batch.hpp"
#include "support/run_loss.hpp"

namespace test {
namespace {

constexpr double ln2 = std::numbers::ln2;

/// Runs a row on its own, and again padded with masked classes into the layout for long rows.
void check_row(const char* spec, std::vector<float> logits, Index label, double value,
               std::vector<double> gradient) {
  for (const std::size_t classes : {logits.size(), std::size_t{399}}) {
    CAPTURE(spec, label, classes);
    logits.resize(classes, static_cast<float>(-inf));
    gradient.resize(classes, 0);
    const auto result =
        run<float>(Spec::parse(spec), {{logits, 1, std::ssize(logits)}, VectorView{&label, 1}});
    check_within({result.value}, {value}, 1e-6, 0);
    check_within(flat(result.gradient), gradient, 1e-6, 0);
  }
}

TEST_CASE("huge equal logits", "[loss]") {
  check_row(R"({"kind": "cross_entropy"})", {1e8F, 1e8F}, 1, ln2, {0.5, -0.5});
}

TEST_CASE("a tiny loss keeps its relative accuracy", "[loss][cpu]") {
  const Matrix<float> logits{{30, 0}};
  const auto result = candor::evaluate(candor::seq, candor::CrossEntropy{}, logits, std::array{0},
                                       candor::no_gradient);
  check_within({result.value}, {std::exp(-30.0)}, 1e-6, 0);
}

TEST_CASE("focal loss where p rounds to 0 and to 1", "[loss]") {
  for (const char* spec :
       {R"({"kind": "focal", "gamma": 0})", R"({"kind": "focal", "gamma": 0.5})"}) {
    check_row(spec, {100, -100}, 0, 0, {0, 0});
    check_row(spec, {100, -100}, 1, 200, {1, -1});
  }
}

TEST_CASE("negative learning and CC where p rounds to 1", "[loss]") {
  check_row(R"({"kind": "negative_learning"})", {100, -100}, 0, 200, {1, -1});
  check_row(R"({"kind": "negative_learning"})", {100, -100}, 1, 0, {0, 0});
  check_row(R"({"kind": "classifier_consistent"})", {100, -100}, 1, 200, {1, -1});
}

TEMPLATE_TEST_CASE("a row with one class left has no loss, in every lane", "[loss]", float,
                   double) {
  using T = TestType;
  const Index classes = GENERATE(1, 65, 401);
  Matrix<T> logits(classes, classes, static_cast<T>(-inf));
  std::vector<Index> labels;
  for (Index i = 0; i < classes; ++i) {
    logits(i, i) = static_cast<T>(i - 30);
    labels.push_back(i);
  }
  for (const Spec& spec : every_loss()) {
    // These two are not 0 there: the class is certain though it is ruled out, and the penalty is 1.
    if (spec.at("kind") == "negative_learning" || spec.at("kind") == "sparse") continue;
    CAPTURE(spec.dump(), classes);
    const auto result = run<T>(spec, {logits, labels});
    check_close<T>(result.value, 0);
    check_close<T>(result.gradient, Matrix<T>(classes, classes));
  }
}

TEST_CASE("a label on a masked class, or a row without classes, is not finite", "[loss]") {
  const Matrix<double> logits{{0, 0}, {0, -inf}, {-inf, -inf}};
  const std::vector<Index> labels{1, 1, 1};
  const auto result = run<double>({{"kind", "cross_entropy"}}, {logits, labels});
  check_close<double>(result.rows, {ln2, inf, nan});
  CHECK(result.non_finite_rows == 2);
  CHECK(result.first_non_finite_row == 1);
}

TEST_CASE("the sparse penalty with and without its floor", "[loss][cpu]") {
  const auto [floor, penalty] = GENERATE(table<double, double>({{0, 1.135335}, {1e-7, 1.851138}}));
  const candor::Sparse loss{
      candor::CrossEntropy{},
      {.tau = 0.1, .p = 0.01, .lambda = 1, .normalize = false, .floor = floor}};
  const Matrix<float> logits{{0, -20}};
  const auto result =
      candor::evaluate(candor::seq, loss, logits, std::array{1}, candor::no_gradient);
  check_within({result.terms.penalty}, {penalty}, 1e-6, 0);
  check_within({result.terms.base, result.value}, {200, 200 + penalty}, 1e-6, 0);
}

TEST_CASE("normalising a row of zeros gives no gradient", "[loss][cpu]") {
  const Matrix<float> logits(1, 3);
  Matrix<float> gradient(1, 3, 1);
  const auto result = candor::evaluate(candor::seq, candor::Sparse{candor::CrossEntropy{}}, logits,
                                       std::array{1}, gradient);
  check_close<float>(result.value, std::log(3) + 1.2 * 3 * std::pow(1.0 / 3, 0.1));
  CHECK(gradient == Matrix<float>(1, 3));
}

TEST_CASE("Sparse reports probabilities at a temperature of their own", "[loss][cpu]") {
  const Matrix<double> logits{{3, 4}};
  const auto second = [&](const candor::SparseOptions& options) {
    Matrix<double> p(1, 2);
    candor::probabilities(candor::seq, candor::Sparse{candor::CrossEntropy{}, options}, logits, p);
    return std::log(p(0, 1) / p(0, 0));
  };
  check_close<double>(second({}), 0.2 / 0.1);
  check_close<double>(second({.report_tau = 0.5}), 0.2 / 0.5);
  check_close<double>(second({.tau = 0.25, .normalize = false}), 1 / 0.25);
}

TEST_CASE("the presets are the published ones", "[loss][cpu]") {
  const auto lambda = [](const candor::SparseOptions& options, Index epoch) {
    return candor::Sparse{candor::CrossEntropy{}, options}.at({epoch, 200}).lambda();
  };
  CHECK(lambda(candor::sparse_presets::mnist(), 14) == 16);
  check_close<double>(lambda(candor::sparse_presets::cifar10(), 2), 1.2 * 1.03 * 1.03);
  check_close<double>(lambda(candor::sparse_presets::cifar100(), 1), 4.08);
  check_close<double>(lambda(candor::sparse_presets::cifar100_asymmetric(), 1), 10.2);

  const Matrix<float> logits(1, 2);
  const auto value = [&](const auto& loss) {
    return candor::evaluate(candor::seq, loss, logits, std::array{1}, candor::no_gradient).value;
  };
  const double rce = 0.5 * std::log(1e4);
  check_close<float>(value(candor::symmetric_cross_entropy({.alpha = 6, .beta = 0.1})),
                     6 * ln2 + 0.1 * rce);
  check_close<float>(value(candor::active_passive_loss({.alpha = 10})), 10 * 0.5 + rce);
}

TEST_CASE("half-precision rows are summed in a wider type", "[loss][cpu]") {
  const Matrix<Eigen::half> logits(100'000, 2, Eigen::half{0});
  Matrix<Eigen::half> gradient = logits;
  const std::vector<std::uint8_t> labels(100'000, 1);
  const auto result = candor::evaluate(candor::par, candor::CrossEntropy{}, logits, labels,
                                       gradient, {.divisor = 1});
  check_within({result.value / 100'000}, {ln2}, 1e-6, 0);
  CHECK(flat(gradient.row(99'999)) == std::vector{0.5, -0.5});
}

TEST_CASE("class weights act alike on labels, targets and candidates", "[loss][cpu]") {
  const Matrix<float> logits(2, 2);
  const std::array<float, 2> weights{1, 3};
  const auto check = [&](const auto& loss, const auto& supervision) {
    Matrix<float> gradient(2, 2);
    const auto result = candor::evaluate(candor::seq, loss, logits, supervision, gradient,
                                         {.class_weights = weights});
    check_close<float>(result.value, ln2);
    CHECK(result.weight == 4);
    check_close<float>(gradient, {-0.125, 0.125, 0.375, -0.375});
  };
  check(candor::CrossEntropy{}, std::array{0, 1});
  check(candor::CrossEntropy{}, Matrix<float>{{1, 0}, {0, 1}});
  check(candor::ClassifierConsistent{}, Matrix<int>{{1, 0}, {0, 1}});
}

TEST_CASE("an upstream gradient per row", "[loss]") {
  const Matrix<float> logits(2, 2);
  const std::vector<Index> labels{0, 0};
  const std::vector<float> upstream{0, 2};
  const auto result =
      run<float>({{"kind", "cross_entropy"}}, {logits, labels},
                 {.reduction = candor::Reduction::none, .gradient_scale = upstream});
  CHECK(result.gradient == Matrix<float>{{0, 0}, {-1, 1}});
}

TEST_CASE("a row stride of 2^30", "[loss][cpu]") {
  constexpr Index stride = Index{1} << 30;
  constexpr std::size_t bytes = (2 * stride + 1024) * sizeof(float);
  // Address space only: just the three pages that are touched become memory.
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(memory != MAP_FAILED);
  for (const Index classes : {2, 20, 399}) {
    const RandomBatch<float> data{3, classes};
    const MatrixView far{static_cast<float*>(memory), 3, classes, stride, 1};
    for (Index i = 0; i < 3; ++i) std::copy_n(&data.logits(i, 0), classes, &far(i, 0));
    const auto expected = run({{"kind", "cross_entropy"}}, data.batch(false));
    CHECK(candor::evaluate(candor::par, candor::CrossEntropy{}, far, data.labels, far).value ==
          expected.value);
    CHECK(Matrix<float>{far} == expected.gradient);
  }
  munmap(memory, bytes);
}

}  // namespace
}  // namespace test
