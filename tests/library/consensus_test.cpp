#include <numeric>

#include <candor/candor.hpp>

#include "support/clouds.hpp"
#include "support/linear_problem.hpp"

namespace test {
namespace {

using candor::CandidateSets;
using candor::Consensus;
using candor::par;

struct Classroom : Clouds {
  static constexpr Index rows = 4000;

  std::vector<Index> ids = std::vector<Index>(rows);
  std::vector<Index> labels = candor::symmetric_noise(par, truth, classes, {.rate = 0.3});
  Matrix<float> held_out = sure_of(truth, 0.7F);

  Classroom() : Clouds{rows, 4} { std::iota(ids.begin(), ids.end(), 0); }

  [[nodiscard]] Matrix<float> targets_of(const Consensus& updater) const {
    candor::SupervisionBuffer<> buffer;
    return Matrix<float>{updater.read(par, ids, buffer).targets};
  }

  void show(Consensus& updater, Matrix<float> predicted) const {
    std::for_each_n(predicted.data(), rows * classes, [](float& p) { p = std::log(p); });
    updater.update(par, ids, predicted);
  }
};

TEST_CASE_METHOD(Classroom, "a posterior is the prior times the chance of the labels",
                 "[consensus]") {
  CandidateSets given{classes};
  given.push_back({0, 1, 2, 3});
  given.push_back({0, 2});
  for (Index i = 2; i < rows; ++i) given.push_back({VectorView{labels}[i]});
  Consensus updater{given, held_out};
  updater.begin_epoch(par, {0, 10});
  const Matrix<double>& transition = updater.transition();
  check_within(flat(transition), flat(sure_of(truth, 0.7F).view().slice(0, classes)), 0, 0.03);

  const Matrix<float> prior = updater.prior(par, 0);
  check_close<float>(updater.posterior().row(0), prior.row(0));
  for (Index i = 1; i < 20; ++i) {
    Eigen::Vector4d expected = Eigen::Vector4d::Zero();
    for (Index j = 0; j < classes; ++j) {
      for (const Index k : given[i]) expected[j] += prior(i, j) * transition(j, k);
    }
    expected /= expected.sum();
    check_close<float>(updater.posterior().row(i), expected);
  }
}

TEST_CASE_METHOD(Classroom, "the prior pools as the manual says", "[consensus]") {
  Consensus updater{{labels, classes}, held_out, {.momentum = 0.75}};
  const Matrix<float> predicted = sure_of(labels, 0.9F);
  show(updater, predicted);
  REQUIRE(updater.validation_rows().front() > 1);
  // In this ratio of ratios the offsets and the rows' totals cancel.
  const auto log_odds = [](const auto& p) {
    return std::log(double{p(0, 0)} / p(0, 1) * p(1, 1) / p(1, 0));
  };
  const auto average = [&](Index i, Index j) {
    return 0.75 * held_out(i, j) + 0.25 * predicted(i, j);
  };
  check_close<float>(log_odds(updater.prior(par, 0.6)),
                     0.4 * log_odds(updater.prior(par, 0)) + 1.5 * 0.6 * log_odds(average));
}

TEST_CASE_METHOD(Classroom, "a network is sharpened as far as it is less sure than its targets",
                 "[consensus]") {
  const auto [odds, power] =
      GENERATE(table<double, double>({{200, 1}, {27, 1}, {14, 1.25}, {4, 1.5}}));
  const candor::detail::ValidationRows<candor::Host> validation{
      candor::LabelShares{{labels, classes}}, candor::RowGroups{rows}, 0, held_out};
  Matrix<float> predicted = sure_of(truth, static_cast<float>(odds / (odds + 3)));
  for (const Index i : validation.rows()) predicted(i, i % classes) = 0;
  // The targets' odds are 27, or 14 to the power 1.25.
  check_within(
      {candor::detail::sharpening(par, predicted, sure_of(truth, 0.9F), validation.withheld())},
      {power}, 0, 0.02);
}

TEST_CASE("under heavy noise, chance does not make classes of unequal size", "[consensus]") {
  const Clouds clouds{4000, 10, 0.4};
  const CandidateSets given{candor::symmetric_noise(par, clouds.truth, 10, {.rate = 0.8}), 10};
  Matrix<float> held_out(4000, 10);
  candor::Pool{{6}, std::vector<double>(10)}.probabilities(
      par, {candor::detail::left_columns(clouds.points.view(), 10)}, held_out);
  const auto unevenness = [](const Matrix<float>& prior) {
    const auto [least, most] = std::ranges::minmax(candor::detail::column_means(par, prior));
    return most - least;
  };
  const auto likeliest = candor::detail::fit_transition(par, held_out, candor::LabelShares{given});
  CHECK(unevenness(Consensus{given, held_out}.prior(par, 0)) < 0.7 * unevenness(likeliest.prior));
}

TEST_CASE("heavy noise that is spread over many classes is not taken for overlap", "[consensus]") {
  const auto [classes, rate] = GENERATE(table<Index, double>({{10, 0.8}, {30, 0.86}}));
  const auto seed = GENERATE(range<std::uint64_t>(0, 4));
  const Clouds clouds{4000, classes, 0.4};
  const CandidateSets given{
      candor::symmetric_noise(par, clouds.truth, classes, {.rate = rate, .seed = seed}), classes};
  Matrix<float> held_out(4000, classes);
  candor::Pool{{6}, std::vector<double>(static_cast<std::size_t>(classes))}.probabilities(
      par, {candor::detail::left_columns(clouds.points.view(), classes)}, held_out);
  CHECK(candor::detail::fit_transition(par, held_out, candor::LabelShares{given}).noisy);
}

TEST_CASE_METHOD(Classroom, "a target is the posterior and a canary label that stays",
                 "[consensus]") {
  const auto canaries = [&](std::uint64_t seed, Index epoch) {
    Consensus updater{{labels, classes}, held_out, {.seed = seed}};
    updater.begin_epoch(par, {epoch, 10});
    Matrix<float> rest = targets_of(updater);
    check_probabilities(rest);
    std::vector<Index> found;
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < classes; ++j) {
        if (rest(i, j) - 0.95F * updater.posterior()(i, j) > 0.0499F) found.push_back(j);
      }
    }
    CHECK(std::ssize(found) == rows);
    return found;
  };
  CHECK((canaries(1, 8) == canaries(1, 9)));
  CHECK((canaries(1, 8) != canaries(2, 8)));
}

