#include <candor/candor.hpp>

#include "support/clouds.hpp"

namespace test {
namespace {

using candor::audit_labels;
using candor::AuditWarning;
using candor::CandidateSets;
using candor::LabelAudit;
using candor::par;

struct Audited : Clouds {
  using Warnings = std::vector<AuditWarning>;
  using enum AuditWarning::Kind;

  static constexpr Index rows = 2000;

  Audited() : Clouds{rows, 4} {}

  [[nodiscard]] LabelAudit audit(const CandidateSets& given) const {
    return audit_labels(par, candor::held_out_probabilities(par, points, given), given);
  }

  [[nodiscard]] CandidateSets noisy(double rate) const {
    return {candor::symmetric_noise(par, truth, classes, {.rate = rate}), classes};
  }

  /// The wrong labels must come first, with their true classes.
  void check_found(const LabelAudit& found, const CandidateSets& given) const {
    const auto is_wrong = [&](Index i) { return !given.contains(i, VectorView{truth}[i]); };
    std::vector<Index> suspects = found.suspects();
    const Index wrong = std::ranges::count_if(suspects, is_wrong);
    check_within({found.noise_rate, found.disagreement},
                 std::vector(2, static_cast<double>(wrong) / rows), 0, 0.02);
    suspects.resize(static_cast<std::size_t>(wrong));
    const Index mended = std::ranges::count_if(suspects, [&](Index i) {
      const candor::Verdict& verdict = VectorView{found.rows}[i];
      return is_wrong(i) && verdict.suggested == VectorView{truth}[i] &&
             verdict.alternative == verdict.suggested && verdict.probability > 0.5;
    });
    CHECK(100 * mended >= 98 * wrong);
  }
};

TEST_CASE_METHOD(Audited, "an audit finds the wrong labels and their matrix", "[audit]") {
  const Matrix<double> transition{
      {0.6, 0.4, 0, 0}, {0, 0.9, 0.1, 0}, {0, 0, 1, 0}, {0.1, 0.1, 0.1, 0.7}};
  const CandidateSets given{candor::transition_noise(par, truth, transition), classes};
  const LabelAudit found = audit(given);
  check_found(found, given);
  check_within(flat(found.transition), flat(transition), 0, 0.08);
  CHECK(found.warnings.empty());

  auto method = candor::consensus(par, points, given);
  check_found(audit_labels(par, method), given);
}

TEST_CASE_METHOD(Audited, "an audit of clean labels finds next to nothing", "[audit]") {
  for (const CandidateSets& given :
       {noisy(0), candor::candidate_noise(par, truth, classes, {.q = 0.4})}) {
    const LabelAudit found = audit(given);
    CHECK(found.noise_rate < 0.01);
    CHECK(found.warnings.empty());
  }
}

TEST_CASE_METHOD(Audited, "an audit takes probabilities that are too sure or too shy", "[audit]") {
  const CandidateSets given = noisy(0.3);
  for (const float chance : {0.3F, 1.0F}) {
    CAPTURE(chance);
    check_found(audit_labels(par, sure_of(truth, chance), given), given);
  }
}

TEST_CASE_METHOD(Audited, "an unlabelled row gets a class, and no suspicion", "[audit]") {
  Matrix<int> mask{noisy(0.3).mask()};
  std::fill_n(&mask(6, 0), classes, 1);
  const candor::Verdict verdict = audit(mask).rows[6];
  CHECK(verdict == candor::Verdict{0, 2, verdict.probability, -1});
  CHECK(verdict.probability > 0.9);
}

TEST_CASE_METHOD(Audited, "a crowd's majority is judged like a label", "[audit]") {
  // Two of three votes are right, but in every tenth row only one is.
  Matrix<float> votes(rows, classes);
  for (Index i = 0; i < rows; ++i) {
    votes(i, i % classes) = i % 10 == 0 ? 1 : 2;
    votes(i, (i + 1 + i / 20 % 3) % classes) = i % 10 == 0 ? 2 : 1;
  }
  const LabelAudit found = audit_labels(par, sure_of(truth, 0.9F), candor::WeightedSets{votes});
  for (Index i = 0; i < 40; ++i)
    CHECK(VectorView{found.rows}[i].name() == (i % 10 == 0 ? "wrong" : "fine"));
  check_within({found.noise_rate}, {0.1}, 0, 0.02);
}

TEST_CASE_METHOD(Audited, "where classes overlap, right labels are doubtful at worst", "[audit]") {
  points = Clouds{rows, 4, 0.6}.points;
  const LabelAudit found = audit(noisy(0));
  CHECK(found.wrong_share == 0);
  CHECK(found.disagreement > 0.2);
  check_within({found.doubtful_share, found.noise_rate}, {found.disagreement, 0.0}, 0, 0.01);
}

TEST_CASE_METHOD(Audited, "an audit warns of sets that miss the truth", "[audit]") {
  const auto given = candor::candidate_noise(par, truth, classes, {.q = 0.2, .eta = 0.3});
  const LabelAudit found = audit(given);
  check_found(found, given);
  CHECK(found.warnings == Warnings{{truth_outside_sets}});
}

TEST_CASE_METHOD(Audited, "an audit warns of features that say nothing", "[audit]") {
  const Warnings warnings = audit(noisy(0.75)).warnings;
  CHECK(std::ranges::count(warnings, AuditWarning{weak_evidence}) == 1);
  CHECK(audit(Matrix<int>(rows, classes, 1)).warnings == Warnings{{weak_evidence}});
}

TEST_CASE_METHOD(Audited, "an audit warns of a class that is outvoted or lost", "[audit]") {
  const auto outvoted = candor::asymmetric_noise(par, truth, std::array{0, 1, 0, 3}, {.rate = 0.7});
  CHECK(audit_labels(par, sure_of(truth, 0.9F), {outvoted, classes}).warnings ==
        Warnings{{label_outvoted, 2}});

  // A fifth class is nothing but a few mistakes.
  std::vector<Index> labels = truth;
  std::fill_n(labels.begin(), 8, 4);
  CHECK(audit({labels, 5}).warnings.at(0).label == 4);
  Matrix<float> held_out(rows, 5);
  for (Index i = 0; i < rows; ++i) held_out(i, i % classes) = 1;
  const LabelAudit lost = audit_labels(par, held_out, {labels, 5});
  CHECK(lost.rows[0].name() == "doubtful");
  const Warnings& warnings = lost.warnings;
  REQUIRE(warnings == Warnings{{class_lost, 4}});
  CHECK(warnings[0].message().starts_with("Every row of the class 4 is in doubt"));
  CHECK(warnings[0].message("cat").starts_with("Every row of the class cat is"));
}

TEST_CASE_METHOD(Audited, "a trained network counts unless it has memorised", "[audit]") {
  const auto labels = candor::symmetric_noise(par, truth, classes, {.rate = 0.3});
  const CandidateSets given{labels, classes};
  const Matrix<float> held_out =
      candor::held_out_probabilities(par, Clouds{rows, 4, 0.5}.points, given);
  const LabelAudit alone = audit_labels(par, held_out, given);

  const LabelAudit memorised = audit_labels(par, held_out, sure_of(labels, 0.99F), given);
  CHECK((memorised.rows == alone.rows));
  CHECK(memorised.warnings == Warnings{{labels_memorised}});

  const auto right = [&](const LabelAudit& found) {
    Index row = 0;
    return std::ranges::count_if(found.rows,
                                 [&](auto v) { return v.suggested == row++ % classes; });
  };
  CHECK(right(audit_labels(par, held_out, sure_of(truth, 0.99F), given)) >
        right(alone) + rows / 20);
}

TEST_CASE("an audit of no rows, one class or bad probabilities", "[audit]") {
  CHECK(audit_labels(par, Matrix<float>(0, 3), CandidateSets{3}).suspects().empty());
  const CandidateSets zeros{std::array{0, 0}, 1};
  CHECK(audit_labels(par, Matrix<float>(2, 1, 1), zeros).rows[1] == candor::Verdict{0, 0, 1, -1});
  const CandidateSets given{std::array{0, 1}, 2};
  const Matrix<float> logits{{0, 1}, {3, 0}};
  const Matrix<float> even(2, 2, 0.5);
  check_refused([&] { return audit_labels(par, logits, given); }, "held_out[1][0] is 3");
  check_refused([&] { return audit_labels(par, even, logits, given); }, "trained[1][0] is 3");
  check_refused([&] { return audit_labels(par, even, zeros); }, "held_out");
}

}  // namespace
}  // namespace test
