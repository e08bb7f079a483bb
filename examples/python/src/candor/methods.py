"""The methods: losses that keep each sample's label, and learn a better one."""

from typing import Any, Literal, Self, Unpack

from torch import Tensor

from ._devices import host
from ._method import Method
from ._native import core
from ._tensors import floats, given_labels, group_ids, tensor_of
from .held_out import audit_in_tensors, held_out_and_groups
from .options import Activation, Direction, Metric, Proxy, Reducing, Schedule
from .results import LabelAudit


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
        momentum: float | None = None,
        max_trust: float | Schedule | None = None,
        seed: int | None = None,
        groups: Tensor | None = None,
        kept_classes: int | None = None,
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
            kept_classes=kept_classes,
        )

    @classmethod
    def from_embeddings(
        cls,
        embeddings: Tensor,
        labels: Tensor,
        classes: int | None = None,
        *,
        groups: Tensor | None = None,
        seed: int | None = None,
        progress: bool = True,
        **options: Any,
    ) -> Self:
        """From a row for each sample: a pretrained encoder's view of it, or its pixels.

        Without `classes`, the largest label is the last class.
        """
        labels = tensor_of(labels)
        if classes is None and labels.dim() == 1 and labels.numel():
            classes = int(labels.long().max()) + 1
        # These groups also hold the copies and near copies.
        kept = options.get("kept_classes")
        held_out, groups = held_out_and_groups(
            embeddings, labels, classes, groups, progress, seed=seed, kept_classes=kept
        )
        return cls(labels, held_out, groups=groups, seed=seed, **options)

    def posterior(self) -> Tensor:
        """Each sample's probabilities of its true class, as of the last `begin_epoch`."""
        return self._tensor(core.HostMethod.posterior)

    def audit(self) -> LabelAudit:
        """Which labels are wrong, in view of all that it has learned."""
        return audit_in_tensors(self._on_host().audit(host()))


class Proden(Method):
    """Lv et al. 2020, for an N x K mask of candidates among which the true class is."""

    def __init__(
        self, candidates: Tensor, classes: int | None = None, **reducing: Unpack[Reducing]
    ) -> None:
        super().__init__("Proden", reducing, **given_labels(candidates, classes))

    def label_weights(self) -> Tensor:
        """The learned targets."""
        return self._tensor(core.HostMethod.proden_weights)


class RobustPll(Method):
    """Fuchs and Kalinke 2025, for an N x K mask of candidates among which the true class is."""

    def __init__(
        self,
        candidates: Tensor,
        classes: int | None = None,
        *,
        activation: Activation | None = None,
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
        return self._tensor(core.HostMethod.robust_pll_weights)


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
        k: int | None = None,
        temperature: float | None = None,
        own_similarity: float | None = None,
        quota: Literal["quantile", "own_count"] | None = None,
        delta: float | None = None,
        threshold: float | Schedule | None = None,
        metric: Metric | None = None,
        recall: float | None = None,
        seed: int | None = None,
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
        return self._tensor(core.HostMethod.training_ids)

    def selected_labels(self) -> Tensor:
        """Each selected sample's class, and -1 for the others."""
        return self._tensor(core.HostMethod.selected_labels)


class DirectionAgnosticEm(Method):
    """Liu et al. 2023, for plain labels and a network with two heads: pass `(clean, noisy)`.

    Before each epoch, `observe` all samples.
    """

    _heads = 2

    def __init__(
        self,
        labels: Tensor,
        classes: int,
        *,
        direction: Direction | None = None,
        reverse_prior_term: bool | None = None,
        proxy: Proxy | None = None,
        warm_up_epochs: int | None = None,
        momentum: float | None = None,
        temperature: float | None = None,
        per_class: bool | None = None,
        kept_classes: int | None = None,
        seed: int | None = None,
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
        return self._tensor(core.HostMethod.chance_wrong)


class TransitionEm(Method):
    """EM on a transition matrix, for plain labels and a network with one head."""

    def __init__(
        self,
        labels: Tensor,
        classes: int,
        *,
        warm_up_epochs: int | None = None,
        temperature: float | None = None,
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
        return self._tensor(core.HostMethod.transition)
