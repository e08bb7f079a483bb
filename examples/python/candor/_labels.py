"""Labels of any kind, in the form that the compiled module takes."""

from typing import Any

import torch
from torch import Tensor


def given_labels(labels: Any, classes: int | None, votes: bool = False) -> dict[str, Any]:
    """A copy of the labels, as class numbers, a mask or counts of votes."""
    given = torch.as_tensor(labels).detach().cpu()
    if given.dim() == 1:
        if classes is None or given.is_floating_point():
            raise TypeError("plain labels must be integers, and need the number of classes")
        return {"labels": given.to(torch.int64, copy=True), "classes": classes}
    if given.dim() != 2 or classes not in (None, given.shape[1]):
        raise ValueError(f"the labels have the shape {tuple(given.shape)}, but must be N or N x K")
    if not (given >= 0).all():
        raise ValueError("a matrix of labels cannot hold negative numbers or NaN")
    counted = votes and bool(((given != 0) & (given != 1)).any())
    kept = given.to(torch.float64, copy=True) if counted else given != 0
    return {"labels": kept, "classes": given.shape[1]}


def group_ids(groups: Tensor | None) -> Tensor | None:
    if groups is None:
        return None
    ids = torch.as_tensor(groups).cpu()
    if ids.is_floating_point() or ids.dim() != 1:
        raise TypeError("groups must be one whole number for each row")
    return ids.clone()
