#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "arguments.hpp"
#include "host.hpp"
#include "module.hpp"
#include "trainer/progress.hpp"
#include "watch.hpp"

namespace binding {
namespace {

auto held_out_and_groups(Watch& watch, const Place& place, const AnyArray& embeddings,
                         const nb::dict& values) {
  const Arguments arguments{values};
  candor::HeldOutOptions options{.on_progress =
                                     trainer::progress_of("held-out predictors", watch.log())};
  arguments("k", options.k)("rounds", options.rounds)("groups", options.groups)(
      "seed", options.seed)("kept_classes", options.kept_classes);
  const auto given =
      with_given(arguments, [](const auto& labels) { return candor::LabelShares{labels}; });
  auto [probabilities, groups] = [&] {
    const nb::gil_scoped_release others_may_run;
    candor::AutoIndex index{{.on_progress = trainer::progress_of("nearest rows", watch.log())}};
    const candor::Parallel executor{arena_of(place.threads)};
    candor::WeighedEvidence found = candor::detail::held_out_and_groups(
        executor, matrix_of<float>("held_out_probabilities", "embeddings", embeddings), given,
        options, index);
    return std::pair{found.dense(executor, found.probabilities), std::move(found.groups)};
  }();
  return std::pair{to_numpy(std::move(probabilities)), to_numpy(std::move(groups))};
}

nb::dict audit_given(const Place& place, const AnyArray& held_out, const nb::dict& values) {
  constexpr std::string_view where = "audit_labels";
  const Arguments arguments{values};
  const auto given =
      with_given(arguments, [](const auto& labels) { return candor::LabelShares{labels}; });
  AnyArray trained;
  arguments("trained", trained);
  return to_python([&] {
    const nb::gil_scoped_release others_may_run;
    const candor::Parallel executor{arena_of(place.threads)};
    const auto table = matrix_of<float>(where, "held_out", held_out);
    return trained.is_valid()
               ? audit_labels(executor, table, matrix_of<float>(where, "trained", trained), given)
               : audit_labels(executor, table, given);
  }());
}

auto neighbour_graph(Watch& watch, const Place& place, const AnyArray& features,
                     const nb::dict& values) {
  const Arguments arguments{values};
  candor::AutoIndexOptions options = index_options(arguments);
  options.on_progress = trainer::progress_of("nearest rows", watch.log());
  Index k = candor::KnnPseudoLabellerOptions{}.k;
  arguments("k", k);
  candor::NeighbourGraph graph;
  const candor::SearchReport report = [&] {
    const nb::gil_scoped_release others_may_run;
    return candor::AutoIndex{options}.build_graph(
        candor::Parallel{arena_of(place.threads)},
        matrix_of<float>("neighbour_graph", "features", features), k, graph);
  }();
  return std::tuple{to_numpy(std::move(graph.neighbours)), to_numpy(std::move(graph.similarities)),
                    report.kind == candor::SearchKind::exact, report.recall};
}

}  // namespace

nb::dict to_python(const candor::LabelAudit& audit) {
  using candor::Verdict;
  const auto column = [&]<class T>(T Verdict::* field) {
    std::vector<T> values;
    values.reserve(audit.rows.size());
    for (const Verdict& row : audit.rows) values.push_back(row.*field);
    return to_numpy(std::move(values));
  };
  nb::list verdicts;
  for (const Verdict& row : audit.rows) verdicts.append(row.name());
  nb::list warnings;
  for (const candor::AuditWarning& warning : audit.warnings) warnings.append(warning.message());
  nb::dict fields;
  fields["suspects"] = to_numpy(audit.suspects());
  fields["score"] = column(&Verdict::score);
  fields["suggested"] = column(&Verdict::suggested);
  fields["probability"] = column(&Verdict::probability);
  fields["alternative"] = column(&Verdict::alternative);
  fields["noise_rate"] = audit.noise_rate;
  fields["disagreement"] = audit.disagreement;
  fields["transition"] = to_numpy(audit.transition);
  fields["warnings"] = warnings;
  fields["verdict"] = verdicts;
  fields["wrong_share"] = audit.wrong_share;
  fields["doubtful_share"] = audit.doubtful_share;
  return fields;
}

void bind_estimation(nb::module_& module) {
  module.def("held_out_and_groups", held_out_and_groups);
  module.def("audit_labels", audit_given);
  module.def("neighbour_graph", neighbour_graph);
}

}  // namespace binding
