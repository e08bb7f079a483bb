"""The true classes of the rows that a person has checked."""

import csv
import os
from collections import Counter
from typing import Any

from ._labels import Labels, numbers_of
from ._rows import BY_INDEX, row_values
from ._table import Table, texts_of
from ._values import list_of, named_columns


def answers_of(verified: Any, labels: Labels, classes: list[Any], index: Any) -> dict[str, Any]:
    """Pairs of a row and a class, or a table that the pipeline reads and checks itself."""
    if isinstance(verified, str | os.PathLike):
        return _table(str(verified), _columns_in(verified))
    named = None if isinstance(verified, dict) else named_columns(verified)
    if named and len(named) > 1:
        if index is not None and index.dtype.kind in "iuf" and "given" not in dict(named):
            raise ValueError(
                f"the rows of verified may be places or entries of the index: {BY_INDEX}"
            )
        return _table("verified", [(name, list_of("verified", column)) for name, column in named])
    if verified is None:
        return {"verified": []}

    given = row_values("verified", named[0][1] if named else verified, index, labels.samples)
    if len(given) == labels.samples and all(isinstance(value, bool) for _, value in given):
        raise ValueError(
            "verified must hold true classes, and not be a mask: pass y.where(mask) for the rows "
            "whose labels are right"
        )
    given = [(row, value) for row, value in given if not labels.is_gap(value)]
    given = [(row, labels.spellings.get(v, v) if isinstance(v, str) else v) for row, v in given]
    if index is not None and index.dtype.kind in "iu" and _fit_as_places(given, labels, index):
        raise ValueError(
            f"verified fits the labels only if its index holds places, and not entries of the "
            f"rows' index: {BY_INDEX}"
        )
    numbers = numbers_of("verified", [value for _, value in given], classes).tolist()
    pairs = sorted({(row, n) for (row, _), n in zip(given, numbers, strict=True)})
    if len({row for row, _ in pairs}) < len(pairs):
        raise ValueError("verified has two different answers for one row")
    return {"verified": pairs}


def _columns_in(path: str | os.PathLike[str]) -> list[tuple[Any, list[Any]]]:
    with open(path, newline="", encoding="utf-8-sig") as file:
        # A spreadsheet may have saved it with its locale's separator.
        separator = max(",;\t", key=file.readline().count)
        file.seek(0)
        lines = [line for line in csv.reader(file, delimiter=separator) if "".join(line).strip()]
    if not lines or any(len(line) != len(lines[0]) for line in lines):
        raise ValueError(f"{path} must start with its header, and have as many cells in each line")
    return [(name, cells) for name, *cells in zip(*lines, strict=True)]


def _fit_as_places(answers: list[tuple[int, Any]], labels: Labels, index: Any) -> bool:
    """Whether they agree with far more labels if their entries of the index are read as places."""
    given, count = set(zip(labels.rows, labels.values, strict=True)), len(answers)
    as_read = sum(answer in given for answer in answers)
    as_places = sum((index[row], value) in given for row, value in answers)
    sizes = Counter(value for _, value in given)
    by_chance = sum(sizes[value] for _, value in answers) / labels.samples
    return bool(as_places > max(as_read, by_chance) + 1.75 * count**0.5)


def _table(title: str, named: list[tuple[Any, list[Any]]]) -> dict[str, Any]:
    table = Table(title, [name for name, _ in named], [texts_of(cells) for _, cells in named], [])
    return {"verified": [], "answers": table.compiled() if table.rows else None}
