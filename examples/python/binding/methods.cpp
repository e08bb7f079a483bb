#include <memory>
#include <mutex>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "call.hpp"
#include "evaluation.hpp"
#include "gpu.hpp"
#include "host.hpp"
#include "module.hpp"

namespace binding {
namespace {

using HostMethod = MethodOn<OnHost, HostState>;

Consensus make_consensus(const Arguments& a) {
  candor::ConsensusOptions options;
  a("momentum", options.momentum)("max_trust", options.max_trust)("seed", options.seed)(
      "groups", options.groups)("kept_classes", options.kept_classes);
  const auto held_out = a.get<AnyArray>("held_out");
  return with_given(a, [&](const auto& given) {
    return Consensus{
        {}, candor::Consensus{given, matrix_of<float>("Consensus", "held_out", held_out), options}};
  });
}

Pals make_pals(const Arguments& a) {
  candor::KnnPseudoLabellerOptions options;
  a("k", options.k)("temperature", options.temperature)("quota", options.quota)(
      "delta", options.delta)("threshold", options.threshold)(
      "own_similarity", options.own_similarity)("seed", options.seed);
  return with_given(a, [&](const auto& given) {
    return candor::pals(given, options, candor::AutoIndex{index_options(a)});
  });
}

candor::FixedLabels plain_labels(std::string_view where, const Arguments& a) {
  return {vector_of<Index>(where, "labels", a.get<AnyArray>("labels")), a.get<Index>("classes")};
}

DirectionAgnosticEm make_em(const Arguments& a) {
  candor::PlsPriorOptions options;
  a("warm_up_epochs", options.warm_up_epochs)("momentum", options.momentum)(
      "temperature", options.temperature)("per_class", options.mixture.per_class)(
      "seed", options.seed)("kept_classes", options.kept_classes);
  return candor::direction_agnostic_em(plain_labels("DirectionAgnosticEm", a), em_options(a),
                                       options);
}

TransitionEm make_transition_em(const Arguments& a) {
  candor::TransitionEmOptions options;
  a("warm_up_epochs", options.warm_up_epochs)("temperature", options.temperature)(
      "kept_classes", options.kept_classes);
  return candor::transition_em(plain_labels("TransitionEm", a), options);
}

HostState make_method(std::string_view kind, const Arguments& a) {
  if (kind == "Consensus") return make_consensus(a);
  if (kind == "Proden") return candor::proden(sets_of(a));
  if (kind == "RobustPll") return candor::robust_pll(sets_of(a), evidential_options(a));
  if (kind == "Pals") return make_pals(a);
  if (kind == "DirectionAgnosticEm") return make_em(a);
  if (kind == "TransitionEm") return make_transition_em(a);
  candor::detail::fail("candor", "there is no method ", kind);
}

/// Returns `work()`, which must not touch Python, in the method's turn.
template <class Work>
auto in_turn(Method& method, Work work) {
  const nb::gil_scoped_release others_may_run;
  const std::scoped_lock lock{method.turn};
  return work();
}

/// The same for `work(executor, its supervisor)`.
template <class Work>
auto visit_in_turn(HostMethod& method, const Place& place, Work work) {
  const candor::Parallel executor{arena_of(place.threads)};
  return in_turn(method, [&] {
    return std::visit([&](auto& own) { return work(executor, own); }, method.state());
  });
}

/// A member that copies an array of `M`'s updater.
template <class M, class Get>
auto array_from(Get get) {
  return [get](HostMethod& method) {
    return to_numpy(in_turn(method, [&] { return get(std::get<M>(method.state()).updater()); }));
  };
}

nb::bytes bytes_of(const std::string& text) { return nb::bytes{text.data(), text.size()}; }

void bind_any_method(nb::module_& module) {
  using Ids = const AnyArray&;
  nb::class_<FrozenBatch>(module, "FrozenBatch")
      .def("evaluate", [](const FrozenBatch& batch, const Place& place, const nb::dict& values) {
        batch.evaluate(place, CallFromPython{values});
      });
  nb::class_<Method>(module, "Method")
      .def("begin_epoch",
           [](Method& method, const Place& place, Index epoch, Index epochs) {
             in_turn(method, [&] { method.begin_epoch(place, {epoch, epochs}); });
           })
      .def("step",
           [](Method& method, Ids ids, const Place& place, const nb::dict& values) {
             const CallFromPython call{values};
             in_turn(method, [&] { method.step(place, array_of(ids), call); });
           })
      .def("evaluate",
           [](Method& method, Ids ids, const Place& place, const nb::dict& values) {
             const CallFromPython call{values};
             in_turn(method, [&] { method.evaluate(place, array_of(ids), call); });
           })
      .def("freeze",
           [](Method& method, const Place& place, Ids ids) {
             return in_turn(method, [&] { return method.freeze(place, array_of(ids)); });
           })
      .def("update",
           [](Method& method, const Place& place, Ids ids, const AnyArray& logits) {
             in_turn(method, [&] { method.update(place, array_of(ids), array_of(logits)); });
           })
      .def(
          "observe",
          [](Method& method, const Place& place, Ids ids, const AnyArray& logits,
             const AnyArray& features) {
            in_turn(method, [&] {
              method.observe(place, array_of(ids), array_of(logits), array_of(features));
            });
          },
          nb::arg("place"), nb::arg("ids"), nb::arg("logits"), nb::arg("features") = nb::none())
      .def("set_checks",
           [](Method& method, bool ids, bool begin_epoch, bool predictions) {
             in_turn(method, [&] { method.set_checks({ids, begin_epoch, predictions}); });
           })
      .def("loss",
           [](Method& method) { return BoundLoss{in_turn(method, [&] { return method.loss(); })}; })
      .def("to_host", [](Method& method, const Place& place) {
        return in_turn(method,
                       [&] { return std::make_unique<HostMethod>(method.copy_to_host(place)); });
      });
}

void bind_checkpoints(nb::class_<HostMethod, Method>& type) {
  type.def("save",
           [](HostMethod& method, const Place& place) {
             std::ostringstream file;
             visit_in_turn(method, place, [&](const auto& executor, const auto& own) {
               save_checkpoint(executor, own, file);
             });
             return bytes_of(std::move(file).str());
           })
      .def("load",
           [](HostMethod& method, const Place& place, const nb::bytes& bytes) {
             std::istringstream file{std::string{bytes.c_str(), bytes.size()}};
             visit_in_turn(method, place, [&](const auto& executor, auto& own) {
               load_checkpoint(executor, own, file);
             });
           })
      .def("track_changes",
           [](HostMethod& method) {
             visit_in_turn(method, {},
                           [](const auto& /*executor*/, auto& own) { own.track_changes(); });
           })
      .def(
          "export_changes",
          [](HostMethod& method, const Place& place) {
            return bytes_of(visit_in_turn(method, place, [](const auto& executor, const auto& own) {
              return export_changes(executor, own);
            }));
          })
      .def("merge_changes",
           [](HostMethod& method, const Place& place, const std::vector<nb::bytes>& parts) {
             std::vector<std::string> all;
             all.reserve(parts.size());
             for (const nb::bytes& part : parts) all.emplace_back(part.c_str(), part.size());
             visit_in_turn(method, place, [&](const auto& executor, auto& own) {
               merge_changes(executor, own, all);
             });
           });
}

}  // namespace

void bind_methods(nb::module_& module) {
  bind_any_method(module);
  nb::class_<HostMethod, Method> type{module, "HostMethod"};
  bind_checkpoints(type);
  const auto weights = [](const auto& updater) {
    return candor::Matrix<float>{updater.label_weights()};
  };
  type.def("__init__",
           [](HostMethod* self, std::string_view kind, const nb::dict& values) {
             new (self) HostMethod{make_method(kind, Arguments{values})};
           })
      .def("to_device",
           [](HostMethod& method, const Place& place) {
             return in_turn(method, [&] { return gpu().copy_of(place, method.state()); });
           })
      .def("audit",
           [](HostMethod& method, const Place& place) {
             const candor::Parallel executor{arena_of(place.threads)};
             return to_python(in_turn(method, [&] {
               return audit_labels(executor, std::get<Consensus>(method.state()));
             }));
           })
      .def("posterior", array_from<Consensus>([](const auto& u) { return u.posterior(); }))
      .def("proden_weights", array_from<Proden>(weights))
      .def("robust_pll_weights", array_from<RobustPll>(weights))
      .def("training_ids", array_from<Pals>([](const auto& u) {
             const auto ids = u.training_ids();
             return std::vector<Index>(ids.data(), ids.data() + ids.size());
           }))
      .def("selected_labels",
           array_from<Pals>([](const auto& u) { return u.pseudo_labels().labels; }))
      .def("chance_wrong",
           array_from<DirectionAgnosticEm>([](const auto& u) { return u.mixture().chance_wrong; }))
      .def("transition", array_from<TransitionEm>([](const auto& u) { return u.transition(); }));
}

}  // namespace binding
