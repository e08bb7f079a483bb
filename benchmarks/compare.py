#!/usr/bin/env python3
"""Times Candor and its peers in turn, on the same inputs and threads, and checks that they agree.

It installs the peers into build/peers, and needs build/release and Fashion-MNIST.
"""

import argparse
import json
import os
import subprocess
import venv
from pathlib import Path

from programs import DATA, HERE, PEERS, PROGRAMS, Result

LOSSES = [
    f"loss/{loss}/{shape}"
    for loss in ("ce", "sr", "evidential", "em")
    for shape in ("256x10", "256x100", "4096x1000")
]
EXACT = ["pixels", "features", "noise", "epoch6", "epoch6-warm"]
APPROXIMATE = ["features", "epoch6", "epoch6-warm", "epoch50-warm", "million"]
GRAPHS = [f"knn/exact/{name}" for name in EXACT] + [f"knn/approximate/{n}" for n in APPROXIMATE]


# So that PyTorch reuses its temporaries' memory, and does not wait for fresh pages at each call.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**32)}


def compare(
    script: str, packages: list[str], names: list[str], repeats: int, **settings: str
) -> list[Result]:
    """Each family of peers runs in a process of its own, since each brings its own OpenMP."""
    if not names:
        return []
    python = PEERS / "bin/python"
    if not python.exists():
        venv.create(PEERS, with_pip=True)
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "numpy"]
    subprocess.run([python, *install, *packages], check=True)
    # A forced OpenBLAS kernel would slow a peer down.
    kept = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    command = [str(python), str(HERE / script), str(repeats), *names]
    output = subprocess.check_output(command, env=kept | settings)
    return [json.loads(line) for line in output.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, help="gets the median times")
    parser.add_argument("--filter", default="", help="only the names that contain this")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--fashion", type=Path, default="/usr/share/datasets/fashion-mnist")
    arguments = parser.parse_args()
    losses = [name for name in LOSSES if arguments.filter in name]
    graphs = [name for name in GRAPHS if arguments.filter in name]
    if not (losses or graphs) or arguments.repeats < 1:
        parser.error(f"nothing to run; the benchmarks are {', '.join(LOSSES + GRAPHS)}")
    if not (PROGRAMS / "candor_knn_data").exists():
        parser.error("build first: cmake --preset release && cmake --build --preset release")

    DATA.mkdir(exist_ok=True)
    if graphs and not (DATA / "features").exists():
        subprocess.run([PROGRAMS / "candor_knn_data", arguments.fashion, DATA], check=True)
    results = compare("compare_losses.py", ["torch"], losses, arguments.repeats, **KEEP_MEMORY)
    results += compare("compare_graphs.py", ["faiss-cpu", "pynndescent"], graphs, arguments.repeats)
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
