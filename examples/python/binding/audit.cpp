#include "labels.hpp"

namespace binding {

py::tuple audit_to_python(const candor::LabelAudit& audit) {
  using candor::Verdict;
  const auto column = [&]<class T>(T Verdict::* field) {
    std::vector<T> values;
    values.reserve(audit.rows.size());
    for (const Verdict& row : audit.rows) values.push_back(row.*field);
    return libtorch::to_tensor(values);
  };
  std::vector<std::string_view> verdicts;
  verdicts.reserve(audit.rows.size());
  for (const Verdict& row : audit.rows) verdicts.push_back(row.name());
  std::vector<std::string> warnings;
  warnings.reserve(audit.warnings.size());
  for (const candor::AuditWarning& warning : audit.warnings) warnings.push_back(warning.message());
  return py::make_tuple(libtorch::to_tensor(audit.suspects()), column(&Verdict::score),
                        column(&Verdict::suggested), column(&Verdict::probability),
                        column(&Verdict::alternative), audit.noise_rate, audit.disagreement,
                        libtorch::to_tensor(audit.transition), warnings, verdicts,
                        audit.wrong_share, audit.doubtful_share);
}

void bind_audit(py::module_& module) {
  module.def("held_out_probabilities", [](const Tensor& embeddings, const py::dict& values) {
    const Arguments arguments{values};
    candor::HeldOutOptions options;
    arguments("k", options.k)("rounds", options.rounds)("groups", options.groups)("seed",
                                                                                  options.seed);
    const candor::Parallel threads = executor();
    return libtorch::to_tensor(with_given(arguments, [&](const auto& given) {
      const py::gil_scoped_release others_may_run;
      return held_out_probabilities(threads, floats_of(embeddings), given, options);
    }));
  });
  module.def("audit_labels", [](const Tensor& held_out, const std::optional<Tensor>& trained,
                                const py::dict& values) {
    return audit_to_python(with_given(Arguments{values}, [&](const auto& given) {
      return trained ? audit_labels(executor(), floats_of(held_out), floats_of(*trained), given)
                     : audit_labels(executor(), floats_of(held_out), given);
    }));
  });
}

}  // namespace binding
