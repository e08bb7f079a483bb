"""Which row a user means."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._values import index_of, is_missing, list_of


def common_index(**named: Any) -> Any:
    """The first index among arguments that go row by row, or None.

    Where two have the same entries in another order, pandas would match them by their entries and
    scikit-learn by their places. Neither is safe to assume.
    """
    indexed = [(name, values) for name, values in named.items() if hasattr(values, "iloc")]
    for name, values in indexed[1:]:
        first, ours, theirs = indexed[0][0], indexed[0][1].index, values.index
        if len(ours) == len(theirs) and not ours.equals(theirs) and set(ours) == set(theirs):
            raise ValueError(
                f"{name} has the index of {first} in another order: pass {name}.loc[{first}.index] "
                f"to match the rows by it, or {name}.to_numpy() to match them by their places"
            )
    return next((i for _, values in indexed if (i := index_of(values)) is not None), None)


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
                f"the keys of {name} may be the rows' places or entries of their index: pass a "
                "Series that has entries of the index as its own"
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
