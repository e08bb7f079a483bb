"""The neighbour graph that PALS votes on."""

from typing import NamedTuple

import torch
from torch import Tensor

from ._devices import host
from ._native import core
from ._progress import LongCall
from ._tensors import capsule, floats, tensor_of
from .options import Metric


class NeighbourGraph(NamedTuple):
    """Each row's nearest others, the most similar first. `recall` is an estimate."""

    neighbours: Tensor
    similarities: Tensor
    exact: bool
    recall: float


def neighbour_graph(
    features: Tensor,
    k: int | None = None,
    *,
    metric: Metric | None = None,
    recall: float | None = None,
    seed: int | None = None,
    progress: bool = True,
) -> NeighbourGraph:
    """The search is approximate for many rows, unless `recall` is 1. It runs on the CPU."""
    features, place = tensor_of(features), host()
    rows, options = (
        capsule(floats(features)),
        {"k": k, "metric": metric, "recall": recall, "seed": seed},
    )
    ids, similarities, exact, found = LongCall(progress).run(
        lambda watch: core.neighbour_graph(watch, place, rows, options)
    )
    return NeighbourGraph(
        torch.from_numpy(ids).to(features.device, torch.int64),
        torch.from_numpy(similarities).to(features.device),
        exact,
        found,
    )
