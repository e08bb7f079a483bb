"""Labels and votes of any type, as numbered classes."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._advice import advice_in_keywords
from ._native import core
from ._rows import places_of
from ._values import (
    array_of,
    index_of,
    is_list,
    is_missing,
    list_of,
    list_or_one,
    named_columns,
    plain,
    text_of,
)


@dataclass
class Labels:
    """An entry for each label or vote: its row, its value, and its count or its annotator."""

    title: str
    samples: int
    # The values that stand for no label, or None if the user has not said.
    unlabelled: Collection[Any] | None
    rows: list[int] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)
    counts: NDArray[np.int64] | None = None
    annotators: list[Any] | None = None
    # The classes in their order, if a table's columns give them.
    columns: list[Any] | None = None
    # What each name counts as, once `merge_spellings` has run.
    spellings: dict[str, str] = field(default_factory=dict)

    def is_gap(self, value: Any) -> bool:
        blank = isinstance(value, str) and not value.strip()
        return blank or is_missing(value) or value in (self.unlabelled or ())

    def add(self, row: int, cell: Any, annotator: Any = None) -> None:
        members = list_or_one(plain(cell))
        for value in members:
            if is_list(value) or isinstance(value, dict):
                raise TypeError(f"{self.title}: row {row} has {cell!r:.60}, which is no label")
            if not self.is_gap(value):
                self.rows.append(row)
                self.values.append(value)
                if self.annotators is not None:
                    self.annotators.append(annotator)

    def copies_among(self, x: Any) -> list[Any]:
        """The names of the columns that are just these labels, and would vouch for them."""

        def is_copy(column: Any, count: int) -> bool:
            rows = self.rows[:count]
            cells = list_of("x", column[: rows[-1] + 1])
            same = zip(rows, self.values, strict=False)
            return all(i < len(cells) and _is_same(cells[i], value) for i, value in same)

        columns = named_columns(x) or [] if self.rows and self.columns is None else []
        columns = [(name, getattr(column, "iloc", column)) for name, column in columns]
        return [name for name, own in columns if is_copy(own, 20) and is_copy(own, len(self.rows))]

    def merge_spellings(self) -> list[str]:
        """Takes blanks around a name, and slips of case, for its usual spelling. Returns notes."""
        names = Counter(value for value in self.values if isinstance(value, str))
        commonest: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for name, count in names.most_common():
            commonest.setdefault(name.strip(), name)
            counts[name.strip()] += count
        bare = list(counts)
        places = dict(zip(bare, core.usual_spellings(list(counts.items())), strict=True))
        usual = self.spellings = {name: commonest[bare[places[name.strip()]]] for name in names}
        self.values = [usual.get(value, value) for value in self.values]
        return [
            f"the label {name!r} counts as {own!r}" for name, own in usual.items() if own != name
        ]

    def classes(self) -> list[Any]:
        """Those that it has, in their order. It refuses any that may stand for no label."""
        classes = self.columns or in_order(self.values)
        if not classes:
            raise ValueError(f"{self.title} has no labelled row")
        for value in classes if self.unlabelled is None and self.columns is None else ():
            is_mark = isinstance(value, str) and core.looks_missing(text_of(value))
            if is_mark or (value in (-1, -100) and 0 in classes and value - 1 not in classes):
                raise ValueError(
                    f"{self.title} has {value!r}, which may be a class or a missing label: pass "
                    f"unlabelled=[{value!r}], or unlabelled=[] for a class"
                )
        if self.samples >= 20 and len(classes) > 0.9 * self.samples:
            raise ValueError(
                f"{self.title} has {len(classes)} different values in {self.samples} rows, so they "
                "are ids or measurements, and no classes"
            )
        return classes

    def numbered(self, classes: list[Any]) -> dict[str, Any]:
        numbers = numbers_of(self.title, self.values, classes)
        entries = {
            "samples": self.samples,
            "rows": np.array(self.rows, np.int64),
            "labels": numbers,
        }
        if self.annotators is None:
            return entries | {"counts": self.counts}
        names = self.annotator_order()
        return entries | {
            "annotators": numbers_of(self.title, self.annotators, names),
            "annotator_names": [text_of(name) for name in names],
        }

    def annotator_order(self) -> list[Any]:
        return sorted(dict.fromkeys(self.annotators or ()), key=text_of)


def _is_same(cell: Any, label: Any) -> bool:
    return text_of(cell) == text_of(label) or (isinstance(cell, int | float) and cell == label)


def in_order(values: Iterable[Any]) -> list[Any]:
    distinct = list(dict.fromkeys(values))
    try:
        return sorted(distinct)
    except TypeError:
        return sorted(distinct, key=lambda value: (type(value).__name__, str(value)))


def numbers_of(title: str, values: list[Any], classes: list[Any]) -> NDArray[np.int64]:
    numbers = {value: n for n, value in enumerate(classes)}
    try:
        return np.array([numbers[value] for value in values], np.int64)
    except KeyError as error:
        raise ValueError(
            f"{title} has {error.args[0]!r}, but the classes are {classes!r:.200}"
        ) from None


def names_of(classes: list[Any]) -> list[str]:
    """What the report calls them."""
    names = [text_of(value) for value in classes]
    return names if len(set(names)) == len(names) else [repr(value) for value in classes]


def read_labels(y: Any, unlabelled: Collection[Any] | None) -> Labels:
    """From a label or a list of candidates for each row, or from a column for each class."""
    named = None if isinstance(y, dict) else named_columns(y)
    if named is not None and len(named) > 1:
        counts = np.column_stack([array_of(column) for _, column in named])
        return _from_counts(counts, [name for name, _ in named])
    if named:
        y = named[0][1]
    elif getattr(y, "ndim", 1) > 1:
        y = array_of(y)
        if y.ndim > 2:
            raise ValueError(f"y has the shape {y.shape}, but must be N labels or an N x K table")
        if y.shape[1] > 1:
            return _from_counts(y, list(range(y.shape[1])))
    cells = list_of("y", y)
    labels = Labels("y", len(cells), unlabelled)
    for row, cell in enumerate(cells):
        labels.add(row, cell)
    if len(labels.rows) >= 2 * len(cells) and set(labels.values) == {0, 1}:
        raise ValueError(
            f"y has rows such as {cells[0]!r:.60}, but a list names its candidates; pass a mask "
            "with a column for each class as an array"
        )
    return labels


def _from_counts(counts: NDArray[Any], classes: list[Any]) -> Labels:
    if counts.dtype.kind not in "biuf" or not ((counts >= 0) & (counts % 1 == 0)).all():
        raise ValueError(
            "y has a column for each class, so it must hold 0 and 1 or whole numbers of votes; "
            "pass a column for each annotator as annotations"
        )
    names = [text_of(name) for name in classes]
    with advice_in_keywords():
        core.refuse_columns_of_votes(
            core.Columns("y", names, [*counts.T.astype(np.float32)], [], [])
        )
    rows, places = np.nonzero(counts)
    labels = Labels("y", len(counts), (), rows.tolist(), [classes[j] for j in places])
    labels.columns = classes
    if counts.max(initial=0) > 1:
        labels.counts = counts[rows, places].astype(np.int64)
    return labels


def vote_columns(annotations: Any, index: Any = None) -> list[Any] | None:
    """The rows, the annotators and the labels, if the table has a line for each vote."""
    named = named_columns(annotations) or []
    id_name = "" if index is None or index.name is None else text_of(index.name)
    found = core.vote_columns([text_of(name) for name, _ in named], id_name)
    return found and [list_of("annotations", named[j][1]) for j in found]


def read_votes(
    annotations: Any, index: Any, samples: int, unlabelled: Collection[Any] | None
) -> Labels:
    """From a line for each vote, or from a column for each annotator."""
    labels = Labels("annotations", samples, unlabelled, annotators=[])
    if columns := vote_columns(annotations, index):
        places = places_of("annotations", columns[0], index, samples)
        for row, annotator, cell in zip(places, *columns[1:], strict=True):
            if is_missing(annotator):
                raise ValueError(f"annotations has a vote on row {row} without an annotator")
            labels.add(row, cell, annotator)
        return labels
    named = named_columns(annotations)
    if named is None:
        is_nested = isinstance(annotations, list | tuple)
        table = np.array(annotations, object) if is_nested else array_of(annotations)
        if table.ndim != 2:
            raise ValueError("annotations must have a column for each annotator")
        named = list(enumerate(table.T))
    # A pivoted table lacks the rows that have no vote.
    is_part = len(named[0][1]) < samples and index_of(annotations) is not None
    keys = annotations.index.tolist() if is_part else []
    places = places_of("annotations", keys, index, samples) if is_part else list(range(samples))
    for annotator, column in named:
        cells = list_of("annotations", column)
        distinct = len({text_of(cell) for cell in cells})
        if len(cells) != len(places) or (len(cells) >= 20 and distinct > 0.9 * len(cells)):
            raise ValueError(
                f"annotations: the column {annotator!r} has {len(cells)} cells with {distinct} "
                f"values, and so is no annotator's labels for {samples} rows; a table with a line "
                "for each vote needs the columns row, annotator and label"
            )
        for row, cell in zip(places, cells, strict=True):
            labels.add(row, cell, annotator)
    return labels
