"""Candor under Lightning."""

import math
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer

from ._method import Method
from .losses import Loss

__all__ = ["Epochs"]


class Epochs(Callback):
    """Calls `begin_epoch` of each loss and method in the module, and `distribute` under DDP."""

    def __init__(self) -> None:
        self._begun = -1

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        for module in pl_module.modules():
            if isinstance(module, Method) and trainer.world_size > 1:
                module.distribute()

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # A run that resumes within an epoch has begun that already.
        if trainer.current_epoch == self._begun and trainer.global_step > 0:
            return
        self._begun = trainer.current_epoch
        epochs = max(_epochs_of(trainer), self._begun + 1)
        for module in pl_module.modules():
            if isinstance(module, Loss | Method):
                module.begin_epoch(self._begun, epochs)

    def state_dict(self) -> dict[str, Any]:
        return {"begun": self._begun}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._begun = state_dict["begun"]


def _epochs_of(trainer: Trainer) -> int:
    limits = [trainer.max_epochs] if trainer.max_epochs and trainer.max_epochs > 0 else []
    if trainer.max_steps > 0 and math.isfinite(trainer.num_training_batches):
        steps = math.ceil(trainer.num_training_batches / trainer.accumulate_grad_batches)
        limits.append(math.ceil(trainer.max_steps / steps))
    if not limits:
        raise ValueError("Candor's schedules need the number of epochs: set max_epochs")
    return min(limits)
