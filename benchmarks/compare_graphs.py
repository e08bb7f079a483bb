"""For compare.py: takes the number of repeats and the names, and prints a JSON result for each."""

import statistics
import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
from graph_peers import K, flat, hnsw, nn_descent
from programs import DATA, Result, for_each_name, run_candor, timed
from tables import read_table

RECALL = 0.98
PEERS = {
    "flat_seconds": f"FAISS {version('faiss-cpu')} IndexFlatIP",
    "hnsw_seconds": f"FAISS {version('faiss-cpu')} IndexHNSWFlat",
    "pynndescent_seconds": f"PyNNDescent {version('pynndescent')}",
}

# The fastest settings found that reach the recall on the learned features and on the million rows.
# Where one falls short, the next is tried.
NN_DESCENT: dict[str, list[dict[str, float]]] = {
    "features": [
        {"n_neighbors": n, "n_trees": trees, "delta": 0.1}
        for n, trees in ((16, 4), (17, 8), (18, 8), (20, 8), (24, 8))
    ],
    "million": [{"n_neighbors": n, "n_trees": 4, "delta": 0.1} for n in (18, 20, 24)],
}
HNSW = {
    "features": [(16, 24, 24), (16, 24, 32), (16, 40, 48)],
    "million": [(16, 40, 256), (32, 200, 256)],
}


def rows_with_ties(rows: Any, ours: Any, theirs: Any) -> int:
    """Exits if, in double, any of our neighbours is less similar than FAISS's of that rank."""

    def unit(ids: Any) -> Any:
        wide = rows[ids].astype(np.float64)
        return wide / np.linalg.norm(wide, axis=-1, keepdims=True)

    count = 0
    for row, (found, listed) in enumerate(zip(ours, theirs, strict=True)):
        expected = listed[listed != row][:K]
        if set(found) == set(expected):
            continue
        count += 1
        shortfall = np.sort(unit(expected) @ unit(row)) - np.sort(unit(found) @ unit(row))
        if row in found or len(set(found)) < K or shortfall.max() > 1e-6:
            sys.exit(f"row {row}: Candor found {found}, and FAISS {expected}")
    return count


def exact_peer(rows: Any, ours: Any) -> Result:
    seconds, theirs = timed(lambda: flat(rows))
    return {"flat_seconds": seconds, "rows_with_ties": rows_with_ties(rows, ours, theirs)}


class ApproximatePeers:
    """PyNNDescent and HNSW. Recall is measured on 3,000 random rows."""

    def __init__(self, rows: Any, family: str) -> None:
        # Numba compiles on first use, for each kind of argument, and that is not to be timed.
        for _ in range(2):
            nn_descent(rows[:60_000], **NN_DESCENT[family][0])
        self.family = family
        self.sample = np.random.default_rng(0).choice(len(rows), 3000, replace=False)
        self.truth = self.others(flat(rows, self.sample))

    def others(self, lists: Any) -> list[set[int]]:
        return [set(ids[ids != row][:K]) for row, ids in zip(self.sample, lists, strict=True)]

    def recall(self, graph: Any) -> float:
        pairs = zip(self.others(graph[self.sample]), self.truth, strict=True)
        return statistics.mean(len(found & right) / K for found, right in pairs)

    def first_to_reach(self, attempts: list[Callable[[], Any]]) -> tuple[float, float | None]:
        """Its seconds and recall. One that ran out of patience has no recall."""
        for attempt in attempts:
            seconds, graph = timed(attempt)
            if graph is None:
                return seconds, None
            if self.recall(graph) >= RECALL:
                return seconds, self.recall(graph)
        sys.exit(f"no setting of a peer reaches the recall {RECALL}")

    def __call__(self, rows: Any, ours: Any) -> Result:
        if self.recall(ours) < RECALL:
            sys.exit(f"Candor's recall is only {self.recall(ours):.4f}")
        descent = self.first_to_reach(
            [partial(nn_descent, rows, **s) for s in NN_DESCENT[self.family]]
        )
        layered = self.first_to_reach(
            [partial(hnsw, rows, *settings, patience=descent[0]) for settings in HNSW[self.family]]
        )
        return {
            "candor_recall": self.recall(ours),
            "pynndescent_seconds": descent[0],
            "pynndescent_recall": descent[1],
            "hnsw_seconds": layered[0],
            "hnsw_recall": layered[1],
        }


def compare(name: str, repeats: int) -> Result:
    _, kind, case = name.split("/")
    data = case.removesuffix("-warm")
    rows = read_table(DATA / data, np.float32)
    family = "million" if data == "million" else "features"
    peer = exact_peer if kind == "exact" else ApproximatePeers(rows, family)
    runs = []
    for _ in range(repeats):
        run = run_candor(name)
        ours = {"candor_seconds": run["seconds"], "extra_memory": run["extra_memory"]}
        ours["estimated_recall"] = run["estimated_recall"]
        runs.append(ours | peer(rows, read_table(DATA / f"{data}.graph", np.int32)))
    result = {"name": name, **runs[0]}
    for key in result:
        if key.endswith("_seconds"):
            result[key] = statistics.median(run[key] for run in runs)
    best = min(PEERS.keys() & result.keys(), key=lambda key: result[key])
    return result | {"peer": PEERS[best], "peer_seconds": result[best]}


if __name__ == "__main__":
    for_each_name(compare)
