#include "trainer/output/summary.hpp"

#include <fstream>

#include <nlohmann/json.hpp>

#include "trainer/output/charts.hpp"

namespace trainer {
namespace {

constexpr const char* checksum_key = "to_review_checksum";

nlohmann::ordered_json number_or_null(std::optional<double> value) {
  return value ? nlohmann::ordered_json(*value) : nullptr;
}

}  // namespace

std::string summary_json(const Dataset& data, const Outcome& outcome, const Findings& findings,
                         std::uint32_t to_review_checksum) {
  const candor::Review& review = findings.review;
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
      {"boosted_trees", outcome.trained->classifier().trees() != nullptr},
      {"columns", nlohmann::ordered_json::array()},
      {"losses", outcome.losses},
      {"warnings", findings.warnings},
      {"verified_rows", review.verified},
      {"verified_wrong", review.wrong},
      {"sampled_rows", review.sampled},
      {"noise_rate_low", number_or_null(review.noise_rate_low)},
      {"noise_rate_high", number_or_null(review.noise_rate_high)},
      {checksum_key, to_review_checksum},
  };
  // Those of an array are all alike, and may be very many.
  for (const Column& column : data.schema.encoding.columns) {
    if (column.name.empty() && column.kind == ColumnKind::number && column.gaps == 0) continue;
    summary["columns"].push_back(
        {{"name", column.title()}, {"kind", name_of(column.kind)}, {"gaps", column.gaps}});
  }
  if (data.test_labels) {
    summary["test_accuracy"] = accuracy(outcome.test_predictions, *data.test_labels);
  }
  if (findings.audit) {
    summary["noise_rate"] = findings.noise.rate;
    summary["noise_rate_note"] =
        review.noise_rate_low ? "Measured on verified rows. See noise_rate_low and noise_rate_high."
                              : "Usually too low on real noise: mistakes between similar classes "
                                "look like overlap. See "
                                "doubtful_share.";
    summary["wrong_share"] = findings.audit->wrong_share;
    summary["doubtful_share"] = findings.audit->doubtful_share;
    summary["disagreement"] = findings.audit->disagreement;
    const candor::TransitionNoise& noise = findings.noise.transition;
    const auto matrix =
        noise.classes() <= most_classes_in_summary ? noise.transition() : candor::Matrix<double>{};
    for (Index j = 0; j < matrix.rows(); ++j) {
      summary["transition_matrix"].push_back(
          std::vector(&matrix(j, 0), &matrix(j, 0) + matrix.columns()));
    }
  }
  return summary.dump(2) + '\n';
}

std::optional<std::uint32_t> to_review_checksum_in(const std::filesystem::path& summary) {
  const auto json = nlohmann::ordered_json::parse(std::ifstream{summary}, nullptr, false);
  if (!json.contains(checksum_key) || !json.at(checksum_key).is_number_unsigned()) return {};
  return json.at(checksum_key).get<std::uint32_t>();
}

}  // namespace trainer
