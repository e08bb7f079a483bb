"""Forty rows, and each method on them."""

import os
import time
from contextlib import contextmanager
from datetime import timedelta

import candor
import torch
import torch.distributed as dist
from torch.nn import functional
from torch.testing import assert_close

ROWS, CLASSES = 40, 4
IDS = torch.arange(ROWS)
LABELS = IDS % CLASSES
SETS = functional.one_hot(LABELS).bool() | functional.one_hot(IDS // 10).bool()
METHODS = {
    "consensus": lambda: candor.Consensus(SETS, normal(7).softmax(1)),
    "proden": lambda: candor.Proden(SETS),
    "robust-pll": lambda: candor.RobustPll(SETS),
    "pals": lambda: candor.Pals(LABELS, CLASSES, k=3),
    "pals on votes": lambda: candor.Pals(3 * SETS + functional.one_hot(LABELS), k=3),
    "em": lambda: candor.DirectionAgnosticEm(LABELS, CLASSES, warm_up_epochs=1),
    "transition": lambda: candor.TransitionEm(LABELS, CLASSES, warm_up_epochs=1),
}


def normal(seed=0, dtype=torch.float32):
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(ROWS, CLASSES, generator=generator).to(dtype).requires_grad_()


def run_epoch(method, epoch, ids=IDS):
    z = normal(epoch)
    method.observe(z[ids], ids, z[ids])
    method.begin_epoch(epoch, 4)
    two_heads = isinstance(method, candor.DirectionAgnosticEm)
    method((z[ids], z[ids]) if two_heads else z[ids], ids).sum().backward()
    return z.grad


@contextmanager
def two_ranks(rank, meeting_point):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", meeting_point, timedelta(seconds=120), world_size=2, rank=rank)
    yield
    # PyTorch 2.7 deadlocks here if a Gloo thread still waits for the GIL to free its last tensors.
    time.sleep(0.2)
    dist.destroy_process_group()


def check_two_ranks_learn_as_one(rank):
    own = IDS[:13] if rank == 0 else IDS[13:]
    for name, make in METHODS.items():
        whole, part = make().to("cpu"), make().distribute().to("cpu")
        for epoch in range(3):
            run_epoch(whole, epoch)
            run_epoch(part, epoch, own)
        logits = (normal(), normal()) if name == "em" else normal()
        assert_close(part.eval()(logits, IDS), whole.eval()(logits, IDS), msg=name)
