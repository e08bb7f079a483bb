#include <string_view>
#include <type_traits>
#include <variant>

#include "call.hpp"
#include "evaluation.hpp"
#include "gpu.hpp"
#include "host.hpp"
#include "module.hpp"

namespace binding {
namespace {

/// Losses with one head share the kernels of `candor_compiled`.
template <class L>
auto as_compiled(const L& loss) {
  if constexpr (std::is_same_v<L, candor::EmObjective>) {
    return loss;
  } else {
    return compiled::AnyLoss<L::needs>{loss};
  }
}

candor::FocalOptions focal_options(const Arguments& arguments) {
  candor::FocalOptions options;
  arguments("gamma", options.gamma)("detach_weight", options.detach_weight);
  return options;
}

candor::ActivePassiveOptions two_weights(const Arguments& arguments) {
  candor::ActivePassiveOptions options;
  arguments("alpha", options.alpha)("beta", options.beta);
  return options;
}

candor::SparseOptions sparse_options(const Arguments& arguments) {
  candor::SparseOptions options;
  arguments("tau", options.tau)("p", options.p)("weight", options.lambda)(
      "normalize", options.normalize)("floor", options.floor);
  return options;
}

template <class Options>
Options with_one(const Arguments& arguments, const char* name, double Options::* member) {
  Options options;
  arguments(name, options.*member);
  return options;
}

Loss make_loss(std::string_view kind, const Arguments& a) {
  using namespace candor;  // NOLINT(google-build-using-namespace)
  if (kind == "CrossEntropy")
    return CrossEntropy{with_one(a, "smoothing", &CrossEntropyOptions::smoothing)};
  if (kind == "Focal") return Focal{focal_options(a)};
  if (kind == "NormalizedFocal") return NormalizedFocal{focal_options(a)};
  if (kind == "GeneralizedCrossEntropy")
    return GeneralizedCrossEntropy{with_one(a, "q", &GeneralizedCrossEntropyOptions::q)};
  if (kind == "ReverseCrossEntropy")
    return ReverseCrossEntropy{with_one(a, "floor", &ReverseCrossEntropyOptions::floor)};
  if (kind == "PartiallyHuberized")
    return PartiallyHuberized{with_one(a, "tau", &PartiallyHuberizedOptions::tau)};
  if (kind == "MeanAbsoluteError") return MeanAbsoluteError{};
  if (kind == "NormalizedCrossEntropy") return NormalizedCrossEntropy{};
  if (kind == "NegativeLearning") return NegativeLearning{};
  if (kind == "ClassifierConsistent") return ClassifierConsistent{};
  if (kind == "SymmetricCrossEntropy") return symmetric_cross_entropy(two_weights(a));
  if (kind == "ActivePassiveLoss") return active_passive_loss(two_weights(a));
  if (kind == "SparseCrossEntropy") return Sparse{CrossEntropy{}, sparse_options(a)};
  if (kind == "Evidential") return Evidential{evidential_options(a)};
  if (kind == "EmObjective") return EmObjective{em_options(a)};
  detail::fail("candor", "there is no loss ", kind);
}

BoundLoss loss_at(const BoundLoss& bound, Index epoch, Index epochs) {
  const candor::Progress progress{epoch, epochs};
  candor::detail::check_progress("begin_epoch", progress);
  return std::visit(
      [&](const auto& loss) {
        if constexpr (requires { loss.at(progress); }) return BoundLoss{loss.at(progress)};
        return BoundLoss{loss};
      },
      bound.loss);
}

void evaluate_bound(const BoundLoss& bound, const Place& place, const nb::dict& values) {
  const CallFromPython call{values};
  const nb::gil_scoped_release others_may_run;
  if (place.stream) {
    gpu().evaluate(place, bound.loss, call);
    return;
  }
  std::visit([&](const auto& loss) { evaluate_loss<OnHost>(place, as_compiled(loss), call); },
             bound.loss);
}

void log_probabilities_of(const BoundLoss& bound, const Place& place, const AnyArray& logits,
                          const AnyArray& output) {
  const nb::gil_scoped_release others_may_run;
  if (place.stream) {
    gpu().log_probabilities(place, bound.loss, array_of(logits), array_of(output));
    return;
  }
  std::visit(
      [&](const auto& loss) {
        write_log_probabilities<OnHost>(place, as_compiled(loss), array_of(logits),
                                        array_of(output));
      },
      bound.loss);
}

auto draw_mixup(Index rows, const nb::dict& values) {
  candor::MixupOptions options;
  Arguments{values}("alpha", options.alpha)("views", options.views)("seed", options.seed)(
      "step", options.step);
  std::vector<Index> partners(static_cast<std::size_t>(rows));
  const double mu = candor::draw_mixup(partners, options).mu;
  return std::pair{to_numpy(std::move(partners)), mu};
}

}  // namespace

void bind_losses(nb::module_& module) {
  nb::class_<BoundLoss>(module, "Loss")
      .def("__init__",
           [](BoundLoss* self, std::string_view kind, const nb::dict& values) {
             new (self) BoundLoss{make_loss(kind, Arguments{values})};
           })
      .def("at", loss_at)
      .def("evaluate", evaluate_bound)
      .def("log_probabilities", log_probabilities_of);
  module.def("draw_mixup", draw_mixup);
}

}  // namespace binding
