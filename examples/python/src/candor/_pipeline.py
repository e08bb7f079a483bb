"""A run of the trainer's pipeline, which `audit` and `ConsensusClassifier` share."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np

from ._advice import advice_in_keywords
from ._answers import answers_of
from ._labels import Labels, names_of
from ._native import core
from ._predictors import CrossValidated
from ._progress import LongCall
from ._table import Table, table_of
from ._values import is_missing, list_of, list_or_one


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
    return [CrossValidated(one, x, table, seed or 0) for one in many]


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
    call = LongCall(settings.progress)
    arguments = {
        "labels": labels.numbered(classes),
        "classes": names_of(classes),
        "groups": None if groups is None else _groups_of(groups, table.rows),
        "predictors": [
            SimpleNamespace(name=own.name, score=call.on_callers_thread(own.score))
            for own in predictors
        ],
        "missing": None if settings.missing is None else [*map(str, list_or_one(settings.missing))],
        "date_order": settings.date_order,
        "epochs": settings.epochs,
        "seed": settings.seed,
        **answers_of(verified, labels, classes, index),
        **more,
    }
    columns, place = table.compiled(), place_of(settings.threads)
    with advice_in_keywords():
        return call.run(lambda watch: core.audit(watch, place, columns, arguments))


def _groups_of(groups: Any, rows: int) -> core.Columns:
    cells, numbers = list_of("groups", groups), dict[Any, int]()
    if len(cells) != rows:
        raise ValueError(f"groups has {len(cells)} entries, but there are {rows} rows")
    ids = [
        np.nan if is_missing(c) or c == "" else numbers.setdefault(c, len(numbers)) for c in cells
    ]
    return table_of("groups", np.array(ids, np.float64)).compiled()
