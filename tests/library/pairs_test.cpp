// Every Loss with every LabelUpdater. A pair learns, or lacks a field; must_not_compile.cpp checks
// the sentence for each field. The manual states the rule that this checks.

#include <string_view>
#include <tuple>
#include <type_traits>

#include "support/erase_loss.hpp"
#include "support/linear_problem.hpp"
#include "support/run_loss.hpp"

namespace test {
namespace {

using candor::Field;

/// What a Supervisor's refusal would name, or nothing if it takes the pair.
constexpr std::string_view missing(Field needs, Field gives) {
  if (candor::detail::misreads(needs, gives)) return "true class";
  for (const auto& [field, name] : {std::pair{Field::prior, "prior"},
                                    {Field::labels, "labels"},
                                    {Field::targets, "targets"},
                                    {Field::candidates, "candidates"},
                                    {Field::complementary, "complementary"}}) {
    if (candor::detail::lacks(needs, gives, field)) return name;
  }
  return {};
}

template <class L, class U>
constexpr std::string_view expected_missing() {
  constexpr bool needs_complements = std::is_same_v<L, candor::NegativeLearning>;
  if (std::is_same_v<U, candor::ComplementaryLabels>) return needs_complements ? "" : "true class";
  if (needs_complements) return "complementary";
  const bool lacks_prior =
      std::is_same_v<L, candor::EmObjective> && !std::is_same_v<U, candor::PlsPrior>;
  return lacks_prior ? "prior" : "";
}

template <class L, class U>
void check_pair(const LinearProblem& problem, const L& loss, const U& updater) {
  CAPTURE(U::name);
  CHECK(missing(L::needs, U::gives) == expected_missing<L, U>());
  if constexpr (missing(L::needs, U::gives).empty()) {
    candor::Supervisor method{loss, updater};
    CHECK(problem.accuracy_after_training(method, 20) > 0.95);
  }
}

TEST_CASE("every loss learns with every updater that gives what it needs", "[pairs]") {
  const LinearProblem problem{4};
  const auto labels = candor::symmetric_noise(candor::seq, problem.truth, 4, {.rate = 0.2});
  const auto sets = candor::candidate_noise(candor::seq, problem.truth, 4, {.q = 0.3});
  const std::tuple updaters{candor::consensus(candor::par, problem.features, sets).updater(),
                            candor::FixedLabels{labels, 4},
                            candor::FixedCandidates{sets},
                            candor::Proden{sets},
                            candor::Redistribution{sets},
                            candor::KnnPseudoLabeller{sets},
                            candor::PlsPrior{{labels, 4}},
                            candor::TransitionEm{{labels, 4}},
                            candor::ComplementaryLabels{sets}};
  const auto check = [&](const std::string& name, const auto& loss) {
    CAPTURE(name);
    std::apply([&](const auto&... each) { (check_pair(problem, loss, each), ...); }, updaters);
  };
  check("CrossEntropy", candor::CrossEntropy{});
  check("Focal", candor::Focal{});
  check("GeneralizedCrossEntropy", candor::GeneralizedCrossEntropy{});
  check("ReverseCrossEntropy", candor::ReverseCrossEntropy{});
  check("MeanAbsoluteError", candor::MeanAbsoluteError{});
  check("NormalizedCrossEntropy", candor::NormalizedCrossEntropy{});
  check("NormalizedFocal", candor::NormalizedFocal{});
  check("PartiallyHuberized", candor::PartiallyHuberized{});
  check("ClassifierConsistent", candor::ClassifierConsistent{});
  check("Pointwise", own_loss());
  check("Sum", candor::symmetric_cross_entropy());
  check("Sparse", candor::Sparse{candor::Focal{}});
  check("Evidential", candor::Evidential{});
  check("NegativeLearning", candor::NegativeLearning{});
  check("EmObjective", candor::EmObjective{});
}

}  // namespace
}  // namespace test
