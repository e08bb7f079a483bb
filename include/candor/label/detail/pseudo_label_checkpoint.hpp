#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/neighbour_graph.hpp"
#include "candor/label/pseudo_labels.hpp"

// The records of `KnnPseudoLabeller`'s larger parts. `Shape` is the data set's samples and classes,
// and `own` the number of those whose features the labeller keeps.
namespace candor::detail {

inline void write_graph(CheckpointWriter& out, const NeighbourGraph& graph) {
  out.write("graph/neighbours", graph.neighbours);
  out.write("graph/similarities", graph.similarities);
}

inline NeighbourGraph read_graph(CheckpointReader& in, Index samples, Index own) {
  auto ids = in.read<Matrix<std::int32_t>>("graph/neighbours", among(0, samples));
  if (ids.rows() != 0 && ids.rows() != own)
    in.refuse("graph/neighbours", "must have a row for each sample");
  auto similarities = read_shaped<Matrix<float>>(in, "graph/similarities", shape_of(ids));
  return {std::move(ids), std::move(similarities)};
}

inline void write_search(CheckpointWriter& out, const SearchReport& report) {
  out.write("search/approximate", report.kind == SearchKind::approximate);
  out.write("search/recall", report.recall);
  out.write("search/standard_error", report.standard_error);
}

inline std::optional<SearchReport> read_search(CheckpointReader& in) {
  if (!in.has("search/approximate")) return {};
  return SearchReport{
      in.read<bool>("search/approximate") ? SearchKind::approximate : SearchKind::exact,
      in.read<double>("search/recall"), in.read<double>("search/standard_error")};
}

inline void write_pseudo_labels(CheckpointWriter& out, const PseudoLabels& labels) {
  out.write("labels", labels.labels);
  out.write("quotas", labels.quotas);
  std::vector<std::int32_t> sizes;
  std::vector<std::int32_t> classes;
  std::vector<double> weights;
  for (Index i = 0; i < labels.posterior.samples(); ++i) {
    const auto set = labels.posterior.support()[i];
    sizes.push_back(static_cast<std::int32_t>(set.size()));
    classes.insert(classes.end(), set.begin(), set.end());
    weights.insert(weights.end(), labels.posterior[i].begin(), labels.posterior[i].end());
  }
  out.write("posterior/sizes", sizes);
  out.write("posterior/classes", classes);
  out.write("posterior/weights", weights);
}

inline WeightedSets read_posterior(CheckpointReader& in, Shape shape) {
  using Numbers = std::vector<std::int32_t>;
  const auto sizes =
      read_shaped<Numbers>(in, "posterior/sizes", {shape.rows, 1}, among(1, shape.columns + 1));
  const Shape entries{std::accumulate(sizes.begin(), sizes.end(), Index{0}), 1};
  const auto classes =
      read_shaped<Numbers>(in, "posterior/classes", entries, among(0, shape.columns));
  CandidateSets support{shape.columns};
  for (const std::int32_t size : sizes) {
    const auto first = classes.begin() + support.offset(support.samples());
    if (std::adjacent_find(first, first + size, std::greater_equal{}) != first + size) {
      in.refuse("posterior/classes", "must rise within each sample");
    }
    support.push_back(std::span{first, first + size});
  }
  return {std::move(support),
          read_shaped<std::vector<double>>(in, "posterior/weights", entries, within(non_negative))};
}

inline PseudoLabels read_pseudo_labels(CheckpointReader& in, Shape shape, Index own) {
  using Numbers = std::vector<Index>;
  auto labels = read_shaped<Numbers>(in, "labels", {shape.rows, 1},
                                     among(Selection::unselected, shape.columns));
  const Index selected =
      shape.rows - std::count(labels.begin(), labels.end(), Selection::unselected);
  return {
      {std::move(labels),
       read_shaped<Numbers>(in, "quotas", {shape.columns, 1}, among(0, shape.rows + 1)), selected},
      read_posterior(in, {own, shape.columns})};
}

}  // namespace candor::detail
