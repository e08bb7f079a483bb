"""Which row a user means."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._values import index_of, is_missing, list_of

BY_INDEX = "pass a Series such as pd.Series(answers, x.index[places])"


def compare_indexes(**named: Any) -> list[str]:
    """Warnings on the indexes of arguments that go row by row.

    Where two have the same entries in another order, pandas would match them by their entries and
    scikit-learn by their places. Neither is safe to assume.
    """
    indexed = [(name, values) for name, values in named.items() if hasattr(values, "iloc")]
    warnings = []
    for name, values in indexed[1:]:
        first, ours, theirs = indexed[0][0], indexed[0][1].index, values.index
        if len(ours) != len(theirs) or ours.equals(theirs):
            continue
        if set(ours) == set(theirs):
            raise ValueError(
                f"{name} has the index of {first} in another order: pass {name}.loc[{first}.index] "
                f"to match the rows by it, or {name}.to_numpy() to match them by their places"
            )
        warnings.append(
            f"{first} and {name} have different indexes. Their rows were matched by their places."
        )
    return warnings


def first_index(rows: int, *arguments: Any) -> Any:
    """The first index that has an entry for each row, or None."""
    indexes = map(index_of, arguments)
    return next((index for index in indexes if index is not None and len(index) == rows), None)


def places_of(name: str, keys: Sequence[Any], index: Any, rows: int) -> list[int]:
    """Of rows that are named by their entries in the `index`, or without one by their places."""
    if index is not None and not index.is_unique:
        raise ValueError(f"{name} names rows, but the index has some more than once: reset it")
    places = {key: n for n, key in enumerate(range(rows) if index is None else index)}
    for key in keys:
        if is_missing(key) or key not in places:
            known = f"rows count from 0 to {rows - 1}" if index is None else "the index lacks that"
            raise ValueError(f"{name} has the row {key!r}, but {known}")
    return [places[key] for key in keys]


def row_values(name: str, values: Any, index: Any, rows: int) -> list[tuple[int, Any]]:
    """Places and values, from a Series or a dict for some rows, or from an entry for each."""
    if hasattr(values, "iloc") and not (index is not None and index.equals(values.index)):
        places = places_of(name, values.index.tolist(), index, rows)
    elif isinstance(values, dict):
        keys, values = list(values), list(values.values())
        by_place = all(isinstance(key, int | np.integer) for key in keys)
        if keys and by_place and index is not None and index.dtype.kind in "iuf":
            raise ValueError(
                f"the keys of {name} may be the rows' places or entries of their index: {BY_INDEX}"
            )
        places = places_of(name, keys, None if by_place else index, rows)
    else:
        places = list(range(rows))
    cells = list_of(name, values)
    if len(cells) != len(places):
        raise ValueError(
            f"{name} has {len(cells)} entries for {rows} rows: pass a dict or a Series for some "
            "of them"
        )
    return list(zip(places, cells, strict=True))
