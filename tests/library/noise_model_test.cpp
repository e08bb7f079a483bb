// The pool and the noise model, each against its definition.

#include <Eigen/Core>
#include <candor/candor.hpp>

#include "support/clouds.hpp"

namespace test {
namespace {

using candor::LabelShares;
using candor::par;

TEST_CASE("counts get as many pseudo-counts of uniform noise as chance explains", "[estimation]") {
  Matrix<double> counts{{30, 10}, {2, 38}};
  const double rate = 12.01 / 81;
  const Eigen::Array22d seen{{30, 10}, {2, 38}};
  const Eigen::Array22d uniform{{1 - rate, rate}, {rate, 1 - rate}};
  const double pseudo = 40 / (((seen - 40 * uniform).square() / (40 * uniform + 0.5)).sum() - 1);
  const Eigen::Array22d expected = (seen + pseudo * uniform) / (40 + pseudo);
  check_close<double>(candor::detail::shrink_to_transition(counts, {32, 48}), rate);
  check_close<double>(counts, expected);
}

TEST_CASE("a rare label takes no more of the noise than it has rows", "[estimation]") {
  // The last takes its 0.02, and the others 0.09 each.
  const candor::detail::EvenNoise noise{0.2, {0.49, 0.49, 0.02}};
  Matrix<double> transition(3, 3);
  for (Index n = 0; n < 9; ++n) transition(n / 3, n % 3) = noise(n / 3, n % 3);
  check_close<double>(transition,
                      {0.8, 1.8 / 11, 0.4 / 11, 1.8 / 11, 0.8, 0.4 / 11, 0.1, 0.1, 0.8});
}

TEST_CASE("misspelt or unused labels do not hide the wrong ones", "[estimation]") {
  constexpr Index rows = 1000;
  constexpr Index classes = 4;
  constexpr Index rare = 15;
  const Index rows_of_each = GENERATE(0, 1, 3);
  const bool as_votes = GENERATE(false, true);
  CAPTURE(rows_of_each, as_votes);
  const Index well_spelt = rows - rows_of_each * rare;
  candor::Random random{3};
  Matrix<float> points(rows, classes);
  std::vector<Index> labels;
  std::vector<candor::Vote> votes;
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < classes; ++j)
      points(i, j) = static_cast<float>(random.normal() + (j == i % classes ? 4 : 0));
    const Index label = (i < 100 ? i + 1 + random.below(classes - 1) : i) % classes;
    labels.push_back(i < well_spelt ? label : classes + i % rare);
    votes.push_back({i, i % 5, labels.back()});
  }
  const auto evidence = as_votes
                            ? candor::Evidence{candor::Annotations{votes, rows, classes + rare}}
                            : candor::Evidence{{labels, classes + rare}};
  const auto audit = candor::audit_labels(par, candor::fit_evidence(par, points, evidence));
  const auto wrong_among = [&](Index first, Index end) {
    return std::ranges::count(audit.rows.begin() + first, audit.rows.begin() + end,
                              candor::Verdict::Kind::wrong, &candor::Verdict::kind);
  };
  CHECK(wrong_among(0, 100) >= 85);
  CHECK(wrong_among(100, well_spelt) <= 5);
}

TEST_CASE("a set's likelihood is its labels' mean, and an unlabelled row's is 1", "[estimation]") {
  const LabelShares given{candor::CandidateSets{Matrix<int>{{1, 0, 0}, {0, 1, 1}, {1, 1, 1}}}};
  Matrix<float> table(3, 3);
  candor::TransitionNoise{3, 0.2}.likelihoods(par, given, table);
  check_close<float>(table, {0.8, 0.1, 0.1, 0.1, 0.45, 0.45, 1.0, 1.0, 1.0});
}

TEST_CASE("a pool is the softmax of its weighted scores and offsets", "[estimation]") {
  const Matrix<float> first{{1, 2, 3}};
  const Matrix<float> second{{4, 0, 2}};
  Matrix<float> actual(1, 3);
  candor::Pool{{2, 0.5}, {1, 0, -3}}.probabilities(par, {first, second}, actual);
  const Eigen::Array3d powers = Eigen::Array3d{5, 4, 4}.exp();
  check_close<float>(actual, Eigen::Array3d{powers / powers.sum()});
}

/// Fixed scores, whatever the targets.
struct FixedScores {
  Matrix<float> table;

  void score(const auto& /*executor*/, MatrixView<const float> /*targets*/,
             MatrixView<float> scores) const {
    for (Index i = 0; i < table.rows(); ++i) {
      for (Index j = 0; j < table.columns(); ++j) scores(i, j) = table(i, j);
    }
  }
};

