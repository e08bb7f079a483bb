// The plain functions, on inputs whose results are known in closed form.

#include <array>
#include <numbers>

#include <Eigen/Core>
#include <candor/interop/eigen.hpp>

#include "problem.hpp"

namespace {

using candor::seq;
using std::numbers::ln2;

constexpr std::array labels{0, 1};

/// Both classes have the probability 1/2.
void check_losses() {
  const Matrix<float> logits(2, 2);
  const auto value = [&](const auto& loss) {
    return candor::evaluate(seq, loss, logits, labels, candor::no_gradient).value;
  };
  check_near(value(candor::Focal{{.gamma = 2, .detach_weight = false}}), ln2 / 4, "Focal");
  check_near(value(candor::GeneralizedCrossEntropy{{.q = 1}}), 0.5, "GCE");
  check_near(value(candor::Sum{{1, 2, 4},
                               candor::MeanAbsoluteError{},
                               candor::NormalizedFocal{},
                               candor::PartiallyHuberized{{.tau = 10}}}),
             2 + 4 * ln2, "a Sum");
  check_near(value(candor::symmetric_cross_entropy({.alpha = 1, .beta = 0})), ln2, "SCE");
  check_near(value(candor::active_passive_loss()), 0.5 + std::log(100), "APL");
  check_near(value(candor::NegativeLearning{}), ln2, "NL");
  const candor::Sparse sparse{candor::CrossEntropy{},
                              {.tau = 0.5, .p = 1, .lambda = candor::Schedule::geometric(1, 2)}};
  check_near(value(sparse.at({.epoch = 2, .epochs = 9})), ln2 + 4, "Sparse");
  check_near(candor::sparse_presets::cifar10().tau, 0.5, "a preset's tau");
}

void check_options() {
  const Eigen::MatrixXd logits = Eigen::MatrixXd::Zero(2, 2);
  std::vector<double> memory(4);
  const candor::MatrixView gradient{memory, 2, 2};
  const std::array weights{1.0, 3.0};
  std::array<double, 2> row_values{};
  const candor::LossResult<> result = candor::evaluate(
      par, candor::CrossEntropy{}, logits,
      candor::Supervision{candor::Labels{labels}, candor::Weights{weights}}, gradient,
      {.reduction = candor::Reduction::mean,
       .divisor = 6,
       .ignore_label = 0,
       .class_weights = weights,
       .gradient_scale = weights,
       .row_values = row_values,
       .loss_scale = 2});
  check(result.count == 1 && result.weight == 9 && !result.first_non_finite_row, "one row counts");
  check_near(result.value, 1.5 * ln2, "the value");
  check_near(row_values[1], ln2, "a row's value");
  check_near(candor::as_eigen(gradient)(1, 0), 4.5, "the gradient");
  try {
    candor::evaluate(par, candor::CrossEntropy{}, logits, std::array{0, 2}, gradient);
  } catch (const candor::InvalidArgument&) {
    return;
  }
  check(false, "a label that is no class is refused");
}

void check_label_steps() {
  const Matrix<float> p{{0.5, 0.25, 0.25}};
  const Matrix<float> log_p{{std::log(0.5F), std::log(0.25F), std::log(0.25F)}};
  const auto mask = candor::CandidateSets{std::vector<std::vector<int>>{{0, 1}}, 3}.mask();
  Matrix<float> output(1, 3);
  candor::candidate_softmax(seq, log_p, mask, output);
  check_near(output(0, 0), 2.0 / 3, "PRODEN's weight");
  candor::redistribute(seq, log_p, mask, output);
  check_near(output(0, 0), 0.625, "RobustPLL's weight");
  const Matrix<double> transition = candor::transition_matrix(seq, p, std::array{1});
  candor::transition_posterior(seq, p, std::array{1}, transition, output);
  check_near(transition(0, 1) + output(0, 0), 1.5, "EM's steps");
  std::array<float, 1> uncertainty{};
  candor::opinions(seq, candor::Evidential{{.activation = candor::Activation::relu}}, p,
                   {.uncertainty = uncertainty});
  check_near(uncertainty[0], 0.75, "the uncertainty");
}

void check_neighbours() {
  const Matrix<float> points{{0}, {1}, {5}, {7}};
  const candor::ExactIndex index{{.metric = candor::Metric::euclidean}};
  candor::NeighbourGraph graph;
  check(index.build_graph(seq, points, 1, graph).kind == candor::SearchKind::exact, "it is exact");
  check(graph.neighbours == Matrix<std::int32_t>{{1}, {0}, {3}, {2}}, "pairs find each other");
  const candor::CandidateSets sets{std::array{0, 0, 1, 1}, 2};
  const candor::VoteOptions voting{.temperature = 1, .own_similarity = 0};
  const candor::WeightedSets posterior =
      candor::label_vote(seq, graph, candor::candidate_vote(seq, graph, sets, voting), 2, voting);
  check(candor::select_rows(seq, posterior, sets).labels == std::vector<Index>{0, 0, 1, 1},
        "all are selected");
  index.prepare(seq, points).query(seq, Matrix<float>{{4}}, 1, graph);
  check_near(graph.similarities(0, 0), -1, "a query's similarity");
}

void check_measures() {
  const Matrix<double> p{{0.5, 0.5}, {0, 1}};
  check_near(candor::predictive_entropy(seq, p, {.normalize = false})[0], ln2, "the entropy");
  check_near(candor::sparse_rate(seq, p, {.threshold = 0.99}), 0.5, "the sparse rate");
  check_near(candor::calibration_error(seq, p, labels, {.bins = 15}), 0.25,
             "the calibration error");
  check_near(candor::fit_temperature(seq, Matrix<double>(2, 2), labels), 1, "the temperature");
  check_near(candor::out_of_distribution_statistics(seq, labels, std::array{2, 3}).auroc, 1,
             "the AUROC");
  check(candor::asymmetric_noise(seq, labels, std::array{1, 1}, {.rate = 1}) ==
            std::vector<Index>{1, 1},
        "labels flip");
  check(candor::fit_loss_mixture(seq, std::array{0, 0, 0, 5, 5}).chance_wrong[4] > 0.9,
        "high losses are wrong");
}

}  // namespace

static_assert(CANDOR_VERSION_MAJOR >= 1);

int main() {
  return run([] {
    check_losses();
    check_options();
    check_label_steps();
    check_neighbours();
    check_measures();
  });
}
