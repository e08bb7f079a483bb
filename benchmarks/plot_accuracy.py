#!/usr/bin/env python3
"""Draws the first table of docs/reference/accuracy.md as a plot. It needs matplotlib."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parent.parent / "docs"


def main() -> None:
    table = (DOCS / "reference/accuracy.md").read_text().split("\n## ")[1].split("**Mean**")[0]
    rows = re.findall(r"^\| ([a-z][\w-]*)\W* \| ([\d.]+) \| ([\d.]+) \|", table, re.MULTILINE)
    # Text stays text, and the same figures give the same file.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "candor"})
    figure, axes = plt.subplots(figsize=(7, 3.4), layout="constrained")
    ours, others = ([float(row[column]) for row in rows] for column in (1, 2))
    places = range(len(rows))
    axes.hlines(places, others, ours, color="0.8", zorder=1)
    axes.scatter(ours, places, color="C3", label="Candor's default", zorder=3)
    axes.scatter(
        others, places, color="C0", marker="s", label="the best other method for that task"
    )
    axes.set_yticks(places, [row[0] for row in rows])
    axes.set(xlabel="test accuracy (%)")
    axes.invert_yaxis()
    axes.grid(axis="x", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(DOCS / "plots/accuracy.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
