#pragma once

#include <numbers>
#include <numeric>
#include <sstream>
#include <vector>

#include <candor/cpu/parallel.hpp>
#include <candor/policies.hpp>

#include "support/catch.hpp"

// What must hold through every adapter. A `Framework` has `run(loss or method, Call)`, which takes
// the call through its own types and returns an `Outcome`.
namespace test {

struct Call {
  /// Two heads lie side by side.
  Matrix<float> logits;
  /// A loss's labels, or a method's sample ids.
  std::vector<Index> keys;
  candor::EvaluateOptions<float> options{};
};

struct Outcome {
  double value;
  std::vector<double> gradient;
};

template <class P>
concept IsMethod = requires(const P& policy) { policy.updater(); };

template <class P>
concept OnTwoHeads = std::same_as<P, candor::Supervisor<candor::EmObjective, candor::PlsPrior>>;

template <class T>
MatrixView<T> head_of(MatrixView<T> both, Index head) {
  const Index classes = both.columns() / 2;
  return {both.data() + head * classes, both.rows(), classes, both.row_stride(),
          both.column_stride()};
}

inline void check_outcome(const Outcome& outcome, double value,
                          const std::vector<double>& gradient) {
  check_close<float>(outcome.value, value);
  check_close<float>(outcome.gradient, gradient);
}

inline constexpr auto float_inf = static_cast<float>(inf);
inline constexpr auto float_nan = static_cast<float>(nan);

template <class Framework>
void check_extreme_logits() {
  using namespace candor;
  constexpr double ln2 = std::numbers::ln2;
  const auto run = [](const auto& loss, const Call& call) { return Framework::run(loss, call); };
  check_outcome(run(CrossEntropy{}, {{{1e8F, 1e8F}}, {1}}), ln2, {0.5, -0.5});
  for (Index label = 0; label < 65; ++label) {
    Call call{Matrix<float>(1, 65), {label}};
    for (Index j = 0; j < 65; ++j) call.logits(0, j) = j == label ? 3 : -float_inf;
    check_outcome(run(CrossEntropy{{.smoothing = 0.1}}, call), 0, std::vector<double>(65));
    check_outcome(run(NormalizedCrossEntropy{}, call), 0, std::vector<double>(65));
  }
  for (const double gamma : {0.0, 0.5}) {
    check_outcome(run(Focal{{.gamma = gamma}}, {{{100, -100}}, {0}}), 0, {0, 0});
    check_outcome(run(Focal{{.gamma = gamma}}, {{{100, -100}}, {1}}), 200, {1, -1});
  }
  check_outcome(run(NegativeLearning{}, {{{100, -100}}, {0}}), 200, {1, -1});
  const auto penalty = [&](double floor) {
    const Sparse loss{CrossEntropy{},
                      {.tau = 0.1, .p = 0.01, .lambda = 1, .normalize = false, .floor = floor}};
    return run(loss, {{{0, -20}}, {0}}).value;
  };
  check_close<float>(penalty(0), 1.135335);
  check_close<float>(penalty(1e-7), 1.851138);
  const Outcome zeros = run(Sparse{CrossEntropy{}}, {{{0, 0, 0}}, {0}});
  CHECK(std::isfinite(zeros.value));
  CHECK(zeros.gradient == std::vector<double>(3));
}

template <class Framework>
void check_options_and_refusals() {
  using namespace candor;
  constexpr double ln2 = std::numbers::ln2;
  const CrossEntropy loss;
  const auto run = [&](const Call& call) { return Framework::run(loss, call); };
  const Matrix<float> even(2, 2);
  const std::vector<float> one_three{1, 3};
  const std::vector<float> zero_two{0, 2};
  const std::vector<float> zeros{0, 0};
  check_outcome(run({Matrix<float>(0, 2), {}}), 0, {});
  check_outcome(run({{{float_nan, 0}}, {7}, {.ignore_label = 7}}), 0, {0, 0});
  check_outcome(run({even, {0, 1}, {.class_weights = zeros}}), 0, {0, 0, 0, 0});
  check_outcome(run({even, {0, 1}, {.class_weights = one_three}}), ln2,
                {-0.125, 0.125, 0.375, -0.375});
  check_outcome(run({even, {0, 0}, {.reduction = Reduction::sum, .gradient_scale = zero_two}}),
                2 * ln2, {0, 0, -1, 1});
  check_outcome(run({{{0, 0}}, {0}, {.divisor = 2}}), ln2 / 2, {-0.25, 0.25});

  check_refused([&] { return run({even, {0, -1}}); }, "labels[1] is -1");
  check_refused([&] { return run({even, {2, 0}}); }, "labels[0] is 2");
  for (const float overflowed : {float_nan, float_inf}) {
    check_outcome(run({{{overflowed, 0}, {0, 0}}, {0, 0}}), nan, {nan, nan, -0.25, 0.25});
  }
}

template <class Framework>
void check_label_state() {
  using namespace candor;
  const Matrix<int> sets{{0, 1, 1}, {1, 1, 0}, {1, 0, 1}, {1, 1, 1}, {1, 1, 0}};
  auto method = proden(sets);
  const auto weights = [&] { return flat(method.updater().label_weights()); };
  constexpr double third = 1.0 / 3;
  Framework::run(method, {{{0, 200, 0}, {200, 0, 0}}, {4, 0}});
  Framework::run(method, {{{200, 0, 0}, {0, 0, 200}}, {2, 2}});
  CHECK(!std::isfinite(Framework::run(method, {{{float_inf, 0, 0}}, {1}}).value));
  check_close<float>(weights(), {0, 0.5, 0.5, 0.5, 0.5, 0, 0, 0, 1, third, third, third, 0, 1, 0});

  const std::vector<double> before = weights();
  check_refused([&] { return Framework::run(method, {{{9, 0, 0}, {9, 0, 0}}, {3, 5}}); },
                "ids[1] is 5");
  check_refused([&] { return Framework::run(method, {{{9, 0}}, {3}}); }, "logits");
  CHECK(weights() == before);
}

/// Four epochs through the adapter, with a checkpoint after two, are four without either.
template <class Framework, class Method>
void check_as_without_adapter(const Method& original) {
  using namespace candor;
  Method direct = original;
  Method adapted = original;
  const Index classes = original.updater().classes();
  Call call{Matrix<float>(4, OnTwoHeads<Method> ? 2 * classes : classes), {2, 0, 3, 1}};
  Matrix<float> gradient = call.logits;
  const auto heads = [](auto view) {
    if constexpr (OnTwoHeads<Method>) {
      return Heads{head_of(view, 0), head_of(view, 1)};
    } else {
      return view;
    }
  };
  for (Index epoch = 0; epoch < 4; ++epoch) {
    Random random{1, epoch};
    std::generate_n(call.logits.data(), 4 * call.logits.columns(),
                    [&] { return static_cast<float>(random.normal()); });
    const auto logits = heads(std::as_const(call.logits).view());
    for (Method* method : {&direct, &adapted}) {
      method->observe(par, call.keys, call.logits, logits);
      method->begin_epoch(par, {epoch, 4});
    }
    const double value = direct.step(par, call.keys, logits, heads(gradient.view())).value;
    REQUIRE(std::isfinite(value));
    const Outcome outcome = Framework::run(adapted, call);
    check_close<float>(outcome.value, value);
    CHECK(outcome.gradient == flat(gradient));
    if (epoch != 1) continue;
    std::stringstream file;
    save_checkpoint(par, adapted, file);
    adapted = original;
    load_checkpoint(par, adapted, file);
  }
}

template <class Framework>
void check_edge_cases() {
  SECTION("extreme logits") { check_extreme_logits<Framework>(); }
  SECTION("options and refusals") { check_options_and_refusals<Framework>(); }
  SECTION("label state") { check_label_state<Framework>(); }
  SECTION("methods, with two classes and with one that no row has") {
    const std::vector<Index> labels{0, 0, 1, 1};
    for (const Index classes : {2, 3}) {
      check_as_without_adapter<Framework>(candor::robust_pll({labels, classes}));
      check_as_without_adapter<Framework>(
          candor::direction_agnostic_em({labels, classes}, {}, {.warm_up_epochs = 1}));
    }
  }
}

}  // namespace test
