// What verified rows teach, and the order in which to check them.

#include <numeric>
#include <set>
#include <span>
#include <sstream>

#include <tbb/task_arena.h>
#include <candor/candor.hpp>

#include "support/clouds.hpp"

namespace test {
namespace {

using candor::Evidence;
using candor::par;
using candor::VerifiedRow;
using Verified = std::vector<VerifiedRow>;

/// A rule gives class 1 to the half of class 0 that lies to one side, as the data cannot show.
struct RuleLabels : Clouds {
  static constexpr Index rows = 900;

  std::vector<Index> labels = truth;

  RuleLabels() : Clouds{rows, 3} {
    for (Index i = 0; i < rows; i += 3) {
      points(i, 3) += i % 2 == 0 ? 0.5F : -0.5F;
      if (points(i, 3) > 0) VectorView{labels}[i] = 1;
    }
  }

  [[nodiscard]] bool is_wrong(Index i) const {
    return VectorView{labels}[i] != VectorView{truth}[i];
  }

  [[nodiscard]] Verified answers(std::vector<Index> order, std::size_t count) const {
    order.resize(count);
    Verified verified;
    for (const Index i : order) verified.push_back({i, VectorView{truth}[i]});
    return verified;
  }

  [[nodiscard]] candor::EvidenceFit fit(const Verified& verified = {}) const {
    return candor::fit_evidence(par, points, Evidence{{labels, classes}, verified});
  }

