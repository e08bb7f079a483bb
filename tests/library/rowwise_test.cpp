// A user's own function of a row must be treated as the built-in losses are.

#include <candor/candor.hpp>

#include "support/random_batch.hpp"
#include "support/run_loss.hpp"

namespace test {
namespace {

double plain_cross_entropy(VectorView<const double> z, VectorView<const double> target,
                           VectorView<double> gradient) {
  double total = 0;
  double mass = 0;
  double value = 0;
  for (Index j = 0; j < z.size(); ++j) total += std::exp(z[j]);
  for (Index j = 0; j < z.size(); ++j) mass += target[j];
  for (Index j = 0; j < z.size(); ++j) {
    gradient[j] += mass * std::exp(z[j]) / total - target[j];
    if (target[j] > 0) value += target[j] * (std::log(total) - z[j]);
  }
  return value;
}

TEST_CASE("Rowwise gets weights, mixup, options and unusual rows from the library", "[loss]") {
  const Index classes = GENERATE(3, 500);
  const bool soft = GENERATE(false, true);
  const bool overflowed = GENERATE(false, true);
  const auto reduction = GENERATE(candor::Reduction::mean, candor::Reduction::none);
  CAPTURE(classes, soft, overflowed, reduction);
  RandomBatch<float> data{70, classes};
  // A partner's label might be on a masked class.
  data.partners[7] = 7;
  for (Index j = 0; j < classes; ++j) {
    if (data.candidates(7, j) == 0) data.logits(7, j) = static_cast<float>(-inf);
  }
  data.weights[5] = 0;
  data.labels[5] = -100;
  if (overflowed) data.logits(9, 1) = static_cast<float>(inf);
  const std::vector<float> class_weights(static_cast<std::size_t>(classes), 2);
  const candor::EvaluateOptions<float> options{.reduction = reduction,
                                               .class_weights = class_weights,
                                               .gradient_scale = data.weights,
                                               .loss_scale = 4};
  Batch<float> batch = data.weighted(soft);
  batch.partners = data.partners;
  batch.mu = 0.7;
  const auto expected = run({{"kind", "cross_entropy"}}, batch, options);

  const auto check = [&](const auto& truth) {
    Matrix<float> in_place = data.logits;
    std::vector<float> rows(70);
    auto with_rows = options;
    with_rows.row_values = rows;
    const auto result =
        candor::evaluate(candor::par, candor::Rowwise{plain_cross_entropy}, in_place,
                         candor::Supervision{truth, candor::Weights{data.weights},
                                             candor::Mixup{data.partners, 0.7}},
                         in_place, with_rows);
    check_close<float>(result.value, expected.value);
    check_close<float>(rows, expected.rows);
    check_close<float>(in_place, expected.gradient);
    CHECK(result.count == expected.count);
    CHECK(result.first_non_finite_row == (overflowed ? std::optional<Index>{9} : std::nullopt));
  };
  soft ? check(candor::Targets{data.targets}) : check(candor::Labels{data.labels});
}

TEST_CASE("Rowwise takes no rows, and writes nothing if its function throws", "[loss]") {
  const candor::Rowwise loss{[](auto z, auto /*target*/, auto gradient) {
    gradient[0] = 1;
    return z[0] < 5 ? z[0] : throw std::runtime_error{"too large"};
  }};
  Matrix<float> logits{{1, 2}, {9, 3}};
  const auto evaluate = [&](Index rows, auto gradient) {
    const std::vector<Index> labels(static_cast<std::size_t>(rows));
    return candor::evaluate(candor::par, loss, logits.view().slice(0, rows), labels, gradient)
        .value;
  };
  CHECK(evaluate(0, candor::no_gradient) == 0);
  CHECK(evaluate(1, candor::no_gradient) == 1);
  check_refused<std::runtime_error>([&] { return evaluate(2, logits.view()); }, "too large");
  CHECK(logits == Matrix<float>{{1, 2}, {9, 3}});
}

}  // namespace
}  // namespace test
