#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/neighbour_graph.hpp"
#include "candor/label/pseudo_labels.hpp"

// What a `KnnPseudoLabeller` finds before an epoch, and its records. `Shape` is the data set's
// samples and classes, and `own` the number of those whose features the labeller keeps.
namespace candor::detail {

template <class Space>
struct PalsEpoch {
  BasicPseudoLabels<Space> labels;
  VectorIn<Space, Index> ids;
  Index augmented = 0;
  std::optional<SearchReport> search;

  static auto state(auto& self) {
    return std::tie(self.labels, self.ids, self.augmented, self.search);
  }
};

inline Matrix<float> read_features(CheckpointReader& in, Index own) {
  auto features = in.read<Matrix<float>>("features", within(finite));
  if (features.rows() != 0 && (features.rows() != own || features.columns() == 0)) {
    in.refuse("features", "must have a row for each sample");
  }
  return features;
}

inline NeighbourGraph read_graph(CheckpointReader& in, Index samples, Index own) {
  auto ids = in.read<Matrix<std::int32_t>>("graph/neighbours", among(0, samples));
  if (ids.rows() != 0 && ids.rows() != own)
    in.refuse("graph/neighbours", "must have a row for each sample");
  auto similarities = read_shaped<Matrix<float>>(in, "graph/similarities", shape_of(ids));
  return {std::move(ids), std::move(similarities)};
}

inline void write_epoch(CheckpointWriter& out, const PalsEpoch<Host>& epoch) {
  const WeightedSets& posterior = epoch.labels.posterior;
  std::vector<std::int32_t> sizes(static_cast<std::size_t>(posterior.samples()));
  for (Index i = 0; std::int32_t& size : sizes)
    size = static_cast<std::int32_t>(posterior[i++].size());
  out.write("training_ids", epoch.ids);
  out.write("augmented", epoch.augmented);
  out.write("labels", epoch.labels.labels);
  out.write("quotas", epoch.labels.quotas);
  out.write("posterior/sizes", sizes);
  out.write("posterior/classes",
            VectorView{posterior.view().members, posterior.support().entries()});
  out.write("posterior/weights",
            VectorView{posterior.view().weights, posterior.support().entries()});
  if (!epoch.search) return;
  out.write("search/approximate", epoch.search->kind == SearchKind::approximate);
  out.write("search/recall", epoch.search->recall);
  out.write("search/standard_error", epoch.search->standard_error);
}

inline WeightedSets read_posterior(CheckpointReader& in, Shape shape) {
  using Numbers = std::vector<std::int32_t>;
  const auto sizes =
      read_shaped<Numbers>(in, "posterior/sizes", {shape.rows, 1}, among(1, shape.columns + 1));
  std::vector<Index> offsets{0};
  for (const Index size : sizes) offsets.push_back(offsets.back() + size);
  const Shape entries{offsets.back(), 1};
  auto classes = read_shaped<Numbers>(in, "posterior/classes", entries, among(0, shape.columns));
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const auto end = classes.begin() + offsets[i + 1];
    if (std::adjacent_find(classes.begin() + offsets[i], end, std::greater_equal{}) != end) {
      in.refuse("posterior/classes", "must rise within each sample");
    }
  }
  return {shape.columns, std::move(offsets), std::move(classes),
          read_shaped<std::vector<double>>(in, "posterior/weights", entries, within(non_negative))};
}

inline std::optional<PalsEpoch<Host>> read_epoch(CheckpointReader& in, Shape shape, Index own) {
  using Numbers = std::vector<Index>;
  if (!in.has("training_ids")) return {};
  PalsEpoch<Host> epoch;
  epoch.ids = read_shaped<Numbers>(in, "training_ids", {shape.rows, 1}, among(0, shape.rows));
  epoch.augmented = in.read<Index>("augmented", among(0, shape.rows + 1));
  PseudoLabels& chosen = epoch.labels;
  chosen.labels = read_shaped<Numbers>(in, "labels", {shape.rows, 1},
                                       among(Selection::unselected, shape.columns));
  chosen.quotas = read_shaped<Numbers>(in, "quotas", {shape.columns, 1}, among(0, shape.rows + 1));
  chosen.selected = shape.rows - std::ranges::count(chosen.labels, Selection::unselected);
  chosen.posterior = read_posterior(in, {own, shape.columns});
  if (in.has("search/approximate")) {
    epoch.search = {
        in.read<bool>("search/approximate") ? SearchKind::approximate : SearchKind::exact,
        in.read<double>("search/recall"), in.read<double>("search/standard_error")};
  }
  return epoch;
}

}  // namespace candor::detail
