"""A loss's value and gradient from one pass, as a node in PyTorch's graph."""

from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch import Tensor

from ._devices import host, run_on
from ._native import core
from ._tensors import capsule, like_logits

Kernel: TypeAlias = Callable[[core.Place, dict[str, Any]], None]

_FLOAT = torch.empty((), dtype=torch.float32, device="cpu")

# Whether the backward pass retains its graph. A PyTorch that does not tell costs only a copy.
_retains_graph: Callable[[], bool] = getattr(
    torch._C._autograd, "_get_current_graph_task_keep_graph", lambda: True
)


class CandorLoss(torch.autograd.Function):
    """Ties a value to its logits. Their gradients are known already, or follow from a function."""

    @staticmethod
    def forward(context: Any, found: tuple[Tensor, Any], *heads: Tensor) -> Tensor:
        value, context.gradients = found
        return value

    @staticmethod
    def backward(context: Any, *of_value: Tensor) -> tuple[Tensor | None, ...]:
        (upstream,), gradients = of_value, context.gradients
        if torch.is_grad_enabled():
            raise RuntimeError(
                "Candor's losses have no second derivative, so create_graph must be false"
            )
        if gradients is None:
            raise RuntimeError("a second backward pass needs retain_graph=True in the first")
        retained = _retains_graph()
        if not retained:
            context.gradients = None
        if callable(gradients):
            return None, *gradients(upstream)
        if upstream.dim():
            upstream = upstream.unsqueeze(1)
        elif not retained and upstream.is_cpu and upstream.item() == 1:
            return None, *gradients
        return None, *(own * upstream if retained else own.mul_(upstream) for own in gradients)


_tie: Callable[..., Tensor] = CandorLoss.apply


def evaluate_usual(kernel: Kernel, logits: Tensor, labels: Tensor | None) -> Tensor | None:
    """A training step on the CPU with nothing to convert, or else None.

    On a small batch, the general way's own tests and calls would take longer than the kernel.
    """
    if not (
        logits.dtype is torch.float32
        and logits.is_cpu
        and logits.requires_grad
        and torch.is_grad_enabled()
        and not logits.is_neg()
        and (labels is None or (labels.dtype is torch.int64 and labels.is_cpu))
    ):
        return None
    # A call with a shape takes twice as long as `empty_like`.
    value, gradient = torch.empty_like(_FLOAT), torch.empty_like(logits)
    call = {"logits": capsule(logits), "value": capsule(value), "gradient": capsule(gradient)}
    if labels is not None:
        call["labels"] = capsule(labels)
    kernel(host(), call)
    return _tie((value, (gradient,)), logits)


def _compute(
    kernel: Kernel,
    gpu: torch.device | None,
    heads: list[Tensor],
    tensors: dict[str, Tensor],
    options: dict[str, Any],
    with_gradients: bool,
) -> tuple[Tensor, list[Tensor]]:
    logits = heads[0]
    value = logits.new_empty(logits.shape[:1] if options.get("reduction") == "none" else ())
    call = {"logits": capsule(logits), "value": capsule(value), **options}
    for name, tensor in tensors.items():
        tensors[name] = tensor = like_logits(name, tensor, logits, gpu)
        call[name] = capsule(tensor)
    gradients = []
    if with_gradients:
        gradients.append(torch.empty_like(logits))
        call["gradient"] = capsule(gradients[0])
    if len(heads) == 2:
        call["noisy_logits"] = capsule(heads[1])
        if with_gradients:
            gradients.append(torch.empty_like(heads[1]))
            call["noisy_gradient"] = capsule(gradients[1])
    run_on(gpu, kernel, call)
    return value, gradients


def evaluate(
    kernel: Kernel,
    gpu: torch.device | None,
    heads: list[Tensor],
    tensors: dict[str, Tensor],
    options: dict[str, Any],
    frozen: Callable[[], Kernel] | None = None,
) -> Tensor:
    """`frozen()` gives the kernel on the supervision as it is now, if that may change."""
    if not (torch.is_grad_enabled() and (heads[0].requires_grad or heads[-1].requires_grad)):
        return _compute(kernel, gpu, heads, tensors, options, False)[0]
    if len(heads) == 1 or options.get("reduction") != "none":
        return _tie(_compute(kernel, gpu, heads, tensors, options, True), *heads)

    # EM's rows depend on each other, so each row's upstream gradient has to enter the kernel.
    later = frozen() if frozen else kernel
    value, _ = _compute(kernel, gpu, heads, tensors, options, False)
    old_heads = [head.detach().clone() for head in heads]
    old_tensors = {name: tensor.clone() for name, tensor in tensors.items()}

    def gradients(upstream: Tensor) -> list[Tensor]:
        scaled = old_tensors | {"gradient_scale": upstream}
        return _compute(later, gpu, old_heads, scaled, options, True)[1]

    return _tie((value, gradients), *heads)
