"""Times a step of each method in the Python package, and of the same method in plain PyTorch.

A step reads the batch's label state, takes the loss forward and back, and updates the state. Run it
with a Python that has the package and NumPy, as docs/speed.md shows.
"""

import statistics
from collections.abc import Callable
from functools import partial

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

    sparse = candor.SparseCrossEntropy()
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
    runs = [
        {who: mean_seconds(partial(run, step)) for who, step in contestants.items()}
        for _ in range(3)
    ]
    micros = {who: 1e6 * statistics.median(times[who] for times in runs) for who in contestants}
    ratio = min(micros["eager"], micros["compiled"]) / micros["candor"]
    times = ", ".join(f"{who} {time:.0f}" for who, time in micros.items())
    print(f"{name}/{rows}x{classes}: {ratio:.1f}x; in µs {times}")


if __name__ == "__main__":
    torch.manual_seed(0)
    for shape in ((256, 10), (256, 100), (4096, 1000)):
        torch.compiler.reset()
        for method_name, pair in steps(shape[1]).items():
            compare(method_name, *pair, *shape)
