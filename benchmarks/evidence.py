"""Measures what checked rows and annotators' votes gain, for docs/reference/accuracy.md.

A task is a folder as for accuracy.py, with its own features. For `crowds` it also has votes.csv,
with the columns row, annotator and label. A person's answers are taken from train_truth.npy.
It needs cleanlab, crowd-kit, matplotlib and pandas.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from cleanlab.multiannotator import get_label_quality_multiannotator
from cleanlab.rank import get_label_quality_scores
from crowdkit.aggregation import DawidSkene
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict

ROOT = Path(__file__).resolve().parent.parent
COUNTS = [0, 25, 50, 100, 200, 400]
CURVES = ["Candor", "cleanlab, with its top suspects corrected", "The checked rows alone"]


class Task(NamedTuple):
    x: Any
    labels: Any
    truth: Any
    test_x: Any
    test_truth: Any


class Run(NamedTuple):
    summary: dict[str, Any]
    suspects: Any
    to_review: Any


def open_task(folder: Path) -> Task:
    names = ["train_x", "train_labels", "train_truth", "test_x", "test_truth"]
    return Task(*(np.load(folder / f"{name}.npy") for name in names))


def train(command: list[str], task: Task, **inputs: Any) -> Run:
    """Each input is an array or a table, for the flag of that name."""
    with tempfile.TemporaryDirectory() as name:
        folder, flags = Path(name), []
        usual = {"features": task.x, "test-features": task.test_x, "test-labels": task.test_truth}
        for flag, values in (usual | inputs).items():
            file = folder / f"{flag}.{'npy' if isinstance(values, np.ndarray) else 'csv'}"
            np.save(file, values) if file.suffix == ".npy" else values.to_csv(file, index=False)
            flags.append(f"--{flag}={file}")
        out = folder / "out"
        subprocess.run([*command, *flags, f"--out={out}"], check=True, stdout=subprocess.DEVNULL)
        return Run(
            json.loads((out / "summary.json").read_text()),
            pd.read_csv(out / "suspects.csv").sort_values("row"),
            pd.read_csv(out / "to_review.csv")["row"].to_numpy(),
        )


class Linear:
    """cleanlab's usual model: logistic regression, with the penalty that suits the labels best."""

    def __init__(self, task: Task, labels: Any) -> None:
        x = task.x.astype(np.float32)
        spread = np.sqrt(x.var(0).mean()) if x.shape[1] >= 128 else x.std(0) + 1e-6
        self.x, self.test_x = (x - x.mean(0)) / spread, (task.test_x - x.mean(0)) / spread
        self.penalty = min(
            (0.001, 0.01, 0.1, 1), key=lambda c: log_loss(labels, self.held_out(labels, c))
        )

    def held_out(self, labels: Any, penalty: float | None = None) -> Any:
        model = LogisticRegression(C=penalty or self.penalty, max_iter=200)
        folds = KFold(5, shuffle=True, random_state=0)
        return cross_val_predict(model, self.x, labels, cv=folds, method="predict_proba")

    def predict_after_cleaning(self, labels: Any, checked: Any) -> Any:
        """It drops what cleanlab flags, but for the checked rows."""
        kept = ~find_label_issues(labels, self.held_out(labels), n_jobs=1)
        kept[checked] = True
        model = LogisticRegression(C=self.penalty, max_iter=200)
        return model.fit(self.x[kept], labels[kept]).predict(self.test_x)


def review_rows(command: list[str], task: Task) -> list[dict[str, float]]:
    """A row of figures for each number of checked rows."""
    first, linear = train(command, task, labels=task.labels), Linear(task, task.labels)
    suspects = get_label_quality_scores(task.labels, linear.held_out(task.labels)).argsort()
    wrong, rows = task.labels != task.truth, []
    for count in COUNTS:
        checked, run, alone = first.to_review[:count], first, np.nan
        if count:
            answers = pd.DataFrame({"row": checked, "label": task.truth[checked]})
            run = train(command, task, labels=task.labels, verified=answers)
            few = train(command, task._replace(x=task.x[checked]), labels=task.truth[checked])
            alone = 100 * few.summary["test_accuracy"]
        mended = task.labels.copy()
        mended[suspects[:count]] = task.truth[suspects[:count]]
        predicted = linear.predict_after_cleaning(mended, suspects[:count])
        rest = np.setdiff1d(np.arange(len(wrong)), checked)
        rows.append(
            {
                "Checked": count,
                CURVES[0]: 100 * run.summary["test_accuracy"],
                CURVES[1]: 100 * (predicted == task.test_truth).mean(),
                CURVES[2]: alone,
                "Wrong labels left": 100 * (run.suspects["suggested"] != task.truth).mean(),
                "AUROC": roc_auc_score(wrong[rest], run.suspects["score"].to_numpy()[rest]),
                "Error of the rate": abs(run.summary["noise_rate"] - wrong.mean()),
                "Width": (run.summary["noise_rate_high"] or np.nan)
                - (run.summary["noise_rate_low"] or 0),
            }
        )
    return rows


def crowd_row(command: list[str], task: Task, votes: Any) -> dict[str, float]:
    run = train(command, task, annotations=votes)
    majority = run.suspects["given"].to_numpy()
    wide = votes.drop_duplicates(["row", "annotator"]).pivot(
        index="row", columns="annotator", values="label"
    )
    crowdlab = get_label_quality_multiannotator(
        wide, Linear(task, majority).held_out(majority), verbose=False, return_annotator_stats=False
    )["label_quality"]["consensus_label"]
    renamed = votes.rename(columns={"row": "task", "annotator": "worker"})
    labels = {
        "Candor": run.suspects["suggested"],
        "CROWDLAB": crowdlab,
        "Dawid-Skene": DawidSkene(n_iter=100).fit_predict(renamed).sort_index(),
        "Majority": majority,
    }
    return {name: 100 * (np.asarray(own) == task.truth).mean() for name, own in labels.items()} | {
        "AUROC": roc_auc_score(majority != task.truth, run.suspects["score"]),
        "Test accuracy": 100 * run.summary["test_accuracy"],
    }


def plot(means: Any) -> None:
    # Text stays text, and the same figures give the same file.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "candor"})
    figure, axes = plt.subplots(figsize=(7, 3.6), layout="constrained")
    for curve, colour, marker in zip(CURVES, ("C3", "C0", "0.5"), "os^", strict=True):
        axes.plot(COUNTS, means[curve], color=colour, marker=marker, label=curve)
    axes.set(xlabel="checked rows", ylabel="mean test accuracy (%)", xticks=COUNTS)
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(ROOT / "docs/plots/review.svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["review", "crowds"])
    parser.add_argument("tasks", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--trainer", default=ROOT / "build/release/examples/candor-train")
    arguments = parser.parse_args()
    command = [str(arguments.trainer), f"--seed={arguments.seed}"]
    rows: list[dict[str, Any]] = []
    for folder in arguments.tasks:
        task = open_task(folder)
        if arguments.what == "review":
            rows += [{"Task": folder.name} | row for row in review_rows(command, task)]
        else:
            votes = pd.read_csv(folder / "votes.csv")
            rows.append({"Task": folder.name} | crowd_row(command, task, votes))
    table = pd.DataFrame(rows).set_index("Task")
    means = table.groupby("Checked").mean() if arguments.what == "review" else table.mean()
    print(table.round(3).to_string(), means.round(3).to_string(), sep="\n\n")
    if arguments.what == "review":
        plot(means)


if __name__ == "__main__":
    main()
