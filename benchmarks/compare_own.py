"""For compare.py: Candor's work over a floor of its own, and at a tenth of a large size."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from audit_data import embeddings, write_task
from programs import DATA, PROGRAMS, Result, for_each_name, measure, medians, run_candor
from sklearn.metrics import roc_auc_score
from tables import read_table, write_table


def seconds_of(case: str) -> float:
    return float(run_candor(case)["seconds"])


def over_floor(case: str, floor: str, repeats: int) -> Result:
    shape = case.rsplit("/", 1)[1]
    cases = {"candor": f"{case}/par", "floor": f"{floor}/{shape}/par"}
    return medians({who: partial(seconds_of, own) for who, own in cases.items()}, repeats)


def rows_to_index(case: str) -> Any:
    rng = np.random.default_rng(0)
    if case == "embeddings":
        return embeddings(100_000, 384, 100)[0]
    if case == "few-columns":
        return rng.standard_normal((60_000, 16))
    centres = (0.5 if case == "overlapping" else 1) * rng.standard_normal((100, 128))
    return centres[rng.integers(100, size=100_000)] + rng.standard_normal((100_000, 128))


def over_faster_index(case: str, repeats: int) -> Result:
    if case not in ("pixels", "features"):
        write_table(DATA / case, rows_to_index(case).astype(np.float32))
    kinds = {"candor": "auto", "exact": "exact", "approximate": "approximate"}
    seconds = medians(
        {who: partial(seconds_of, f"index/{kind}/{case}") for who, kind in kinds.items()}, repeats
    )
    return seconds | {
        "floor_seconds": min(seconds["exact_seconds"], seconds["approximate_seconds"])
    }


def estimation(rows: int) -> Result:
    table, truth, labels = embeddings(rows, 128, 1000)
    write_task(DATA / f"evidence-{rows}", table, labels)
    del table
    run = run_candor(f"audit/evidence/{rows}")
    scores = read_table(DATA / f"evidence-{rows}.scores", np.float64)[:, 0]
    auroc = roc_auc_score(labels != truth, scores)
    return {"seconds": run["seconds"], "megabytes": run["megabytes"], "auroc": auroc}


def trainer(rows: int) -> Result:
    """Each class has about ten rows."""
    table, truth, labels = embeddings(rows, 64, rows // 10)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "x.npy", table)
        np.save(folder / "y.npy", labels)
        files = [f"--features={folder}/x.npy", f"--labels={folder}/y.npy", f"--out={folder}/out"]
        seconds, megabytes = measure([PROGRAMS / "../examples/candor-train", "--epochs=2", *files])
        order = np.loadtxt(folder / "out/suspects.csv", int, delimiter=",", skiprows=1, usecols=0)
    auroc = roc_auc_score((labels != truth)[order], -np.arange(rows))
    return {"seconds": seconds, "megabytes": megabytes, "auroc": auroc}


def compare(name: str, repeats: int) -> Result:
    family, case = name.split("/", 1)
    if family == "over-ce":
        return {"name": name, **over_floor(case, "loss/ce", repeats)}
    if family == "over-copy":
        return {"name": name, **over_floor(case, "copy", repeats)}
    if family == "over-index":
        return {"name": name, **over_faster_index(case, repeats)}
    run, rows = (estimation, 1_280_000) if case == "estimation" else (trainer, 200_000)
    return {"name": name, "tenth": run(rows // 10), "whole": run(rows)}


if __name__ == "__main__":
    for_each_name(compare)
