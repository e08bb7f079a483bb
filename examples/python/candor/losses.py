"""The losses. docs/losses.md and docs/methods.md have their formulas."""

from typing import Any, Unpack

import torch
from torch import Tensor

from ._bridge import Logits
from ._module import Criterion
from .options import Activation, Direction, Mixup, Proxy, Reducing, Schedule


class Loss(Criterion):
    """Called like `nn.CrossEntropyLoss`. Its state is the epoch that its schedules stand at."""

    _progress = (0, 1)

    def begin_epoch(self, epoch: int, epochs: int) -> None:
        """Moves the schedules on. Epochs count from 0."""
        self._core = self._core.at(epoch, epochs)
        self._progress = (epoch, epochs)

    def forward(
        self,
        logits: Logits,
        truth: Tensor,
        *,
        candidates: Tensor | None = None,
        prior: Tensor | None = None,
        class_totals: Tensor | None = None,
        weights: Tensor | None = None,
        mixup: Mixup | None = None,
        divisor: float | None = None,
    ) -> Tensor:
        """`truth` holds labels, or a matrix: of targets if floating point, else of candidates."""
        if not isinstance(truth, Tensor):
            raise TypeError(f"truth must be a tensor, not {type(truth).__name__}")
        fields: dict[str, Any] = {"labels": None, "targets": None, "candidates": candidates}
        dense = "targets" if truth.is_floating_point() else "candidates"
        fields[dense if truth.dim() == 2 else "labels"] = truth
        fields.update(prior=prior, class_totals=class_totals, weights=weights, divisor=divisor)
        return self._value(self._core.evaluate, logits, mixup, **fields)

    def get_extra_state(self) -> Tensor:
        return torch.tensor(self._progress)

    def set_extra_state(self, state: Tensor) -> None:
        self.begin_epoch(*state.tolist())


class CrossEntropy(Loss):
    """With label smoothing."""

    def __init__(self, *, smoothing: float = 0, **reducing: Unpack[Reducing]) -> None:
        super().__init__("CrossEntropy", reducing, smoothing=smoothing)


class Focal(Loss):
    """Lin et al. 2017."""

    def __init__(
        self, *, gamma: float = 0.5, detach_weight: bool = False, **reducing: Unpack[Reducing]
    ) -> None:
        super().__init__("Focal", reducing, gamma=gamma, detach_weight=detach_weight)


class NormalizedFocal(Loss):
    """Ma et al. 2020."""

    def __init__(
        self, *, gamma: float = 0.5, detach_weight: bool = False, **reducing: Unpack[Reducing]
    ) -> None:
        super().__init__("NormalizedFocal", reducing, gamma=gamma, detach_weight=detach_weight)


class GeneralizedCrossEntropy(Loss):
    """Zhang and Sabuncu 2018."""

    def __init__(self, *, q: float = 0.7, **reducing: Unpack[Reducing]) -> None:
        super().__init__("GeneralizedCrossEntropy", reducing, q=q)


class ReverseCrossEntropy(Loss):
    """Wang et al. 2019."""

    def __init__(self, *, floor: float = 1e-4, **reducing: Unpack[Reducing]) -> None:
        super().__init__("ReverseCrossEntropy", reducing, floor=floor)


class PartiallyHuberized(Loss):
    """Menon et al. 2020."""

    def __init__(self, *, tau: float = 10, **reducing: Unpack[Reducing]) -> None:
        super().__init__("PartiallyHuberized", reducing, tau=tau)


class MeanAbsoluteError(Loss):
    """Ghosh et al. 2017."""

    def __init__(self, **reducing: Unpack[Reducing]) -> None:
        super().__init__("MeanAbsoluteError", reducing)


class NormalizedCrossEntropy(Loss):
    """Ma et al. 2020."""

    def __init__(self, **reducing: Unpack[Reducing]) -> None:
        super().__init__("NormalizedCrossEntropy", reducing)


class NegativeLearning(Loss):
    """Kim et al. 2019. The labels name classes that the rows are not."""

    def __init__(self, **reducing: Unpack[Reducing]) -> None:
        super().__init__("NegativeLearning", reducing)


class ClassifierConsistent(Loss):
    """Feng et al. 2020, for candidate sets."""

    def __init__(self, **reducing: Unpack[Reducing]) -> None:
        super().__init__("ClassifierConsistent", reducing)


class SymmetricCrossEntropy(Loss):
    """Wang et al. 2019: alpha CE + beta RCE."""

    def __init__(self, *, alpha: float = 1, beta: float = 1, **reducing: Unpack[Reducing]) -> None:
        super().__init__("SymmetricCrossEntropy", reducing, alpha=alpha, beta=beta)


class ActivePassiveLoss(Loss):
    """Ma et al. 2020: alpha NCE + beta RCE."""

    def __init__(self, *, alpha: float = 1, beta: float = 1, **reducing: Unpack[Reducing]) -> None:
        super().__init__("ActivePassiveLoss", reducing, alpha=alpha, beta=beta)


class SparseCrossEntropy(Loss):
    """Sparse regularisation (Zhou et al. 2021). `weight` is the paper's lambda."""

    def __init__(
        self,
        *,
        tau: float = 0.5,
        p: float = 0.1,
        weight: float | Schedule = 1.2,
        normalize: bool = True,
        floor: float = 1e-7,
        **reducing: Unpack[Reducing],
    ) -> None:
        super().__init__(
            "SparseCrossEntropy",
            reducing,
            tau=tau,
            p=p,
            weight=weight,
            normalize=normalize,
            floor=floor,
        )


class Evidential(Loss):
    """The loss of `RobustPll`. It takes labels, or targets with `candidates`."""

    def __init__(
        self,
        *,
        activation: Activation = "softplus",
        kl_weight: float | Schedule | None = None,
        **reducing: Unpack[Reducing],
    ) -> None:
        super().__init__("Evidential", reducing, activation=activation, kl_weight=kl_weight)


class EmObjective(Loss):
    """The loss of `DirectionAgnosticEm`. It takes two heads, labels and a `prior`."""

    def __init__(
        self,
        *,
        direction: Direction = "y_to_x",
        reverse_prior_term: bool = False,
        proxy: Proxy = "batch",
        **reducing: Unpack[Reducing],
    ) -> None:
        super().__init__(
            "EmObjective",
            reducing,
            direction=direction,
            reverse_prior_term=reverse_prior_term,
            proxy=proxy,
        )
