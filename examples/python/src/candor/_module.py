"""What losses and methods have in common."""

from collections.abc import Callable
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from ._autograd import Kernel, evaluate, evaluate_usual
from ._devices import gpu_of, placed, run_on
from ._native import core
from ._tensors import Logits, capsule, heads_of, indices
from .options import Mixup, Reducing


class Criterion(nn.Module):
    """Holds the library's loss or method `kind`, made from `arguments`.

    An option that is None has the library's default.
    """

    class_weights: Tensor | None
    _heads: ClassVar[int] = 1

    def __init__(self, kind: str, reducing: Reducing, **arguments: Any) -> None:
        super().__init__()
        if unknown := reducing.keys() - Reducing.__annotations__.keys():
            raise TypeError(f"{kind} got an unexpected keyword argument {min(unknown)!r}")
        self.reduction = reducing.get("reduction", "mean")
        self.ignore_label = reducing.get("ignore_label")
        self.register_buffer("class_weights", reducing.get("class_weights"))
        self._kind, self._arguments = kind, arguments
        self._make()

    def probabilities(self, logits: Tensor) -> Tensor:
        """What a network that is trained with this means by its (clean) logits. No gradient."""
        return self._log_probabilities(logits).exp_()

    def validation_loss(self, logits: Logits, labels: Tensor) -> Tensor:
        """The mean cross-entropy of the `probabilities`, for rows that it is not trained on.

        It takes their labels and no ids, changes nothing, and has no gradient. The labels should be
        right: on noisy ones it favours a network that has learned the noise, so compare accuracy.
        """
        log_p = self._log_probabilities(heads_of(logits)[0])
        ignored = -100 if self.ignore_label is None else self.ignore_label
        labels = indices("labels", labels, log_p.device)
        return functional.nll_loss(log_p, labels, ignore_index=ignored)

    def extra_repr(self) -> str:
        shown = self._arguments.items()
        return ", ".join(f"{k}={v!r}" for k, v in shown if not isinstance(v, Tensor | None))

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_core": self.get_extra_state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._make()
        self.set_extra_state(state["_core"])

    def _make(self) -> None:
        raise NotImplementedError

    def _loss(self) -> core.Loss:
        raise NotImplementedError

    def _log_probabilities(self, logits: Tensor) -> Tensor:
        gpu = gpu_of(logits)
        rows = placed(logits.detach(), gpu)
        result = torch.empty_like(rows)
        run_on(gpu, self._loss().log_probabilities, capsule(rows), capsule(result))
        return result.to(logits.device)

    def _value(
        self,
        kernel: Kernel,
        gpu: torch.device | None,
        heads: list[Tensor],
        tensors: dict[str, Tensor],
        mixup: Mixup | None,
        divisor: float | None,
        frozen: Callable[[], Kernel] | None = None,
    ) -> Tensor:
        if len(heads) != self._heads:
            wanted = "one tensor" if self._heads == 1 else "a pair: (clean, noisy)"
            raise TypeError(f"logits must be {wanted}")
        options: dict[str, Any] = {}
        if self.reduction != "mean":
            options["reduction"] = self.reduction
        if self.ignore_label is not None:
            options["ignore_label"] = self.ignore_label
        if divisor is not None:
            options["divisor"] = float(divisor)
        if mixup is not None:
            tensors["partners"], options["mu"] = mixup
        # As an attribute, a buffer takes a microsecond to find.
        if (class_weights := self._buffers["class_weights"]) is not None:
            tensors["class_weights"] = class_weights
        first, labels = heads[0], tensors.get("labels")
        has_extras = options or len(tensors) > (0 if labels is None else 1)
        if gpu is None and len(heads) == 1 and not has_extras:
            value = evaluate_usual(kernel, first, labels)
            if value is not None:
                return value
        heads[0] = placed(first, gpu)
        if len(heads) == 2:
            heads[1] = placed(heads[1], gpu)
        value = evaluate(kernel, gpu, heads, tensors, options, frozen)
        return value if first.is_cpu else value.to(first.device)
