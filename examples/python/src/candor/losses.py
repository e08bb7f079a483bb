"""The losses. docs/reference/losses.md has their formulas and defaults."""

from typing import ClassVar, Unpack

import torch
from torch import Tensor

from ._devices import gpu_of
from ._module import Criterion
from ._native import core
from ._tensors import Logits, heads_of
from .options import Activation, Direction, Mixup, Proxy, Reducing, Schedule


class Loss(Criterion):
    """Called like `nn.CrossEntropyLoss`. Its state is the epoch that its schedules stand at."""

    _core: core.Loss
    _progress = (0, 1)
    _reads_both: ClassVar[bool] = False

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
        heads = heads_of(logits)
        tensors = {} if candidates is None else {"candidates": candidates}
        if truth.dim() == 2:
            tensors["targets" if truth.is_floating_point() else "candidates"] = truth
        else:
            if self._reads_both and tensors:
                classes = torch.arange(heads[0].shape[-1], device=truth.device)
                tensors["targets"] = truth.unsqueeze(-1) == classes
            tensors["labels"] = truth
        if prior is not None:
            tensors["prior"] = prior
        if class_totals is not None:
            tensors["class_totals"] = class_totals
        if weights is not None:
            tensors["weights"] = weights
        return self._value(self._core.evaluate, gpu_of(heads[0]), heads, tensors, mixup, divisor)

    def get_extra_state(self) -> Tensor:
        return torch.tensor(self._progress)

    def set_extra_state(self, state: Tensor) -> None:
        self.begin_epoch(*state.tolist())

    def _make(self) -> None:
        self._core = core.Loss(self._kind, self._arguments)

    def _loss(self) -> core.Loss:
        return self._core


class CrossEntropy(Loss):
    """With label smoothing."""

    def __init__(self, *, smoothing: float | None = None, **reducing: Unpack[Reducing]) -> None:
        super().__init__("CrossEntropy", reducing, smoothing=smoothing)


class Focal(Loss):
    """Lin et al. 2017."""

    def __init__(
        self,
        *,
        gamma: float | None = None,
        detach_weight: bool | None = None,
        **reducing: Unpack[Reducing],
    ) -> None:
        super().__init__("Focal", reducing, gamma=gamma, detach_weight=detach_weight)


class NormalizedFocal(Loss):
    """Ma et al. 2020."""

    def __init__(
        self,
        *,
        gamma: float | None = None,
        detach_weight: bool | None = None,
        **reducing: Unpack[Reducing],
    ) -> None:
        super().__init__("NormalizedFocal", reducing, gamma=gamma, detach_weight=detach_weight)


class GeneralizedCrossEntropy(Loss):
    """Zhang and Sabuncu 2018."""

    def __init__(self, *, q: float | None = None, **reducing: Unpack[Reducing]) -> None:
        super().__init__("GeneralizedCrossEntropy", reducing, q=q)


class ReverseCrossEntropy(Loss):
    """Wang et al. 2019."""

    def __init__(self, *, floor: float | None = None, **reducing: Unpack[Reducing]) -> None:
        super().__init__("ReverseCrossEntropy", reducing, floor=floor)


class PartiallyHuberized(Loss):
    """Menon et al. 2020."""

    def __init__(self, *, tau: float | None = None, **reducing: Unpack[Reducing]) -> None:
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

    def __init__(
        self, *, alpha: float | None = None, beta: float | None = None, **reducing: Unpack[Reducing]
    ) -> None:
        super().__init__("SymmetricCrossEntropy", reducing, alpha=alpha, beta=beta)


class ActivePassiveLoss(Loss):
    """Ma et al. 2020: alpha NCE + beta RCE."""

    def __init__(
        self, *, alpha: float | None = None, beta: float | None = None, **reducing: Unpack[Reducing]
    ) -> None:
        super().__init__("ActivePassiveLoss", reducing, alpha=alpha, beta=beta)


class SparseCrossEntropy(Loss):
    """Sparse regularisation (Zhou et al. 2021). `weight` is the paper's lambda."""

    def __init__(
        self,
        *,
        tau: float | None = None,
        p: float | None = None,
        weight: float | Schedule | None = None,
        normalize: bool | None = None,
        floor: float | None = None,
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

    _reads_both = True

    def __init__(
        self,
        *,
        activation: Activation | None = None,
        kl_weight: float | Schedule | None = None,
        **reducing: Unpack[Reducing],
    ) -> None:
        super().__init__("Evidential", reducing, activation=activation, kl_weight=kl_weight)


class EmObjective(Loss):
    """The loss of `DirectionAgnosticEm`. It takes two heads, labels and a `prior`."""

    _heads = 2

    def __init__(
        self,
        *,
        direction: Direction | None = None,
        reverse_prior_term: bool | None = None,
        proxy: Proxy | None = None,
        **reducing: Unpack[Reducing],
    ) -> None:
        super().__init__(
            "EmObjective",
            reducing,
            direction=direction,
            reverse_prior_term=reverse_prior_term,
            proxy=proxy,
        )
