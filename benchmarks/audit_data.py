"""Data sets with wrong labels, for compare.py. Each is a table, the truth and the labels."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np
from tables import write_table

Data = tuple[Any, Any, Any]


def with_noise(truth: Any, similar: Any, rng: Any, rate: float = 0.2) -> Any:
    """Half of the wrong labels name the class's `similar` one, and half any other."""
    classes = len(similar)
    any_other = (truth + rng.integers(1, classes, len(truth))) % classes
    wrong = np.where(rng.random(len(truth)) < 0.5, similar[truth], any_other)
    return np.where(rng.random(len(truth)) < rate, wrong, truth)


def clusters(rows: int, columns: int, classes: int, spread: float, rng: Any) -> Data:
    """Normal classes in families of five, and the centres. Their deviation is `spread`."""
    families = rng.standard_normal((classes, columns))[np.arange(classes) // 5]
    centres = spread * (0.8 * families + 0.6 * rng.standard_normal((classes, columns)))
    truth = rng.integers(classes, size=rows)
    points = rng.standard_normal((rows, columns), np.float32)
    points += centres.astype(np.float32)[truth]
    return points, truth, centres.astype(np.float32)


def next_in_family(classes: int) -> Any:
    return np.arange(classes) // 5 * 5 + (np.arange(classes) + 1) % 5


def probabilities(rows: int, classes: int) -> Data:
    """Each row's exact chances of its true class, under which about seven in ten are right."""
    rng = np.random.default_rng(0)
    points, truth, centres = clusters(rows, 16, classes, 0.55 + 0.1 * np.log(classes), rng)
    table = points @ centres.T - (centres**2).sum(1) / 2
    table = np.exp(table - table.max(1, keepdims=True))
    return (
        table / table.sum(1, keepdims=True),
        truth,
        with_noise(truth, next_in_family(classes), rng),
    )


def embeddings(rows: int, columns: int, classes: int) -> Data:
    """Like an encoder's: 64 dimensions of falling weight, turned into more, and a little noise."""
    rng = np.random.default_rng(0)
    points, truth, _ = clusters(rows, 64, classes, 0.3 + 0.035 * np.log(classes), rng)
    axes = rng.standard_normal((64, columns)) / np.arange(1, 65)[:, None] ** 0.25
    table = points @ (axes / 8).astype(np.float32)
    table += 0.05 * rng.standard_normal(table.shape, np.float32)
    return table, truth, with_noise(truth, next_in_family(classes), rng)


def image_pairs(rows: int, fashion: Path) -> Data:
    """Two half-size Fashion-MNIST images without their corners: 384 columns and 100 classes."""

    def read(name: str, header: int) -> Any:
        return np.frombuffer(gzip.decompress((fashion / name).read_bytes()), np.uint8)[header:]

    images = read("train-images-idx3-ubyte.gz", 16).reshape(-1, 14, 2, 14, 2).mean((2, 4)) / 255
    images = np.delete(images.reshape(-1, 196), [0, 13, 182, 195], 1).astype(np.float32)
    kinds = read("train-labels-idx1-ubyte.gz", 8).astype(np.int64)
    rng = np.random.default_rng(0)
    left, right = rng.integers(len(images), size=(2, rows))
    truth = 10 * kinds[left] + kinds[right]
    table = np.hstack([images[left], images[right]])
    return table, truth, with_noise(truth, next_in_family(100), rng)


def write_task(path: Path, table: Any, labels: Any) -> None:
    write_table(path, table)
    write_table(path.with_suffix(".labels"), labels.astype(np.int64))
