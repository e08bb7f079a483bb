#include <dlib/dnn.h>
#include <candor/interop/dlib.hpp>

#include "interop/edge_cases.hpp"
#include "manual/dlib.hpp"

namespace test {
namespace {

using candor::DlibLoss;
using candor::DlibSample;

/// What a loss layer sees of the layers below it.
struct Below {
  dlib::resizable_tensor output;
  dlib::resizable_tensor gradient;

  [[nodiscard]] const dlib::tensor& get_output() const { return output; }
  dlib::tensor& get_gradient_input() { return gradient; }
  static unsigned sample_expansion_factor() { return 1; }
};

struct Dlib {
  template <class Policy>
  static Outcome run(Policy& policy, const Call& call) {
    Below below;
    below.output.set_size(call.logits.rows(), call.logits.columns());
    below.gradient.copy_size(below.output);
    std::copy_n(call.logits.data(), below.output.size(), below.output.begin());
    const DlibLoss<std::remove_const_t<Policy>> layer{candor::par, policy, call.options};
    const double value =
        layer.compute_loss_value_and_gradient(below.output, call.keys.begin(), below);
    return {value, {below.gradient.begin(), below.gradient.end()}};
  }
};

TEST_CASE("dlib: the edge cases") { check_edge_cases<Dlib>(); }

using Input = dlib::matrix<float, 0, 1>;
using Body = dlib::fc<3, dlib::input<Input>>;
using Method = decltype(candor::proden(candor::CandidateSets{3}));
using Network = dlib::add_loss_layer<DlibLoss<Method>, Body>;

std::vector<Input> two_inputs() { return {{1.0F, -2.0F}, {0.5F, 3.0F}}; }

TEST_CASE("dlib: value, gradient and prediction are those of dlib's own cross-entropy") {
  const std::vector<Input> inputs = two_inputs();
  const std::vector<unsigned long> labels{2, 0};
  dlib::loss_multiclass_log<Body> theirs;
  const std::vector<unsigned long> predicted = theirs(inputs);
  dlib::add_loss_layer<DlibLoss<candor::CrossEntropy>, Body> ours;
  ours.subnet() = theirs.subnet();
  CHECK(ours(inputs) == predicted);
  const auto outcome = [&](auto& network) {
    const double value =
        network.compute_parameter_gradients(inputs.begin(), inputs.end(), labels.begin());
    const dlib::tensor& gradient = network.subnet().get_parameter_gradient();
    return Outcome{value, {gradient.begin(), gradient.end()}};
  };
  const Outcome expected = outcome(theirs);
  check_outcome(outcome(ours), expected.value, expected.gradient);
}

TEST_CASE(
    "dlib: a trainer updates the method, but not in a test step, and saves it with the network") {
  const Matrix<int> sets{{1, 1, 0}, {0, 1, 1}};
  Method method = candor::proden(sets);
  const auto weights = [](const Method& of) { return flat(of.updater().label_weights()); };
  const std::vector<double> uniform = weights(method);
  Network network{DlibLoss<Method>{candor::par, method}};
  dlib::dnn_trainer<Network> trainer{network};
  trainer.test_one_step(two_inputs(),
                        std::vector{DlibSample::for_testing(0), DlibSample::for_testing(1)});
  trainer.get_net();
  CHECK(weights(method) == uniform);
  trainer.train_one_step(two_inputs(), std::vector<DlibSample>{0, 1});
  trainer.get_net();
  CHECK(weights(method) != uniform);

  std::ostringstream file;
  serialize(network, file);
  const auto open = [&](Network target) {
    std::istringstream saved{file.str()};
    deserialize(target, saved);
    return target(two_inputs());
  };
  Method resumed = candor::proden(sets);
  CHECK(open(Network{DlibLoss<Method>{candor::par, resumed}}) == network(two_inputs()));
  CHECK(weights(resumed) == weights(method));
  CHECK(open(Network{}) == network(two_inputs()));
  Method other = candor::proden(Matrix<int>{{1, 1, 0}});
  check_refused<candor::CheckpointError>(
      [&] { return open(Network{DlibLoss<Method>{candor::par, other}}); }, "samples");
}

TEST_CASE("dlib: an image in place of logits is refused") {
  Below below;
  below.output.set_size(1, 2, 3, 3);
  const std::vector<unsigned long> labels{0};
  check_refused(
      [&] {
        return DlibLoss<candor::CrossEntropy>{}.compute_loss_value_and_gradient(
            below.output, labels.begin(), below);
      },
      "one vector of logits");
}

}  // namespace
}  // namespace test
