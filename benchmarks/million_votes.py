"""Prints what a million votes by 5,000 annotators add to candor-train's time, and what they gain.

Each of 200,000 generated rows has five votes. A fifth of the annotators guess, and each of the
others has an accuracy and a favourite mistake of its own. It needs what evidence.py needs.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene
from evidence import ROOT, Task, train

ROWS, FEATURES, CLASSES = 200_000, 32, 10
ANNOTATORS, VOTES_A_ROW = 5_000, 5


def generate() -> tuple[Task, Any]:
    """The task's labels are the votes' majority."""
    random = np.random.default_rng(0)
    truth = random.integers(CLASSES, size=ROWS)
    x = 0.4 * random.normal(size=(CLASSES, FEATURES))[truth] + random.normal(size=(ROWS, FEATURES))
    row = np.repeat(np.arange(ROWS), VOTES_A_ROW)
    annotator = random.integers(ANNOTATORS, size=len(row))
    accuracy = random.uniform(0.3, 0.9, ANNOTATORS)[annotator]
    mistake = random.integers(1, CLASSES, ANNOTATORS)[annotator]
    label = (truth[row] + mistake * (random.random(len(row)) > accuracy)) % CLASSES
    label = np.where(annotator % 5 == 0, random.integers(CLASSES, size=len(row)), label)
    counts = random.random((ROWS, CLASSES))
    np.add.at(counts, (row, label), 1)
    task = Task(x.astype(np.float32), counts.argmax(1), truth, x[:100], truth[:100])
    return task, pd.DataFrame({"row": row, "annotator": annotator, "label": label})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--trainer", default=ROOT / "build/release/examples/candor-train")
    arguments = parser.parse_args()
    task, votes = generate()

    def candor(**inputs: Any) -> Any:
        return train([str(arguments.trainer)], task, **inputs).suspects["suggested"]

    renamed = votes.rename(columns={"row": "task", "annotator": "worker"})
    ways: dict[str, Callable[[], Any]] = {
        "`--labels` with the majority": partial(candor, labels=task.labels),
        "`--annotations`": partial(candor, annotations=votes),
        "Dawid-Skene": lambda: DawidSkene().fit_predict(renamed).sort_index(),
    }
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    right = {}
    for _ in range(arguments.repeats):
        for name, way in ways.items():
            start = time.perf_counter()
            right[name] = 100 * (np.asarray(way()) == task.truth).mean()
            seconds[name].append(time.perf_counter() - start)
    for name in ways:
        print(f"| {name} | {statistics.median(seconds[name]):.0f} | {right[name]:.1f} |")


if __name__ == "__main__":
    main()
