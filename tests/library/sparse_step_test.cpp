#include <numeric>

#include <candor/candor.hpp>

#include "support/training.hpp"

// A step on sparse supervision against its three parts, which write dense rows.
namespace test {
namespace {

using candor::par;

/// Sets of one to four classes. Some logits are masked, and one row has overflowed.
struct FewCandidates {
  static constexpr Index rows = 37;

  Index classes;
  candor::CandidateSets sets{classes};
  std::vector<Index> ids = std::vector<Index>(rows);
  Matrix<float> logits{Matrix<float>(rows, classes)};

  explicit FewCandidates(Index count) : classes{count} {
    candor::Random random{5};
    std::iota(ids.begin(), ids.end(), 0);
    random.shuffle(ids);
    for (Index i = 0; i < rows; ++i) {
      std::vector set{classes - 1 - i % 3};
      for (Index n = 0; n < i % 4; ++n) set.push_back(random.below(classes));
      sets.push_back(set);
      for (Index j = 0; j < classes; ++j) logits(i, j) = static_cast<float>(2 * random.normal());
    }
  }

  [[nodiscard]] Matrix<float> odd_logits() const {
    Matrix<float> result = logits;
    result(3, classes / 2) = static_cast<float>(nan);
    result(4, classes - 1) = result(5, 0) = static_cast<float>(-inf);
    return result;
  }
};

template <class Method>
Trace state_of(const Method& method) {
  Trace trace;
  note_state(trace, method.updater());
  if constexpr (requires { method.updater().trust(); })
    note(trace, "prior", method.updater().prior(par, 1));
  return trace;
}

template <class Method>
void check_steps(const FewCandidates& data, Method fused) {
  CAPTURE(fused.updater().name);
  REQUIRE(fused.updater().sparse_width() > 0);
  fused.set_checks({.begin_epoch = false});
  Method apart = fused;
  typename Method::Buffer buffer;
  Matrix<float> expected = data.logits;
  for (const Matrix<float>& logits : {data.logits, data.odd_logits(), data.logits}) {
    const auto known = apart.read(par, data.ids, buffer);
    const double value = apart.evaluate(par, logits, known, expected).value;
    apart.update(par, data.ids, logits);
    // The gradient takes the place of the logits.
    Matrix<float> actual = logits;
    check_close<float>(fused.step(par, data.ids, actual, actual).value, value);
    check_close<float>(actual, expected);
    check_same(state_of(fused), state_of(apart), false);
  }

  std::vector<Index> partners(data.ids.size());
  const auto mixup = candor::draw_mixup(partners);
  std::vector<float> class_weights(static_cast<std::size_t>(data.classes));
  std::iota(class_weights.begin(), class_weights.end(), 1.0F);
  const auto known = apart.read(par, data.ids, buffer).with(mixup);
  Matrix<float> actual = expected;
  check_close<float>(
      fused.mixed_step(par, data.ids, mixup, data.logits, actual, {.class_weights = class_weights})
          .value,
      apart.evaluate(par, data.logits, known, expected, {.class_weights = class_weights}).value);
  check_close<float>(actual, expected);
  check_same(state_of(fused), state_of(apart), false);
}

TEST_CASE("a step on a few of many classes is its three parts", "[supervisor]") {
  const FewCandidates data{GENERATE(41, 403)};
  CAPTURE(data.classes);
  check_steps(data, candor::proden(data.sets));
  check_steps(data, candor::robust_pll(data.sets));

  auto pals = candor::pals(data.sets, {.k = 3});
  pals.observe(par, data.ids, data.logits, data.logits);
  pals.begin_epoch(par, {});
  check_steps(data, pals);

  Matrix<float> held_out = data.logits;
  candor::probabilities(par, candor::CrossEntropy{}, held_out, held_out);
  candor::Supervisor consensus{candor::CrossEntropy{},
                               candor::Consensus{data.sets, held_out, {.kept_classes = 3}}};
  consensus.begin_epoch(par, {0, 4});
  check_steps(data, consensus);
}

TEST_CASE("weights that are revised on a few classes are those of the whole row", "[supervisor]") {
  const FewCandidates data{GENERATE(41, 403)};
  std::vector<Index> ids = data.ids;
  std::ranges::sort(ids);
  Matrix<float> log_p = data.logits;
  candor::log_probabilities(par, candor::CrossEntropy{}, log_p, log_p);
  Matrix<float> expected = log_p;

  candor::Proden<> proden{data.sets};
  proden.update(par, ids, log_p);
  candor::candidate_softmax(par, log_p, data.sets.mask(), expected);
  check_close<float>(proden.label_weights(), expected);

  candor::Redistribution<> robust{data.sets};
  robust.update(par, ids, log_p);
  candor::redistribute(par, log_p, data.sets.mask(), expected);
  check_close<float>(robust.label_weights(), expected);
}

TEST_CASE("a step calls the update of a class that derives from an updater", "[supervisor]") {
  struct Counting : candor::Proden<> {
    using Proden::Proden;

    int updates = 0;

    void update(const candor::Parallel& /*executor*/, VectorView<const Index> /*ids*/,
                MatrixView<const float> /*log_probabilities*/) {
      ++updates;
    }
  };
  const FewCandidates data{41};
  candor::Supervisor method{candor::CrossEntropy{}, Counting{data.sets}};
  method.step(par, data.ids, data.logits, candor::no_gradient);
  CHECK(method.updater().updates == 1);
}

}  // namespace
}  // namespace test
