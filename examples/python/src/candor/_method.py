"""What the methods have in common: their calls, their state, and where that lies."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ._devices import host, is_gpu, placed, run_on
from ._module import Criterion
from ._native import core
from ._ranks import Batch, share_batches, share_changes
from ._tensors import CPU, Logits, capsule, heads_of, indices, tensor_of, with_arrays
from .options import Mixup

T = TypeVar("T")


class Method(Criterion):
    """Called with a batch's logits and sample ids. Its state is in `state_dict()`.

    In training mode a call also updates the labels, unless it has a `mixup`.
    """

    _core: core.Method
    _checks = (True, True, True)
    # An empty tensor, which `to` and `torch.load` move as they would a buffer. The state follows.
    _marker: Tensor | None = None
    _gpu: torch.device | None = None
    _distributed = False
    _group: Any = None
    _unshared: list[Batch]

    @property
    def labels(self) -> Tensor:
        """A copy of those that it was made from. A sample's id is its place among them."""
        given: Tensor = self._arguments["labels"]
        return given.clone()

    def begin_epoch(self, epoch: int, epochs: int) -> None:
        """Moves the schedules on, and prepares the labels. Epochs count from 0."""
        self._shared(lambda: None)  # What the copies have observed comes first.
        self._shared(lambda: run_on(self._gpu, self._core.begin_epoch, epoch, epochs))

    def forward(
        self,
        logits: Logits,
        ids: Tensor,
        *,
        mixup: Mixup | None = None,
        divisor: float | None = None,
    ) -> Tensor:
        if not self.training or mixup is not None:
            return self._evaluate(self._core.evaluate, logits, ids, mixup, divisor)
        if not self._distributed:
            return self._evaluate(self._core.step, logits, ids, None, divisor)

        def step() -> Tensor:
            if self._gpu is None:
                return self._evaluate(self._core.step, logits, ids, None, divisor)
            value = self._evaluate(self._core.evaluate, logits, ids, None, divisor)
            self._learn("update", logits, ids)
            return value

        return self._shared(step)

    def update(self, logits: Logits, ids: Tensor) -> None:
        """The update alone. Never pass it the logits of mixed inputs."""
        self._shared(lambda: self._learn("update", logits, ids))

    def observe(self, logits: Logits, ids: Tensor, features: Tensor | None = None) -> None:
        """A part of the pass over all samples that PALS and EM need before `begin_epoch`."""
        try:
            self._learn("observe", logits, ids, features)
        except Exception as error:
            # The copies observe at their own pace, and hear of this when they next share.
            self._share(error)
            raise

    def set_checks(
        self, *, ids: bool = True, begin_epoch: bool = True, predictions: bool = True
    ) -> Self:
        """Chooses which slips in a loop raise ValueError.

        They are labels passed as ids, several passes without `begin_epoch`, and an epoch in which a
        method that learns from predictions got none.
        """
        self._checks = (ids, begin_epoch, predictions)
        self._core.set_checks(*self._checks)
        return self

    def distribute(self, group: Any = None) -> Self:
        """Keeps the copies in a torch.distributed group alike.

        Each must then make as many training calls, updates and `begin_epoch`s as the others.
        """
        if self._gpu is None:
            self._on_host().track_changes()
        self._distributed, self._group = True, group
        return self

    def get_extra_state(self) -> Tensor:
        """A checkpoint, as bytes."""
        return torch.frombuffer(bytearray(self._on_host().save(host())), dtype=torch.uint8)

    def set_extra_state(self, state: Tensor) -> None:
        method = self._on_host()
        method.load(host(), state.cpu().numpy().tobytes())
        self._unshared = []
        self._move(method, self._gpu)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_distributed": False, "_group": None, "_gpu": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._follow_marker()

    def _make(self) -> None:
        self._core = core.HostMethod(self._kind, with_arrays(self._arguments))
        self._core.set_checks(*self._checks)
        self._unshared = []

    def _loss(self) -> core.Loss:
        return self._core.loss()

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        apply: Callable[..., Self] = super()._apply
        self._marker = fn(torch.empty(0, device=CPU) if self._marker is None else self._marker)
        self._follow_marker()
        return apply(fn, recurse)

    def _follow_marker(self) -> None:
        marker = self._marker
        gpu = marker.device if marker is not None and is_gpu(marker.device) else None
        if gpu != self._gpu:
            self._move(self._on_host(), gpu)

    def _move(self, method: core.HostMethod, gpu: torch.device | None) -> None:
        if gpu is None and self._distributed:
            method.track_changes()
            while self._unshared:
                member, tensors = self._unshared.pop(0)
                Batch(member, [tensor.cpu() for tensor in tensors]).teach(method, None)
        self._core = method if gpu is None else run_on(gpu, method.to_device)
        self._gpu = gpu

    def _on_host(self) -> core.HostMethod:
        """The state itself, or a copy of that on a GPU."""
        if isinstance(self._core, core.HostMethod):
            return self._core
        return run_on(self._gpu, self._core.to_host)

    def _tensor(self, member: Callable[[core.HostMethod], NDArray[np.number]]) -> Tensor:
        return torch.from_numpy(member(self._on_host()))

    def _evaluate(
        self,
        member: Callable[[object, core.Place, dict[str, Any]], None],
        logits: Logits,
        ids: Tensor,
        mixup: Mixup | None,
        divisor: float | None,
    ) -> Tensor:
        gpu = self._gpu
        ids = indices("ids", tensor_of(ids), gpu)
        try:
            return self._value(
                partial(member, capsule(ids)),
                gpu,
                heads_of(logits),
                {},
                mixup,
                divisor,
                lambda: run_on(gpu, self._core.freeze, capsule(ids)).evaluate,
            )
        except ValueError as error:
            if not self.training:
                error.add_note("For a validation batch, call validation_loss(logits, labels).")
            elif "begin_epoch" in str(error):
                error.add_note("Under Lightning, the callback candor.lightning.Epochs calls it.")
            raise

    def _learn(
        self, member: str, logits: Logits, ids: Tensor, features: Tensor | None = None
    ) -> None:
        tensors = [
            indices("ids", tensor_of(ids), self._gpu),
            placed(heads_of(logits)[0].detach(), self._gpu),
        ]
        if features is not None:
            tensors.append(
                tensor_of(features).detach().to(self._gpu or CPU, torch.float32).resolve_neg()
            )
        if self._distributed and self._gpu is not None:
            self._unshared.append(
                Batch(member, [t.clone(memory_format=torch.contiguous_format) for t in tensors])
            )
        else:
            Batch(member, tensors).teach(self._core, self._gpu)

    def _shared(self, work: Callable[[], T]) -> T:
        try:
            result = work()
        except Exception as error:
            self._share(error)
            raise
        self._share(None)
        return result

    def _share(self, error: Exception | None) -> None:
        if not self._distributed:
            return
        if self._gpu is None:
            share_changes(self._on_host(), self._group, error)
        else:
            batches, self._unshared = self._unshared, []
            share_batches(self._core, self._gpu, batches, self._group, error)
