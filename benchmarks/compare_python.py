"""For compare.py: a step of a method in the Python package, and of the same in plain PyTorch.

A step reads the batch's label state, takes the loss forward and back, and updates the state.
"""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import candor
import torch
from compare_losses import mean_seconds
from programs import THREADS, Result, for_each_name, medians
from torch import Tensor
from torch.nn import functional
from torch_losses import Batch, em, evidential, sr

SAMPLES = 20_000
Step = Callable[[Tensor, Tensor, Tensor], Tensor]


@cache
def steps(classes: int) -> dict[str, tuple[Step, Step]]:
    """Candor's and the plain one, which both take the two heads' logits and the ids."""
    labels = torch.randint(classes, (SAMPLES,))
    own = functional.one_hot(labels, classes).bool()
    sets = own | (torch.rand(SAMPLES, classes) < 4 / classes)
    weights = sets / sets.sum(1, keepdim=True)
    memory = torch.full((SAMPLES, classes), 1 / classes)

    cross_entropy, sparse = candor.CrossEntropy(), candor.SparseCrossEntropy()
    robust = candor.RobustPll(sets, activation="relu", kl_weight=1)
    proden, pals = candor.Proden(sets), candor.Pals(labels, classes)
    shares = weights.clone()
    pls = candor.DirectionAgnosticEm(labels, classes, warm_up_epochs=0)
    for method in (pals, pls):
        method.observe(
            torch.randn(SAMPLES, classes), torch.arange(SAMPLES), torch.randn(SAMPLES, 8)
        )
        method.begin_epoch(0, 1)
    pseudo_labels, chance_wrong = pals.selected_labels(), pls.chance_wrong().float()

    def plain_robust(z: Tensor, _: Tensor, ids: Tensor) -> Tensor:
        mask = sets[ids]
        value = evidential(Batch(z, z, labels[ids], weights[ids], mask))
        p = functional.normalize(z.detach().relu() + 1, 1) * mask
        weights[ids] = (p + (1 - p.sum(1, keepdim=True)) / mask.sum(1, keepdim=True)) * mask
        return value

    def plain_proden(z: Tensor, _: Tensor, ids: Tensor) -> Tensor:
        value = functional.cross_entropy(z, shares[ids])
        shares[ids] = z.detach().masked_fill(~sets[ids], -torch.inf).softmax(1)
        return value

    def plain_em(z: Tensor, noisy: Tensor, ids: Tensor) -> Tensor:
        remembered = memory[ids]
        # Each further class enters by itself, which is cheaper than drawing an exact number.
        mask = own[ids] | (torch.rand_like(remembered) < chance_wrong[ids, None])
        mask.scatter_(1, torch.multinomial(remembered.square(), 1), True)
        value = em(Batch(z, noisy, labels[ids], mask / mask.sum(1, keepdim=True), mask))
        memory[ids] = 0.9 * remembered + 0.1 * z.detach().softmax(1).clamp(1e-4, 1 - 1e-4)
        return value

    return {
        "ce": (
            lambda z, _, ids: cross_entropy(z, labels[: len(ids)]),
            lambda z, _, ids: functional.cross_entropy(z, labels[: len(ids)]),
        ),
        "sr": (
            lambda z, _, ids: sparse(z, labels[ids]),
            lambda z, _, ids: sr(Batch(z, z, labels[ids], z, z)),
        ),
        "pals": (
            lambda z, _, ids: pals(z, ids),
            lambda z, _, ids: functional.cross_entropy(
                z, pseudo_labels[ids], ignore_index=-1, label_smoothing=0.5
            ),
        ),
        "proden": (lambda z, _, ids: proden(z, ids), plain_proden),
        "robust-pll": (lambda z, _, ids: robust(z, ids), plain_robust),
        "em": (lambda z, noisy, ids: pls((z, noisy), ids), plain_em),
    }


def seconds_of(calls: Mapping[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    return medians({who: partial(mean_seconds, call) for who, call in calls.items()}, repeats)


def compare_steps(name: str, rows: int, classes: int, repeats: int) -> Result:
    ours, plain = steps(classes)[name]
    torch.compiler.reset()
    heads = [torch.randn(rows, classes, requires_grad=True) for _ in range(2)]
    ids = torch.randperm(SAMPLES)[:rows]

    def run(step: Step) -> tuple[Tensor, ...]:
        return tuple(torch.autograd.grad(step(heads[0], heads[1], ids), heads, allow_unused=True))

    # The second step shows the first one's update. EM's sets are drawn from other random numbers.
    for _ in range(0 if name == "em" else 2):
        expected = run(plain)[0]
        torch.testing.assert_close(
            run(ours)[0], expected, rtol=0, atol=1e-4 * float(expected.abs().max())
        )
    contestants = {"candor": ours, "eager": plain, "compiled": torch.compile(plain, dynamic=False)}
    seconds = seconds_of({who: partial(run, step) for who, step in contestants.items()}, repeats)
    best = min(("eager", "compiled"), key=lambda who: seconds[f"{who}_seconds"])
    peer = f"PyTorch {torch.__version__.split('+')[0]} {best}"
    return {"peer": peer, "peer_seconds": seconds[f"{best}_seconds"], **seconds}


class Allocating(torch.autograd.Function):
    """It computes nothing, but makes the two tensors that any loss must return."""

    @staticmethod
    def forward(context: Any, logits: Tensor) -> Tensor:
        context.gradient = torch.empty_like(logits)
        return logits.new_empty(())

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> Any:
        return context.gradient


def over_autograd(rows: int, classes: int, repeats: int) -> Result:
    """Cross-entropy, over the least that any loss written as an `autograd.Function` takes."""
    logits, labels = torch.randn(rows, classes, requires_grad=True), torch.randint(classes, (rows,))
    loss = candor.CrossEntropy()
    calls = {
        "floor": lambda: torch.autograd.grad(Allocating.apply(logits), logits),
        "candor": lambda: torch.autograd.grad(loss(logits, labels), logits),
        "eager": lambda: torch.autograd.grad(functional.cross_entropy(logits, labels), logits),
    }
    return seconds_of(calls, repeats)


def compare(name: str, repeats: int) -> Result:
    _, method, shape = name.split("/")
    rows, classes = map(int, shape.split("x"))
    if method == "autograd":
        return {"name": name, **over_autograd(rows, classes, repeats)}
    return {"name": name, **compare_steps(method, rows, classes, repeats)}


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(THREADS)
    for_each_name(compare)
