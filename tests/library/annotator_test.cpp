// Crowds and labelling rules.

#include <candor/candor.hpp>

#include "support/clouds.hpp"

namespace test {
namespace {

using candor::par;

/// Classes that overlap, so that the features alone are right on about two rows in three.
struct Poll : Clouds {
  static constexpr Index rows = 1200;

  candor::Random random{2};
  std::vector<candor::Vote> votes;

  explicit Poll(double spread = 0.7) : Clouds{rows, 4, spread} {}

  /// It guesses unless it knows.
  void ask(Index row, Index annotator, double knows) {
    votes.push_back({row, annotator,
                     random.uniform() < knows ? VectorView{truth}[row] : random.below(classes)});
  }

  [[nodiscard]] candor::EvidenceFit fit(
      const std::vector<candor::VerifiedRow>& verified = {}) const {
    return candor::fit_evidence(
        par, points, candor::Evidence{candor::Annotations{votes, rows, classes}, verified});
  }

  [[nodiscard]] double right(const candor::LabelAudit& audit) const {
    double count = 0;
    for (Index i = 0; i < rows; ++i)
      count += VectorView{audit.rows}[i].suggested == VectorView{truth}[i] ? 1 : 0;
    return count / rows;
  }

  /// With the features, but without the annotators' names.
  [[nodiscard]] double right_by_counts() const {
    const candor::WeightedSets counts = candor::Annotations{votes, rows, classes}.counts();
    return right(
        candor::audit_labels(par, candor::held_out_probabilities(par, points, counts), counts));
  }
};

TEST_CASE("the majority counts each vote once, and the seed breaks its ties", "[annotators]") {
  std::vector<candor::Vote> votes{{0, 7, 2}, {0, 7, 2}, {0, 7, 2}, {0, 8, 1}, {0, 9, 1}};
  for (Index i = 2; i < 402; ++i) votes.insert(votes.end(), {{i, 7, 0}, {i, 8, 2}});
  const candor::Annotations annotations{votes, 402, 3};
  check_close<double>(annotations.counts().matrix().view().slice(0, 3),
                      {0, 2, 1, 1, 1, 1, 1, 0, 1});
  const Matrix<std::uint8_t> majority = annotations.majority().mask();
  check_close<double>(majority.view().slice(0, 2), {0, 1, 0, 1, 1, 1});
  const std::vector<double> first = flat(majority.view().slice(2, 400).transposed().row(0));
  check_within({static_cast<double>(std::ranges::count(first, 1))}, {200}, 0, 30);
  CHECK(annotations.majority(1) != annotations.majority(0));
}

TEST_CASE_METHOD(Poll, "spammers are found and outvoted", "[annotators]") {
  for (Index i = 0; i < rows; ++i) {
    for (Index a = 0; a < 5; ++a) ask(i, a, a < 2 ? 0.85 : 0);
    votes.push_back({i, 5, 3});
    votes.push_back({i, 1'000'000'000'000, i % 4 == 1 ? 2 : i % 4});
  }
  const candor::EvidenceFit weighed = fit();
  const candor::LabelAudit audit = candor::audit_labels(par, weighed);
  CHECK(right(audit) > 0.97);
  CHECK(right(audit) > right_by_counts() + 0.05);

  const std::array expected{0.8875, 0.8875, 0.25, 0.25, 0.25, 0.25, 0.75};
  REQUIRE(weighed.annotators.size() == expected.size());
  for (std::size_t a = 0; a < expected.size(); ++a) {
    const candor::AnnotatorQuality& own = weighed.annotators[a];
    CHECK(own.votes == rows);
    check_within({own.accuracy_low, own.accuracy, own.accuracy_high},
                 {expected.at(a) - 0.02, expected.at(a), expected.at(a) + 0.02}, 0, 0.03);
  }
  const candor::AnnotatorQuality& confused = weighed.annotators.back();
  CHECK(std::array{confused.annotator, confused.confused_class, confused.confused_with} ==
        std::array<Index, 3>{1'000'000'000'000, 1, 2});

  // A score is the chance that the majority is wrong.
  double wrong = 0;
  for (Index i = 0; i < rows; ++i) wrong += weighed.given.top(i) == i % 4 ? 0 : 1.0 / rows;
  check_within({audit.noise_rate}, {wrong}, 0, 0.02);
}

TEST_CASE_METHOD(Poll, "spammers who favour one class do not draw the rows to it", "[annotators]") {
  const double guessing = GENERATE(0.0, 0.15);
  const double coverage = GENERATE(1.0, 0.4);
  const bool has_features = GENERATE(true, false);
  CAPTURE(guessing, coverage, has_features);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < points.columns() && !has_features; ++j)
      points(i, j) = static_cast<float>(random.uniform());
    for (Index a = 0; a < 3; ++a) {
      if (random.uniform() < coverage) ask(i, a, 0.75);
    }
  }
  const double without = right(candor::audit_labels(par, fit()));
  for (Index n = 0; n < 4 * rows; ++n) {
    const Index label = random.uniform() < guessing ? random.below(classes) : 1;
    if (random.uniform() < coverage) votes.push_back({n / 4, 3 + n % 4, label});
  }
  const candor::EvidenceFit weighed = fit();
  CHECK(right(candor::audit_labels(par, weighed)) > without - 0.03);
  for (const candor::AnnotatorQuality& own : weighed.annotators)
    CHECK((own.accuracy > 0.5) == (own.annotator < 3));
}

