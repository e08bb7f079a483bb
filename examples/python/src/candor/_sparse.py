"""Sparse matrices that are too wide to be made dense, such as the counts of words."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MOST_DENSE_COLUMNS = 2048
DIRECTIONS = 256


def is_wide_and_sparse(x: Any) -> bool:
    return hasattr(x, "tocsr") and x.ndim == 2 and x.shape[1] > MOST_DENSE_COLUMNS


class Projection:
    """Onto the leading singular vectors, by the randomised search of Halko et al. 2011."""

    def __init__(self, x: Any, seed: int) -> None:
        rows = x.tocsr().astype(np.float32)
        if not np.isfinite(rows.data).all():
            raise ValueError("x is sparse and has many columns, and so cannot hold NaN or inf")
        self.columns = np.unique(rows.indices)
        rows = rows[:, self.columns]
        size = (rows.shape[1], min(DIRECTIONS, *rows.shape))
        basis = np.random.default_rng(seed).standard_normal(size, np.float32)
        for _ in range(3):
            basis = np.linalg.qr(rows.T @ np.linalg.qr(rows @ basis)[0])[0].astype(np.float32)
        self.basis = basis

    def __call__(self, x: Any) -> NDArray[np.float32]:
        rows = x.tocsr() if hasattr(x, "tocsr") else np.asarray(x)
        return np.asarray(rows[:, self.columns] @ self.basis, np.float32)