TEST_CASE_METHOD(Classroom, "whole groups are withheld, until the last quarter of training",
                 "[consensus]") {
  candor::ConsensusOptions options;
  for (const Index i : ids) options.groups.push_back(i / 5);
  Consensus updater{{labels, classes}, held_out, options};
  const std::vector<Index>& withheld = updater.validation_rows();
  REQUIRE(withheld.size() == 600);
  for (std::size_t n = 0; n < withheld.size(); ++n)
    CHECK(withheld[n] / 5 == withheld[n / 5 * 5] / 5);
  const auto without_target = [&](Index epoch) {
    updater.begin_epoch(par, {epoch, 8});
    const Matrix<float> targets = targets_of(updater);
    std::vector<Index> found;
    std::ranges::copy_if(ids, std::back_inserter(found),
                         [&](Index i) { return std::ranges::max(flat(targets.row(i))) == 0; });
    return found;
  };
  CHECK((without_target(5) == withheld));
  CHECK(without_target(6).empty());
}

TEST_CASE_METHOD(Classroom, "a network is trusted as far as it does not memorise", "[consensus]") {
  const double memorised = GENERATE(0.0, 0.14, 1.0);
  Consensus updater{
      {labels, classes}, Matrix<float>(rows, classes, 0.25F), {.momentum = 0, .max_trust = 0.8}};
  updater.begin_epoch(par, {0, 10});
  Matrix<float> predicted = targets_of(updater);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < classes; ++j) {
      predicted(i, j) =
          std::lerp(updater.posterior()(i, j), predicted(i, j), static_cast<float>(memorised));
    }
  }
  for (const Index i : updater.validation_rows())
    std::copy_n(&held_out(i, 0), classes, &predicted(i, 0));
  show(updater, predicted);
  updater.begin_epoch(par, {1, 10});
  check_within({updater.memorisation()}, {memorised}, 0, 0.005);
  check_close<double>(updater.trust(),
                      0.8 * std::clamp((0.2 - updater.memorisation()) / 0.12, 0.0, 1.0));
}

TEST_CASE_METHOD(Classroom, "a network that is of no help on unseen rows has no say",
                 "[consensus]") {
  // Overlapping classes leave room for help.
  const Matrix<float> weak = candor::held_out_probabilities(par, Clouds{rows, 4, 0.7}.points.view(),
                                                            {labels, classes}, {.rounds = 1});
  const bool helps = GENERATE(false, true);
  Consensus updater{{labels, classes}, weak, {.momentum = 0, .max_trust = 1}};
  CHECK(updater.weights_beside(par, weak) == std::vector{1.0, 0.0});
  // On the rows that it is trained on, it is right either way.
  std::vector<Index> guesses = truth;
  candor::Random random{7};
  for (const Index i : updater.validation_rows())
    VectorView{guesses}[i] = helps ? i % classes : random.below(classes);
  show(updater, sure_of(guesses, 0.95F));
  updater.begin_epoch(par, {0, 10});
  const std::vector<double> weights = updater.weights_beside(par, weak);
  CHECK((helps ? updater.trust() == 1 : updater.trust() < 0.2));
  CHECK((helps ? weights[1] > 2 * weights[0] : weights[1] < 0.1 * weights[0]));
}

TEST_CASE_METHOD(Classroom, "an overflowed row leaves the consensus as it was", "[consensus]") {
  Consensus updater{{labels, classes}, held_out};
  const Matrix<float> before = updater.prior(par, 1);
  show(updater, Matrix<float>(rows, classes, static_cast<float>(nan)));
  CHECK(updater.prior(par, 1) == before);
}

TEST_CASE("the default method learns from each kind of label", "[consensus]") {
  const LinearProblem problem{GENERATE(2, 6)};
  const Index classes = problem.classes;
  const auto wrong = candor::symmetric_noise(par, problem.truth, classes, {.rate = 0.35});
  for (const CandidateSets& given :
       {CandidateSets{problem.truth, classes}, CandidateSets{wrong, classes},
        candor::candidate_noise(par, problem.truth, classes, {.q = 0.3, .eta = 0.3})}) {
    auto method = candor::consensus(par, problem.features, given);
    CHECK(problem.accuracy_after_training(method, 10) > 0.99);
    CHECK(method.updater().trust() > 0);
  }
}

TEST_CASE_METHOD(Classroom, "Consensus names what is wrong with its input", "[consensus]") {
  const CandidateSets given{labels, classes};
  const auto made = [&](const candor::ConsensusOptions& options) {
    return [&, options] { return Consensus{given, held_out, options}; };
  };
  check_refused(made({.momentum = 1}), "momentum is 1");
  check_refused(made({.max_trust = 2}), "max_trust is 2");
  check_refused(made({.groups = {1}}), "groups has 1 entries");
  check_refused([&] { return targets_of(made({})()); }, "before the first begin_epoch");
  check_refused([&] { return Consensus{given, points}; }, "held_out");
  held_out(3, 1) = -2;
  check_refused(made({}), "held_out[3][1] is -2");
}

}  // namespace
}  // namespace test
