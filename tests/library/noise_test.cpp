#include <candor/candor.hpp>

#include "support/catch.hpp"

namespace test {
namespace {

constexpr Index population = 60'000;

std::vector<Index> cycling(Index classes) {
  std::vector<Index> labels;
  for (Index i = 0; i < population; ++i) labels.push_back(i % classes);
  return labels;
}

/// For labels that cycle: how often each class is in the sets of each true class.
void check_shares(const candor::CandidateSets& sets, const Matrix<double>& expected) {
  const Index classes = sets.classes();
  Matrix<double> shares(classes, classes);
  for (Index i = 0; i < population; ++i) {
    for (const Index j : sets[i])
      shares(i % classes, j) += static_cast<double>(classes) / population;
  }
  check_within(flat(shares), flat(expected), 0, 0.015);
  for (Index at = 0; at < classes * classes; ++at) {
    if (expected.data()[at] == 0) CHECK(shares.data()[at] == 0);
  }
}

TEST_CASE("label noise follows its transition matrix", "[noise]") {
  const auto truth = cycling(3);
  check_shares({candor::symmetric_noise(candor::par, truth, 3, {.rate = 0.4}), 3},
               {{0.6, 0.2, 0.2}, {0.2, 0.6, 0.2}, {0.2, 0.2, 0.6}});
  check_shares({candor::symmetric_noise(candor::par, cycling(2), 2, {.rate = 1}), 2},
               {{0, 1}, {1, 0}});
  check_shares(
      {candor::asymmetric_noise(candor::par, truth, std::array{2, 1, 1}, {.rate = 0.3}), 3},
      {{0.7, 0, 0.3}, {0, 1, 0}, {0, 0.3, 0.7}});
  const Matrix<double> transition{{0, 0.5, 0.5}, {0.1, 0.9, 0}, {0.2, 0.3, 0.5}};
  check_shares({candor::transition_noise(candor::par, truth, transition), 3}, transition);
}

TEST_CASE("a row's noise depends on the seed and the row alone", "[noise]") {
  const auto truth = cycling(5);
  const auto noisy = candor::symmetric_noise(candor::par, truth, 5, {.rate = 0.5, .seed = 1});
  CHECK((noisy == candor::symmetric_noise(candor::seq, truth, 5, {.rate = 0.5, .seed = 1})));
  CHECK((noisy != candor::symmetric_noise(candor::par, truth, 5, {.rate = 0.5, .seed = 2})));
  const auto start = VectorView{truth}.slice(0, 50);
  CHECK(candor::symmetric_noise(candor::par, start, 5, {.rate = 0.5, .seed = 1}) ==
        std::vector(noisy.begin(), noisy.begin() + 50));
}

TEST_CASE("instance-dependent noise has its rate, and follows the features", "[noise]") {
  // One true class and two kinds of row, so large that each softmax has all its mass on one class.
  const std::vector<Index> truth(population, 1);
  Matrix<float> features(population, 1);
  for (Index i = 0; i < population; ++i) features(i, 0) = i % 2 == 0 ? 1e4F : -1e4F;
  const auto noisy =
      candor::instance_dependent_noise(candor::par, features, truth, 6, {.rate = 0.4});
  CHECK(
      (noisy == candor::instance_dependent_noise(candor::seq, features, truth, 6, {.rate = 0.4})));
  Matrix<double> shares(2, 6);
  for (Index i = 0; i < population; ++i) shares(i % 2, VectorView{noisy}[i]) += 2.0 / population;
  CHECK(shares(0, 1) > 0.58);
  for (Index kind = 0; kind < 2; ++kind) {
    std::vector sorted = flat(shares.row(kind));
    std::ranges::sort(sorted);
    check_within(sorted, {0, 0, 0, 0, 0.4, 0.6}, 0, 0.015);
  }
  for (const Index j : {0, 2, 3, 4, 5}) CHECK(shares(0, j) * shares(1, j) == 0);

  // Without features the other classes are equally likely. Cut at 0, the rate's mean is 0.0798.
  check_shares({candor::instance_dependent_noise(candor::par, Matrix<float>(population, 2),
                                                 cycling(3), 3, {}),
                3},
               {{0.92, 0.04, 0.04}, {0.04, 0.92, 0.04}, {0.04, 0.04, 0.92}});
}

TEST_CASE("candidate sets are drawn as if an empty one were drawn again", "[noise]") {
  const auto [q, eta] =
      GENERATE(table<double, double>({{0.3, 0}, {0.3, 0.6}, {0, 0.5}, {1, 1}, {1e-9, 1}}));
  CAPTURE(q, eta);
  const double not_empty = 1 - eta * (1 - q) * (1 - q);
  const double own = (1 - eta) / not_empty;
  const double other = q / not_empty;
  check_shares(candor::candidate_noise(candor::par, cycling(3), 3, {.q = q, .eta = eta}),
               {{own, other, other}, {other, own, other}, {other, other, own}});
}

TEST_CASE("hierarchical candidates stay in their group", "[noise]") {
  const std::vector<Index> groups{7, 2, 7};
  check_shares(candor::candidate_noise(candor::par, cycling(3), 3, {.q = 0.4, .groups = groups}),
               {{1, 0, 0.4}, {0, 1, 0}, {0.4, 0, 1}});
}

TEST_CASE("impossible noise is refused", "[noise]") {
  const std::array labels{0, 1};
  const std::vector<Index> apart{0, 1};
  using candor::seq;
  check_refused([&] { return candor::candidate_noise(seq, labels, 2, {.q = 0, .eta = 1}); },
                "would be empty");
  check_refused(
      [&] {
        return candor::candidate_noise(seq, labels, 2, {.q = 0.5, .eta = 1, .groups = apart});
      },
      "would be empty");
  check_refused([&] { return candor::candidate_noise(seq, labels, 3, {.groups = apart}); },
                "groups has 2 entries");
  check_refused([&] { return candor::symmetric_noise(seq, labels, 2, {.rate = 40}); },
                "rate is 40, but must be in [0, 1]");
  check_refused([&] { return candor::symmetric_noise(seq, std::array{0}, 1, {}); },
                "2 classes or more");
  check_refused([&] { return candor::symmetric_noise(seq, std::array{2}, 2, {}); },
                "labels[0] is 2");
  check_refused([&] { return candor::asymmetric_noise(seq, labels, std::array{0, 2}, {}); },
                "class_map[1] is 2");
  check_refused(
      [&] { return candor::transition_noise(seq, labels, Matrix<double>{{1, 0}, {0.5, 0.25}}); },
      "transition[1] sums to 0.75");
  check_refused(
      [&] {
        return candor::instance_dependent_noise(seq, Matrix<double>{{0}, {nan}}, labels, 2, {});
      },
      "features[1][0] is nan");
}

}  // namespace
}  // namespace test
