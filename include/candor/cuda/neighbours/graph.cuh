#pragma once

#include <cstdint>
#include <string_view>

#include "candor/core/neighbour_graph.hpp"
#include "candor/cuda/transfer.cuh"

namespace candor {

/// A `NeighbourGraph` on the device.
struct DeviceNeighbourGraph {
  DeviceMatrix<std::int32_t> neighbours;
  DeviceMatrix<float> similarities;

  void resize(Index rows, Index k) {
    neighbours.resize(rows, k);
    similarities.resize(rows, k);
  }
};

/// A copy on the device.
inline DeviceNeighbourGraph to_device(const Cuda& executor, const NeighbourGraph& graph) {
  return {to_device(executor, graph.neighbours), to_device(executor, graph.similarities)};
}

/// A copy on the host.
inline NeighbourGraph to_host(const Cuda& executor, const DeviceNeighbourGraph& graph) {
  return {to_host(executor, graph.neighbours), to_host(executor, graph.similarities)};
}

namespace detail {

/// Throws at once, since its neighbours are about to be used as indices.
template <class E>
void check_graph_on_device(const E& executor, std::string_view where,
                           const DeviceNeighbourGraph& graph, Index samples) {
  const Shape shape{samples, graph.neighbours.columns()};
  check_shape(where, "the graph's neighbours", graph.neighbours.view(), shape);
  check_shape(where, "the graph's similarities", graph.similarities.view(), shape);
  executor.check_values(where, "neighbours", graph.neighbours.view(),
                        {'[', 0, static_cast<double>(samples), ')'});
  executor.check_values(where, "similarities", graph.similarities.view(), finite);
  executor.synchronize();
}

}  // namespace detail
}  // namespace candor
