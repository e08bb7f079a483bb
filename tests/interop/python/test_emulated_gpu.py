"""The package's CUDA path, in a build on the emulator. Tensors on the CPU stand in for a GPU's.

The emulator runs a stream's work only when that stream is waited for, and only the current stream
is. So a call on any other would leave its results unwritten.
"""

import copy
import ctypes
import pickle
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import candor
import pytest
import torch
from candor import _devices
from small_task import (
    IDS,
    LABELS,
    METHODS,
    SETS,
    check_two_ranks_learn_as_one,
    normal,
    run_epoch,
    two_ranks,
)
from torch.testing import assert_close

EMULATOR = ctypes.CDLL(_devices.core.__file__)


@contextmanager
def emulated_gpu():
    stream = ctypes.c_void_p()
    assert EMULATOR.cudaStreamCreate(ctypes.byref(stream)) == 0
    calls = []

    @contextmanager
    def device(_):
        calls.append(None)
        try:
            yield
        finally:
            assert EMULATOR.cudaStreamSynchronize(stream) == 0

    current = SimpleNamespace(cuda_stream=stream.value)
    with (
        mock.patch.object(_devices, "GPU_TYPE", "cpu"),
        mock.patch.multiple(torch.cuda, device=device, current_stream=lambda _: current),
    ):
        yield
    assert calls


def with_gradients(value, heads):
    upstream = torch.linspace(1, 2, value.numel(), dtype=value.dtype).view_as(value)
    return value, torch.autograd.grad(value, heads, upstream)


LOSSES = [getattr(candor, name) for name in candor.__all__]
LOSSES = [kind for kind in LOSSES if isinstance(kind, type) and candor.Loss in kind.__bases__]


@pytest.mark.parametrize("kind", LOSSES)
@pytest.mark.parametrize(
    ("dtype", "reduction"),
    [(torch.float32, "mean"), (torch.float64, "none"), (torch.bfloat16, "sum")],
)
def test_a_loss_is_that_of_the_cpu(kind, dtype, reduction):
    loss = kind(reduction=reduction, class_weights=torch.tensor([1.0, 2, 3, 4]))
    loss.begin_epoch(1, 3)
    heads = tuple(normal(n, dtype) for n in range(2 if kind is candor.EmObjective else 1))
    shares = SETS / SETS.sum(1, keepdim=True)
    extras = {"weights": IDS % 3, "mixup": candor.draw_mixup(IDS, 1)}
    dense = SETS if kind is candor.ClassifierConsistent else shares
    calls = [(LABELS, {}), (dense, extras | {"candidates": SETS})]
    if kind is candor.EmObjective:
        calls = [(LABELS, {"prior": shares}), (LABELS, extras | {"prior": shares})]

    def results():
        found = [with_gradients(loss(heads, truth, **more), heads) for truth, more in calls]
        return found, loss.probabilities(heads[0])

    expected = results()
    with emulated_gpu():
        assert_close(results(), expected)


@pytest.mark.parametrize("name", METHODS)
def test_a_method_moves_with_its_parent_and_learns_as_on_the_cpu(name):
    on_cpu, moved = METHODS[name](), METHODS[name]()
    expected = [run_epoch(on_cpu, epoch) for epoch in range(4)]
    run_epoch(moved, 0)
    with emulated_gpu():
        torch.nn.Sequential(moved).to("cpu")
        assert_close(run_epoch(moved, 1), expected[1])
        loaded = METHODS[name]().to("cpu")
        loaded.load_state_dict(moved.state_dict())
        for twin in (moved, loaded, copy.deepcopy(moved), pickle.loads(pickle.dumps(moved))):
            assert not isinstance(twin._core, _devices.core.HostMethod)
            assert_close(run_epoch(twin, 2), expected[2])
        with pytest.raises(ValueError, match="lie on meta, but the method on cpu"):
            moved.update(normal().to("meta"), IDS)
        with mock.patch.object(_devices, "GPU_TYPE", "cuda"):
            moved.to("cpu")
    assert_close(run_epoch(moved, 3), expected[3])


def test_a_bad_label_is_raised_by_a_later_call():
    loss = candor.CrossEntropy()
    with emulated_gpu(), pytest.raises(ValueError, match=r"labels\[\d+\] is 4"):
        for labels in [LABELS] * 5 + [LABELS + 1] + [LABELS] * 100:
            loss(normal(), labels)


def on_one_of_two_ranks(rank, meeting_point):
    with emulated_gpu(), two_ranks(rank, meeting_point):
        check_two_ranks_learn_as_one(rank)
        method = candor.Proden(SETS).to("cpu").distribute()
        with pytest.raises((ValueError, RuntimeError), match=r"ids\[0\] is -1"):
            # So the ranks would find it at different calls.
            for _ in range(7 * rank):
                method.probabilities(normal())
            for ids in [IDS - rank] + [IDS] * 100:
                method(normal(), ids)


def test_two_ranks_learn_what_one_would(tmp_path):
    torch.multiprocessing.spawn(on_one_of_two_ranks, ((tmp_path / "store").as_uri(),), 2)
