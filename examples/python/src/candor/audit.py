"""One call that finds the wrong labels."""

from collections.abc import Collection, Mapping
from typing import Any, Literal

import numpy as np

from ._advice import in_keywords
from ._labels import Labels, numbers_of, read_labels, read_votes, vote_columns
from ._pipeline import Settings, classifiers_of, run
from ._predictors import Floats, GivenProbabilities
from ._rows import compare_indexes, first_index
from ._sparse import DIRECTIONS, Projection, is_wide_and_sparse
from ._table import Kind, table_of
from ._values import (
    array_of,
    categories_of,
    index_of,
    list_of,
    list_or_one,
    named_columns,
    text_of,
    without_columns,
)
from .results import Audit, LabelAudit, audit_of

# Pickles of 1.0 look for LabelAudit here.
__all__ = ["LabelAudit", "audit"]


def audit(
    x: Any = None,
    y: Any = None,
    *,
    probabilities: Any = None,
    classes: Any = None,
    verified: Any = None,
    annotations: Any = None,
    groups: Any = None,
    predictors: Any = None,
    unlabelled: Any = None,
    kinds: Mapping[Any, Kind] | None = None,
    missing: Collection[Any] | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> Audit:
    """Finds which labels are wrong, as `candor-train` does.

    Args:
        x: The rows: an array, a tensor, a sparse matrix, or a data frame with columns of any type.
        y: Each row's label, of any type, or the name of that column of `x`. A missing value is an
            unlabelled row, and a list is a set of candidates.
        probabilities: In place of `x` or beside it, N x K probabilities from cross-validation.
        classes: The classes of those K columns. By default they are the sorted labels.
        verified: The true classes of the rows that a person has checked: a Series, a dict, or the
            `answers.csv` that the report saves.
        annotations: In place of `y`, a column for each annotator, or a line for each vote with the
            columns `row`, `annotator` and `label`.
        groups: Each row's group, such as its patient, or the name of that column of `x`. Rows of
            one group do not vouch for each other.
        predictors: scikit-learn classifiers that are to join the pool.
        unlabelled: Values that stand for no label, such as -1.
        kinds: What some columns hold, whatever they look like, such as `{"zip": "category"}`.
        missing: Values of `x` that stand for a gap, such as -999.
        date_order: For dates in text that do not show theirs.
        epochs: How long the network is trained. By default that follows from the number of rows.
        seed: The same seed gives the same result on any number of threads.
        threads: By default, one for each core.
        progress: Whether a long run prints a line now and then to standard error.
    """
    if y is None and annotations is None and probabilities is not None:
        x, y = None, x
    if x is None and probabilities is None:
        raise TypeError("audit needs the rows as x, or their probabilities")
    if (y is None) == (annotations is None):
        raise TypeError("audit needs either the labels as y, or annotations")
    if x is None and predictors:
        raise TypeError("predictors need the rows as x")

    named = [name for name in (y, groups) if isinstance(name, str)]
    y, groups = _column_of(x, "y", y), _column_of(x, "groups", groups)
    by_line = annotations is not None and vote_columns(annotations, index_of(x))
    wide = None if by_line else annotations
    warnings = compare_indexes(
        x=x, y=y, probabilities=probabilities, annotations=wide, groups=groups
    )
    unlabelled = None if unlabelled is None else list_or_one(unlabelled)
    labels = None if y is None else read_labels(y, unlabelled)

    copies = labels.copies_among(x) if labels else []
    notes = [f"the column {name!r} holds the labels, and is no feature" for name in copies]
    x = without_columns(x, list(dict.fromkeys(named + copies)))
    if x is None:
        table = table_of("probabilities", probabilities)
    elif is_wide_and_sparse(x):
        table = table_of("x", Projection(x, seed or 0)(x))
        notes.append(f"the sparse columns are projected onto up to {DIRECTIONS} directions")
    else:
        table = table_of("x", x)
    table.declare(kinds or {})
    index = first_index(table.rows, x, y, probabilities, wide)
    labels = labels or read_votes(annotations, index, table.rows, unlabelled)
    if labels.samples != table.rows:
        raise ValueError(f"y has {labels.samples} rows, but {table.title} has {table.rows}")

    if classes is None and probabilities is None and labels.columns is None:
        notes += labels.merge_spellings()

    pool: list[Any] = classifiers_of(predictors, x, table, seed)
    order = labels.classes() if classes is None else list_of("classes", classes)
    if len(set(order)) < len(order):
        raise ValueError("classes names a class twice")
    warnings += _warn_of_case(order)
    given = None
    if probabilities is not None:
        given = _checked(probabilities, table.rows)
        order = _named_classes(probabilities, order) or (
            order
            if classes is not None
            else _classes_by_order(probabilities, given.shape[1], order, y)
        )
        if len(order) != given.shape[1]:
            raise ValueError(
                f"probabilities has {given.shape[1]} columns, but there are {len(order)} classes: "
                "pass the columns' classes as classes"
            )
        warnings += _warn_of_leak(given, labels, order)
        if x is None:
            table.names = [f"P({text_of(value)})" for value in order]
        else:
            pool.append(GivenProbabilities(given))
    table.show_index(index)

    fields = run(
        table,
        labels,
        order,
        Settings(missing, date_order, epochs, seed, threads, progress),
        index=index,
        verified=verified,
        groups=groups,
        predictors=pool,
        probabilities=given if x is None else None,
    )
    fields["notes"] = notes + [in_keywords(note) for note in fields["notes"]]
    fields["warnings"] = warnings + [in_keywords(warning) for warning in fields["warnings"]]
    return audit_of(fields, labels, order, index, y)


def _column_of(x: Any, name: str, value: Any) -> Any:
    """`value`, or the column that it names."""
    if not isinstance(value, str):
        return value
    columns = dict(named_columns(x) or ())
    if value not in columns:
        raise ValueError(f"{name} is {value!r}, but x has no such column")
    return columns[value]


def _checked(probabilities: Any, rows: int) -> Floats:
    table = np.ascontiguousarray(array_of(probabilities), np.float32)
    if table.ndim != 2 or len(table) != rows:
        raise ValueError(f"probabilities has the shape {table.shape}, but must be {rows} x K")
    unsound = ~((table >= 0).all(1) & (np.abs(table.sum(1) - 1) < 0.05))
    if unsound.any():
        raise ValueError(
            f"row {unsound.argmax()} of probabilities must be at least 0 and sum to 1; "
            "logits need a softmax first"
        )
    return table


def _warn_of_case(classes: list[Any]) -> list[str]:
    first: dict[str, str] = {}
    return [
        f"{first[name.casefold()]!r} and {name!r} differ only in case, and count as two classes. "
        "If they are one, spell them alike."
        for name in classes
        if isinstance(name, str)
        and len(name) > 2
        and first.setdefault(name.casefold(), name) != name
    ]


def _warn_of_leak(probabilities: Floats, labels: Labels, classes: list[Any]) -> list[str]:
    numbers = numbers_of(labels.title, labels.values, classes)
    repeated = (probabilities.argmax(1)[labels.rows] == numbers).mean()
    if repeated < 0.995:
        return []
    return [
        f"The probabilities repeat {repeated:.1%} of the labels. If their model was trained on "
        "these rows, they hide the wrong labels: take them from cross-validation."
    ]


def _named_classes(probabilities: Any, classes: list[Any]) -> list[Any] | None:
    """Those of a data frame's columns, if their names hold all the `classes`."""
    names = [name for name, _ in named_columns(probabilities) or ()]
    by_text = {text_of(value): value for value in classes}
    if names == list(range(len(names))) or not by_text.keys() <= set(map(text_of, names)):
        return None
    return [by_text.get(text_of(name), name) for name in names]


def _classes_by_order(probabilities: Any, count: int, seen: list[Any], y: Any) -> list[Any]:
    names = [name for name, _ in named_columns(probabilities) or ()]
    if names != list(range(len(names))):
        raise ValueError(
            f"the columns of probabilities are {names!r:.100}, but the labels are {seen!r:.100}: "
            "pass the columns' classes as classes"
        )
    categories = categories_of(y) or seen
    if [value for value in categories if value in seen] != seen:
        raise ValueError(
            "the columns of probabilities may follow the sorted labels or y's categories, which "
            "differ: pass the columns' classes as classes"
        )
    is_numbered = len(seen) < count and set(seen) <= set(range(count))
    return list(range(count)) if is_numbered else seen
