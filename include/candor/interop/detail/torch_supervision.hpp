#pragma once

#include <cstdint>
#include <string_view>

#include <ATen/Functions.h>

#include "candor/core/supervision.hpp"
#include "candor/interop/detail/torch_arguments.hpp"
#include "candor/interop/detail/torch_views.hpp"

// From tensors that may or may not be given, to the core's `Supervision`.
namespace candor::libtorch::detail {

/// Calls `use(known)`, with a `Mixup` added if there is one.
template <class Space, class Known, class Use>
auto with_mixup(const Viewer<Space>& viewer, const Mixup& mixup, const Known& known, Use use) {
  if (!mixup.partners.defined()) return use(known);
  const at::Tensor partners = as_indices(viewer.where, "partners", mixup.partners);
  return use(known.with(candor::Mixup<Index, Space>{
      viewer.template vector<const Index>("partners", partners), mixup.mu}));
}

/// Whether `L` takes a matrix in place of labels.
template <class L>
inline constexpr bool reads_dense =
    !contains(L::needs, Field::labels) &&
    (contains(L::needs, Field::targets) || contains(L::needs, Field::candidates));

template <class L>
bool has_dense(const Supervision& given) {
  return (contains(L::needs, Field::targets) && given.targets.defined()) ||
         (contains(L::needs, Field::candidates) && given.candidates.defined());
}

/// Where `L` reads two matrices and has one, the labels stand in for the other.
template <class L>
Supervision completed(std::string_view where, Supervision given, Index classes) {
  if (!reads_dense<L> || (given.labels.defined() && !has_dense<L>(given))) return given;
  const auto complete = [&](Field field, at::Tensor& matrix, std::string_view kind) {
    if (!contains(L::needs, field) || matrix.defined()) return;
    if (!given.labels.defined()) fail(where, "this loss needs labels, or ", kind);
    matrix = given.labels.unsqueeze(-1).eq(at::arange(classes, given.labels.device()));
  };
  complete(Field::targets, given.targets, "targets: a matrix of floating-point numbers");
  complete(Field::candidates, given.candidates, "candidates: a matrix of booleans or integers");
  return given;
}

/// Calls `use` with the core's `Supervision` of what `L` reads, in numbers of the type `T`.
template <class L, class T, class Space, class Use>
auto with_fields(const Viewer<Space>& viewer, const Supervision& given, Use use) {
  const auto numbers = [&](std::string_view name, const at::Tensor& tensor) {
    return as_numbers(viewer.where, name, tensor, c10::CppTypeToScalarType<T>::value);
  };
  const Supervision typed{as_indices(viewer.where, "labels", given.labels),
                          numbers("targets", given.targets),
                          as_mask(viewer.where, given.candidates),
                          numbers("prior", given.prior),
                          numbers("weights", given.weights),
                          numbers("class_totals", given.class_totals)};
  const auto labels = [&] {
    return Labels<Index, Space>{viewer.template vector<const Index>("labels", typed.labels)};
  };
  const auto targets = [&] {
    return Targets<T, Space>{viewer.template matrix<const T>("targets", typed.targets)};
  };
  const auto candidates = [&] {
    return Candidates<std::uint8_t, Space>{
        viewer.template matrix<const std::uint8_t>("candidates", typed.candidates)};
  };
  const auto weighted = [&](const auto& known) {
    if (!typed.weights.defined()) return use(known);
    return use(
        known.with(Weights<T, Space>{viewer.template vector<const T>("weights", typed.weights)}));
  };
  const auto finish = [&](const auto& known) {
    if constexpr (contains(L::needs, Field::prior)) {
      const auto more =
          known.with(Prior<T, Space>{viewer.template matrix<const T>("prior", typed.prior)});
      if (!typed.class_totals.defined()) return weighted(more);
      return weighted(more.with(ClassTotals<T, Space>{
          viewer.template vector<const T>("class_totals", typed.class_totals)}));
    } else {
      return weighted(known);
    }
  };
  if constexpr (reads_dense<L>) {
    const auto dense = [&] {
      if constexpr (contains(L::needs, Field::targets | Field::candidates)) {
        return as_supervision(targets()).with(candidates());
      } else if constexpr (contains(L::needs, Field::targets)) {
        return as_supervision(targets());
      } else {
        return as_supervision(candidates());
      }
    };
    if (!typed.labels.defined()) return finish(dense());
    if (has_dense<L>(typed)) return finish(dense().with(labels()));
  }
  return finish(as_supervision(labels()));
}

}  // namespace candor::libtorch::detail
