"""Runs candor-train on folders of tasks, and prints each one's test accuracy as a table row.

A task is a folder with train_labels.npy and either train_x.npy, train_truth.npy, test_x.npy and
test_truth.npy, or nothing more: its labels are then for the first 10,000 training images of
Fashion-MNIST. The trainer never gets the training rows' true classes, unless --clean asks for that.
"""

import argparse
import csv
import gzip
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
FASHION_ROWS = 10_000


class Task(NamedTuple):
    arguments: list[str]
    labels: Path
    true_labels: Path
    truth: Any


class Run(NamedTuple):
    accuracy: float
    auroc: float
    noise_rate: float
    seconds: float


def open_task(folder: Path, fashion: Path) -> Task:
    if (folder / "train_x.npy").exists():
        names = ["train_x", "test_x", "test_truth", "train_truth"]
        files = [folder / f"{name}.npy" for name in names]
        truth, extra = np.load(files[3]), []
    else:
        names = ["train-images-idx3", "t10k-images-idx3", "t10k-labels-idx1", "train-labels-idx1"]
        files = [fashion / f"{name}-ubyte.gz" for name in names]
        truth = np.frombuffer(gzip.decompress(files[3].read_bytes()), np.uint8, FASHION_ROWS, 8)
        extra = [f"--rows={FASHION_ROWS}"]
    flags = ["--features", "--test-features", "--test-labels"]
    given = [f"{flag}={file}" for flag, file in zip(flags, files[:3], strict=True)]
    return Task([*given, *extra], folder / "train_labels.npy", files[3], truth)


def suspects_auroc(suspects: Path, truth: Any) -> float:
    """The chance that a wrong label scores above a right one, a tie counting half."""
    wrong: list[float] = []
    right: list[float] = []
    with suspects.open() as file:
        for row in csv.DictReader(file):
            holds_truth = not row["given"] or str(truth[int(row["row"])]) in row["given"].split("|")
            (right if holds_truth else wrong).append(float(row["score"]))
    if not wrong:
        return float("nan")
    right.sort()
    below = np.searchsorted(right, wrong, "left") + np.searchsorted(right, wrong, "right")
    return float(below.mean() / 2 / len(right))


def run(command: list[str], truth: Any) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run([*command, f"--out={folder}"], check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        summary = json.loads((Path(folder) / "summary.json").read_text())
        auroc = suspects_auroc(Path(folder) / "suspects.csv", truth)
    return Run(100 * summary["test_accuracy"], auroc, summary["noise_rate"], seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", type=Path)
    parser.add_argument("--methods", default="auto", help="names, separated by commas")
    parser.add_argument("--seeds", type=int, default=3, help="runs seeds 0 to this - 1")
    parser.add_argument("--clean", action="store_true", help="trains on the true labels")
    parser.add_argument("--trainer", default=ROOT / "build/release/examples/candor-train")
    parser.add_argument("--fashion", type=Path, default="/usr/share/datasets/fashion-mnist")
    arguments = parser.parse_args()

    print("| Task | Method | Mean | Seeds | AUROC | Noise rate | Seconds |\n" + "|---" * 7 + "|")
    for folder in arguments.tasks:
        task = open_task(folder, arguments.fashion)
        labels = task.true_labels if arguments.clean else task.labels
        for method in arguments.methods.split(","):
            command = [str(arguments.trainer), *task.arguments, f"--labels={labels}"]
            runs = [
                run([*command, f"--method={method}", f"--seed={seed}"], task.truth)
                for seed in range(arguments.seeds)
            ]
            each = ", ".join(f"{one.accuracy:.1f}" for one in runs)
            mean = Run(*map(statistics.fmean, zip(*runs, strict=True)))
            print(
                f"| {folder.name} | {method} | {mean.accuracy:.1f} | {each} | {mean.auroc:.3f} "
                f"| {mean.noise_rate:.3f} | {mean.seconds:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