TEST_CASE_METHOD(Poll, "a row's only vote stands if nothing can judge its annotator",
                 "[annotators]") {
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < points.columns(); ++j)
      points(i, j) = static_cast<float>(random.uniform());
    random.uniform() < 0.6 ? ask(i, 0, 0.8) : votes.push_back({i, 1, 2});
  }
  const candor::LabelAudit audit = candor::audit_labels(par, fit());
  CHECK(std::ranges::all_of(votes, [&](const candor::Vote& vote) {
    return VectorView{audit.rows}[vote.sample].suggested == vote.label;
  }));
}

TEST_CASE_METHOD(Poll, "annotators of a few votes each do not vouch for themselves",
                 "[annotators]") {
  const Index annotators = GENERATE(1000, 100'000);
  for (Index i = 0; i < 3 * rows; ++i) ask(i / 3, random.below(annotators), 0.5);
  const candor::EvidenceFit weighed = fit();
  CHECK(right(candor::audit_labels(par, weighed)) > right_by_counts() - 0.01);
  CHECK(std::ranges::all_of(weighed.annotators, [](const auto& own) {
    return own.accuracy_high - own.accuracy_low > 0.3;
  }));
}

struct ClearerPoll : Poll {
  ClearerPoll() : Poll{0.4} {}
};

TEST_CASE_METHOD(ClearerPoll, "rules that name one class are weighed by their precision",
                 "[annotators]") {
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < classes; ++j) {
      if (random.uniform() < (j == i % 4 ? 0.6 : 0.02)) votes.push_back({i, j, j});
    }
    for (const Index blind : {4, 5}) {
      if (random.uniform() < 0.25) votes.push_back({i, blind, blind - 4});
    }
  }
  const candor::EvidenceFit weighed = fit();
  CHECK(weighed.given.labelled().size() < 1100);
  CHECK(right(candor::audit_labels(par, weighed)) > right_by_counts() + 0.01);
  for (const candor::AnnotatorQuality& own : weighed.annotators)
    CHECK((own.accuracy > 0.7) == (own.annotator < 4));
}

TEST_CASE_METHOD(Poll, "unequal classes stay unequal", "[annotators]") {
  for (Index i = 0; i < rows; ++i) {
    if (i % 8 == 1) {
      VectorView{truth}[i] = 0;
      std::swap(points(i, 0), points(i, 1));
    }
    for (Index a = 0; a < 3; ++a) ask(i, (i + a) % 10, 0.5);
  }
  const Matrix<float> prior = fit().probabilities;
  check_within(candor::detail::column_means(par, prior), {0.375, 0.125, 0.25, 0.25}, 0, 0.04);
}

TEST_CASE_METHOD(Poll, "verified rows expose annotators who agree with each other",
                 "[annotators]") {
  for (Index i = 0; i < rows; ++i) {
    ask(i, 0, 0.95);
    ask(i, 1, 0.4);
    for (const Index copier : {2, 3}) votes.push_back({i, copier, votes.back().label});
  }
  const candor::EvidenceFit before = fit();
  std::vector<candor::VerifiedRow> verified;
  for (const Index i : std::span{before.order.rows()}.first(80)) verified.push_back({i, i % 4});
  const candor::EvidenceFit after = fit(verified);
  CHECK(right(candor::audit_labels(par, before)) < 0.7);
  CHECK(right(candor::audit_labels(par, after)) > 0.88);
  CHECK(after.annotators[0].accuracy_low > after.annotators[1].accuracy_high);
  CHECK(after.order.rows() == before.order.rows());
}

TEST_CASE("any few votes and verified rows give probabilities", "[annotators]") {
  const auto seed = GENERATE(range<std::uint64_t>(0, 60));
  candor::Random random{seed};
  const Clouds clouds{1 + random.below(12), 1 + random.below(4)};
  const Index rows = clouds.points.rows();
  std::vector<candor::Vote> votes;
  for (Index n = random.below(3 * rows); n > 0; --n)
    votes.push_back({random.below(rows), random.below(4), random.below(clouds.classes)});
  std::vector<candor::VerifiedRow> verified;
  for (Index i = random.below(2 * rows); i < rows; ++i) verified.push_back({i, i % clouds.classes});
  CAPTURE(seed);
  auto method = candor::consensus(
      par, clouds.points,
      candor::Evidence{candor::Annotations{votes, rows, clouds.classes}, verified});
  method.begin_epoch(par, {0, 4});
  check_probabilities(method.updater().posterior());
  const candor::LabelAudit audit = candor::audit_labels(par, method);
  CHECK(std::ranges::all_of(audit.rows,
                            [](const auto& row) { return row.score >= 0 && row.score <= 1; }));
  CHECK(candor::detail::rounded_probability.contains(audit.noise_rate));
}

}  // namespace
}  // namespace test
