#include "binding.hpp"
#include "labels.hpp"

namespace binding {
namespace {

using namespace candor;  // NOLINT(google-build-using-namespace)

template <class Make>
auto bind_method(py::module_& module, const char* name, Make make) {
  using M = decltype(make(std::declval<Arguments>()));
  using L = std::remove_cvref_t<decltype(std::declval<M>().loss())>;
  using Heads = const std::vector<Tensor>&;
  return py::class_<M>(module, name, py::module_local())
      .def(py::init([make](const py::dict& values) { return make(Arguments{values}); }))
      .def("begin_epoch", [](M& method, Index epoch,
                             Index epochs) { method.begin_epoch(executor(), {epoch, epochs}); })
      .def("step",
           [](M& method, const Tensor& ids, Heads heads, const py::dict& values) {
             return libtorch::step<Types>(executor(), method, ids, logits_for<L>(heads),
                                          call_options(values))
                 .value;
           })
      .def("evaluate",
           [](const M& method, const Tensor& ids, Heads heads, const py::dict& values) {
             thread_local typename M::Buffer buffer;
             return libtorch::evaluate<Types>(executor(), method, ids, logits_for<L>(heads), buffer,
                                              call_options(values))
                 .value;
           })
      .def("update",
           [](M& method, const Tensor& ids, const Tensor& logits) {
             libtorch::update<Types>(executor(), method, ids, logits);
           })
      .def("observe",
           [](M& method, const Tensor& ids, const Tensor& logits,
              const std::optional<Tensor>& features) {
             libtorch::observe<Types>(executor(), method, ids, features.value_or(Tensor{}), logits);
           })
      .def("probabilities",
           [](const M& method, const Tensor& logits) {
             return libtorch::probabilities<Types>(executor(), method.loss(), logits);
           })
      .def("save",
           [](const M& method) {
             std::ostringstream file;
             save_checkpoint(executor(), method, file);
             return py::bytes{file.view()};
           })
      .def("load",
           [](M& method, std::string bytes) {
             std::istringstream file{std::move(bytes)};
             load_checkpoint(executor(), method, file);
           })
      .def("set_checks",
           [](M& method, bool ids, bool begin_epoch, bool predictions) {
             method.set_checks({ids, begin_epoch, predictions});
           })
      .def("track_changes", &M::track_changes)
      .def("export_changes",
           [](const M& method) { return py::bytes{export_changes(executor(), method)}; })
      .def("merge_changes", [](M& method, const std::vector<std::string>& all) {
        merge_changes(executor(), method, all);
      });
}

using Pals = Supervisor<CrossEntropy, KnnPseudoLabeller<>>;
using DirectionAgnosticEm = Supervisor<EmObjective, PlsPrior>;

Pals make_pals(const Arguments& a) {
  KnnPseudoLabellerOptions options;
  a("k", options.k)("temperature", options.temperature)("quota", options.quota)(
      "delta", options.delta)("threshold", options.threshold)(
      "own_similarity", options.own_similarity)("seed", options.seed);
  return with_given(a, [&](const auto& given) { return pals(given, options, index_of(a)); });
}

using ConsensusMethod = Supervisor<CrossEntropy, Consensus>;

ConsensusMethod make_consensus(const Arguments& a) {
  ConsensusOptions options;
  a("momentum", options.momentum)("max_trust", options.max_trust)("seed", options.seed)(
      "groups", options.groups);
  const auto held_out = a.get<Tensor>("held_out");
  return with_given(a, [&](const auto& given) {
    return ConsensusMethod{CrossEntropy{}, Consensus{given, floats_of(held_out), options}};
  });
}

DirectionAgnosticEm make_em(const Arguments& a) {
  PlsPriorOptions options;
  a("warm_up_epochs", options.warm_up_epochs)("momentum", options.momentum)(
      "temperature", options.temperature)("per_class", options.mixture.per_class)(
      "seed", options.seed)("kept_classes", options.kept_classes);
  return direction_agnostic_em({labels_of(a.get<Tensor>("labels")), a.get<Index>("classes")},
                               em_options(a), options);
}

auto make_transition_em(const Arguments& a) {
  TransitionEmOptions options;
  a("warm_up_epochs", options.warm_up_epochs)("temperature", options.temperature)(
      "kept_classes", options.kept_classes);
  return transition_em({labels_of(a.get<Tensor>("labels")), a.get<Index>("classes")}, options);
}

}  // namespace

void bind_methods(py::module_& module) {
  using libtorch::to_tensor;
  using A = const Arguments&;
  bind_method(module, "Proden", [](A a) {
    return proden(sets_of(a));
  }).def("label_weights", [](const Supervisor<CrossEntropy, Proden<>>& m) {
    return to_tensor(m.updater().label_weights());
  });
  bind_method(module, "RobustPll", [](A a) {
    return robust_pll(sets_of(a), evidential_options(a));
  }).def("label_weights", [](const Supervisor<Evidential, Redistribution<>>& m) {
    return to_tensor(m.updater().label_weights());
  });
  bind_method(module, "Consensus", make_consensus)
      .def("posterior", [](const ConsensusMethod& m) { return to_tensor(m.updater().posterior()); })
      .def("audit", [](const ConsensusMethod& m) {
        return audit_to_python(audit_labels(executor(), m.updater()));
      });
  bind_method(module, "Pals", make_pals)
      .def("training_ids", [](const Pals& m) { return to_tensor(m.training_ids()); })
      .def("selected_labels",
           [](const Pals& m) { return to_tensor(m.updater().pseudo_labels().labels); });
  bind_method(module, "DirectionAgnosticEm", make_em)
      .def("chance_wrong", [](const DirectionAgnosticEm& m) {
        return to_tensor(m.updater().mixture().chance_wrong);
      });
  bind_method(module, "TransitionEm", make_transition_em)
      .def("transition", [](const Supervisor<CrossEntropy, TransitionEm>& m) {
        return to_tensor(m.updater().transition());
      });

  module.def("neighbour_graph", [](const Tensor& features, Index k, const py::dict& values) {
    const AutoIndex index = index_of(Arguments{values});
    const Parallel threads = executor();
    const py::gil_scoped_release others_may_run;
    NeighbourGraph graph;
    const SearchReport report = index.build_graph(threads, floats_of(features), k, graph);
    return std::tuple{to_tensor(graph.neighbours), to_tensor(graph.similarities),
                      report.kind == SearchKind::exact, report.recall};
  });
}

}  // namespace binding
