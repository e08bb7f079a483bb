"""Where a call runs."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import TypeVar, TypeVarTuple

import torch
from torch import Tensor

from ._native import core
from ._tensors import CPU

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

# The type of the devices that this build has kernels for.
GPU_TYPE = "cuda" if core.has_cuda else None

_HALVES = frozenset([torch.float16, torch.bfloat16])


def is_gpu(device: torch.device) -> bool:
    return GPU_TYPE is not None and device.type == GPU_TYPE


def gpu_of(tensor: Tensor) -> torch.device | None:
    return tensor.device if GPU_TYPE is not None and is_gpu(tensor.device) else None


@cache
def _threads(count: int) -> core.Place:
    return core.Place(count)


def host() -> core.Place:
    return _threads(torch.get_num_threads())


def run_on(
    gpu: torch.device | None,
    function: Callable[[core.Place, *Arguments], T],
    *arguments: *Arguments,
) -> T:
    """On PyTorch's current stream of that GPU, or without one on as many threads as PyTorch has."""
    if gpu is None:
        return function(_threads(torch.get_num_threads()), *arguments)
    with torch.cuda.device(gpu):
        stream = torch.cuda.current_stream(gpu).cuda_stream
        place = core.Place(device=-1 if gpu.index is None else gpu.index, stream=stream)
        return function(place, *arguments)


def placed(logits: Tensor, gpu: torch.device | None) -> Tensor:
    """In float or double, on that GPU or else on the host. Gradients flow back."""
    if logits.dtype in _HALVES or logits.is_neg():
        logits = logits.to(torch.promote_types(logits.dtype, torch.float32)).resolve_neg()
    if gpu is not None:
        if logits.device != gpu:
            raise ValueError(
                f"the logits lie on {logits.device}, but the method on {gpu}: "
                "move it with to(device)"
            )
    elif not logits.is_cpu:
        reason = (
            "the method lies there: move it with to(device)"
            if is_gpu(logits.device)
            else f"this build has no kernels for {logits.device.type}"
        )
        warnings.warn(
            f"candor copies each batch's logits from {logits.device} to the CPU, and their "
            f"gradient back, since {reason}",
            stacklevel=1,
        )
        return logits.to(CPU)
    return logits
