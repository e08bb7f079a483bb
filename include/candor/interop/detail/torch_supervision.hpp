#pragma once

#include <cstdint>
#include <string_view>

#include <ATen/Functions.h>

#include "candor/interop/detail/given_fields.hpp"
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
  return with_given_fields<L, T>(viewer, typed, use);
}

}  // namespace candor::libtorch::detail
