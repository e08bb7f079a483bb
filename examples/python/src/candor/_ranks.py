"""Keeps the copies of a method in several processes alike."""

from typing import Any, NamedTuple

import torch
import torch.distributed as dist
from torch import Tensor

from ._devices import host, run_on
from ._native import core
from ._tensors import capsule


class Batch(NamedTuple):
    """The ids, the logits and perhaps the features that `update` or `observe` is to be given."""

    member: str
    tensors: list[Tensor]

    def teach(self, method: core.Method, gpu: torch.device | None) -> None:
        run_on(gpu, getattr(method, self.member), *map(capsule, self.tensors))


def share_changes(method: core.HostMethod, group: Any, error: Exception | None) -> None:
    """The copies swap their changed rows. They do so even after a failure, to stay alike."""
    parts, errors = _gather(method.export_changes(host()), group, error)
    method.merge_changes(host(), parts)
    _fail_together(errors, error)


def share_batches(
    method: core.Method,
    gpu: torch.device,
    batches: list[Batch],
    group: Any,
    error: Exception | None,
) -> None:
    """On a GPU every copy learns from every rank's batches, so no row passes through the host."""
    layout = [(member, [(t.shape, t.dtype) for t in tensors]) for member, tensors in batches]
    failure: ValueError | None = None
    with torch.cuda.device(gpu):
        layouts, errors = _gather(layout, group, error)
        for rank, theirs in enumerate(layouts):
            source = rank if group is None else dist.get_global_rank(group, rank)
            for n, (member, shapes) in enumerate(theirs):
                tensors = (
                    batches[n].tensors
                    if source == dist.get_rank()
                    else [torch.empty(shape, dtype=dtype, device=gpu) for shape, dtype in shapes]
                )
                for tensor in tensors:
                    dist.broadcast(tensor, source, group)
                try:
                    Batch(member, tensors).teach(method, gpu)
                except ValueError as found:
                    # A GPU finds a bad id late, and perhaps on one rank first. The others go on.
                    failure = failure or found
        errors = errors if any(errors) else _gather(None, group, failure)[1]
    _fail_together(errors, error)


def _gather(own: Any, group: Any, error: Exception | None) -> tuple[list[Any], list[str | None]]:
    parts: list[Any] = [None] * dist.get_world_size(group)
    dist.all_gather_object(parts, (own, None if error is None else str(error)), group)
    return [part for part, _ in parts], [problem for _, problem in parts]


def _fail_together(errors: list[str | None], own: Exception | None) -> None:
    for rank, problem in enumerate(errors):
        if problem is not None and own is None:
            raise RuntimeError(f"rank {rank}: {problem}")
