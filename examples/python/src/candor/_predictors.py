"""scikit-learn's classifiers, and given probabilities, as out-of-sample predictors in the pool."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._table import Table
from ._values import array_of

Floats: TypeAlias = NDArray[np.float32]

# A forest's or a neighbour vote's probability is often just 0, which is no certainty.
FLOOR = 1e-3


def _log_ratios(probabilities: NDArray[Any], shares: NDArray[Any]) -> Floats:
    return np.asarray(np.log(probabilities + FLOOR) - np.log(shares + FLOOR), np.float32)


def as_rows(x: Any) -> Any:
    """In a form that scikit-learn can take rows of."""
    return array_of(x) if hasattr(x, "detach") or isinstance(x, list | tuple) else x


def _rows_of(inputs: Any, features: Floats, rows: NDArray[np.int64]) -> Any:
    from sklearn.utils import _safe_indexing  # type: ignore[attr-defined]

    return _safe_indexing(features if inputs is None else inputs, rows)


class GivenProbabilities:
    name = "probabilities"

    def __init__(self, probabilities: Floats) -> None:
        self.probabilities = probabilities

    def score(self, targets: Floats, folds: list[NDArray[np.int64]], features: Floats) -> Floats:
        return _log_ratios(self.probabilities, self.probabilities.mean(0))


class CrossValidated:
    """A classifier that is fitted once for each fold, to the likeliest classes of the others.

    A pipeline sees the user's own `x`, and so does any classifier if that is sparse. Otherwise it
    sees the table's numbers or, if there are texts or gaps, Candor's encoding.
    """

    def __init__(self, classifier: Any, x: Any, table: Table, seed: int) -> None:
        from sklearn.base import clone, is_classifier

        if isinstance(classifier, type) or not hasattr(classifier, "fit"):
            raise TypeError(f"predictors must hold scikit-learn's classifiers, not {classifier!r}")
        if not is_classifier(classifier):
            raise TypeError(f"predictors holds {classifier!r:.60}, which is no classifier")
        self.classifier, self.seed = clone(classifier), seed
        options = self.classifier.get_params()
        unseeded = [k for k, v in options.items() if k.endswith("random_state") and v is None]
        self.classifier.set_params(**dict.fromkeys(unseeded, seed % 2**32))
        self.name = type(getattr(classifier, "steps", [("", classifier)])[-1][1]).__name__
        self.takes_x = hasattr(x, "tocsr") or any(k.split("__")[-1] == "steps" for k in options)
        numbers = None if self.takes_x else table.numbers()
        self.takes_numbers = numbers is not None and bool(np.isfinite(numbers).all())
        self.inputs = self._inputs_of(x, table)
        self.fits: list[Any] = []

    def score(self, targets: Floats, folds: list[NDArray[np.int64]], features: Floats) -> Floats:
        from sklearn.base import clone

        self.shares = targets.mean(0)
        ties = np.random.default_rng(self.seed).random(targets.shape)
        labels = (targets + 1e-6 * ties).argmax(1)
        # An unlabelled row's target is the classes' shares.
        labelled = np.abs(targets - self.shares).max(1) > 1e-4
        probabilities = np.tile(self.shares, (len(targets), 1))
        self.fits = []
        for fold in folds:
            others = np.setdiff1d(np.flatnonzero(labelled), fold)
            # Some classifiers take only classes that count from 0 without a gap.
            classes, codes = np.unique(labels[others], return_inverse=True)
            if len(classes) > 1:
                fit = clone(self.classifier).fit(_rows_of(self.inputs, features, others), codes)
                self.fits.append((fit, classes))
                rows = _rows_of(self.inputs, features, fold)
                probabilities[fold] = self._predict(fit, classes, rows, len(fold))
        return _log_ratios(probabilities, self.shares)

    def score_new(self, x: Any, table: Table, features: Floats) -> Floats:
        """By the mean of the folds' last fits."""
        count = len(features)
        rows = _rows_of(self._inputs_of(x, table), features, np.arange(count))
        scores = [
            _log_ratios(self._predict(fit, classes, rows, count), self.shares)
            for fit, classes in self.fits
        ]
        return np.asarray(
            sum(scores, np.zeros((count, len(self.shares)))) / max(len(scores), 1), np.float32
        )

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"inputs": None}

    def _inputs_of(self, x: Any, table: Table) -> Any:
        if not self.takes_x:
            return table.numbers() if self.takes_numbers else None
        return x.tocsr() if hasattr(x, "tocsr") else as_rows(x)

    def _predict(self, fit: Any, classes: NDArray[Any], rows: Any, count: int) -> NDArray[Any]:
        if hasattr(fit, "predict_proba"):
            own = fit.predict_proba(rows)
        elif hasattr(fit, "decision_function"):
            margins = np.reshape(fit.decision_function(rows), (count, -1))
            if len(classes) == 2:
                margins = np.hstack([-margins, margins])
            own = np.exp(margins - margins.max(1, keepdims=True))
            own /= own.sum(1, keepdims=True)
        else:
            own = np.eye(len(classes))[fit.predict(rows)]
        probabilities = np.zeros((count, len(self.shares)))
        probabilities[:, classes] = own
        return probabilities
