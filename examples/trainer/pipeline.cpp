#include "trainer/pipeline.hpp"

namespace trainer {

Results run_pipeline(const Dataset& data, const MethodEntry& method, const TrainingOptions& options,
                     std::ostream& log, const MakePredictors& further) {
  Results results;
  if (!method.is_default)
    results.corrected = std::make_unique<Labels>(data.labels.corrected(method.name == "pals"));
  const TableFacts table{data.facts.tree_inputs, data.test_facts.tree_inputs,
                         data.schema.encoding.categorical_inputs(), data.groups, further};
  results.outcome =
      train(method, data.features, results.corrected ? *results.corrected : data.labels,
            data.test_features, options, log, table);
  results.findings = examine(results.outcome, data);
  return results;
}

Results run_pipeline(const Dataset& data, candor::MatrixView<const float> probabilities,
                     std::uint64_t seed) {
  Results results;
  results.outcome.seed = seed;
  results.findings = examine(audit_by(probabilities, data, seed), results.outcome, data);
  return results;
}

}  // namespace trainer
