"""Other libraries' neighbour graphs. Each function takes raw rows and returns K + 1 ids a row."""

import time
from functools import cache
from typing import Any

import faiss
import numpy as np
from programs import THREADS

K = 15
faiss.omp_set_num_threads(THREADS)


def units(rows: Any) -> Any:
    scaled = rows.copy()
    faiss.normalize_L2(scaled)
    return scaled


def flat(rows: Any, asking: Any = slice(None)) -> Any:
    scaled = units(rows)
    index = faiss.IndexFlatIP(scaled.shape[1])
    index.add(scaled)
    return index.search(scaled[asking], K + 1)[1]


def hnsw(rows: Any, links: int, building: int, searching: int, patience: float) -> Any:
    """Returns None once building alone has taken more seconds than `patience`."""
    deadline = time.perf_counter() + patience
    scaled = units(rows)
    index = faiss.IndexHNSWFlat(scaled.shape[1], links, faiss.METRIC_INNER_PRODUCT)
    index.hnsw.efConstruction = building
    index.hnsw.efSearch = searching
    for first in range(0, len(scaled), 100_000):
        if time.perf_counter() > deadline:
            return None
        index.add(scaled[first : first + 100_000])
    return index.search(scaled, K + 1)[1]


@cache
def pynndescent_module() -> Any:
    """Numba compiles it on first use, which takes a minute or two and is not to be timed."""
    import pynndescent

    rows = np.random.default_rng(0).normal(size=(5000, 16)).astype(np.float32)
    pynndescent.NNDescent(rows, metric="dot", n_neighbors=K + 1, low_memory=False)
    return pynndescent


def nn_descent(rows: Any, **settings: float) -> Any:
    # Under "dot" it scales the rows to length 1 itself, which is faster than "cosine".
    index = pynndescent_module().NNDescent(
        rows, metric="dot", n_jobs=THREADS, low_memory=False, random_state=0, **settings
    )
    return index.neighbor_graph[0][:, : K + 1]
