"""Candor under Hugging Face's Trainer."""

from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor
from torch.utils.data import DataLoader

from ._method import Method
from .data import WithIds

__all__ = ["Trainer"]

_STATE_FILE = "candor.pt"


class Trainer(transformers.Trainer):
    """Trains a classifier with `method`, which was made from the labels of `train_dataset`.

    It evaluates by the method's `validation_loss`, and keeps its state in each checkpoint.
    """

    def __init__(self, *arguments: Any, method: Method, **options: Any) -> None:
        if options.setdefault("compute_loss_func", self._loss) != self._loss:
            raise TypeError("the method is the loss, so there can be no compute_loss_func")
        super().__init__(*arguments, **options)
        self.method = method.to(self.args.device)
        if self.args.world_size > 1:
            method.distribute()
        self.add_callback(_Epochs(method))

    def get_train_dataloader(self) -> DataLoader[Any]:
        given = self.train_dataset
        if given is not None:
            self.train_dataset = _IdsAsLabels(given, self.method, key="labels")
        try:
            return super().get_train_dataloader()
        finally:
            self.train_dataset = given

    def _loss(self, outputs: Any, labels: Tensor, num_items_in_batch: Any = None) -> Tensor:
        logits = outputs if isinstance(outputs, Tensor) else outputs["logits"]
        if self.model is not None and self.model.training:
            value: Tensor = self.method.train()(logits, labels)
        else:
            value = self.method.validation_loss(logits, labels)
        # The batch may be one of several that make a step.
        return value if num_items_in_batch is None else value * len(labels) / num_items_in_batch

    def _save_optimizer_and_scheduler(self, output_dir: str) -> None:
        super()._save_optimizer_and_scheduler(output_dir)
        if self.args.should_save:
            torch.save(self.method.state_dict(), Path(output_dir, _STATE_FILE))

    def _load_optimizer_and_scheduler(self, checkpoint: str | None) -> None:
        super()._load_optimizer_and_scheduler(checkpoint)
        if checkpoint is not None:
            state = torch.load(Path(checkpoint, _STATE_FILE), "cpu", weights_only=True)
            self.method.load_state_dict(state)


class _IdsAsLabels(WithIds):
    """Under that name the ids pass every collator, and reach the loss and not the model."""

    def __getitem__(self, index: int) -> Any:
        item = super().__getitem__(index)
        return {name: value for name, value in item.items() if name not in ("label", "label_ids")}


class _Epochs(transformers.TrainerCallback):
    def __init__(self, method: Method) -> None:
        self.method = method

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        # A run that resumes within an epoch has begun that already.
        if (epoch := int(state.epoch)) == state.epoch:
            self.method.begin_epoch(epoch, state.num_train_epochs)
