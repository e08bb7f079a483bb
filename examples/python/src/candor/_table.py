"""Arrays, tensors and data frames as the pipeline's columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._native import core
from ._values import array_of, is_categorical, is_list, is_missing, named_columns, text_of

Kind: TypeAlias = Literal["number", "boolean", "date", "category", "text", "id"]
Cells: TypeAlias = NDArray[Any] | list[bytes]


@dataclass
class Table:
    """It has no `names` if it is an array. `axes` are a row's, if that is an image."""

    title: str
    names: list[Any]
    columns: list[Cells]
    kinds: list[Kind | None]
    axes: tuple[int, ...] = field(default=())

    @property
    def rows(self) -> int:
        return len(self.columns[0])

    def numbers(self) -> NDArray[Any] | None:
        """Its cells as a matrix, if all are plain numbers."""
        arrays = [cells for cells in self.columns if isinstance(cells, np.ndarray)]
        return (
            np.column_stack(arrays)
            if len(arrays) == len(self.columns) and not any(self.kinds)
            else None
        )

    def declare(self, kinds: Mapping[Any, Kind]) -> None:
        names = self.names or range(len(self.columns))
        for name, kind in kinds.items():
            if name not in names:
                raise ValueError(f"kinds names the column {name!r}, which {self.title} lacks")
            self.kinds[names.index(name)] = kind

    def show_index(self, index: Any) -> None:
        """Adds the user's index as ids, so that the report names the rows by it."""
        if self.names and index is not None:
            taken = {text_of(name).lower() for name in self.names}
            title = "row index" if index.name is None else text_of(index.name)
            self.names.insert(0, "pandas index" if title.lower() in taken else title)
            self.columns.insert(0, texts_of(index))
            self.kinds.insert(0, "id")

    def compiled(self) -> core.Columns:
        names = [text_of(name) for name in self.names]
        return core.Columns(self.title, names, self.columns, self.kinds, self.axes)


def table_of(title: str, values: Any) -> Table:
    if isinstance(values, str | bytes) or hasattr(values, "__fspath__"):
        raise TypeError(f"{title} must be the data, and not a file's name: read it first")
    if (named := named_columns(values)) is not None:
        names = [name for name, _ in named]
        arrays = [array_of(column) for _, column in named]
        kinds = [_kind_of(own, array) for (_, own), array in zip(named, arrays, strict=True)]
        cells = [_cells_of(title, *column) for column in zip(names, arrays, strict=True)]
        table = Table(title, [] if names == list(range(len(names))) else names, cells, kinds)
    else:
        array = array_of(values)
        if array.ndim == 0:
            raise TypeError(f"{title} must be an array or a table, not {type(values).__name__}")
        flat = array.reshape(len(array), int(np.prod(array.shape[1:])))
        cells = [_cells_of(title, j, column) for j, column in enumerate(flat.T)]
        table = Table(title, [], cells, [_kind_of(values, array)] * len(cells), array.shape[1:])
    if not table.columns or table.rows == 0:
        raise ValueError(f"{title} has no {'rows' if table.columns else 'columns'}")
    return table


def texts_of(values: Any) -> list[bytes]:
    return [b"" if is_missing(value) else text_of(value).encode() for value in values]


def _kind_of(column: Any, array: NDArray[Any]) -> Kind | None:
    if is_categorical(column):
        return "category"
    return "date" if array.dtype.kind == "M" else None


def _cells_of(title: str, name: Any, array: NDArray[Any]) -> Cells:
    kind = array.dtype.kind
    if array.ndim > 1 or (kind == "O" and any(is_list(v) or isinstance(v, dict) for v in array)):
        raise TypeError(
            f"{title}: the column {name!r} holds lists or dicts, but a cell must be one number or "
            "text; give each entry of a vector a column of its own"
        )
    if kind == "c":
        raise ValueError(f"{title}: the column {name!r} holds complex numbers")
    if kind == "M":
        return texts_of(np.datetime_as_string(array, "s"))
    if kind == "m":
        return np.asarray(array / np.timedelta64(1, "s"))
    if kind not in "biuf":
        return texts_of(v.total_seconds() if isinstance(v, timedelta) else v for v in array)
    if array.dtype in (np.float32, np.uint8):
        return np.require(array, requirements="A")
    return np.require(array, np.float32 if array.itemsize < 4 else np.float64, "A")
