"""A data set whose samples know their ids."""

from collections.abc import Mapping
from typing import Any

from torch.utils.data import Dataset, IterableDataset


class WithIds(Dataset[Any]):
    """Adds each sample's place in `dataset`, which is its id to a method.

    A tuple `(x, y)` becomes `(x, y, id)`, a dict gains the entry `key`, and any other `x` becomes
    `(x, id)`. So wrap the data set whose labels the method was made from, and not a part of it.
    """

    def __init__(self, dataset: Any, key: str = "ids") -> None:
        if isinstance(dataset, IterableDataset):
            raise TypeError(
                "the samples of an IterableDataset have no fixed places: let it yield each "
                "sample's number among the labels itself"
            )
        self.dataset, self.key = dataset, key

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, index: int) -> Any:
        index = range(len(self))[index]
        item = self.dataset[index]
        if isinstance(item, Mapping):
            return {**item, self.key: index}
        return (*item, index) if isinstance(item, tuple) else (item, index)
