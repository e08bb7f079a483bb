"""What an audit finds."""

import html
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._labels import Labels
from ._values import categories_of, text_of

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor


class LabelAudit(NamedTuple):
    """`suspects` is all rows, the highest `score` first. The next four have an entry a row.

    So has `verdict`: "wrong", "doubtful" or "fine". On real noise `noise_rate` is usually too low,
    since mistakes between similar classes look like overlap. Read `doubtful_share` beside it.
    """

    suspects: "Tensor"
    score: "Tensor"
    suggested: "Tensor"
    probability: "Tensor"
    alternative: "Tensor"
    noise_rate: float
    disagreement: float
    transition: "Tensor"
    warnings: list[str]
    # A pickle of 1.0 lacks these.
    verdict: Sequence[str] = ()
    wrong_share: float = math.nan
    doubtful_share: float = math.nan


class Annotator(NamedTuple):
    """The estimated share of an annotator's votes that are right, with a 90% interval."""

    name: Any
    votes: int
    accuracy: float
    accuracy_low: float
    accuracy_high: float


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """What `audit` finds. Arrays go by the rows' order, and name rows by their places from 0.

    Attributes:
        score: The chance that a row's true class is not among its given labels.
        verdict: "wrong", "doubtful" or "fine". An unlabelled row is fine.
        suggested: A row's likeliest class, and `probability` the chance of that.
        alternative: The class that the doubt about a row points to, or None if it is fine.
        given: A row's label, a tuple of its candidates, or None. Of votes it is the majority.
        noise_rate: The estimated share of wrong labels. On real data it is usually too low, since
            mistakes between similar classes look like overlap.
        noise_rate_interval: A 90% interval for it, once the first rows `to_review` are verified.
        suspects: All rows, the highest score first.
        to_review: The rows that are not verified, in the order in which a person should check them.
        transition: The chance of each label (column) for each true class (row), of the `classes`.
        predictors: The names of those whose scores were pooled.
        annotators: The least accurate first.
        duplicates: The sets of copies and near copies whose labels disagree.
        conclusions: What was found, in plain sentences. `notes` say how the data were read.
        report: A page of HTML on which the rows can be reviewed.
    """

    score: NDArray[np.float64]
    verdict: NDArray[np.str_]
    suggested: NDArray[Any]
    probability: NDArray[np.float64]
    alternative: NDArray[Any]
    given: NDArray[Any]
    noise_rate: float
    noise_rate_interval: tuple[float, float] | None
    suspects: NDArray[np.int64]
    to_review: NDArray[np.int64]
    classes: NDArray[Any]
    transition: NDArray[np.float64]
    predictors: list[str]
    annotators: list[Annotator]
    duplicates: list[NDArray[np.int64]]
    conclusions: list[str]
    warnings: list[str]
    notes: list[str]
    report: str
    _index: Any = field(default=None)
    _dtype: Any = field(default=None)

    @property
    def cleaned(self) -> NDArray[Any]:
        """The labels of the trainer's cleaned.csv: a wrong or a verified row has its suggestion."""
        stays = np.zeros(len(self.score), bool)
        stays[self.to_review] = True
        return np.where(stays & (self.verdict != "wrong"), self.given, self.suggested)

    def to_frame(self) -> "pd.DataFrame":
        """A line for each row, with the index that the data had."""
        import pandas as pd

        names = ("given", "suggested", "score", "verdict", "probability", "alternative", "cleaned")
        frame = pd.DataFrame({name: getattr(self, name) for name in names}, self._index)
        if self._dtype is not None:
            labels = ("given", "suggested", "alternative", "cleaned")
            frame = frame.astype(dict.fromkeys(labels, self._dtype))
        return frame

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Writes the `report`, which needs no other file and no server."""
        pending = Path(f"{path}.{os.getpid()}.part")
        try:
            pending.write_text(self.report, encoding="utf-8")
            pending.replace(path)
        finally:
            pending.unlink(missing_ok=True)

    def __repr__(self) -> str:
        lines = self._top_suspects(5)
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        return "\n".join(self._sentences() + table)

    def _repr_html_(self) -> str:
        def cells(tag: str, texts: Sequence[str]) -> str:
            return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

        lines = enumerate(self._top_suspects(10))
        table = "".join(f"<tr>{cells('td' if n else 'th', line)}</tr>" for n, line in lines)
        return f"<div>{cells('p', self._sentences())}<table>{table}</table></div>"

    def _sentences(self) -> list[str]:
        return [
            f"An audit of {len(self.score)} rows in {len(self.classes)} classes, "
            f"by {', '.join(self.predictors)}.",
            *self.conclusions,
            *(f"Warning: {warning}" for warning in self.warnings),
        ]

    def _top_suspects(self, count: int) -> list[list[str]]:
        lines = [
            [
                *(
                    text_of(value)[:40]
                    for value in (
                        row if self._index is None else self._index[row],
                        self.given[row],
                        self.suggested[row],
                    )
                ),
                f"{self.score[row]:.3f}",
                str(self.verdict[row]),
            ]
            for row in self.suspects[:count]
            if self.verdict[row] != "fine"
        ]
        return [["row", "given", "suggested", "score", "verdict"], *lines] if lines else []


def audit_of(
    fields: dict[str, Any], labels: Labels, classes: list[Any], index: Any, y: Any
) -> Audit:
    """The compiled module's findings in the user's own values."""
    is_numeric = {type(value) for value in classes} in ({int}, {float}, {bool})
    values = np.array(classes) if is_numeric else np.fromiter(classes, object)
    given, has_sets = values[fields["given"]], False
    if (several := fields["given"] < 0).any():
        sets: dict[int, dict[Any, None]] = {int(row): {} for row in np.flatnonzero(several)}
        for row, value in zip(labels.rows, labels.values, strict=True):
            sets.get(row, {})[value] = None
        given, has_sets = given.astype(object), any(sets.values())
        for row, members in sets.items():
            given[row] = tuple(members) or None
    verdict = np.array(fields["verdict"])
    alternative = np.fromiter(classes, object)[fields["alternative"]]
    alternative[verdict == "fine"] = None
    low, high = fields["noise_rate_interval"]
    annotators = labels.annotator_order()
    return Audit(
        **{name: fields[name] for name in _AS_FOUND},
        verdict=verdict,
        alternative=alternative,
        suggested=values[fields["suggested"]],
        given=given,
        noise_rate_interval=None if low is None else (low, high),
        classes=values,
        annotators=[Annotator(annotators[n], *rest) for n, *rest in fields["annotators"]],
        report=fields["file"].decode(errors="replace"),
        _index=index,
        _dtype=y.dtype if not has_sets and set(classes) <= set(categories_of(y)) else None,
    )


_AS_FOUND = (
    *("score", "probability", "noise_rate", "suspects", "to_review", "transition"),
    *("predictors", "duplicates", "conclusions", "warnings", "notes"),
)
