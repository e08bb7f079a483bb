// Supervisor, and the concepts as a user's own policies meet them.

#include <candor/candor.hpp>

#include "support/random_batch.hpp"
#include "support/run_loss.hpp"

namespace test {
namespace {

using candor::Field;
using candor::Parallel;

/// Gives a label and a flat prior, and writes down what it is shown.
struct Recorder {
  static constexpr Field gives = Field::labels | Field::prior;

  Index epoch = -1;
  std::vector<double> updated;
  std::vector<double> observed;

  static Index samples() { return 4; }
  static Index classes() { return 2; }

  auto read(const auto& /*executor*/, VectorView<const Index> ids,
            candor::SupervisionBuffer<>& buffer) const {
    const auto labels = buffer.labels(ids.size());
    const auto prior = buffer.prior(ids.size(), 2);
    for (Index i = 0; i < ids.size(); ++i) {
      labels[i] = ids[i] % 2;
      prior(i, 0) = prior(i, 1) = 0.5;
    }
    return candor::Supervision{candor::Labels{labels}, candor::Prior{prior}};
  }

  void begin_epoch(const auto& /*executor*/, candor::Progress progress) { epoch = progress.epoch; }

  void update(const auto& /*executor*/, VectorView<const Index> /*ids*/,
              MatrixView<const float> log_p) {
    updated = flat(log_p);
  }

  void observe(const auto& /*executor*/, VectorView<const Index> ids, auto features,
               MatrixView<const float> log_p) {
    observed = {static_cast<double>(ids[0]), features(0, 0), log_p(0, 0)};
  }
};

/// Cross-entropy on the noisy head, plus cross-entropy of the clean head against the prior.
struct TwoHeaded {
  static constexpr Field needs = Field::labels | Field::prior;
  static constexpr int heads = 2;

