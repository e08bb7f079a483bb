#include "trainer/network.hpp"

#include "support/catch.hpp"
#include "trainer/optimizer.hpp"
#include "trainer/training.hpp"
#include "trainer/transition_head.hpp"

namespace test {
namespace {

using trainer::Network;

double dot(const Eigen::MatrixXf& a, const Eigen::MatrixXf& b) {
  return a.cwiseProduct(b).cast<double>().sum();
}

TEST_CASE("the network's gradient agrees with finite differences", "[trainer]") {
  Network network{40, 4, 1};
  const trainer::Inputs inputs = trainer::Inputs::Random(64, 40);
  const Eigen::MatrixXf upstream = Eigen::MatrixXf::Random(64, 4);
  const Eigen::MatrixXf of_features = 0.05F * Eigen::MatrixXf::Random(64, Network::width);
  const auto value = [&] {
    const double own = dot(network.forward(inputs, Network::Mode::training), upstream);
    return own + dot(network.features(), of_features);
  };
  value();
  network.backward(inputs, upstream, of_features);
  const Eigen::VectorXf gradient = network.gradient();
  const Eigen::VectorXf centre = network.parameters();

  // Along the gradient of each kind of parameter of each layer, where the slope is its length.
  Index first = 0;
  for (const Index count :
       {40 * 300, 300, 300, 300, 300 * 300, 300, 300, 300, 300 * 300, 300, 300, 300, 1200, 4}) {
    CAPTURE(first);
    constexpr float step = 1e-3F;
    const auto moved = [&](float by) {
      network.parameters() = centre;
      network.parameters().segment(first, count) +=
          by * gradient.segment(first, count).normalized();
      return value();
    };
    check_within({(moved(step) - moved(-step)) / (2 * step)},
                 {gradient.segment(first, count).norm()}, 0.01, 0);
    first += count;
  }
  CHECK(first == gradient.size());
}

TEST_CASE("in evaluation the gradient reaches the inputs", "[trainer]") {
  Network network{40, 4, 1};
  const trainer::Inputs inputs = trainer::Inputs::Random(64, 40);
  const Eigen::MatrixXf upstream = Eigen::MatrixXf::Random(64, 4);
  const auto value = [&](const trainer::Inputs& at) {
    return dot(network.forward(at, Network::Mode::evaluation), upstream);
  };
  value(inputs);
  network.backward(inputs, upstream);
  const trainer::Inputs gradient = network.input_gradient();
  const trainer::Inputs step = 0.01F * gradient.normalized();
  check_within({(value(inputs + step) - value(inputs - step)) / 0.02}, {gradient.norm()}, 0.01, 0);
}

TEST_CASE("the transition head descends, and passes its gradient to the features", "[trainer]") {
  trainer::TransitionHead head{6, 3, {.rate = 0.1F}, 1};
  const Eigen::MatrixXf features = Eigen::MatrixXf::Random(5, 6);
  const Eigen::MatrixXf change = Eigen::MatrixXf::Random(5, 6);
  const Eigen::MatrixXf clean = Eigen::MatrixXf::Random(5, 3);
  const Eigen::MatrixXf upstream = Eigen::MatrixXf::Random(5, 3);
  const double moved = dot(head.forward(features + change, clean), upstream);
  const double before = dot(head.forward(features, clean), upstream);
  check_close<float>(dot(head.descend(upstream), change), moved - before);
  const float squared_gradient = (features.transpose() * upstream).squaredNorm() +
                                 (clean.transpose() * upstream).squaredNorm() +
                                 upstream.colwise().sum().squaredNorm();
  check_close<float>(before - dot(head.forward(features, clean), upstream),
                     0.1F * squared_gradient);
}

TEST_CASE("a stepwise rate falls to a tenth after two thirds of the epochs", "[trainer]") {
  const auto step_in = [](Index epoch) {
    trainer::Optimizer sgd{{.decay = trainer::OptimizerOptions::Decay::step, .rate = 1}, 1};
    Eigen::VectorXf x = Eigen::VectorXf::Zero(1);
    sgd.begin_epoch({epoch, 9});
    sgd.step(x, Eigen::VectorXf::Ones(1));
    return -x[0];
  };
  check_close<float>(std::vector{step_in(0), step_in(5), step_in(6)}, {1, 1, 0.1});
}

TEST_CASE("in evaluation a row does not depend on its batch", "[trainer]") {
  Network network{7, 4, 1};
  const trainer::Inputs inputs = trainer::Inputs::Random(400, 7);
  Eigen::MatrixXf in_training;
  for (int i = 0; i < 150; ++i) in_training = network.forward(inputs, Network::Mode::training);
  const Eigen::MatrixXf together = network.forward(inputs, Network::Mode::evaluation);
  check_within(flat(together), flat(in_training), 0.02, 0);
  check_close<float>(network.forward(inputs.topRows(1), Network::Mode::evaluation),
                     together.topRows(1));
}

TEST_CASE("a row that overflows the network is named", "[trainer]") {
  trainer::Features features(2, 400);
  std::fill_n(&features(1, 0), features.columns(), 3.4e38F);
  const trainer::Labels labels{{std::vector{0, 1}, 2}};
  const trainer::MethodEntry& entry = trainer::find_method("ce");
  const auto method = entry.make(trainer::setup_for(entry, features, labels, {}));
  check_refused<std::runtime_error>([&] { return predict(method->classifier(), features); },
                                    "row 1 overflows");
}

TEST_CASE("the optimisers take the steps of their formulas", "[trainer]") {
  const Eigen::VectorXf gradient = Eigen::Vector2f{3, -4};
  Eigen::VectorXf x = Eigen::Vector2f{1, 1};
  trainer::Optimizer sgd{{.rate = 0.2F, .weight_decay = 0.5F, .max_gradient_norm = 2.5F}, 2};
  sgd.begin_epoch({5, 10});
  sgd.step(x, gradient);
  check_close<float>(x, {0.8, 1.15});
  sgd.step(x, gradient);
  check_close<float>(x, {0.8 - 0.1 * (0.9 * 2 + 1.9), 1.15 - 0.1 * (0.9 * -1.5 - 1.425)});

  x.setZero();
  trainer::Optimizer adam{{.kind = trainer::OptimizerOptions::Kind::adam, .rate = 0.1F}, 2};
  adam.step(x, gradient);
  adam.step(x, gradient);
  check_close<float>(x, {-0.2, 0.2});
}

}  // namespace
}  // namespace test
