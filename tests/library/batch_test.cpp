// What every loss does with a batch: weights, ignored rows, mixup, reductions and bad rows.

#include <oneapi/tbb/global_control.h>

#include "support/random_batch.hpp"
#include "support/run_loss.hpp"

namespace test {
namespace {

using candor::Reduction;

constexpr std::array both_layouts{Index{6}, Index{399}};

/// The rows of `gradient`, each times its factor.
std::vector<double> scaled(const Matrix<double>& gradient, const std::vector<double>& factors) {
  std::vector<double> result = flat(gradient);
  for (std::size_t i = 0; i < result.size(); ++i) {
    result[i] *= factors[i / static_cast<std::size_t>(gradient.columns())];
  }
  return result;
}

TEST_CASE("weights, reductions and gradient scales combine as stated", "[loss]") {
  const RandomBatch<double> data{11, GENERATE(from_range(both_layouts))};
  std::vector<double> class_weights;
  for (Index j = 0; j < data.logits.columns(); ++j) {
    class_weights.push_back(static_cast<double>(j % 3));
  }
  const std::vector<double> upstream{0, 2, -1, 1, 1, 0.5, 1, 1, 3, 1, 1};

  for_every_loss([&](const Spec& spec, bool soft) {
    const auto plain = run<double>(spec, data.batch(soft), {.reduction = Reduction::sum});
    std::vector<double> weights;
    std::vector<double> weighted_rows;
    for (std::size_t i = 0; i < 11; ++i) {
      const auto target = data.row(0, static_cast<Index>(i), soft).target;
      weights.push_back(data.weights[i] * std::inner_product(target.begin(), target.end(),
                                                             class_weights.begin(), 0.0));
      weighted_rows.push_back(weights[i] * plain.rows[i]);
    }
    const double total = std::reduce(weights.begin(), weights.end());

    const auto check = [&](candor::EvaluateOptions<double> options, double divisor) {
      options.class_weights = class_weights;
      options.gradient_scale = upstream;
      const auto result = run(spec, data.weighted(soft), options);
      std::vector<double> factors;
      for (std::size_t i = 0; i < 11; ++i) factors.push_back(weights[i] * upstream[i] / divisor);
      check_close<double>(result.value,
                          std::reduce(weighted_rows.begin(), weighted_rows.end()) / divisor);
      check_close<double>(result.gradient, scaled(plain.gradient, factors));
      check_close<double>(result.rows,
                          options.reduction == Reduction::none ? weighted_rows : plain.rows);
      check_close<double>(result.weight, total);
      CHECK(result.count == 11 - std::ranges::count(weights, 0.0));
    };
    check({}, total);
    check({.divisor = 40}, 40);
    check({.reduction = Reduction::sum}, 1);
    check({.reduction = Reduction::none}, 1);
  });
}

TEST_CASE("a loss scale multiplies the gradient, and not the value", "[loss]") {
  const RandomBatch<double> data{3, 6};
  for_every_loss([&](const Spec& spec, bool soft) {
    const auto plain = run(spec, data.batch(soft));
    const auto result = run<double>(spec, data.batch(soft), {.loss_scale = 1024});
    CHECK(result.value == plain.value);
    check_close<double>(result.gradient, scaled(plain.gradient, {1024, 1024, 1024}));
  });
  check_refused([&] { return run<double>(every_loss()[0], data.batch(false), {.loss_scale = 0}); },
                "loss_scale is 0");
}

TEST_CASE("mixup mixes the losses of a row's own and its partner's supervision", "[loss]") {
  RandomBatch<double> data{11, GENERATE(from_range(both_layouts))};
  const double mu = GENERATE(0.0, 0.7, 1.0);
  data.weights[3] = 0;
  const double total = std::reduce(data.weights.begin(), data.weights.end());
  for_every_loss([&](const Spec& spec, bool soft) {
    Batch<double> batch = data.weighted(soft);
    batch.partners = data.partners;
    batch.mu = mu;
    const auto result = run(spec, batch);
    double value = 0;
    std::vector<double> rows(11);
    std::vector<double> column(11);
    for (Index i = 0; i < 11; ++i) {
      for (const auto& [source, share] : {std::pair{i, mu}, std::pair{batch.partners[i], 1 - mu}}) {
        const auto row = data.row(i, source, soft);
        const double weight = share * batch.weights[source] / total;
        VectorView{rows}[i] += share * reference::value(spec, row);
        value += weight * reference::value(spec, row);
        VectorView{column}[i] += weight * reference::derivative(spec, row, 5);
      }
    }
    check_close<double>(result.value, value);
    check_close<double>(result.rows, rows);
    check_close<double>(result.gradient.view().column(5), column);
  });
}

TEMPLATE_TEST_CASE("two half batches with the whole one's divisor give its gradient", "[loss]",
                   float, double) {
  using T = TestType;
  const RandomBatch<T> data{21, GENERATE(from_range(both_layouts))};
  for_every_loss([&](const Spec& spec, bool soft) {
    const Batch<T> all = data.weighted(soft);
    const auto whole = run(spec, all);
    double value = 0;
    for (const auto& [first, count] : {std::pair{0, 10}, std::pair{10, 11}}) {
      Batch<T> half = all;
      half.logits = all.logits.slice(first, count);
      half.weights = all.weights.slice(first, count);
      if (soft) {
        half.targets = all.targets.slice(first, count);
        half.candidates = all.candidates.slice(first, count);
      } else {
        half.labels = all.labels.slice(first, count);
      }
      const auto part = run<T>(spec, half, {.divisor = whole.weight});
      value += part.value;
      CHECK(flat(part.gradient) == flat(whole.gradient.view().slice(first, count)));
    }
    check_close<T>(value, whole.value);
  });
}

TEMPLATE_TEST_CASE("an ignored row may hold anything", "[loss]", float, double) {
  using T = TestType;
  RandomBatch<T> clean{11, GENERATE(from_range(both_layouts))};
  clean.weights[2] = clean.weights[10] = 0;
  RandomBatch<T> dirty = clean;
  dirty.logits(2, 1) = dirty.targets(2, 0) = static_cast<T>(nan);
  dirty.logits(10, 0) = static_cast<T>(-inf);
  dirty.labels[2] = -100;
  dirty.labels[10] = Index{1} << 40;
  for (Index j = 0; j < dirty.logits.columns(); ++j) dirty.candidates(10, j) = 0;

  for_every_loss([&](const Spec& spec, bool soft) {
    const auto expected = run(spec, clean.weighted(soft));
    const auto result = run(spec, dirty.weighted(soft));
    CHECK(result.finite());
    CHECK(result.count == 9);
    CHECK(result.value == expected.value);
    CHECK(result.gradient == expected.gradient);
    CHECK(std::ranges::all_of(flat(result.gradient.row(2)), [](double x) { return x == 0; }));
    CHECK(result.rows[2] == 0);
  });
}

TEST_CASE("ignore_label ignores the rows that have it", "[loss]") {
  const Index ignored = GENERATE(-100, 0);
  RandomBatch<double> data{11, 6};
  data.labels[4] = ignored;
  for (std::size_t i = 0; i < 11; ++i) data.weights[i] = data.labels[i] == ignored ? 0 : 1;
  for (const Spec& spec : every_loss()) {
    const auto result = run<double>(spec, data.batch(false), {.ignore_label = ignored});
    const auto expected = run(spec, data.weighted(false));
    CHECK(result.count < 11);
    CHECK(result.value == expected.value);
    CHECK(result.gradient == expected.gradient);
  }
}

TEMPLATE_TEST_CASE("no rows, or none that count, give 0", "[loss]", float, double) {
  using T = TestType;
  RandomBatch<T> data{GENERATE(0, 5), 4};
  std::ranges::fill(data.weights, T{0});
  for_every_loss([&](const Spec& spec, bool soft) {
    const auto result = run(spec, data.weighted(soft));
    CHECK(result.value == 0);
    CHECK(result.count == 0);
    CHECK(result.gradient == Matrix<T>(data.logits.rows(), 4));
  });
}

TEMPLATE_TEST_CASE("NaN or +inf in a row is reported and harms no other row", "[loss]", float,
                   double) {
  using T = TestType;
  const RandomBatch<T> clean{11, GENERATE(from_range(both_layouts))};
  const Index classes = clean.logits.columns();
  RandomBatch<T> data = clean;
  data.logits(3, GENERATE_COPY(Index{0}, classes - 1)) = static_cast<T>(GENERATE(nan, inf));
  // An overflow often has both signs.
  data.logits(9, 1) = static_cast<T>(inf);
  data.logits(9, 2) = static_cast<T>(-inf);

  for_every_loss([&](const Spec& spec, bool soft) {
    const auto result = run(spec, data.batch(soft));
    CHECK(!std::isfinite(result.value));
    CHECK(result.non_finite_rows == 2);
    CHECK(result.first_non_finite_row == 3);
    Matrix<T> expected = run(spec, clean.batch(soft)).gradient;
    for (Index j = 0; j < classes; ++j) expected(3, j) = expected(9, j) = static_cast<T>(nan);
    check_within(flat(result.gradient), flat(expected), 0, 0);
  });
}

template <class T>
void check_strides(const std::vector<Spec>& losses) {
  const auto [rows, classes] = GENERATE(table<Index, Index>({{19, 19}, {21, 3}, {18, 399}}));
  const RandomBatch<T> data{rows, classes};
  const auto strides = GENERATE_COPY(table<Index, Index>(
      {{1, rows}, {1, rows + 3}, {classes + 5, 1}, {3 * classes, 2}, {2, 2 * rows}}));
  const Index down = std::get<0>(strides);
  const Index across = std::get<1>(strides);
  CAPTURE(rows, classes, down, across);

  // Each copy lies in a field of 7s, of which none may be read or written.
  const auto spread = [&]<class U>(const Matrix<U>& source, std::vector<U>& memory) {
    memory.assign(static_cast<std::size_t>(source.rows() * down + source.columns() * across), 7);
    const MatrixView view{memory.data(), source.rows(), source.columns(), down, across};
    for (Index i = 0; i < view.rows(); ++i) {
      for (Index j = 0; j < view.columns(); ++j) view(i, j) = source(i, j);
    }
    return view;
  };
  std::vector<T> logits;
  std::vector<T> targets;
  std::vector<T> gradient;
  std::vector<std::uint8_t> candidates;
  for_each_of(losses, [&](const Spec& spec, bool soft) {
    Batch<T> batch = data.weighted(soft);
    batch.partners = data.partners;
    batch.mu = 0.6;
    const auto expected = run(spec, batch);
    batch.logits = spread(data.logits, logits);
    if (soft) batch.targets = spread(data.targets, targets);
    if (soft) batch.candidates = spread(data.candidates, candidates);
    const MatrixView<T> output = spread(data.logits, gradient);
    const std::vector<T> before = logits;
    check_close<T>(make_loss<T>(spec).evaluate(candor::par, batch, output, {}).value,
                   expected.value);
    check_close<T>(output, expected.gradient);
    CHECK(logits == before);
    CHECK(std::ranges::count(gradient, T{7}) ==
          std::ssize(gradient) - expected.gradient.rows() * output.columns());
  });
}

TEMPLATE_TEST_CASE("any strides give the result of a contiguous copy", "[loss][cpu]", float,
                   double) {
  check_strides<TestType>(every_loss());
}

// Emulated, every loss would take minutes. The last reads each kind of matrix.
TEMPLATE_TEST_CASE("any strides serve for logits, targets and candidates", "[loss]", float,
                   double) {
  check_strides<TestType>({every_loss().front(), every_loss().back()});
}

TEST_CASE("a stride of 0 repeats a row or a column", "[loss]") {
  const RandomBatch<double> data{9, GENERATE(from_range(both_layouts))};
  const Index row_stride = GENERATE(0, 1);
  for_every_loss([&](const Spec& spec, bool soft) {
    Batch<double> batch = data.batch(soft);
    batch.logits = {data.logits.data(), 9, data.logits.columns(), row_stride, 1 - row_stride};
    const auto result = run(spec, batch);
    const Matrix<double> copy{batch.logits};
    batch.logits = copy;
    check_close<double>(result.gradient, run(spec, batch).gradient);
  });
}

TEST_CASE("the gradient may overwrite the logits", "[loss]") {
  const RandomBatch<float> data{19, GENERATE(from_range(both_layouts))};
  for_every_loss([&](const Spec& spec, bool soft) {
    Batch<float> batch = data.weighted(soft);
    batch.partners = data.partners;
    batch.mu = 0.6;
    const auto expected = run(spec, batch);
    Matrix<float> both = data.logits;
    batch.logits = both;
    CHECK(make_loss<float>(spec).evaluate(candor::par, batch, both, {}).value == expected.value);
    CHECK(both == expected.gradient);
  });
}

TEMPLATE_TEST_CASE("results are the same to the bit on 1, 2 and 8 threads", "[loss][cpu]", float,
                   double) {
  using T = TestType;
  const Index classes = GENERATE(from_range(both_layouts));
  const RandomBatch<T> data{100'003 / classes, classes};
  const tbb::global_control allow{tbb::global_control::max_allowed_parallelism, 8};
  for_every_loss([&](const Spec& spec, bool soft) {
    const auto expected = run<T>(spec, data.weighted(soft), {}, candor::seq);
    for (const int threads : {1, 2, 8}) {
      tbb::task_arena arena{threads};
      const auto result = run<T>(spec, data.weighted(soft), {}, candor::Parallel{arena});
      CHECK(result.value == expected.value);
      CHECK((result.gradient == expected.gradient));
    }
  });
}

}  // namespace
}  // namespace test
