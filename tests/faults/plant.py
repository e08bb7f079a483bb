#!/usr/bin/env python3
"""Plants each fault of faults.txt in turn, and fails unless some test notices it.

All faults are compiled into one copy of the tree, in build/faults, and a variable switches one on.
Run tests/run first, which installs what the build needs.
"""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WORK = ROOT / "build/faults"
PROGRAMS = ["candor_tests", "candor_conformance_tests"]


def plant(copy):
    """Returns each fault's file, its line of faults.txt, and the tests to try first."""
    faults = []
    for line in (HERE / "faults.txt").read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        if not line.startswith(" "):
            name, tags = line.split()
            continue
        before, expression, after = re.fullmatch(" +(.*)«(.*)»(.*)", line).groups()
        header = copy / "include/candor" / name
        text = header.read_text()
        if text.count(before + expression + after) != 1:
            sys.exit(f"{name} must have this once: {line.strip()}")
        faults.append((name, line.strip(), tags))
        wrong = f"{before} ::planted({len(faults)}, {expression}){after}"
        header.write_text(text.replace(before + expression + after, wrong))
        # So that a second run compiles only what has changed.
        times = (ROOT / "include/candor" / name, HERE / "faults.txt")
        os.utime(header, (0, max(file.stat().st_mtime for file in times)))
    return faults


def passes(fault, program, *arguments):
    try:
        run = subprocess.run(
            [WORK / "build/tests" / program, "--abort", *arguments],
            env=os.environ | {"CANDOR_FAULT": str(fault)},
            capture_output=True,
            timeout=300,
        )
    except subprocess.TimeoutExpired:
        return False
    return run.returncode == 0


def main():
    copy = WORK / "source"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns("build", ".*_cache", ".git"))
    faults = plant(copy)
    # Every header includes this one.
    everywhere = copy / "include/candor/core/version.hpp"
    everywhere.write_text(everywhere.read_text() + f'#include "{HERE}/planted.hpp"\n')
    shutil.copystat(HERE / "faults.txt", everywhere)
    flags = "-DCMAKE_CXX_FLAGS=-O1 -w -march=native"
    options = [flags, "-DCMAKE_BUILD_TYPE=None", "-DCANDOR_BUILD_CUDA=OFF"]
    subprocess.run(["cmake", "-S", copy, "-B", WORK / "build", *options], check=True)
    build = ["cmake", "--build", WORK / "build", "--parallel", str(os.cpu_count())]
    subprocess.run([*build, "--target", *PROGRAMS], check=True)
    if not all(passes(0, program) for program in PROGRAMS):
        sys.exit("The tests fail without any fault.")

    def unnoticed(number):
        name, line, tags = faults[number - 1]
        missed = passes(number, PROGRAMS[0], tags) and all(passes(number, p) for p in PROGRAMS)
        if missed:
            print(f"No test notices fault {number}, in {name}: {line}", flush=True)
        return missed

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        missed = sum(pool.map(unnoticed, range(1, len(faults) + 1)))
    print(f"The tests notice {len(faults) - missed} of {len(faults)} faults.")
    sys.exit(missed > 0)


if __name__ == "__main__":
    main()
