"""The compiled module, and tensors in the form that it takes."""

from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias

import torch
from torch import Tensor

_built_for = Path(__file__).with_name("torch_version.txt").read_text()
if _built_for.partition("+")[0] != torch.__version__.partition("+")[0]:
    raise ImportError(
        f"candor was built for torch {_built_for}, but this is {torch.__version__}: "
        "install it again, with pip's --no-build-isolation"
    )

core: Any = import_module("._core", __package__)
CheckpointError: type[RuntimeError] = core.CheckpointError

Logits: TypeAlias = Tensor | tuple[Tensor, Tensor]


def on_cpu(value: Any) -> Any:
    """It copies only a tensor on another device, or of half precision. Gradients flow back."""
    if not isinstance(value, Tensor):
        return value
    if value.is_floating_point() and value.element_size() < 4:
        value = value.float()
    return value.cpu()


def floats(value: Any) -> Tensor:
    """A tensor or an array, on the CPU and outside the autograd graph."""
    return torch.as_tensor(value).detach().to("cpu", torch.float32)


def heads_of(logits: Logits) -> list[Tensor]:
    heads = list(logits) if isinstance(logits, tuple | list) else [logits]
    if not heads or not all(isinstance(head, Tensor) for head in heads):
        raise TypeError(f"logits must be a tensor or a pair of them, not {type(logits).__name__}")
    return heads
