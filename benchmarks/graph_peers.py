"""Other libraries' neighbour graphs. Each function takes raw rows and returns K + 1 ids a row."""

import time
from typing import Any

import faiss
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


def nn_descent(rows: Any, **settings: float) -> Any:
    from pynndescent import NNDescent  # Importing it compiles for half a minute.

    # Under "dot" it scales the rows to length 1 itself, which is faster than "cosine".
    index = NNDescent(
        rows, metric="dot", n_jobs=THREADS, low_memory=False, random_state=0, **settings
    )
    return index.neighbor_graph[0][:, : K + 1]