  [[nodiscard]] Index still_wrong(const candor::LabelAudit& audit) const {
    Index count = 0;
    for (Index i = 0; i < rows; ++i)
      count += VectorView{audit.rows}[i].suggested == VectorView{truth}[i] ? 0 : 1;
    return count;
  }
};

TEST_CASE_METHOD(RuleLabels, "without votes and verified rows, evidence is just labels",
                 "[verified]") {
  const candor::EvidenceFit weighed = fit();
  const Matrix<float> plain = candor::held_out_probabilities(par, points, {labels, classes});
  CHECK(weighed.probabilities == plain);
  CHECK(candor::audit_labels(par, weighed).rows ==
        candor::audit_labels(par, plain, {labels, classes}).rows);
}

TEST_CASE_METHOD(RuleLabels, "verified rows expose a rule's errors on the other rows",
                 "[verified]") {
  const candor::EvidenceFit before = fit();
  CHECK(still_wrong(candor::audit_labels(par, before)) > 120);
  const Verified verified = answers(before.to_review(), 60);
  const candor::EvidenceFit after = fit(verified);
  const candor::LabelAudit audit = candor::audit_labels(par, after);
  CHECK(still_wrong(audit) < 15);
  CHECK(accuracy(after.classifier.probabilities(par, points)) > 0.97);
  CHECK(audit.review.changed > 100);
  CHECK(audit.review.earlier_noise_rate < 0.03);
  check_within({audit.noise_rate}, {1.0 / 6}, 0, 0.03);
  check_within({audit.transition(0, 1)}, {0.5}, 0, 0.06);
  for (const auto& [row, label] : verified) {
    const candor::Verdict& verdict = VectorView{audit.rows}[row];
    CHECK(verdict.suggested == label);
    CHECK(verdict.score == (is_wrong(row) ? 1 : 0));
    CHECK(verdict.name() == (is_wrong(row) ? "wrong" : "fine"));
  }
  CHECK(after.order.rows() == before.order.rows());
  CHECK(after.to_review() ==
        std::vector(before.order.rows().begin() + 60, before.order.rows().end()));

  tbb::task_arena{1}.execute([&] { CHECK(fit(verified).corrected == after.corrected); });
}

TEST_CASE_METHOD(RuleLabels,
                 "the default trains on what verified rows teach, whatever a network says",
                 "[verified]") {
  const Verified verified = answers(fit().to_review(), 60);
  auto method = candor::consensus(par, points, Evidence{{labels, classes}, verified});
  std::vector<Index> ids(rows);
  std::iota(ids.begin(), ids.end(), 0);
  Matrix<float> logits = sure_of(labels, 0.9F);
  std::for_each_n(logits.data(), rows * classes, [](float& p) { p = std::log(p); });
  for (Index epoch = 0; epoch < 8; ++epoch) {
    method.begin_epoch(par, {epoch, 8});
    CHECK(accuracy(method.updater().posterior()) > 0.98);
    for (const auto& [row, label] : verified)
      REQUIRE(method.updater().posterior()(row, label) == 1);
    Matrix<float> gradient(rows, classes);
    method.step(par, ids, logits, gradient);
  }
  CHECK(method.updater().trust() > 0.5);
  CHECK(still_wrong(candor::audit_labels(par, method)) < 15);

  std::stringstream file;
  candor::save_checkpoint(par, method, file);
  auto other = candor::consensus(par, points, Evidence{{labels, classes}, {verified.front()}});
  check_refused<candor::CheckpointError>([&] { candor::load_checkpoint(par, other, file); },
                                         "is of other data");
}

TEST_CASE("rows that were chosen for their answers do not teach that all labels are alike",
          "[verified]") {
  const Clouds clouds{1500, 3, 0.35};
  const auto labels = candor::symmetric_noise(par, clouds.truth, 3, {.rate = 0.2});
  const Index corrections = GENERATE(0, 45, 60);
  Verified verified;
  Index wrong = 0;
  Index right = 0;
  for (Index i = 0; i < 1500; ++i) {
    const bool holds = VectorView{labels}[i] == VectorView{clouds.truth}[i];
    if (holds ? right++ < 60 - corrections : wrong++ < corrections) verified.push_back({i, i % 3});
  }
  const auto fit = candor::fit_evidence(par, clouds.points, Evidence{{labels, 3}, verified});
  const candor::LabelAudit audit = candor::audit_labels(par, fit);
  CAPTURE(corrections);
  check_within({audit.noise_rate}, {0.2}, 0, 0.04);
  CHECK(clouds.accuracy(fit.corrected) > 0.96);
  CHECK_FALSE(audit.review.noise_rate_low);
}

TEST_CASE("the interval holds the noise rate nine times in ten", "[verified]") {
  // The model's doubts are good, useless, or right only half of the time.
  const double seen = GENERATE(0.8, 0.0, 0.5);
  const double rate = GENERATE(0.1, 0.35);
  constexpr Index rows = 1500;
  constexpr int draws = 600;
  const Clouds clouds{rows, 3};
  double held = 0;
  double width = 0;
  for (std::uint64_t seed = 0; seed < draws; ++seed) {
    const auto labels = candor::symmetric_noise(par, clouds.truth, 3, {.rate = rate, .seed = seed});
    candor::Random random{seed};
    Matrix<float> posterior(rows, 3);
    double wrong = 0;
    for (Index i = 0; i < rows; ++i) {
      const Index label = VectorView{labels}[i];
      const bool doubted = random.uniform() < (label == i % 3 ? 0.1 : std::max(seen, 0.1));
      const auto doubt = static_cast<float>(random.uniform() * (doubted ? 1 : 0.1));
      for (Index j = 0; j < 3; ++j) posterior(i, j) = j == label ? 1 - doubt : doubt / 2;
      wrong += label == i % 3 ? 0 : 1.0 / rows;
    }
    const candor::ReviewOrder order{candor::LabelShares{{labels, 3}}, seed, posterior};
    Verified verified;
    for (const Index i : std::span{order.rows()}.first(100)) verified.push_back({i, i % 3});
    const candor::Review review = order.review(Evidence{{labels, 3}, verified});
    const double low = review.noise_rate_low.value_or(nan);
    const double high = review.noise_rate_high.value_or(nan);
    held += low <= wrong && wrong <= high ? 1.0 / draws : 0;
    width += (high - low) / draws;
  }
  CAPTURE(seen, rate);
  check_within({held}, {0.9}, 0, 0.05);
  CHECK(width < 0.18);
}

TEST_CASE_METHOD(RuleLabels, "only a prefix of the review order is a sample", "[verified]") {
  const candor::EvidenceFit weighed = fit();
  const auto review = [&](const Verified& verified) {
    return weighed.order.review(Evidence{{labels, classes}, verified});
  };
  Verified skipped = answers(weighed.order.rows(), 100);
  skipped.erase(skipped.begin() + 40);
  CHECK(review(skipped).sampled == 40);
  CHECK(review(skipped).noise_rate_high ==
        review(answers(weighed.order.rows(), 40)).noise_rate_high);
  skipped.erase(skipped.begin());
  CHECK_FALSE(review(skipped).noise_rate_low);
  CHECK_FALSE(review(answers(candor::audit_labels(par, weighed).suspects(), 100)).noise_rate_high);

  const candor::Review all = review(answers(weighed.order.rows(), rows));
  const double rate = static_cast<double>(all.wrong) / rows;
  CHECK(all.noise_rate_low == rate);
  CHECK(all.noise_rate_high == rate);
}

TEST_CASE("the review order favours uncertain and labelled rows, and follows the seed",
          "[verified]") {
  candor::CandidateSets sets{2};
  Matrix<float> posterior(4000, 2, 0.5F);
  for (Index i = 0; i < 4000; ++i) {
    i < 1000 ? sets.push_back({i % 2}) : sets.push_back({0, 1});
    if (i < 500) posterior(i, 1) = 1 - (posterior(i, 0) = 1);
  }
  const candor::LabelShares given{sets};
  const std::vector<Index> order = candor::ReviewOrder{given, 3, posterior}.rows();
  const auto below = [&](Index end) {
    return std::ranges::count_if(std::span{order}.first(200), [&](Index i) { return i < end; });
  };
  check_within({static_cast<double>(below(1000))}, {150}, 0, 8);
  check_within({static_cast<double>(below(500))}, {49}, 0, 15);
  CHECK(std::set(order.begin(), order.end()).size() == 4000);
  CHECK(order != candor::ReviewOrder{given, 4, posterior}.rows());
}

TEST_CASE("verified rows work with your own probabilities, sets and unlabelled rows",
          "[verified]") {
  const Clouds clouds{600, 3};
  candor::CandidateSets sets{3};
  // The probabilities, like the labels, have classes 0 and 1 the wrong way round.
  std::vector<Index> swapped;
  for (Index i = 0; i < 600; ++i) {
    const Index label = swapped.emplace_back(i % 3 == 2 ? 2 : 1 - i % 3);
    sets.push_back(i % 5 == 0 ? std::vector<Index>{0, 1, 2}
                              : std::vector<Index>{label, i % 7 == 0 ? 2 : label});
  }
  const Matrix<float> held_out = clouds.sure_of(swapped, 0.9F);
  const auto order = candor::weigh_evidence(par, held_out, Evidence{sets}).to_review();
  const auto count = GENERATE(as<std::size_t>{}, 1, 50, 600);
  Verified verified;
  for (const Index i : std::span{order}.first(count)) verified.push_back({i, i % 3});
  const auto weighed = candor::weigh_evidence(par, held_out, Evidence{sets, verified});
  check_probabilities(weighed.corrected);
  if (count > 1) CHECK(clouds.accuracy(weighed.corrected) > 0.97);
}

TEST_CASE("bad evidence is refused by name", "[verified]") {
  const std::vector<Index> labels{0, 1, 1};
  const auto refused = [&](const Verified& verified, std::string_view words) {
    check_refused([&] { return Evidence{{labels, 2}, verified}; }, words);
  };
  refused({{0, 0}, {3, 0}}, "verified[1] is for sample 3, but there are 3");
  refused({{0, -1}}, "verified[0] has the label -1, but there are 2 classes");
  refused({{2, 1}, {0, 0}, {2, 0}}, "sample 2 is verified as both 0 and 1");
  CHECK(Evidence{{labels, 2}, {{2, 1}, {0, 0}, {2, 1}}}.verified() == Verified{{0, 0}, {2, 1}});
  check_refused([] { return candor::Annotations{{{-1, 0, 0}}, 3, 2}; },
                "votes[0] is for sample -1");
  check_refused(
      [&] { return candor::weigh_evidence(par, Matrix<float>(2, 2), Evidence{{labels, 2}}); },
      "held_out is 2 x 2");
}

}  // namespace
}  // namespace test
