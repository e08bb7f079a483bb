"""The neighbour graph that PALS votes on."""

from typing import NamedTuple

from torch import Tensor

from ._bridge import core
from .options import Metric


class NeighbourGraph(NamedTuple):
    """Each row's nearest others, the most similar first. `recall` is an estimate."""

    neighbours: Tensor
    similarities: Tensor
    exact: bool
    recall: float


def neighbour_graph(
    features: Tensor, k: int = 15, *, metric: Metric = "cosine", recall: float = 0.98, seed: int = 0
) -> NeighbourGraph:
    """The search is approximate for many rows, unless `recall` is 1."""
    options = {"metric": metric, "recall": recall, "seed": seed}
    ids, similarities, *report = core.neighbour_graph(features.cpu().float(), k, options)
    return NeighbourGraph(ids.to(features.device).long(), similarities.to(features.device), *report)
