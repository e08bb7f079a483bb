"""Times a step of each method in the Python package, and of the same method in plain PyTorch.

A step reads the batch's label state, takes the loss forward and back, and updates the state. Run it
with a Python that has the package and NumPy, as docs/speed.md shows.
"""

import statistics
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import candor
import torch
from compare_losses import mean_seconds
from torch import Tensor
from torch.nn import functional
from torch_losses import Batch, em, evidential, sr

SAMPLES = 20_000
Step = Callable[[Tensor, Tensor, Tensor], Tensor]


def steps(classes: int) -> dict[str, tuple[Step, Step]]:
    """Candor's and the plain one, which both take the two heads' logits and the ids."""
    labels = torch.randint(classes, (SAMPLES,))
    own = functional.one_hot(labels, classes).bool()
    sets = own | (torch.rand(SAMPLES, classes) < 4 / classes)
    weights = sets / sets.sum(1, keepdim=True)
    memory = torch.full((SAMPLES, classes), 1 / classes)

    cross_entropy, sparse = candor.CrossEntropy(), candor.SparseCrossEntropy()
    robust = candor.RobustPll(sets, activation="relu", kl_weight=1)
    pals = candor.Pals(labels, classes)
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
        "robust-pll": (lambda z, _, ids: robust(z, ids), plain_robust),
        "em": (lambda z, noisy, ids: pls((z, noisy), ids), plain_em),
    }


def median_micros(calls: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    runs = [{who: mean_seconds(call) for who, call in calls.items()} for _ in range(7)]
    return {who: 1e6 * statistics.median(times[who] for times in runs) for who in calls}


def compare(name: str, ours: Step, plain: Step, rows: int, classes: int) -> None:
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
    micros = median_micros({who: partial(run, step) for who, step in contestants.items()})
    ratio = min(micros["eager"], micros["compiled"]) / micros["candor"]
    times = ", ".join(f"{who} {time:.0f}" for who, time in micros.items())
    print(f"{name}/{rows}x{classes}: {ratio:.1f}x; in µs {times}")


class Empty(torch.autograd.Function):
    """It computes nothing: its value and its gradient are made beforehand."""

    @staticmethod
    def forward(context: Any, logits: Tensor, outputs: tuple[Tensor, Tensor]) -> Tensor:
        context.gradient = outputs[1]
        return outputs[0].detach()

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor, None]:
        return context.gradient, None


class Allocating(torch.autograd.Function):
    """It computes nothing either, but makes the two tensors that any loss must return."""

    @staticmethod
    def forward(context: Any, logits: Tensor) -> Tensor:
        context.gradient = torch.empty_like(logits)
        return logits.new_empty(())

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> Any:
        return context.gradient


def fixed_cost(rows: int, classes: int) -> None:
    """Ours is the time of cross-entropy on one row, for which the kernel has next to no work."""
    logits, labels = torch.randn(rows, classes, requires_grad=True), torch.randint(classes, (rows,))
    loss, outputs = candor.CrossEntropy(), (torch.zeros(()), torch.zeros(rows, classes))
    one_row, one_label = logits[:1].detach().requires_grad_(), labels[:1]
    calls = {
        "empty": lambda: torch.autograd.grad(Empty.apply(logits, outputs), logits),
        "allocating": lambda: torch.autograd.grad(Allocating.apply(logits), logits),
        "one row": lambda: torch.autograd.grad(loss(one_row, one_label), one_row),
        "all rows": lambda: torch.autograd.grad(loss(logits, labels), logits),
    }
    micros = median_micros(calls)
    times = ", ".join(f"{who} {time:.1f}" for who, time in micros.items())
    ratios = ", ".join(f"{micros['one row'] / micros[who]:.2f}x" for who in ("empty", "allocating"))
    print(f"fixed/{rows}x{classes}: {ratios}; in µs {times}")


if __name__ == "__main__":
    torch.manual_seed(0)
    fixed_cost(256, 10)
    fixed_cost(256, 100)
    for shape in ((256, 10), (256, 100), (4096, 1000)):
        torch.compiler.reset()
        for method_name, pair in steps(shape[1]).items():
            compare(method_name, *pair, *shape)
