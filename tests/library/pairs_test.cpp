// Every Loss with every LabelUpdater. A pair learns, or lacks a field; must_not_compile.cpp checks
// the sentence for each field. The manual's table must be what this finds.

#include <fstream>
#include <sstream>
#include <tuple>

#include "support/erase_loss.hpp"
#include "support/linear_problem.hpp"
#include "support/run_loss.hpp"

namespace test {
namespace {

using candor::Field;

/// What a Supervisor's refusal would name, or nothing if it takes the pair.
constexpr std::string_view missing(Field needs, Field gives) {
  if (candor::detail::misreads(needs, gives)) return "true class";
  for (const auto& [field, name] : {std::pair{Field::prior, "`prior`"},
                                    {Field::labels, "`labels`"},
                                    {Field::targets, "`targets`"},
                                    {Field::candidates, "`candidates`"},
                                    {Field::complementary, "`complementary`"}}) {
    if (candor::detail::lacks(needs, gives, field)) return name;
  }
  return {};
}

template <class L, class U>
std::string cell(const LinearProblem& problem, const L& loss, const U& updater) {
  if constexpr (missing(L::needs, U::gives).empty()) {
    candor::Supervisor method{loss, updater};
    CHECK(problem.accuracy_after_training(method, 20) > 0.95);
    return "yes";
  } else {
    return std::string{missing(L::needs, U::gives)};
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
  std::ostringstream manual;
  manual << std::ifstream{CANDOR_SOURCE_DIR "/docs/pairs.md"}.rdbuf();
  CHECK(manual.str().find("| `Consensus` | `FixedLabels` | `FixedCandidates` | `Proden` | "
                          "`Redistribution` | `KnnPseudoLabeller` | "
                          "`PlsPrior` | `TransitionEm` | `ComplementaryLabels` |") !=
        std::string::npos);

  const auto check = [&](const std::string& name, const auto& loss) {
    std::string row = "| `" + name + "` |";
    const auto add = [&](const auto& updater) {
      CAPTURE(row);
      row += ' ' + cell(problem, loss, updater) + " |";
    };
    std::apply([&](const auto&... each) { (add(each), ...); }, updaters);
    CAPTURE(row);
    CHECK(manual.str().find(row) != std::string::npos);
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
