// Each loss's formula, row by row: against the reference, finite differences, and its symmetries.

#include <span>
#include <utility>

#include <candor/core/candidate_sets.hpp>

#include "support/random_batch.hpp"
#include "support/run_loss.hpp"

namespace test {
namespace {

constexpr auto sum = candor::Reduction::sum;

template <class T>
void check_against_reference(const Spec& spec, const RandomBatch<T>& data, bool soft) {
  const Index classes = data.logits.columns();
  const auto result = run<T>(spec, data.batch(soft), {.reduction = sum});
  std::vector<double> rows;
  std::vector<double> expected;
  std::vector<double> actual;
  for (Index i = 0; i < data.logits.rows(); ++i) {
    const reference::Row row = data.row(i, i, soft);
    rows.push_back(reference::value(spec, row));
    // The reference takes a pass per column, so long rows get their label, their end and a sample.
    for (Index j = 0; j < classes; ++j) {
      if (j + 9 < classes && j % (1 + classes / 12) != i && j != VectorView{data.labels}[i]) {
        continue;
      }
      expected.push_back(reference::derivative(spec, row, static_cast<std::size_t>(j)));
      actual.push_back(result.gradient(i, j));
    }
  }
  check_close<T>(result.rows, rows);
  check_close<T>(actual, expected);
}

// Around every register width, and around each width's change of layout.
constexpr std::array class_counts{2,  3,  4,  5,  7,  8,  9,   15,  16,  17,  31,  33,
                                  47, 48, 49, 95, 96, 97, 191, 192, 193, 383, 384, 399};

TEMPLATE_TEST_CASE("every loss agrees with the reference", "[loss]", float, double) {
  for (const Index classes : class_counts) {
    CAPTURE(classes);
    const RandomBatch<TestType> data{classes < 40 ? 19 : 3, classes};
    for_every_loss([&](const Spec& spec, bool soft) { check_against_reference(spec, data, soft); });
  }
}

TEMPLATE_TEST_CASE("every loss agrees with the reference for 10,000 classes", "[loss]", float,
                   double) {
  const RandomBatch<TestType> data{1, 10'000};
  for_every_loss([&](const Spec& spec, bool soft) { check_against_reference(spec, data, soft); });
}

TEMPLATE_TEST_CASE("masked classes are left out of every loss", "[loss]", float, double) {
  for (const Index classes : {5, 17, 399}) {
    CAPTURE(classes);
    RandomBatch<TestType> data{9, classes};
    data.mask_some();
    for_every_loss([&](const Spec& spec, bool soft) {
      if (refuses_masks(spec)) {
        check_refused([&] { return run(spec, data.batch(soft)); }, "is -inf, but must be finite");
      } else {
        check_against_reference(spec, data, soft);
      }
    });
  }
}

TEST_CASE("gradients agree with finite differences", "[loss]") {
  for_every_loss([](const Spec& spec, bool soft) {
    // A detached weight is by design not the value's gradient.
    if (spec.value("detach_weight", false)) return;
    RandomBatch<double> data{3, 7};
    Batch<double> batch = data.weighted(soft);
    batch.partners = data.partners;
    batch.mu = 0.7;
    constexpr double step = 1e-6;
    std::vector<double> differences;
    for (double& logit : std::span{data.logits.data(), 21}) {
      const double centre = std::exchange(logit, logit + step);
      const double above = run(spec, batch).value;
      logit = centre - step;
      differences.push_back((above - run(spec, batch).value) / (2 * step));
      logit = centre;
    }
    check_within(flat(run(spec, batch).gradient), differences, 1e-6, 1e-8);
  });
}

TEMPLATE_TEST_CASE("a label is a one-hot target and a set of one", "[loss]", float, double) {
  using T = TestType;
  for (const Index classes : {2, 10, 399}) {
    RandomBatch<T> data{11, classes};
    data.candidates = candor::CandidateSets{data.labels, classes}.mask();
    data.targets = Matrix<T>{data.candidates};
    for (const Spec& spec : every_loss()) {
      CAPTURE(classes, spec.dump());
      const auto plain = run(spec, data.batch(false));
      const auto soft = run(spec, data.batch(true));
      check_close<T>(plain.rows, soft.rows);
      check_close<T>(plain.gradient, soft.gradient);
    }
  }
}

TEST_CASE("the order of the classes does not matter", "[loss]") {
  for (const std::uint64_t seed : {1U, 2U, 3U, 4U, 5U}) {
    const Index classes = 2 + candor::Random{seed}.below(250);
    const RandomBatch<double> data{5, classes, seed};
    const auto reversed = [&](const auto& matrix) {
      return MatrixView{&matrix(0, classes - 1), matrix.rows(), classes, classes, -1};
    };
    std::vector<Index> labels;
    for (const Index label : data.labels) labels.push_back(classes - 1 - label);
    for_every_loss([&](const Spec& spec, bool soft) {
      const auto forward = run(spec, data.batch(soft));
      const auto backward =
          run<double>(spec, {reversed(data.logits), labels,
                             soft ? reversed(data.targets) : MatrixView<const double>{},
                             reversed(data.candidates)});
      check_close<double>(backward.rows, forward.rows);
      check_close<double>(reversed(backward.gradient), forward.gradient);
    });
  }
}

TEMPLATE_TEST_CASE("extreme logits give finite, non-negative losses", "[loss]", float, double) {
  for (const double scale : {1e-30, 1e-6, 30.0, 1e4, 1e15, 1e30}) {
    for (const Index classes : {2, 10, 399}) {
      CAPTURE(scale, classes);
      RandomBatch<TestType> data{17, classes};
      for (auto& logit : std::span{data.logits.data(), static_cast<std::size_t>(17 * classes)}) {
        logit *= static_cast<TestType>(scale);
      }
      for_every_loss([&](const Spec& spec, bool soft) {
        const auto result = run(spec, data.batch(soft));
        CHECK(result.finite());
        CHECK(std::ranges::all_of(result.rows, [](double x) { return x >= 0; }));
        CHECK(
            std::ranges::all_of(flat(result.gradient), [](double x) { return std::isfinite(x); }));
      });
    }
  }
}

}  // namespace
}  // namespace test
