"""For compare.py: takes the number of repeats and the names, and prints a JSON result for each."""

import warnings
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
from audit_data import embeddings, image_pairs, probabilities, write_task
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from programs import DATA, FASHION, THREADS, Result, for_each_name, medians, run_candor, timed
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from tables import read_table

# A strong penalty converges soonest, and the other ranks best of 0.003, 0.03 and the default 1.
FASTEST_PENALTY, BEST_PENALTY = 0.003, 0.03


def suspects(labels: Any, held_out: Any, jobs: int = 1) -> Any:
    return find_label_issues(
        labels, held_out, return_indices_ranked_by="self_confidence", n_jobs=jobs
    )


def cross_validated(features: Any, labels: Any, penalty: float) -> Any:
    """Centred columns converge sooner. Its BLAS takes all threads."""
    model = LogisticRegression(C=penalty)
    held_out = cross_val_predict(model, features - features.mean(0), labels, method="predict_proba")
    suspects(labels, held_out)
    return held_out


def compare(name: str, repeats: int) -> Result:
    _, kind, case = name.split("/")
    if kind == "given":
        rows, classes = map(int, case.split("x"))
        table, truth, labels = probabilities(rows, classes)
    else:
        table, truth, labels = (
            image_pairs(100_000, FASHION) if case == "pairs" else embeddings(100_000, 384, 100)
        )
    table = table.astype(np.float32)
    write_task(DATA / f"{kind}-{case}", table, labels)

    def peer() -> float:
        if kind == "given":
            return min(timed(partial(suspects, labels, table, n))[0] for n in (1, THREADS))
        return timed(partial(cross_validated, table, labels, FASTEST_PENALTY))[0]

    seconds = medians({"candor": lambda: run_candor(name)["seconds"], "cleanlab": peer}, repeats)
    held_out = table if kind == "given" else cross_validated(table, labels, BEST_PENALTY)
    ours = read_table(DATA / f"{kind}-{case}.scores", np.float64)[:, 0]
    return {
        "name": name,
        "peer": f"cleanlab {version('cleanlab')}",
        "peer_seconds": seconds["cleanlab_seconds"],
        **seconds,
        "candor_auroc": roc_auc_score(labels != truth, ours),
        "peer_auroc": roc_auc_score(labels != truth, -get_label_quality_scores(labels, held_out)),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for_each_name(compare)