  [[nodiscard]] candor::LossResult<> evaluate(const auto& executor, auto logits,
                                              const auto& supervision, auto gradient,
                                              const auto& options) const {
    const candor::CrossEntropy loss;
    auto result =
        candor::evaluate(executor, loss, logits.noisy, supervision.labels, gradient.noisy, options);
    result.value +=
        candor::evaluate(executor, loss, logits.clean, supervision.prior, gradient.clean, options)
            .value;
    return result;
  }
};

struct NoNeighbours {
  void build_graph(const auto& /*executor*/, MatrixView<const float> /*features*/, Index /*k*/,
                   candor::NeighbourGraph& /*graph*/) {}
};

TEST_CASE("the concepts accept their models and nothing else", "[supervisor]") {
  STATIC_REQUIRE(candor::Executor<candor::Sequential>);
  STATIC_REQUIRE(!candor::Executor<int>);
  STATIC_REQUIRE(candor::Loss<candor::Sparse<candor::Focal>, Parallel>);
  STATIC_REQUIRE(candor::Loss<TwoHeaded, Parallel>);
  STATIC_REQUIRE(!candor::Loss<Recorder, Parallel>);
  STATIC_REQUIRE(candor::LabelUpdater<candor::Proden<double>, Parallel>);
  STATIC_REQUIRE(candor::LabelUpdater<Recorder, Parallel>);
  STATIC_REQUIRE(!candor::LabelUpdater<candor::Focal, Parallel>);
  STATIC_REQUIRE(candor::FeatureIndex<NoNeighbours, Parallel>);
  STATIC_REQUIRE(!candor::FeatureIndex<Recorder, Parallel>);
  STATIC_REQUIRE(candor::Supervisor<candor::Focal, Recorder>::observes);
  STATIC_REQUIRE(!candor::Supervisor<candor::Evidential, candor::Redistribution<>>::observes);
}

TEST_CASE("step is read, evaluate and update", "[supervisor]") {
  const RandomBatch<float> data{9, 5};
  auto whole = candor::robust_pll(data.candidates);
  auto apart = whole;
  candor::SupervisionBuffer buffer;
  for (Index epoch = 0; epoch < 3; ++epoch) {
    whole.begin_epoch(candor::par, {epoch, 3});
    apart.begin_epoch(candor::par, {epoch, 3});
    // The gradient overwrites the logits here, which must not reach the update.
    Matrix<float> both = data.logits;
    const double value = whole.step(candor::par, data.partners, both, both).value;

    Matrix<float> gradient(9, 5);
    const auto supervision = std::as_const(apart).read(candor::par, data.partners, buffer);
    CHECK(std::as_const(apart).evaluate(candor::par, data.logits, supervision, gradient).value ==
          value);
    apart.update(candor::par, data.partners, data.logits);
    CHECK(gradient == both);
    CHECK(apart.updater().label_weights() == whole.updater().label_weights());
  }
}

TEST_CASE("begin_epoch moves the loss's schedule, even if the loss holds a lambda",
          "[supervisor]") {
  const candor::Pointwise own{
      [gain = 2.0](auto, auto log_p) { return candor::ValueAndSlope{-gain * log_p, -gain}; }};
  candor::Supervisor method{candor::Sparse{own, {.lambda = candor::Schedule::geometric(1, 2)}},
                            Recorder{}};
  method.begin_epoch(candor::seq, {.epoch = 3, .epochs = 5});
  CHECK(method.updater().epoch == 3);
  const auto result =
      method.step(candor::seq, std::array{0}, Matrix<float>(1, 2), candor::no_gradient);
  check_close<float>(result.value, std::log(4) + 8 * result.terms.penalty);

  check_refused([&] { method.begin_epoch(candor::seq, {.epoch = 5, .epochs = 5}); }, "epoch is 5");
  CHECK(method.progress().epoch == 3);
}

TEST_CASE("updaters see the probabilities that the loss means", "[supervisor]") {
  candor::Supervisor method{candor::Evidential{{.activation = candor::Activation::relu}},
                            Recorder{}};
  const Matrix<double> logits{{2, -1}};
  method.update(candor::seq, std::array{1}, logits);
  check_close<float>(method.updater().updated, {std::log(0.75), std::log(0.25)});
  method.observe(candor::seq, std::array{3}, Matrix<float>{{8, 9, 10}}, logits);
  check_close<float>(method.updater().observed, {3, 8, std::log(0.75)});
}

TEST_CASE("a loss may have two heads", "[supervisor]") {
  candor::Supervisor method{TwoHeaded{}, Recorder{}};
  const Matrix<float> clean{{0, std::log(3.0F)}};
  Matrix<float> noisy(1, 2);
  Matrix<float> of_clean(1, 2);
  Matrix<float> of_noisy(1, 2);
  method.step(candor::seq, std::array{1}, candor::Heads{clean, noisy},
              candor::Heads{of_clean, of_noisy});
  check_close<float>(of_clean, {-0.25, 0.25});
  check_close<float>(of_noisy, {0.5, -0.5});
  check_close<float>(method.updater().updated, {std::log(0.25), std::log(0.75)});
}

TEST_CASE("a refused step changes nothing", "[supervisor]") {
  candor::Supervisor method{candor::CrossEntropy{}, Recorder{}};
  const std::array ids{0, 1};
  Matrix<float> good(2, 2);
  Matrix<float> wide(2, 3);
  check_refused([&] { return method.step(candor::seq, ids, wide, wide); },
                "step: logits is 2 x 3, but must be 2 x 2");
  check_refused([&] { return method.step(candor::seq, ids, good, wide); }, "gradient is 2 x 3");
  check_refused([&] { method.update(candor::seq, std::array{0}, good); },
                "update: logits is 2 x 2, but must be 1 x 2");
  check_refused([&] { method.update(candor::seq, std::array{0, -1}, good); }, "ids[1] is -1");
  check_refused([&] { return method.evaluate(candor::seq, wide, ids, wide); }, "must be 2 x 2");
  check_refused([&] { method.observe(candor::seq, ids, Matrix<float>(1, 4), good); },
                "features is 1 x 4");
  CHECK(method.updater().updated.empty());
}

TEST_CASE("an empty batch is a step that does nothing", "[supervisor]") {
  auto method = candor::proden(Matrix<int>(2, 3, 1));
  Matrix<float> none(0, GENERATE(0, 3));
  CHECK(method.step(candor::par, std::vector<int>{}, none, none).value == 0);
}

}  // namespace
}  // namespace test
