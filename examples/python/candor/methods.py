"""The methods: losses that keep each sample's label, and learn a better one."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, Self, TypeVar, Unpack

import torch
import torch.distributed as dist
from torch import Tensor

from ._bridge import Logits, core, floats, heads_of, on_cpu
from ._labels import given_labels, group_ids
from ._module import Criterion
from .audit import LabelAudit
from .options import Activation, Direction, Metric, Mixup, Proxy, Reducing, Schedule

T = TypeVar("T")


class Method(Criterion):
    """Called with a batch's logits and sample ids. Its state is in `state_dict()`.

    In training mode a call also updates the labels, unless it has a `mixup`.
    """

    _distributed = False
    _group: Any = None
    _checks = (True, True, True)

    def begin_epoch(self, epoch: int, epochs: int) -> None:
        """Moves the schedules on, and prepares the labels. Epochs count from 0."""
        self._shared(lambda: None)  # What the copies have observed comes first.
        self._shared(lambda: self._core.begin_epoch(epoch, epochs))

    def forward(
        self,
        logits: Logits,
        ids: Tensor,
        *,
        mixup: Mixup | None = None,
        divisor: float | None = None,
    ) -> Tensor:
        learns = self.training and mixup is None

        def value() -> Tensor:
            compute = partial(
                self._core.step if learns else self._core.evaluate, on_cpu(torch.as_tensor(ids))
            )
            return self._value(compute, logits, mixup, divisor=divisor)

        return self._shared(value) if learns else value()

    def update(self, logits: Logits, ids: Tensor) -> None:
        """The update alone. Never pass it the logits of mixed inputs."""
        self._shared(
            lambda: self._core.update(on_cpu(torch.as_tensor(ids)), on_cpu(heads_of(logits)[0]))
        )

    def observe(self, logits: Logits, ids: Tensor, features: Tensor | None = None) -> None:
        """A part of the pass over all samples that PALS and EM need before `begin_epoch`."""
        try:
            self._core.observe(
                on_cpu(torch.as_tensor(ids)), on_cpu(heads_of(logits)[0]), on_cpu(features)
            )
        except Exception as error:
            # The copies observe at their own pace, and hear of this when they next share.
            self._share(error)
            raise

    def set_checks(
        self, *, ids: bool = True, begin_epoch: bool = True, predictions: bool = True
    ) -> Self:
        """Chooses which slips in a loop raise ValueError.

        They are labels passed as ids, several passes without `begin_epoch`, and an epoch in which a
        method that learns from predictions got none.
        """
        self._checks = (ids, begin_epoch, predictions)
        self._core.set_checks(*self._checks)
        return self

    def distribute(self, group: Any = None) -> Self:
        """Keeps the copies in a torch.distributed group alike, by swapping their changed rows.

        Each must then make as many training calls, updates and `begin_epoch`s as the others.
        """
        self._core.track_changes()
        self._distributed, self._group = True, group
        return self

    def get_extra_state(self) -> Tensor:
        """A checkpoint, as bytes."""
        return torch.frombuffer(bytearray(self._core.save()), dtype=torch.uint8)

    def set_extra_state(self, state: Tensor) -> None:
        self._core.load(core.bytes_of(state.cpu()))

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_distributed": False, "_group": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._core.set_checks(*self._checks)

    def _shared(self, work: Callable[[], T]) -> T:
        try:
            result = work()
        except Exception as error:
            self._share(error)
            raise
        self._share(None)
        return result

    def _share(self, error: Exception | None) -> None:
        """It merges even after a failure, so that the copies stay alike."""
        if not self._distributed:
            return
        parts: list[Any] = [None] * dist.get_world_size(self._group)
        own = (self._core.export_changes(), None if error is None else str(error))
        dist.all_gather_object(parts, own, self._group)
        self._core.merge_changes([changes for changes, _ in parts])
        for rank, (_, problem) in enumerate(parts):
            if problem is not None and error is None:
                raise RuntimeError(f"rank {rank}: {problem}")

    def _tensor(self, name: str) -> Tensor:
        result: Tensor = getattr(self._core, name)()
        return result


class Consensus(Method):
    """The default, for labels, a mask of candidates or counts of votes.

    `held_out` is N x K, as from `held_out_probabilities`. It is best trained under mixup, and must
    then `observe` all samples before each epoch but the first.
    """

    def __init__(
        self,
        labels: Tensor,
        held_out: Tensor,
        *,
        momentum: float = 0.5,
        max_trust: float | Schedule | None = None,
        seed: int = 0,
        groups: Tensor | None = None,
        **reducing: Unpack[Reducing],
    ) -> None:
        held_out = floats(held_out).clone()
        super().__init__(
            "Consensus",
            reducing,
            **given_labels(labels, held_out.shape[-1], votes=True),
            held_out=held_out,
            momentum=momentum,
            max_trust=max_trust,
            seed=seed,
            groups=group_ids(groups),
        )

    def posterior(self) -> Tensor:
        """Each sample's probabilities of its true class, as of the last `begin_epoch`."""
        return self._tensor("posterior")

    def audit(self) -> LabelAudit:
        """Which labels are wrong, in view of all that it has learned."""
        return LabelAudit(*self._core.audit())


