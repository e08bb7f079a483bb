"""A run of the trainer's pipeline, which `audit` and `ConsensusClassifier` share."""

import csv
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ._labels import Labels, names_of, numbers_of
from ._native import core
from ._predictors import CrossValidated
from ._progress import watched
from ._rows import row_values
from ._table import Table, table_of, texts_of
from ._values import array_of, is_missing, list_of, named_columns

# The pipeline's advice names the trainer's flags.
_KEYWORDS = {
    r"--date-order (\w+)": r'date_order="\1"',
    r"--(category|number)-column": r'kinds={column: "\1"}',
    r"--ignore-column": 'kinds={column: "id"}',
    r"--missing\b": "missing=[...]",
    r"examples/embed": "a pretrained encoder",
}


def in_keywords(message: str) -> str:
    for flag, keyword in _KEYWORDS.items():
        message = re.sub(flag, keyword, message)
    return message


@contextmanager
def advice_in_keywords() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if (message := in_keywords(str(error))) == str(error):
            raise
        raise ValueError(message) from None


def place_of(threads: int | None) -> core.Place:
    if threads is not None and threads < 1:
        raise ValueError(f"threads is {threads}, but must be at least 1, or None for all")
    return core.Place(threads or -1)


@dataclass
class Settings:
    missing: Collection[Any] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    epochs: int | None = None
    seed: int | None = None
    threads: int | None = None
    progress: bool = False


def classifiers_of(predictors: Any, x: Any, table: Table, seed: int | None) -> list[CrossValidated]:
    if predictors is None:
        return []
    many = predictors if isinstance(predictors, list | tuple) else [predictors]
    is_plain = len(table.axes) < 2 and table.holds_numbers_only()
    return [CrossValidated(one, as_rows(x), is_plain, seed or 0) for one in many]


def as_rows(x: Any) -> Any:
    """In a form that scikit-learn can take rows of."""
    return array_of(x) if hasattr(x, "detach") or isinstance(x, list | tuple) else x


def run(
    table: Table,
    labels: Labels,
    classes: list[Any],
    settings: Settings,
    *,
    index: Any = None,
    verified: Any = None,
    groups: Any = None,
    predictors: Sequence[Any] = (),
    **more: Any,
) -> dict[str, Any]:
    if settings.epochs is not None and settings.epochs < 1:
        raise ValueError(f"epochs is {settings.epochs}, but must be at least 1")
    missing = [settings.missing] if isinstance(settings.missing, str) else settings.missing
    arguments = {
        "labels": labels.numbered(classes),
        "classes": names_of(classes),
        "groups": None if groups is None else _groups_of(groups, table.rows),
        "predictors": list(predictors),
        "missing": None if missing is None else [str(mark) for mark in missing],
        "date_order": settings.date_order,
        "epochs": settings.epochs,
        "seed": settings.seed,
        **_answers_of(verified, labels, classes, index),
        **more,
    }
    columns, place = table.compiled(), place_of(settings.threads)
    with advice_in_keywords():
        return watched(
            lambda watch: core.audit(watch, place, columns, arguments), settings.progress
        )


def _groups_of(groups: Any, rows: int) -> core.Columns:
    cells, numbers = list_of("groups", groups), dict[Any, int]()
    if len(cells) != rows:
        raise ValueError(f"groups has {len(cells)} entries, but there are {rows} rows")
    ids = [
        np.nan if is_missing(c) or c == "" else numbers.setdefault(c, len(numbers)) for c in cells
    ]
    return table_of("groups", np.array(ids, np.float64)).compiled()


def _answers_of(verified: Any, labels: Labels, classes: list[Any], index: Any) -> dict[str, Any]:
    """The pipeline reads a table of answers itself, and checks that it is for these data."""
    if isinstance(verified, str | os.PathLike):
        with open(verified, newline="", encoding="utf-8-sig") as file:
            lines = [line for line in csv.reader(file) if line]
        if not lines or any(len(line) != len(lines[0]) for line in lines):
            raise ValueError(f"{verified} must be a CSV file with as many cells in each line")
        title, named = str(verified), [(name, cells) for name, *cells in zip(*lines, strict=True)]
    elif not isinstance(verified, dict) and (found := named_columns(verified)):
        title, named = "verified", [(name, list_of("verified", column)) for name, column in found]
    else:
        given = [] if verified is None else row_values("verified", verified, index, labels.samples)
        given = [(row, value) for row, value in given if not labels.is_gap(value)]
        numbers = numbers_of("verified", [value for _, value in given], classes).tolist()
        pairs = sorted({(row, n) for (row, _), n in zip(given, numbers, strict=True)})
        if len({row for row, _ in pairs}) < len(pairs):
            raise ValueError("verified has two different answers for one row")
        return {"verified": pairs}
    if not named[0][1]:
        return {"verified": []}
    table = Table(title, [name for name, _ in named], [texts_of(c) for _, c in named], [])
    return {"verified": [], "answers": table.compiled()}
