"""Candor's default method as a scikit-learn classifier."""

from collections.abc import Collection, Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets

# scikit-learn's stubs lack this function, and two methods of the base class.
from sklearn.utils.validation import (  # type: ignore[attr-defined]
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from ._advice import advice_in_keywords
from ._labels import read_labels
from ._native import core
from ._pipeline import Settings, classifiers_of, place_of, run
from ._predictors import as_rows
from ._sparse import Projection, is_wide_and_sparse
from ._table import Kind, Table, table_of
from ._values import index_of, is_missing, named_columns

__all__ = ["ConsensusClassifier"]


class ConsensusClassifier(ClassifierMixin, BaseEstimator):
    """Learns from labels of which some are wrong, as `candor-train` does.

    It takes arrays, sparse matrices and data frames with texts, categories and gaps. The options
    are those of `candor.audit`, where `random_state` is `seed` and `verbose` is `progress`.

    Attributes:
        classes_: In the order of `predict_proba`.
        label_scores_: The chance that each training row's label is wrong.
        noise_rate_: The estimated share of wrong labels.
        predictors_: The names of those whose scores were pooled.
    """

    def __init__(
        self,
        *,
        predictors: Any = None,
        kinds: Mapping[Any, Kind] | None = None,
        missing: Collection[Any] | None = None,
        date_order: Literal["dmy", "mdy", "ymd"] | None = None,
        epochs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.predictors = predictors
        self.kinds = kinds
        self.missing = missing
        self.date_order = date_order
        self.epochs = epochs
        self.random_state = random_state
        self.threads = threads
        self.verbose = verbose

    def fit(self, X: Any, y: Any, groups: Any = None, verified: Any = None) -> Self:
        """`groups` and `verified` are as in `candor.audit`."""
        rows = self._validated(X, reset=True)
        if isinstance(y, str):
            raise ValueError(f"y is {y!r}, but must be the labels, and X the other columns")
        if y is not None and any(is_missing(label) for label in np.asarray(y, object).flat):
            raise ValueError(
                "Input y contains NaN, but each row needs a label, unlike in candor.audit"
            )
        labels = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y"
        )
        check_consistent_length(rows, labels)
        check_classification_targets(labels)
        classes = np.unique(labels)
        if len(classes) < 2:
            raise ValueError("y has one class only, but 2 classes are needed")
        if isinstance(self.random_state, int | np.integer):
            seed = int(self.random_state)
        else:
            seed = int(check_random_state(self.random_state).randint(2**31))

        self._projection = Projection(rows, seed) if is_wide_and_sparse(rows) else None
        table = self._table_of(rows)
        table.declare(self.kinds or {})
        self._further = classifiers_of(self.predictors, rows, table, seed)
        found = run(
            table,
            read_labels(labels, ()),
            classes.tolist(),
            Settings(self.missing, self.date_order, self.epochs, seed, self.threads, self.verbose),
            index=index_of(X),
            verified=verified,
            groups=groups,
            predictors=self._further,
            wants_model=True,
        )
        self._file: bytes = found["file"]
        self._model = core.Model(self._file)
        self.classes_ = classes
        self.label_scores_: NDArray[np.float64] = found["score"]
        self.noise_rate_: float = found["noise_rate"]
        self.predictors_: list[str] = found["predictors"]
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float32]:
        """The chances of each row's true class."""
        check_is_fitted(self)
        rows = self._validated(X, reset=False)
        table = self._table_of(rows)
        with advice_in_keywords():
            return self._model.probabilities(
                place_of(self.threads),
                table.compiled(),
                lambda features: [own.score_new(rows, table, features) for own in self._further],
            )

    def predict(self, X: Any) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(1)
        return np.asarray(self.classes_[best])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()  # type: ignore[no-untyped-call]
        return {name: value for name, value in state.items() if name != "_model"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_file" in state:
            self._model = core.Model(self._file)

    def _validated(self, X: Any, reset: bool) -> Any:
        """A data frame stays as it is, with its columns' types."""
        if named_columns(X) is not None:
            validate_data(self, X, reset=reset, skip_check_array=True)
            return X
        options = {
            "accept_sparse": True,
            "dtype": None,
            "ensure_all_finite": False,
            "allow_nd": True,
        }
        return validate_data(self, as_rows(X), reset=reset, **options)

    def _table_of(self, rows: Any) -> Table:
        return table_of("X", self._projection(rows) if self._projection else rows)
