"""Held-out probabilities and the audit by them, on tensors and numbered classes."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ._devices import host
from ._native import core
from ._progress import LongCall
from ._tensors import capsule, floats, given_labels, group_ids, with_arrays
from .results import LabelAudit


def held_out_and_groups(
    embeddings: Tensor,
    labels: Tensor,
    classes: int | None,
    groups: Tensor | None,
    progress: bool,
    **options: int | None,
) -> tuple[Tensor, Tensor]:
    given = given_labels(labels, classes, votes=True)
    arguments = with_arrays(given | options | {"groups": group_ids(groups)})
    table = floats(embeddings)
    rows, place = capsule(table.flatten(1) if table.dim() > 2 else table), host()
    found = LongCall(progress).run(
        lambda watch: core.held_out_and_groups(watch, place, rows, arguments)
    )
    return torch.from_numpy(found[0]), torch.from_numpy(found[1])


def held_out_probabilities(
    embeddings: Tensor,
    labels: Tensor,
    classes: int | None = None,
    *,
    k: int | None = None,
    rounds: int | None = None,
    groups: Tensor | None = None,
    seed: int | None = None,
    kept_classes: int | None = None,
    progress: bool = True,
) -> Tensor:
    """Each row's class probabilities as the other rows' labels tell them.

    The embeddings must not come from a network that was trained on these labels. Rows with the
    same whole number in `groups`, such as one patient's, do not vouch for each other.
    """
    options = {"k": k, "rounds": rounds, "seed": seed, "kept_classes": kept_classes}
    return held_out_and_groups(embeddings, labels, classes, groups, progress, **options)[0]


def audit_in_tensors(fields: dict[str, Any]) -> LabelAudit:
    return LabelAudit._make(
        torch.from_numpy(value) if isinstance(value, np.ndarray) else value
        for value in map(fields.get, LabelAudit._fields)
    )


def audit_labels(held_out: Tensor, labels: Tensor, *, trained: Tensor | None = None) -> LabelAudit:
    """By N x K probabilities that do not rest on their row's own labels.

    `trained` are a network's probabilities for its training rows, which count unless it memorised.
    """
    held_out = floats(held_out)
    arguments = given_labels(labels, held_out.shape[-1], votes=True)
    arguments["trained"] = None if trained is None else floats(trained)
    return audit_in_tensors(core.audit_labels(host(), capsule(held_out), with_arrays(arguments)))
