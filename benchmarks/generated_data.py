"""Runs the default on kinds of generated data, beside cross-entropy and cleanlab.

cleanlab gets five folds of logistic regression or of boosted trees, whichever predicts the given
labels better. It needs NumPy, scikit-learn and cleanlab.
"""

import argparse
import csv
import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from cleanlab.filter import find_label_issues
from numpy.random import Generator
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

ROOT = Path(__file__).resolve().parent.parent
TEST_ROWS = 4000
Rows = tuple[Any, Any]


def spirals(random: Generator, rows: int) -> Rows:
    truth, radius = random.integers(3, size=rows), random.uniform(0.2, 1, rows)
    angle = 7 * radius + 2 * np.pi * truth / 3 + 0.25 * random.normal(size=rows)
    return np.c_[radius * np.cos(angle), radius * np.sin(angle)], truth


def mixed_units(random: Generator, rows: int) -> Rows:
    """A rule on an age, an income and a rate, beside one-hot and idle columns."""
    age, income = random.integers(18, 80, rows), random.lognormal(10, 1, rows).round()
    rate, region = 1e-3 * random.random(rows), random.integers(6, size=rows)
    truth = np.where(region == 0, rate > 3e-4, (age > 45) & (income > 15_000))
    return np.c_[age, income, rate, np.eye(6)[region], random.normal(size=(rows, 10))], truth * 1


def word_counts(random: Generator, rows: int) -> Rows:
    topics = np.random.default_rng(0).dirichlet(np.full(600, 0.3), 6) + 3 / np.arange(5, 605) / 4
    truth = random.integers(6, size=rows)
    return random.poisson(topics[truth] * random.uniform(8, 30, (rows, 1))), truth


def missing_codes(random: Generator, rows: int) -> Rows:
    truth = random.integers(4, size=rows)
    x = 3 * np.tile(np.eye(4), 3)[truth] + random.normal(size=(rows, 12))
    return np.where(random.random(x.shape) < 0.08, -999, x), truth


def small_classes(random: Generator, rows: int) -> Rows:
    truth = random.integers(150, size=rows)
    centres = np.random.default_rng(0).normal(size=(150, 48))
    return centres[truth] + random.normal(size=(rows, 48)), truth


def rare_modes(random: Generator, rows: int) -> Rows:
    """A class of 3% that lies in four places around the other."""
    truth = (random.random(rows) < 0.03) * 1
    places = 5 * np.r_[np.eye(8)[:2], -np.eye(8)[:2]][random.integers(4, size=rows)]
    return truth[:, None] * places + random.normal(size=(rows, 8)), truth


def parity(random: Generator, rows: int) -> Rows:
    x = random.integers(2, size=(rows, 12))
    return x, x[:, :3].sum(1) % 2


def ordered_grades(random: Generator, rows: int) -> Rows:
    x = random.normal(size=(rows, 10))
    return x, np.digitize(x[:, :4].sum(1) / 2 + 0.3 * random.normal(size=rows), [-1, 0, 1])


# name: (data, training rows, share of wrong labels, whether those all go to the next class)
KINDS: dict[str, tuple[Callable[[Generator, int], Rows], int, float, bool]] = {
    "three spirals": (spirals, 1500, 0.2, False),
    "a rule on mixed units": (mixed_units, 3000, 0.1, False),
    "word counts": (word_counts, 2000, 0.3, True),
    "-999 in 8% of the cells": (missing_codes, 1500, 0.15, False),
    "150 small classes": (small_classes, 1500, 0.1, False),
    "a rare class in four places": (rare_modes, 4000, 0.03, False),
    "parity of 3 bits in 12": (parity, 2000, 0.1, False),
    "overlapping grades, clean": (ordered_grades, 2000, 0, False),
}


def run(command: list[str], folder: Path) -> tuple[Any, Any, Any]:
    """The summary, and which rows are called wrong and doubtful."""
    subprocess.run([*command, f"--out={folder}"], check=True, stdout=subprocess.DEVNULL)
    with (folder / "suspects.csv").open() as file:
        rows = sorted(csv.DictReader(file), key=lambda row: int(row["row"]))
    verdicts = np.array([row["verdict"] for row in rows])
    summary = json.loads((folder / "summary.json").read_text())
    return summary, verdicts == "wrong", verdicts == "doubtful"


def cleanlab(x: Any, labels: Any, test_x: Any) -> tuple[Any, Any]:
    """Its test predictions after dropping the rows that it flags, and those rows."""
    folds = KFold(5, shuffle=True, random_state=0)
    models = [make_pipeline(StandardScaler(), LogisticRegression(C=c)) for c in (0.01, 1)]
    models.append(HistGradientBoostingClassifier(max_iter=60, max_leaf_nodes=15))
    tried = [(cross_val_predict(m, x, labels, cv=folds, method="predict_proba"), m) for m in models]
    probabilities, model = min(tried, key=lambda pair: log_loss(labels, pair[0]))
    flagged = find_label_issues(labels, probabilities, n_jobs=1)
    return model.fit(x[~flagged], labels[~flagged]).predict(test_x), flagged


def compare(name: str, trainer: Path, seed: int) -> list[str]:
    draw, rows, noise, to_next = KINDS[name]
    random = np.random.default_rng([seed, 1])
    (x, truth), (test_x, test_truth) = draw(random, rows), draw(random, TEST_ROWS)
    classes = test_truth.max() + 1
    shift = 1 if to_next else random.integers(1, classes, rows)
    labels = (truth + (random.random(rows) < noise) * shift) % classes
    wrong = labels != truth
    with tempfile.TemporaryDirectory() as scratch:
        folder, command = Path(scratch), [str(trainer), f"--seed={seed}"]
        files = {
            "features": x,
            "labels": labels,
            "test-features": test_x,
            "test-labels": test_truth,
        }
        for flag, array in files.items():
            np.save(folder / flag, array)
            command.append(f"--{flag}={folder / flag}.npy")
        summary, called, doubtful = run(command, folder / "auto")
        plain = run([*command, "--method=ce"], folder / "ce")[0]
    predicted, flagged = cleanlab(x, labels, test_x)
    accuracies = summary["test_accuracy"], plain["test_accuracy"], (predicted == test_truth).mean()
    return [
        *(f"{100 * accuracy:.1f}" for accuracy in accuracies),
        str(wrong.sum()),
        *(f"{(m & wrong).sum()} + {(m & ~wrong).sum()}" for m in (called, doubtful, flagged)),
        f"{summary['noise_rate']:.2f} for {wrong.mean():.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--trainer", type=Path, default=ROOT / "build/release/examples/candor-train"
    )
    arguments = parser.parse_args()
    print("| Data | `auto` | `ce` | cleanlab | Wrong labels | `wrong` | `doubtful` |", end="")
    print(" cleanlab's flags | Noise rate |\n" + "|---" * 9 + "|")
    for name in arguments.kinds:
        cells = compare(name, arguments.trainer, arguments.seed)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
