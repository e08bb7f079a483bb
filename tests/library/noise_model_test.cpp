// The steps inside the default method, each against its definition.

#include <Eigen/LU>
#include <candor/candor.hpp>

#include "support/clouds.hpp"

namespace test {
namespace {

TEST_CASE("counts are drawn toward uniform noise by twice the freedom over chi squared",
          "[consensus]") {
  Matrix<double> counts{{30, 10}, {2, 38}};
  const double right = 68.5 / 81;
  const Eigen::Array22d seen{{30, 10}, {2, 38}};
  const Eigen::Array22d uniform{{right, 1 - right}, {1 - right, right}};
  const double pull = 2 / ((seen - 40 * uniform).square() / (40 * uniform)).sum();
  const Eigen::Array22d expected = (1 - pull) * (seen + uniform) / 41 + pull * uniform;
  check_close<double>(candor::detail::shrink_to_transition(counts), right);
  check_close<double>(counts, expected);
}

TEST_CASE("a neighbour's vote has the weight 1 / (rank + 5)", "[consensus]") {
  std::array<float, 2> votes{};
  candor::detail::vote_by_rank(std::array{1, 0}, Matrix<float>{{1, 0}, {0, 1}}, votes.data());
  check_close<float>(votes, {5.0 / 11, 6.0 / 11});
}

struct Guesses : Clouds {
  candor::detail::LabelShares given{candor::CandidateSets{truth, classes}};

  Guesses() : Clouds{100, 2, 0.6} {}

  [[nodiscard]] Matrix<float> right_on(Index count) const {
    std::vector<Index> labels = truth;
    for (Index i = count; i < 100; ++i) VectorView{labels}[i] ^= 1;
    return sure_of(labels, 1);
  }
};

TEST_CASE_METHOD(Guesses, "evidence starts three standard errors above chance", "[consensus]") {
  CHECK(candor::detail::beats_chance(right_on(66), given));
  CHECK(!candor::detail::beats_chance(right_on(64), given));
}

TEST_CASE_METHOD(Guesses, "stray labels make up what the anchors have missed", "[consensus]") {
  const candor::detail::NoiseModel anchored{right_on(100), given};
  check_within(flat(anchored.with_strays(right_on(80)).transition()), {0.8, 0.2, 0.2, 0.8}, 0,
               1e-3);
  CHECK(anchored.with_strays(right_on(100)).transition() == anchored.transition());
}

TEST_CASE_METHOD(Guesses, "the witnesses' weights take a step of Fisher scoring", "[consensus]") {
  const Matrix<float> guesses = right_on(80);
  candor::detail::Witness first{{points.data(), 100, 2, points.columns(), 1}, 2};
  candor::detail::Witness second{guesses, 2};
  Matrix<float> prior(100, 2);
  candor::detail::pool(candor::seq, first, second, prior);
  const candor::detail::NoiseModel noise{right_on(100), given};
  Matrix<float> posterior = prior;
  noise.posterior(candor::seq, prior, posterior);

  // With two classes it is a logistic regression on the differences of the scores.
  Eigen::Matrix2d information = 0.01 * Eigen::Matrix2d::Identity();
  Eigen::Vector2d slope = Eigen::Vector2d::Zero();
  for (Index i = 0; i < 100; ++i) {
    const Eigen::Vector2d x{points(i, 1) - points(i, 0), guesses(i, 1) - guesses(i, 0)};
    slope += (posterior(i, 1) - prior(i, 1)) * x;
    information += prior(i, 0) * prior(i, 1) * x * x.transpose();
  }
  const Eigen::Vector2d expected = (information.inverse() * slope).array() + 2;
  candor::detail::improve_weights(first, second, prior, noise);
  check_close<float>(std::array{first.weight, second.weight}, expected);
}

TEST_CASE("a verdict reads its row's posterior", "[audit]") {
  const candor::Verdict verdict =
      candor::detail::verdict_on(std::array{0.25F, 0.625F, 0.125F}, std::array{1});
  CHECK(verdict == candor::Verdict{0.375, 1, 0.625, 0});
}

}  // namespace
}  // namespace test
