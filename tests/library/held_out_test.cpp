#include <sstream>

#include <candor/candor.hpp>

#include "support/clouds.hpp"

namespace test {
namespace {

using candor::CandidateSets;
using candor::held_out_probabilities;
using candor::par;
using candor::seq;

TEST_CASE("held-out probabilities find the classes under each kind of label", "[consensus]") {
  const Clouds clouds{600, 5};
  const CandidateSets wrong{candor::symmetric_noise(seq, clouds.truth, 5, {.rate = 0.6}), 5};
  CandidateSets few{5};
  for (Index i = 0; i < 600; ++i) {
    few.push_back(i < 25 ? std::vector{i % 5} : std::vector<Index>{0, 1, 2, 3, 4});
  }
  for (const CandidateSets& given :
       {wrong, few, candor::candidate_noise(seq, clouds.truth, 5, {.q = 0.7}),
        candor::candidate_noise(seq, clouds.truth, 5, {.q = 0.3, .eta = 0.4})}) {
    const Matrix<float> p = held_out_probabilities(par, clouds.points, given);
    check_probabilities(p);
    CHECK(clouds.accuracy(p) > 0.97);
    CHECK(p == held_out_probabilities(seq, clouds.points, given));
  }
}

TEST_CASE("held-out probabilities follow a crowd whose sets say nothing", "[consensus]") {
  const Clouds clouds{90, 3};
  const candor::WeightedSets votes{clouds.sure_of(clouds.truth, 0.6F)};
  CHECK(clouds.accuracy(held_out_probabilities(par, clouds.points, votes)) > 0.97);
}

TEST_CASE("held-out probabilities do not give away a row's own label", "[consensus]") {
  // Far more columns than rows, and than the predictors take, so that a plain fit would be perfect.
  Clouds noise{300, 3};
  noise.points.resize(300, 1100);
  candor::Random random{2};
  std::generate_n(noise.points.data(), 300 * 1100, [&] { return random.normal(); });
  const CandidateSets given{noise.truth, 3};
  CHECK(noise.accuracy(held_out_probabilities(par, noise.points, given)) < 0.5);
  // Only columns that have to be folded tell the class.
  for (Index i = 0; i < 300; ++i) noise.points(i, 1090 + i % 3) += 30;
  CHECK(noise.accuracy(held_out_probabilities(par, noise.points, given)) > 0.97);
}

TEST_CASE("the scale, origin and layout of embeddings change nothing", "[consensus]") {
  const Clouds clouds{120, 3, 0.5};
  const CandidateSets given{clouds.truth, 3};
  const Matrix<float> expected = held_out_probabilities(par, clouds.points, given);
  for (const double scale : {0x1p-600, 0x1p600}) {
    const Eigen::MatrixXd moved = Eigen::MatrixXd::NullaryExpr(
        120, 6, [&](Index i, Index j) { return (clouds.points(i, j) + 1024.0) * scale; });
    check_close<float>(held_out_probabilities(par, moved, given), expected);
  }
}

TEST_CASE("held-out probabilities of degenerate data are still probabilities", "[consensus]") {
  for (const Index rows : {0, 1, 2, 3, 50}) {
    for (const Index classes : {1, 2, 3}) {
      CAPTURE(rows, classes);
      const Clouds clouds{rows, std::min<Index>(classes, 2)};
      const CandidateSets unlabelled{Matrix<int>(rows, classes, 1)};
      for (const CandidateSets& given : {CandidateSets{clouds.truth, classes}, unlabelled}) {
        for (const Matrix<float>& points : {clouds.points, Matrix<float>(rows, 1, 7)}) {
          const Matrix<float> p = held_out_probabilities(par, points, given);
          CHECK(std::pair{p.rows(), p.columns()} == std::pair{rows, classes});
          check_probabilities(p);
        }
      }
    }
  }
}

TEST_CASE("a classifier for new rows is saved and loaded whole", "[consensus]") {
  const Clouds clouds{90, 3};
  const candor::EvidenceFit fit =
      candor::fit_evidence(par, clouds.points, candor::Evidence{{clouds.truth, 3}});
  CHECK(fit.probabilities == held_out_probabilities(seq, clouds.points, {clouds.truth, 3}));
  std::stringstream file;
  candor::save_checkpoint(par, fit.classifier, file);
  candor::PooledClassifier loaded;
  candor::load_checkpoint(par, loaded, file);
  const Matrix<float> predicted = loaded.probabilities(seq, clouds.points);
  CHECK(predicted == fit.classifier.probabilities(par, clouds.points));
  CHECK(clouds.accuracy(predicted) == 1);
  check_refused([&] { return loaded.probabilities(par, predicted); }, "must be 90 x 6");
}

TEST_CASE("held_out_probabilities names what is wrong with its input", "[consensus]") {
  Clouds clouds{9, 3};
  const auto refused = [&](const auto& given, const candor::HeldOutOptions& options,
                           const char* words) {
    check_refused([&] { return held_out_probabilities(par, clouds.points, given, options); },
                  words);
  };
  const CandidateSets given{clouds.truth, 3};
  refused(given, {.k = 0}, "k is 0");
  refused(given, {.rounds = 0}, "rounds is 0");
  refused(given, {.groups = {1, 2}}, "groups has 2 entries, but must have 9");
  refused(CandidateSets{std::array{0, 1}, 3}, {}, "embeddings");
  clouds.points(4, 2) = static_cast<float>(nan);
  refused(given, {}, "embeddings[4][2] is nan");
}

}  // namespace
}  // namespace test
