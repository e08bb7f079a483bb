#include "binding.hpp"

namespace binding {
namespace {

using namespace candor;  // NOLINT(google-build-using-namespace)

template <class L>
void bind_class(py::module_& module, const char* name) {
  py::class_<L>(module, name, py::module_local())
      .def("at",
           [](const L& loss, Index epoch, Index epochs) {
             static_cast<void>(Schedule{0}.at({epoch, epochs}));
             if constexpr (requires { loss.at(Progress{}); }) return loss.at({epoch, epochs});
             return loss;
           })
      .def("evaluate",
           [](const L& loss, const std::vector<Tensor>& heads, const py::dict& values) {
             libtorch::Supervision known;
             Arguments{values}("labels", known.labels)("targets", known.targets)(
                 "candidates", known.candidates)("prior", known.prior)("weights", known.weights)(
                 "class_totals", known.class_totals);
             return libtorch::evaluate<Types>(executor(), loss, logits_for<L>(heads), known,
                                              call_options(values))
                 .value;
           })
      .def("probabilities", [](const L& loss, const Tensor& logits) {
        return libtorch::probabilities<Types>(executor(), loss, logits);
      });
}

/// Losses that need the same fields share a class. `make` turns Python's arguments into the loss.
template <class Make>
void bind(py::module_& module, const char* name, Make make) {
  using L = decltype(make(std::declval<Arguments>()));
  using Class = std::conditional_t<std::is_same_v<L, EmObjective>, L, compiled::AnyLoss<L::needs>>;
  module.def(name, [make](const py::dict& values) { return Class{make(Arguments{values})}; });
}

FocalOptions focal_options(const Arguments& a) {
  return {a.get<double>("gamma"), a.get<bool>("detach_weight")};
}
ActivePassiveOptions two_weights(const Arguments& a) {
  return {a.get<double>("alpha"), a.get<double>("beta")};
}

template <class L>
L without_options(const Arguments& /*arguments*/) {
  return {};
}

}  // namespace

void bind_losses(py::module_& module) {
  using A = const Arguments&;
  bind_class<compiled::AnyLoss<CrossEntropy::needs>>(module, "LossOnTargets");
  bind_class<compiled::AnyLoss<ClassifierConsistent::needs>>(module, "LossOnCandidates");
  bind_class<compiled::AnyLoss<Evidential::needs>>(module, "LossOnBoth");
  bind_class<compiled::AnyLoss<NegativeLearning::needs>>(module, "LossOnComplementary");
  bind_class<EmObjective>(module, "LossOnTwoHeads");
  bind(module, "CrossEntropy", [](A a) { return CrossEntropy{{a.get<double>("smoothing")}}; });
  bind(module, "Focal", [](A a) { return Focal{focal_options(a)}; });
  bind(module, "NormalizedFocal", [](A a) { return NormalizedFocal{focal_options(a)}; });
  bind(module, "GeneralizedCrossEntropy",
       [](A a) { return GeneralizedCrossEntropy{{a.get<double>("q")}}; });
  bind(module, "ReverseCrossEntropy",
       [](A a) { return ReverseCrossEntropy{{a.get<double>("floor")}}; });
  bind(module, "PartiallyHuberized",
       [](A a) { return PartiallyHuberized{{a.get<double>("tau")}}; });
  bind(module, "MeanAbsoluteError", without_options<MeanAbsoluteError>);
  bind(module, "NormalizedCrossEntropy", without_options<NormalizedCrossEntropy>);
  bind(module, "NegativeLearning", without_options<NegativeLearning>);
  bind(module, "ClassifierConsistent", without_options<ClassifierConsistent>);
  bind(module, "SymmetricCrossEntropy",
       [](A a) { return symmetric_cross_entropy(two_weights(a)); });
  bind(module, "ActivePassiveLoss", [](A a) { return active_passive_loss(two_weights(a)); });
  bind(module, "Evidential", [](A a) { return Evidential{evidential_options(a)}; });
  bind(module, "EmObjective", [](A a) { return EmObjective{em_options(a)}; });
  bind(module, "SparseCrossEntropy", [](A a) {
    SparseOptions options;
    a("tau", options.tau)("p", options.p)("weight", options.lambda)("normalize", options.normalize)(
        "floor", options.floor);
    return Sparse{CrossEntropy{}, options};
  });
}

}  // namespace binding
