"""Values that losses and methods take."""

from typing import Literal, NamedTuple, TypedDict

from torch import Tensor

from ._bridge import core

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
        mixed: Tensor = core.mix(self.partners, self.mu, inputs)
        return mixed


def draw_mixup(
    inputs: Tensor, step: int, *, alpha: float = 1, views: int = 1, seed: int = 0
) -> Mixup:
    """For a batch of `inputs`, or for `views` stacked views of one. `step` counts the batches."""
    return Mixup(*core.draw_mixup(inputs, alpha, views, seed, step))