/// Noise whose rate is known.
struct KnownNoise : candor::TransitionNoise {
  using TransitionNoise::TransitionNoise;
  void fit(const auto& /*executor*/, const LabelShares& /*given*/,
           MatrixView<const float> /*rows*/) {}
};

TEST_CASE("a pool of any predictors recovers the weights and offsets behind the labels",
          "[estimation]") {
  constexpr Index rows = 6000;
  candor::Random random{5};
  std::array<FixedScores, 4> predictors;
  for (FixedScores& predictor : predictors) {
    predictor.table.resize(rows, 3);
    std::generate_n(predictor.table.data(), rows * 3, [&] { return random.normal(); });
  }
  const auto& [strong, weak, useless, reversed] = predictors;
  Matrix<float> truth(rows, 3);
  candor::Pool{{2, 1, -0.3}, {0, 0, -2}}.probabilities(
      par, {strong.table, weak.table, reversed.table}, truth);
  std::vector<Index> labels;
  labels.reserve(rows);
  for (Index i = 0; i < rows; ++i)
    labels.push_back(candor::detail::draw_index(truth.row(i), random));
  labels = candor::symmetric_noise(par, labels, 3, {.rate = 0.2});

  const candor::Pool pool =
      candor::estimate_classes(par, LabelShares{{labels, 3}}, candor::RowGroups{rows},
                               KnownNoise{3, 0.2}, {.rounds = 1}, strong, weak, useless, reversed)
          .pool;
  check_within(pool.weights, {2.0, 1.0, 0.0, 0.0}, 0, 0.2);
  CHECK(pool.weights[3] == 0);
  check_within({pool.offsets[1] - pool.offsets[0], pool.offsets[2] - pool.offsets[0]}, {0.0, -2.0},
               0, 0.25);
}

TEST_CASE("your own probabilities join the library's predictors", "[estimation]") {
  const Clouds clouds{400, 4, 1.0};
  const LabelShares given{{candor::symmetric_noise(par, clouds.truth, 4, {.rate = 0.2}), 4}};
  const auto rows = candor::prepare_points(par, clouds.points, given);
  const auto accuracy = [&](auto&&... more) {
    return clouds.accuracy(candor::estimate_classes(par, given, rows.groups,
                                                    candor::TransitionNoise{4}, {},
                                                    candor::RidgePredictor{par, rows}, more...)
                               .probabilities);
  };
  CHECK(accuracy() < 0.7);
  CHECK(accuracy(candor::GivenProbabilities{clouds.sure_of(clouds.truth, 0.4F)}) > 0.99);
  check_refused([&] { return accuracy(candor::GivenProbabilities{Matrix<float>(3, 4)}); },
                "probabilities is 3 x 4, but must be 400 x 4");
  check_refused(
      [&] { return accuracy(FixedScores{Matrix<float>(400, 4, static_cast<float>(nan))}); },
      "a predictor's scores[0][0] is nan");
}

TEST_CASE("a verdict reads its row's posterior", "[audit]") {
  using enum candor::Verdict::Kind;
  const LabelShares label{{std::array{1}, 3}};
  const auto verdict = [&](float own) {
    return candor::detail::verdict_on(std::array{0.75F * (1 - own), own, 0.25F * (1 - own)},
                                      {label.view(), 0});
  };
  CHECK(verdict(0.625F) == candor::Verdict{0.375, 1, 0.625, 0, fine});
  CHECK(verdict(0.25F) == candor::Verdict{0.75, 0, 0.5625, 0, doubtful});
  CHECK(verdict(0.125F).name() == "wrong");
}

TEST_CASE("a flat rate of other labels beside a rare class is noise, and a fading one is overlap",
          "[estimation]") {
  constexpr Index rows = 8000;
  const bool is_noisy = GENERATE(true, false);
  candor::Random random{3};
  Matrix<float> held_out(rows, 2);
  std::vector<Index> labels;
  for (Index i = 0; i < rows; ++i) {
    const double x = random.normal();
    // Either way about an eighth of the labels are 1, and the probabilities are the labels' own.
    const double chance =
        is_noisy ? 0.1 + 0.8 / (1 + std::exp(8 - 3.5 * x)) : 1 / (1 + std::exp(2.6 - 1.4 * x));
    labels.push_back(random.uniform() < chance ? 1 : 0);
    held_out(i, 0) = static_cast<float>(1 - chance);
    held_out(i, 1) = static_cast<float>(chance);
  }

  check_within({candor::audit_labels(par, held_out, {labels, 2}).noise_rate}, {is_noisy ? 0.1 : 0},
               0, 0.02);
}

}  // namespace
}  // namespace test
