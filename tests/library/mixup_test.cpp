#include <numbers>

#include <candor/candor.hpp>

#include "support/random_batch.hpp"
#include "support/run_loss.hpp"

namespace test {
namespace {

TEST_CASE("mu is the larger side of a Beta draw", "[mixup]") {
  // The mean of max(x, 1 - x) under Beta(alpha, alpha).
  const auto [alpha, mean] = GENERATE(table<double, double>(
      {{1, 0.75}, {0.5, 0.5 + std::numbers::inv_pi}, {2, 0.6875}, {1e-5, 1}}));
  std::vector<int> partners(5);
  double total = 0;
  for (Index step = 0; step < 400'000; ++step) {
    const double mu = candor::draw_mixup(partners, {.alpha = alpha, .step = step}).mu;
    if (std::isnan(mu) || mu < 0.5 || mu > 1) FAIL("mu is " << mu);
    total += mu;
  }
  check_within({total / 400'000}, {mean}, 0, 0.001);
  CHECK(std::ranges::is_permutation(partners, std::array{0, 1, 2, 3, 4}));
}

TEMPLATE_TEST_CASE("mixed targets have the loss of mixup", "[mixup]", float, double) {
  using T = TestType;
  RandomBatch<T> data{21, GENERATE(3, 20, 399)};
  const auto mixup = candor::draw_mixup(data.partners, {.seed = 4});
  Matrix<T> mixed = data.targets;
  on_every_executor(
      [&](const auto& executor) { candor::mix(executor, mixup, data.targets, mixed); });
  for (Index i = 0; i < 21; ++i) {
    check_close<T>(mixed(i, 2), mixup.mu * data.targets(i, 2) +
                                    (1 - mixup.mu) * data.targets(mixup.partners[i], 2));
  }
  const Spec loss{{"kind", "cross_entropy"}, {"smoothing", 0.5}};
  const std::vector<T> ones(21, 1);
  check_close<T>(
      run<T>(loss, {data.logits, {}, mixed, data.candidates}).gradient,
      run<T>(loss, {data.logits, {}, data.targets, data.candidates, ones, data.partners, mixup.mu})
          .gradient);
}

TEST_CASE("two stacked views share their labels and their mixup", "[mixup]") {
  const RandomBatch<float> data{20, 4};
  const candor::Supervisor method{candor::CrossEntropy{}, candor::FixedLabels{data.labels, 4}};
  const auto value = [&](Index first, Index views) {
    std::vector<Index> ids;
    for (Index i = 0; i < 10 * views; ++i) ids.push_back(i % 10);
    std::vector<int> partners(ids.size());
    candor::SupervisionBuffer buffer;
    const auto supervision =
        method.read(candor::seq, ids, buffer).with(candor::draw_mixup(partners, {.views = views}));
    return method
        .evaluate(candor::seq, data.logits.view().slice(first, 10 * views), supervision,
                  candor::no_gradient)
        .value;
  };
  check_close<float>(value(0, 2), (value(0, 1) + value(10, 1)) / 2);
}

TEST_CASE("bad mixup is refused", "[mixup]") {
  std::vector<std::uint8_t> narrow(300);
  std::vector<int> partners(3);
  Matrix<float> inputs(3, 2);
  Matrix<float> other(2, 2);
  check_refused([&] { return candor::draw_mixup(partners, {.alpha = 0}); }, "alpha is 0");
  check_refused([&] { return candor::draw_mixup(partners, {.views = 2}); },
                "3 rows cannot be 2 views");
  check_refused([&] { return candor::draw_mixup(narrow); }, "cannot count 300 rows");
  const auto mixup = candor::draw_mixup(partners);
  check_refused([&] { candor::mix(candor::seq, mixup, inputs, inputs); }, "output is the inputs");
  check_refused([&] { candor::mix(candor::seq, mixup, inputs, other); }, "output is 2 x 2");
  check_refused([&] { candor::mix(candor::seq, mixup, Matrix<float>(2, 2), other); },
                "partners has 3 entries");
}

TEST_CASE("current_mu stands for mu", "[mixup]") {
  const Matrix<float> inputs{{0, 0}, {4, 4}};
  const std::array partners{1, 0};
  const std::array labels{0, 1};
  std::array current{0.75};
  const candor::Mixup mixup{partners, 1, current};
  Matrix<float> output(2, 2);
  candor::mix(candor::seq, mixup, inputs, output);
  check_close<float>(output, {1, 1, 3, 3});
  candor::evaluate(candor::seq, candor::CrossEntropy{}, inputs,
                   candor::Supervision{candor::Labels{labels}, mixup}, output);
  check_close<float>(output, {-0.125, 0.125, 0.125, -0.125});
  current[0] = 2;
  check_refused([&] { candor::mix(candor::seq, mixup, inputs, output); }, "current_mu[0] is 2");
}

}  // namespace
}  // namespace test
