"""Where the comparison finds Candor's programs and keeps its data, and how it calls them."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
PROGRAMS = BUILD / "release/benchmarks"
PEERS = BUILD / "peers"
DATA = BUILD / "benchmark-data"
FASHION = Path(os.environ.get("CANDOR_FASHION", "/usr/share/datasets/fashion-mnist"))
THREADS = len(os.sched_getaffinity(0))

Result = dict[str, Any]
T = TypeVar("T")


def run_candor(case: str, program: Path = PROGRAMS / "candor_benchmarks") -> Result:
    """Runs one Google Benchmark case in a process of its own, and adds its `seconds`."""
    flags = [f"--benchmark_filter=^{case}/", "--benchmark_format=json"]
    environment = {**os.environ, "CANDOR_BENCHMARK_DATA": str(DATA)}
    output = subprocess.check_output([program, *flags], env=environment)
    (run,) = json.loads(output)["benchmarks"]
    if run.get("error_occurred"):
        raise SystemExit(f"{case}: {run['error_message']}")
    return {**run, "seconds": run["real_time"] * {"us": 1e-6, "s": 1}[run["time_unit"]]}


def timed(call: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    outcome = call()
    return time.perf_counter() - start, outcome


def medians(contestants: Mapping[str, Callable[[], float]], repeats: int) -> dict[str, float]:
    """They take turns, so that a machine's changing speed affects all alike."""
    runs = [{who: run() for who, run in contestants.items()} for _ in range(repeats)]
    return {f"{who}_seconds": statistics.median(run[who] for run in runs) for who in contestants}


def measure(command: list[Any]) -> tuple[float, float]:
    """Its seconds and its peak in MB, by GNU time: a child of this process would inherit a peak."""
    seconds, run = timed(
        lambda: subprocess.run(["time", "-f%M", *command], check=True, capture_output=True)
    )
    return seconds, int(run.stderr.split()[-1]) * 1024 / 1e6


def for_each_name(compare: Callable[[str, int], Result]) -> None:
    """The arguments are the number of repeats and the names. Prints a JSON result for each."""
    for name in sys.argv[2:]:
        print(json.dumps(compare(name, int(sys.argv[1]))), flush=True)
