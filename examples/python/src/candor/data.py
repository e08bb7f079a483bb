"""A data set whose samples know their ids."""

import operator
import warnings
from collections.abc import Mapping
from typing import Any

from torch import Tensor
from torch.utils.data import Dataset, IterableDataset

from ._method import Method


class WithIds(Dataset[Any]):
    """Adds each sample's place in `dataset`, which is its id to a method.

    A tuple `(x, y)` becomes `(x, y, id)`, a dict gains the entry `key`, and any other `x` becomes
    `(x, id)`. The method must be made from the labels of just these samples, in this order. Pass it
    as `method` to have that checked.
    """

    def __init__(self, dataset: Any, method: Method | None = None, *, key: str = "ids") -> None:
        if isinstance(dataset, IterableDataset):
            raise TypeError(
                "the samples of an IterableDataset have no fixed places: let it yield each "
                "sample's number among the labels itself"
            )
        self.dataset, self.key = dataset, key
        if method is not None:
            _check_same_samples(dataset, method.labels)

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, index: int) -> Any:
        index = range(len(self))[index]
        item = self.dataset[index]
        if isinstance(item, Mapping):
            return {**item, self.key: index}
        return (*item, index) if isinstance(item, tuple) else (item, index)


def _check_same_samples(dataset: Any, labels: Tensor) -> None:
    advice = "make the method after any split or shuffle, from that data set's own samples"
    if len(dataset) != len(labels):
        raise ValueError(
            f"the data set has {len(dataset)} samples, but the method has {len(labels)}: {advice}"
        )
    places = range(0, len(labels) if labels.dim() == 1 else 0, len(labels) // 32 + 1)
    found = [
        (label, int(labels[i])) for i in places if (label := _label_of(dataset[i])) is not None
    ]
    # It is no error, since an experiment may add noise to the method's labels alone.
    if differ := sum(theirs != ours for theirs, ours in found):
        warnings.warn(
            f"{differ} of {len(found)} samples have another label in the data set than in the "
            f"method. If they are in another order, it will learn nothing: {advice}",
            stacklevel=3,
        )


def _label_of(item: Any) -> int | None:
    try:
        is_named = isinstance(item, Mapping)
        return operator.index(item.get("label", item.get("labels")) if is_named else item[1])
    except (TypeError, IndexError):
        return None
