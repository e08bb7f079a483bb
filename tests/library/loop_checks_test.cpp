// The slips in a loop that are refused, and the sound loops that are not.

#include <numeric>

#include <candor/candor.hpp>

#include "support/clouds.hpp"

namespace test {
namespace {

using candor::seq;

struct Looping : Clouds {
  static constexpr Index rows = 60;
  static constexpr Index batch = 10;

  candor::CandidateSets sets{truth, classes};
  std::vector<Index> ids = std::vector<Index>(rows);
  Matrix<float> logits = Matrix<float>(batch, classes);
  Matrix<float> gradient = logits;
  candor::SupervisionBuffer<> buffer;

  Looping() : Clouds{rows, 3} { std::iota(ids.begin(), ids.end(), 0); }

  void each_batch(const std::vector<Index>& order, Index passes, const auto& visit) {
    for (Index n = 0; n < passes * rows; n += batch)
      visit(VectorView{order}.slice(n % rows, batch));
  }

  void step(auto& method, const std::vector<Index>& order, Index passes) {
    each_batch(order, passes, [&](auto some) { method.step(seq, some, logits, gradient); });
  }

  /// Two epochs under mixup, in which no step shows the updater a prediction.
  void mix(auto& method, bool observing) {
    for (Index epoch = 0; epoch < 3; ++epoch) {
      if (epoch > 0 && observing) method.observe(seq, ids, Matrix<float>(rows, classes));
      method.begin_epoch(seq, {epoch, 3});
      each_batch(ids, 1, [&](auto some) {
        method.evaluate(seq, logits, method.read(seq, some, buffer), gradient);
      });
    }
  }

  [[nodiscard]] auto the_default(const candor::ConsensusOptions& options = {}) const {
    return candor::Supervisor{candor::CrossEntropy{},
                              candor::Consensus{sets, sure_of(truth, 0.8F), options}};
  }
};

TEST_CASE_METHOD(Looping, "labels in place of ids are refused after one pass", "[supervisor]") {
  auto method = candor::proden(sets);
  auto unchecked = method;
  check_refused([&] { step(method, truth, 1); }, "not its label");
  unchecked.set_checks({.ids = false});
  CHECK_NOTHROW(step(unchecked, truth, 2));
}

TEST_CASE_METHOD(Looping, "passes without begin_epoch are refused if the epoch matters",
                 "[supervisor]") {
  const auto refused = [&](auto method) {
    auto unchecked = method;
    step(method, ids, 3);
    check_refused([&] { step(method, ids, 1); }, "Call begin_epoch before each epoch");
    unchecked.set_checks({.begin_epoch = false});
    CHECK_NOTHROW(step(unchecked, ids, 5));
  };
  refused(candor::transition_em({truth, classes}));
  refused(candor::robust_pll(sets));
  refused(candor::Nlnl{{truth, classes}});

  candor::CoTeaching peers{candor::proden(sets)};
  Matrix<float> second = gradient;
  check_refused(
      [&] {
        each_batch(ids, 4,
                   [&](auto some) { peers.step(seq, some, logits, logits, gradient, second); });
      },
      "without begin_epoch");

  auto proden = candor::proden(sets);
  CHECK_NOTHROW(step(proden, ids, 9));
  auto constant = candor::robust_pll(sets, {.kl_weight = 0.1});
  CHECK_NOTHROW(step(constant, ids, 9));
  auto long_epoch = candor::robust_pll(sets);
  long_epoch.begin_epoch(seq, {0, 2});
  CHECK_NOTHROW(step(long_epoch, ids, 9));
}

TEST_CASE_METHOD(Looping, "an epoch without any prediction is refused", "[supervisor]") {
  auto forgetful = the_default();
  auto unchecked = forgetful;
  auto documented = forgetful;
  auto without_trust = the_default({.max_trust = 0});
  check_refused([&] { mix(forgetful, false); }, "got none in a whole epoch");
  unchecked.set_checks({.predictions = false});
  CHECK_NOTHROW(mix(unchecked, false));
  CHECK_NOTHROW(mix(documented, true));
  CHECK_NOTHROW(mix(without_trust, false));
}

TEST_CASE_METHOD(Looping, "a smoke run on one batch, or on a few rows, is no slip",
                 "[supervisor]") {
  // All ids are below the number of classes.
  const candor::CandidateSets many_classes{truth, 15};
  auto method = candor::robust_pll(many_classes);
  Matrix<float> wide(batch, 15);
  const auto run = [&](Index first) {
    method.step(seq, VectorView{ids}.slice(first, batch), wide, wide);
  };
  for (int step = 0; step < 50; ++step) CHECK_NOTHROW(run(0));
  method.begin_epoch(seq, {0, 1});
  for (int step = 0; step < 50; ++step) CHECK_NOTHROW(run(step % 5));
}

}  // namespace
}  // namespace test
