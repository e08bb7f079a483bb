#pragma once

#include <cstdint>

#include "candor/core/supervision.hpp"

// From arrays that may or may not be given at run time, to a `Supervision`. `Given` has an array
// for each field, and each says whether it is `defined()`.
namespace candor::detail {

/// Whether `L` takes a matrix in place of labels.
template <class L>
inline constexpr bool reads_dense =
    !contains(L::needs, Field::labels) &&
    (contains(L::needs, Field::targets) || contains(L::needs, Field::candidates));

template <class L, class Given>
bool has_dense(const Given& given) {
  return (contains(L::needs, Field::targets) && given.targets.defined()) ||
         (contains(L::needs, Field::candidates) && given.candidates.defined());
}

/// Calls `use` with what `L` reads. `viewer` makes checked views, of numbers of the type `T`.
template <class L, class T, template <class> class Viewer, class Space, class Given, class Use>
auto with_given_fields(const Viewer<Space>& viewer, const Given& given, Use use) {
  const auto labels = [&] {
    return Labels<Index, Space>{viewer.template vector<const Index>("labels", given.labels)};
  };
  const auto targets = [&] {
    return Targets<T, Space>{viewer.template matrix<const T>("targets", given.targets)};
  };
  const auto candidates = [&] {
    return Candidates<std::uint8_t, Space>{
        viewer.template matrix<const std::uint8_t>("candidates", given.candidates)};
  };
  const auto weighted = [&](const auto& known) {
    if (!given.weights.defined()) return use(known);
    return use(
        known.with(Weights<T, Space>{viewer.template vector<const T>("weights", given.weights)}));
  };
  const auto finish = [&](const auto& known) {
    if constexpr (contains(L::needs, Field::prior)) {
      const auto more =
          known.with(Prior<T, Space>{viewer.template matrix<const T>("prior", given.prior)});
      if (!given.class_totals.defined()) return weighted(more);
      return weighted(more.with(ClassTotals<T, Space>{
          viewer.template vector<const T>("class_totals", given.class_totals)}));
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
    if (!given.labels.defined()) return finish(dense());
    if (has_dense<L>(given)) return finish(dense().with(labels()));
  }
  return finish(as_supervision(labels()));
}

}  // namespace candor::detail
