"""The compared losses, as a PyTorch user who cares for speed would write them."""

import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from tables import read_table
from torch import Tensor
from torch.nn import functional


class Batch(NamedTuple):
    logits: Tensor
    noisy: Tensor
    labels: Tensor
    targets: Tensor
    candidates: Tensor


def ce(batch: Batch) -> Tensor:
    return functional.cross_entropy(batch.logits, batch.labels, label_smoothing=0.1)


def sr(batch: Batch) -> Tensor:
    log_s = (functional.normalize(batch.logits) / 0.5).log_softmax(1)
    # Much faster than a power of the probabilities.
    penalty = (0.1 * log_s.clamp_min(math.log(1e-7))).exp().sum(1).mean()
    return functional.nll_loss(log_s, batch.labels) + 1.2 * penalty


def evidential(batch: Batch) -> Tensor:
    alpha = batch.logits.relu() + 1
    strength = alpha.sum(1, keepdim=True)
    p = alpha / strength
    fit = ((batch.targets - p).square() + p * (1 - p) / (strength + 1)).sum(1)
    a = alpha.masked_fill(batch.candidates, 1)
    total = a.sum(1)
    classes = a.shape[1]
    own = ((a - 1) * a.digamma() - a.lgamma()).sum(1)
    kl = own + total.lgamma() - math.lgamma(classes) - (total - classes) * total.digamma()
    return (fit + kl).mean()


def em(batch: Batch) -> Tensor:
    log_q = batch.logits.log_softmax(1)
    log_r = batch.noisy.log_softmax(1)
    q = log_q.exp()
    log_prior = batch.targets.clamp_min(1e-9).log()
    log_a = (log_prior + log_q - q.sum(0).log()).log_softmax(1)
    log_b = (log_r + log_prior).log_softmax(1)
    prior_term = (log_a.exp() * (log_a - log_q)).sum(1).mean()
    e_step_term = (q.detach() * (log_q.detach() - log_b)).sum(1).mean()
    return functional.nll_loss(log_r, batch.labels) + prior_term + e_step_term


Loss = Callable[[Batch], Tensor]
LOSSES: dict[str, Loss] = {"ce": ce, "sr": sr, "evidential": evidential, "em": em}


def read_batch(folder: Path, real: torch.dtype, device: str = "cpu") -> Batch:
    def table(name: str, dtype: type) -> Tensor:
        return torch.from_numpy(read_table(folder / name, dtype)).to(device, copy=True)

    return Batch(
        table("logits", np.float32).to(real).requires_grad_(),
        table("noisy", np.float32).to(real).requires_grad_(),
        table("labels", np.int64).flatten(),
        table("targets", np.float32).to(real),
        table("candidates", np.uint8).bool(),
    )


def value_and_gradients(loss: Loss, batch: Batch, heads: int) -> list[Tensor]:
    value = loss(batch)
    return [value, *torch.autograd.grad(value, batch[:heads])]


def check_candor(name: str, folder: Path, loss: Loss, heads: int, device: str = "cpu") -> None:
    """Exits unless what Candor has left in `folder` is PyTorch's result in double."""
    expected = value_and_gradients(loss, read_batch(folder, torch.float64, device), heads)
    for part, right in zip(("value", "gradient", "noisy_gradient"), expected, strict=False):
        ours = torch.from_numpy(read_table(folder / part, np.float32)).to(device)
        error = (ours - right).abs().max()
        if not error <= 1e-4 * right.abs().max():
            sys.exit(f"{name}: Candor's {part} is {error:.3g} off PyTorch's in double")
