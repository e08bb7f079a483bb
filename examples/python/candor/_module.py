"""What losses and methods have in common."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn

from ._bridge import Logits, core, heads_of, on_cpu
from .options import Mixup, Reducing


class Criterion(nn.Module):
    """Holds the compiled class `kind`, made from `arguments`."""

    class_weights: Tensor | None

    def __init__(self, kind: str, reducing: Reducing, **arguments: Any) -> None:
        super().__init__()
        if unknown := reducing.keys() - Reducing.__annotations__.keys():
            raise TypeError(f"{kind} got an unexpected keyword argument {min(unknown)!r}")
        self.reduction = reducing.get("reduction", "mean")
        self.ignore_label = reducing.get("ignore_label")
        self.register_buffer("class_weights", reducing.get("class_weights"))
        self._kind, self._arguments = kind, arguments
        self._core = self._make()

    def probabilities(self, logits: Tensor) -> Tensor:
        """What a network that is trained with this means by its (clean) logits. No gradient."""
        result: Tensor = self._core.probabilities(on_cpu(logits))
        return result.to(logits.device)

    def extra_repr(self) -> str:
        shown = self._arguments.items()
        return ", ".join(f"{k}={v!r}" for k, v in shown if not isinstance(v, Tensor))

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_core": self.get_extra_state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._core = self._make()
        self.set_extra_state(state["_core"])

    def _make(self) -> Any:
        return getattr(core, self._kind)(self._arguments)

    def _value(
        self,
        compute: Callable[[list[Tensor], dict[str, Any]], Tensor],
        logits: Logits,
        mixup: Mixup | None,
        **more: Any,
    ) -> Tensor:
        heads = heads_of(logits)
        more["partners"], more["mu"] = mixup or (None, None)
        more.update(
            reduction=self.reduction,
            ignore_label=self.ignore_label,
            class_weights=self.class_weights,
        )
        value = compute([on_cpu(head) for head in heads], {k: on_cpu(v) for k, v in more.items()})
        return value.to(heads[0].device)
