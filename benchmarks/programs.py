"""Where the comparison finds Candor's programs and keeps its data, and how it calls them."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
PROGRAMS = BUILD / "release/benchmarks"
PEERS = BUILD / "peers"
DATA = BUILD / "benchmark-data"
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
