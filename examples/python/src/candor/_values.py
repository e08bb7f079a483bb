"""The containers and cells of NumPy, pandas, Polars, Arrow and PyTorch, without importing them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


def is_missing(value: object) -> bool:
    try:
        return value is None or value is np.ma.masked or bool(value != value)
    except TypeError:  # pandas's NA is neither equal to itself nor not.
        return True


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple | set | frozenset) or getattr(value, "ndim", 0) > 0


def is_categorical(column: Any) -> bool:
    kind = str(getattr(column, "dtype", getattr(column, "type", "")))
    return kind.lower().startswith(("categor", "enum", "dictionary"))


def array_of(values: Any) -> NDArray[Any]:
    """A masked entry becomes NaN or None."""
    if hasattr(values, "detach"):
        tensor = values.detach().cpu().to_dense()
        is_half = tensor.is_floating_point() and tensor.element_size() < 4
        values = (tensor.float() if is_half else tensor).numpy()
    elif hasattr(values, "toarray"):
        values = values.toarray()
    elif np.ma.is_masked(values):
        gap = np.nan if values.dtype.kind in "biuf" else np.array(None)
        values = np.where(values.mask, gap, values.data)
    elif isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        values = [array_of(row) for row in values]
    elif isinstance(values, list | tuple) and any(isinstance(value, str) for value in values):
        # NumPy would turn a NaN among texts into a text, and pad all to the longest.
        return np.array(values, object)
    return np.asarray(values)


def list_of(name: str, column: Any) -> list[Any]:
    """A column's cells as Python's own values, which keeps whole numbers whole beside gaps."""
    if isinstance(column, str | bytes | Mapping | set) or not isinstance(column, Iterable):
        raise TypeError(f"{name} must have an entry for each row, and not be {column!r:.60}")
    if isinstance(column, np.ndarray) and column.dtype.kind in "mM":
        return list(column)
    for member in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, member):
            return list(getattr(column, member)())
    return [plain(cell) for cell in column]


def plain(value: Any) -> Any:
    """A scalar of NumPy or PyTorch as Python's."""
    is_scalar = getattr(value, "ndim", None) == 0 and not is_missing(value)
    return (
        value.item()
        if is_scalar and not isinstance(value, np.datetime64 | np.timedelta64)
        else value
    )


def named_columns(table: Any) -> list[tuple[Any, Any]] | None:
    """The columns of a data frame, a dict or a list of records, or None for anything else."""
    if hasattr(table, "toarray"):  # SciPy's dok_array is a dict.
        return None
    if isinstance(table, Mapping) or (hasattr(table, "iloc") and table.ndim == 2):
        return list(table.items())
    if hasattr(table, "get_columns"):
        return [(column.name, column) for column in table.get_columns()]
    if hasattr(table, "column_names"):
        return [(name, table[name]) for name in table.column_names]
    if isinstance(table, np.ndarray) and table.dtype.names:
        return [(name, table[name]) for name in table.dtype.names]
    if isinstance(table, list) and table and all(isinstance(row, Mapping) for row in table):
        names = dict.fromkeys(name for row in table for name in row)
        return [(name, [row.get(name) for row in table]) for name in names]
    return None


def without_columns(table: Any, names: list[Any]) -> Any:
    """A data frame stays one of its kind."""
    if not names:
        return table
    if hasattr(table, "iloc"):
        return table.drop(columns=names)
    if hasattr(table, "drop"):
        return table.drop(names)
    return {name: column for name, column in named_columns(table) or () if name not in names}


def categories_of(column: Any) -> list[Any]:
    """Those of a categorical of pandas, in their order."""
    return (
        list(column.dtype.categories)
        if hasattr(getattr(column, "cat", column), "codes") and is_categorical(column)
        else []
    )


def list_or_one(values: Any) -> list[Any]:
    return [plain(value) for value in values] if is_list(values) else [values]


def index_of(values: Any) -> Any:
    """The index of a pandas object, unless it only counts the rows from 0."""
    if not hasattr(values, "iloc"):
        return None
    index = values.index
    counts = index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))
    return None if counts else index


def text_of(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return text.encode(errors="replace").decode()