class Proden(Method):
    """Lv et al. 2020, for an N x K mask of candidates among which the true class is."""

    def __init__(
        self, candidates: Tensor, classes: int | None = None, **reducing: Unpack[Reducing]
    ) -> None:
        super().__init__("Proden", reducing, **given_labels(candidates, classes))

    def label_weights(self) -> Tensor:
        """The learned targets."""
        return self._tensor("label_weights")


class RobustPll(Method):
    """Fuchs and Kalinke 2025, for an N x K mask of candidates among which the true class is."""

    def __init__(
        self,
        candidates: Tensor,
        classes: int | None = None,
        *,
        activation: Activation = "softplus",
        kl_weight: float | Schedule | None = None,
        **reducing: Unpack[Reducing],
    ) -> None:
        super().__init__(
            "RobustPll",
            reducing,
            **given_labels(candidates, classes),
            activation=activation,
            kl_weight=kl_weight,
        )

    def label_weights(self) -> Tensor:
        """The learned targets."""
        return self._tensor("label_weights")


class Pals(Method):
    """Saravanan, Manwani and Gandhi 2024, for labels, a mask of candidates or counts of votes.

    Before each epoch, `observe` all samples with their features. A sample that is not among the
    `training_ids()` has the weight 0.
    """

    def __init__(
        self,
        labels: Tensor,
        classes: int | None = None,
        *,
        k: int = 15,
        temperature: float | None = None,
        own_similarity: float | None = None,
        quota: Literal["quantile", "own_count"] = "quantile",
        delta: float | None = None,
        threshold: float | Schedule | None = None,
        metric: Metric = "cosine",
        recall: float = 0.98,
        seed: int = 0,
        **reducing: Unpack[Reducing],
    ) -> None:
        super().__init__(
            "Pals",
            reducing,
            **given_labels(labels, classes, votes=True),
            k=k,
            temperature=temperature,
            own_similarity=own_similarity,
            quota=quota,
            delta=delta,
            threshold=threshold,
            metric=metric,
            recall=recall,
            seed=seed,
        )

    def training_ids(self) -> Tensor:
        """N draws from this epoch's selected samples."""
        return self._tensor("training_ids")

    def selected_labels(self) -> Tensor:
        """Each selected sample's class, and -1 for the others."""
        return self._tensor("selected_labels")


class DirectionAgnosticEm(Method):
    """Liu et al. 2023, for plain labels and a network with two heads: pass `(clean, noisy)`.

    Before each epoch, `observe` all samples.
    """

    def __init__(
        self,
        labels: Tensor,
        classes: int,
        *,
        direction: Direction = "y_to_x",
        reverse_prior_term: bool = False,
        proxy: Proxy = "batch",
        warm_up_epochs: int = 10,
        momentum: float = 0.9,
        temperature: float = 0.5,
        per_class: bool = False,
        kept_classes: int | None = None,
        seed: int = 0,
        **reducing: Unpack[Reducing],
    ) -> None:
        super().__init__(
            "DirectionAgnosticEm",
            reducing,
            **given_labels(labels, classes),
            direction=direction,
            reverse_prior_term=reverse_prior_term,
            proxy=proxy,
            warm_up_epochs=warm_up_epochs,
            momentum=momentum,
            temperature=temperature,
            per_class=per_class,
            kept_classes=kept_classes,
            seed=seed,
        )

    def chance_wrong(self) -> Tensor:
        """For each label, from the mixture on losses. It is empty in the warm-up."""
        return self._tensor("chance_wrong")


class TransitionEm(Method):
    """EM on a transition matrix, for plain labels and a network with one head."""

    def __init__(
        self,
        labels: Tensor,
        classes: int,
        *,
        warm_up_epochs: int = 3,
        temperature: float = 0.5,
        kept_classes: int | None = None,
        **reducing: Unpack[Reducing],
    ) -> None:
        super().__init__(
            "TransitionEm",
            reducing,
            **given_labels(labels, classes),
            warm_up_epochs=warm_up_epochs,
            temperature=temperature,
            kept_classes=kept_classes,
        )

    def transition(self) -> Tensor:
        """The chance of each label (column) for each true class (row)."""
        return self._tensor("transition")
