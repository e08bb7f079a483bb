"""Sparse matrices that are too wide to be made dense, such as the counts of words."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MOST_DENSE_COLUMNS = 2048
MOST_KEPT_COLUMNS = 2**16
DIRECTIONS = 1024


def is_wide_and_sparse(x: Any) -> bool:
    return hasattr(x, "tocsr") and x.ndim == 2 and x.shape[1] > MOST_DENSE_COLUMNS


class Projection:
    """Of the commonest columns onto their leading singular subspace (Halko et al. 2011)."""

    def __init__(self, x: Any, seed: int) -> None:
        rows = x.tocsr().astype(np.float32)
        if not np.isfinite(rows.data).all():
            raise ValueError("x is sparse and has many columns, and so cannot hold NaN or inf")
        columns, counts = np.unique(rows.indices, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[:MOST_KEPT_COLUMNS]
        # A column of one row says nothing of any other.
        self.columns = np.sort(columns[commonest[counts[commonest] > 1]])
        if not len(self.columns):
            raise ValueError("x has no column with entries in two rows")
        rows = rows[:, self.columns]
        size = (rows.shape[1], min(DIRECTIONS, *rows.shape))
        basis = np.random.default_rng(seed).standard_normal(size, np.float32)
        for _ in range(2):
            basis = np.linalg.qr(rows.T @ np.linalg.qr(rows @ basis)[0])[0].astype(np.float32)
        self.basis = basis

    def __call__(self, x: Any) -> NDArray[np.float32]:
        rows = x.tocsr() if hasattr(x, "tocsr") else np.asarray(x)
        return np.asarray(rows[:, self.columns] @ self.basis, np.float32)
