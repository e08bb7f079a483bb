"""Tensors in the form that the compiled module takes."""

from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined]

Logits: TypeAlias = Tensor | tuple[Tensor, Tensor]

CPU = torch.device("cpu")


# It shares a tensor's memory, and serves for one call. It would miss a sign that is only noted.
capsule: Callable[[Tensor], object] = to_dlpack


def with_arrays(arguments: dict[str, Any]) -> dict[str, Any]:
    return {k: v.numpy(force=True) if isinstance(v, Tensor) else v for k, v in arguments.items()}


def tensor_of(value: Any) -> Tensor:
    """A tensor, or a copy of an array, a list or a data frame."""
    if isinstance(value, Tensor):
        return value
    return torch.tensor(value.to_numpy() if hasattr(value, "to_numpy") else value)


def floats(value: Any) -> Tensor:
    """On the CPU, and outside the autograd graph."""
    return tensor_of(value).detach().to(CPU, torch.float32).resolve_neg()


def indices(name: str, tensor: Tensor, gpu: torch.device | None) -> Tensor:
    """On that GPU, or else on the CPU."""
    if gpu is None and tensor.is_cpu and tensor.dtype is torch.int64:
        return tensor
    if tensor.is_floating_point() or tensor.is_complex() or tensor.dtype is torch.bool:
        raise ValueError(f"{name} holds {tensor.dtype}, but must hold integers")
    return tensor.to(gpu or CPU, torch.int64)


def like_logits(name: str, tensor: Tensor, logits: Tensor, gpu: torch.device | None) -> Tensor:
    """An argument of a loss, on the logits' device and in the type that goes with its name."""
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{name} must be a tensor, not {type(tensor).__name__}")
    if name in ("labels", "partners"):
        return indices(name, tensor, gpu)
    if name == "candidates":
        is_mask = tensor.dtype in (torch.bool, torch.uint8)
        return tensor.to(logits.device) if is_mask else indices(name, tensor, gpu) != 0
    if tensor.is_complex():
        raise ValueError(f"{name} holds complex numbers")
    if tensor.requires_grad and torch.is_grad_enabled():
        raise ValueError(f"{name} requires a gradient, which only logits get: detach it")
    return tensor.to(logits).resolve_neg()


def heads_of(logits: Logits) -> list[Tensor]:
    if isinstance(logits, Tensor):
        return [logits]
    heads = list(logits) if isinstance(logits, tuple | list) else []
    if not heads or not all(isinstance(head, Tensor) for head in heads):
        raise TypeError(f"logits must be a tensor or a pair of them, not {type(logits).__name__}")
    return heads


def given_labels(labels: Any, classes: int | None, votes: bool = False) -> dict[str, Any]:
    """A copy of the labels, as class numbers, a mask or counts of votes."""
    given = tensor_of(labels).detach().cpu()
    if given.dim() == 1:
        if classes is None or given.is_floating_point():
            raise TypeError("plain labels must be integers, and need the number of classes")
        given = given.to(torch.int64, copy=True)
        if (given < 0).any():
            raise ValueError(
                f"labels[{int((given < 0).nonzero()[0])}] is negative. For unlabelled rows, pass "
                "an N x K mask in which such a row is all true"
            )
        return {"labels": given, "classes": classes}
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
    ids = tensor_of(groups).cpu()
    if ids.is_floating_point() or ids.dim() != 1:
        raise TypeError("groups must be one whole number for each row")
    return ids.to(torch.int64, copy=True)
