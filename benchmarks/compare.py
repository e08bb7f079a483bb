#!/usr/bin/env python3
"""Times Candor and its peers in turn, on the same inputs and threads, and checks that they agree.

It installs the peers into build/peers, and needs build/release, Fashion-MNIST and GNU time.
"""

import argparse
import json
import os
import subprocess
import venv
from itertools import chain
from pathlib import Path

from programs import DATA, FASHION, HERE, PEERS, PROGRAMS, Result

SHAPES = ("256x10", "256x100", "4096x1000")
AUDITS = [f"audit/given/{shape}" for shape in ("1000000x10", "100000x100", "50000x1000")]
AUDITS += ["audit/features/embeddings", "audit/features/pairs"]
LOSSES = [f"loss/{loss}/{shape}" for loss in ("ce", "sr", "evidential", "em") for shape in SHAPES]
METHODS = ("ce", "sr", "pals", "proden", "robust-pll", "em")
PYTHON = [f"python/{method}/{shape}" for shape in SHAPES for method in METHODS]
PYTHON += ["python/autograd/256x10", "python/autograd/256x100"]
EXACT = ["pixels", "features", "noise", "epoch6", "epoch6-warm"]
APPROXIMATE = ["features", "epoch6", "epoch6-warm", "epoch50-warm", "million"]
GRAPHS = [f"knn/exact/{name}" for name in EXACT] + [f"knn/approximate/{n}" for n in APPROXIMATE]
STEPS = ("proden-5", "pals", "redistribution-5", "robust-pll-5", "consensus")
INDEXED = ("overlapping", "separate", "few-columns", "embeddings", "pixels", "features")
OWN = [f"over-ce/step/{step}/4096x1000" for step in STEPS] + ["over-ce/loss/em/4096x1000"]
OWN += ["over-copy/loss/ce/32768x1000", *(f"over-index/{name}" for name in INDEXED)]
OWN += ["growth/estimation", "growth/trainer"]

# So that PyTorch reuses its temporaries' memory, and does not wait for fresh pages at each call.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**32)}


def best_blas_kernel() -> dict[str, str]:
    """FAISS's wheel has an OpenBLAS that takes a newer processor for one without AVX."""
    flags = Path("/proc/cpuinfo").read_text().split()
    if "avx2" not in flags:
        return {}
    return {"OPENBLAS_CORETYPE": "SkylakeX" if "avx512vl" in flags else "Haswell"}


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
    # A kernel that the environment forces on OpenBLAS would slow a peer down.
    kept = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    command = [str(python), str(HERE / script), str(repeats), *names]
    results = []
    with subprocess.Popen(command, env=kept | settings, stdout=subprocess.PIPE) as run:
        for line in run.stdout or ():
            results.append(json.loads(line))
            print(summary_of(results[-1]), flush=True)
    if run.returncode:
        raise SystemExit(f"{script} has failed")
    return results


def summary_of(result: Result) -> str:
    if "peer" in result:
        ratio = f"{result['peer_seconds'] / result['candor_seconds']:.2f} times as fast as its peer"
    elif "floor_seconds" in result:
        ratio = f"{result['candor_seconds'] / result['floor_seconds']:.2f} times its floor"
    else:
        ratio = f"{result['whole']['seconds'] / result['tenth']['seconds']:.1f} times a tenth"
    return f"{result['name']}: {ratio}; {json.dumps(result)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, help="gets the median times")
    parser.add_argument("--filter", default="", help="only the names that contain this")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--fashion", type=Path, default=FASHION)
    parser.add_argument("--package", default=HERE.parent / "examples/python", help="or a wheel")
    arguments = parser.parse_args()
    everything = (AUDITS, LOSSES, PYTHON, GRAPHS, OWN)
    chosen = [[name for name in names if arguments.filter in name] for names in everything]
    if not any(chosen) or arguments.repeats < 1:
        parser.error(f"nothing to run; the benchmarks are {', '.join(chain(*everything))}")
    if not (PROGRAMS / "candor_knn_data").exists():
        parser.error("build first: cmake --preset release && cmake --build --preset release")

    audits, losses, python, graphs, own = chosen
    DATA.mkdir(exist_ok=True)
    if (graphs or own) and not (DATA / "features").exists():
        subprocess.run([PROGRAMS / "candor_knn_data", arguments.fashion, DATA], check=True)
    repeats, package = arguments.repeats, str(arguments.package)
    results = compare(
        "compare_audits.py", ["cleanlab"], audits, repeats, CANDOR_FASHION=str(arguments.fashion)
    )
    results += compare("compare_losses.py", ["torch"], losses, repeats, **KEEP_MEMORY)
    results += compare("compare_python.py", ["torch", package], python, repeats, **KEEP_MEMORY)
    results += compare(
        "compare_graphs.py", ["faiss-cpu", "pynndescent"], graphs, repeats, **best_blas_kernel()
    )
    results += compare("compare_own.py", ["scikit-learn"], own, repeats)
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
