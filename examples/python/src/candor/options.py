"""Values that losses and methods take."""

from typing import Literal, NamedTuple, TypedDict

import torch
from torch import Tensor

from ._native import core

Activation = Literal["softplus", "relu", "exp"]
Direction = Literal["y_to_x", "x_to_y"]
Metric = Literal["cosine", "euclidean", "inner_product"]
Proxy = Literal["batch", "data_set"]


class Reducing(TypedDict, total=False):
    """How the rows' losses become the value. The default is their mean."""

    reduction: Literal["mean", "sum", "none"]
    ignore_label: int | None
    class_weights: Tensor | None


class Schedule(NamedTuple):
    """An option that changes with the epoch. Make one with `linear` or `geometric`."""

    kind: Literal["linear", "geometric"]
    start: float
    change: float
    period: float

    @classmethod
    def linear(cls, start: float, end: float, share: float = 1) -> "Schedule":
        """From `start` to `end` over the first `share` of the epochs."""
        return cls("linear", start, end, share)

    @classmethod
    def geometric(cls, start: float, ratio: float, every: int = 1) -> "Schedule":
        """Multiplied by `ratio` after `every` epochs."""
        return cls("geometric", start, ratio, every)


class Mixup(NamedTuple):
    """Row i stands for `mu` of itself, and for the rest of row `partners[i]`."""

    partners: Tensor
    mu: float

    def mix(self, inputs: Tensor) -> Tensor:
        return inputs.index_select(0, self.partners.to(inputs.device)).lerp(inputs, self.mu)


def draw_mixup(
    inputs: Tensor,
    step: int,
    *,
    alpha: float | None = None,
    views: int | None = None,
    seed: int | None = None,
) -> Mixup:
    """For a batch of `inputs`, or for `views` stacked views of one. `step` counts the batches."""
    if inputs.dim() == 0:
        raise ValueError("inputs must have rows")
    options = {"alpha": alpha, "views": views, "seed": seed, "step": step}
    partners, mu = core.draw_mixup(len(inputs), options)
    return Mixup(torch.from_numpy(partners).to(inputs.device), mu)
