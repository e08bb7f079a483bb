#!/usr/bin/env python3
"""Draws the times that compare.py wrote, as an SVG file. It needs matplotlib."""

import argparse
import json
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from programs import Result

# A key of the results: its label, marker and colour.
CONTESTANTS = {
    "candor_seconds": ("Candor", "o", "C3"),
    "cleanlab_seconds": ("cleanlab", "s", "C1"),
    "copy_seconds": ("a copy of the logits", "|", "black"),
    "eager_seconds": ("PyTorch", "s", "C0"),
    "compiled_seconds": ("torch.compile", "D", "C9"),
    "libtorch_seconds": ("LibTorch", "^", "C7"),
    "flat_seconds": ("FAISS flat", "s", "C2"),
    "hnsw_seconds": ("FAISS HNSW", "D", "C8"),
    "pynndescent_seconds": ("PyNNDescent", "^", "C4"),
}


def label_of(result: Result) -> str:
    ratio = result["peer_seconds"] / result["candor_seconds"]
    return f"{result['name'].split('/', 1)[1]}  {ratio:.1f}\N{MULTIPLICATION SIGN}"


def draw(axes: Any, title: str, results: list[Result]) -> None:
    for key, (label, marker, colour) in CONTESTANTS.items():
        points = [(result[key], row) for row, result in enumerate(results) if key in result]
        if points:
            axes.scatter(*zip(*points, strict=True), marker=marker, color=colour, label=label)
    names = [label_of(result) for result in results]
    axes.set_yticks(range(len(results)), names)
    axes.set(title=title, xscale="log", xlabel="seconds")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=2, frameon=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the JSON file")
    parser.add_argument("plot", type=Path)
    arguments = parser.parse_args()
    results: list[Result] = json.loads(arguments.results.read_text())
    results = [result for result in results if "peer" in result]
    # Text stays text, and the same figures give the same file.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "candor"})
    families = {
        "audit/": "To ranked suspects",
        "knn/": "15-neighbour graphs",
        "loss/": "Value and gradient in C++",
        "python/": "A step from Python",
    }
    panels = {
        title: chosen
        for prefix, title in families.items()
        if (chosen := [result for result in results if result["name"].startswith(prefix)])
    }
    figure, grid = plt.subplots(2, 2, figsize=(11, 10), layout="constrained")
    for axes, (title, chosen) in zip(grid.flat, panels.items(), strict=False):
        draw(axes, title, chosen)
    figure.savefig(arguments.plot, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
