#include "trainer/output/summary.hpp"

#include <nlohmann/json.hpp>

namespace trainer {

std::string summary_json(const Dataset& data, const Outcome& outcome, const Findings& findings) {
  nlohmann::ordered_json summary{
      {"format", 1},
      {"method", outcome.method},
      {"seed", outcome.seed},
      {"epochs", outcome.losses.size()},
      {"rows", data.features.rows()},
      {"features", data.features.columns()},
      {"classes", data.labels.sets.classes()},
      {"class_names", data.schema.classes.names},
      {"test_rows", data.test_features.rows()},
      {"test_accuracy", nullptr},
      {"seconds", outcome.seconds},
      {"instruction_set", candor::Parallel::instruction_set()},
      {"network_share", outcome.trained->classifier().network_share()},
      {"losses", outcome.losses},
      {"warnings", findings.warnings},
  };
  if (data.test_labels) {
    summary["test_accuracy"] = accuracy(outcome.test_predictions, *data.test_labels);
  }
  if (findings.audit) {
    const candor::Matrix<double>& matrix = findings.noise.transition;
    summary["noise_rate"] = findings.noise.rate;
    summary["noise_rate_note"] =
        "Usually too low on real noise: mistakes between similar classes look like overlap. See "
        "doubtful_share.";
    summary["wrong_share"] = findings.audit->wrong_share;
    summary["doubtful_share"] = findings.audit->doubtful_share;
    summary["disagreement"] = findings.audit->disagreement;
    for (Index j = 0; j < matrix.rows(); ++j) {
      summary["transition_matrix"].push_back(
          std::vector(&matrix(j, 0), &matrix(j, 0) + matrix.columns()));
    }
  }
  return summary.dump(2) + '\n';
}

}  // namespace trainer
