"""For compare.py: takes the number of repeats and the names, and prints a JSON result for each."""

import os
import statistics
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path

import torch
from programs import DATA, HERE, PEERS, THREADS, Result, for_each_name, medians, run_candor, timed
from torch import nn
from torch_losses import LOSSES, check_candor, read_batch


def mean_seconds(call: Callable[[], object]) -> float:
    """As Google Benchmark has it: the mean over half a second, after warming up."""
    for _ in range(3):
        call()
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.5:
        times.append(timed(call)[0])
    return statistics.mean(times)


@cache
def libtorch_peer() -> Path:
    source, program = HERE / "libtorch_peer.cpp", PEERS / f"libtorch_peer-{torch.__version__}"
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        root = Path(torch.__file__).parent
        command = [os.environ.get("CXX", "c++"), "-std=c++20", "-O2", str(source), f"-o{program}"]
        command += [f"-I{HERE.parent}/include", f"-I{root}/include", f"-L{root}/lib"]
        subprocess.run([*command, f"-Wl,-rpath,{root}/lib", "-ltorch_cpu", "-lc10"], check=True)
    return program


@cache
def network_seconds(rows: int, classes: int) -> float:
    """The rest of a training step, in PyTorch: the trainer's network forward and back, and SGD."""
    layers: list[nn.Module] = []
    for width in (784, 300, 300):
        layers += [nn.Linear(width, 300), nn.ReLU(), nn.BatchNorm1d(300)]
    network = nn.Sequential(*layers, nn.Linear(300, classes))
    optimizer = torch.optim.SGD(network.parameters(), lr=1e-6, momentum=0.9)
    inputs, gradient = torch.rand(rows, 784), torch.randn(rows, classes) / rows

    def step() -> None:
        optimizer.zero_grad()
        network(inputs).backward(gradient)
        optimizer.step()

    return statistics.median(mean_seconds(step) for _ in range(3))


def compare(name: str, repeats: int) -> Result:
    _, kind, shape = name.split("/")
    loss, heads = LOSSES[kind], 2 if kind == "em" else 1
    run_candor(f"{name}/par")
    check_candor(name, DATA, loss, heads)
    batch = read_batch(DATA, torch.float32)
    libtorch = [str(libtorch_peer()), kind, str(DATA), str(THREADS)]
    # LibTorch checks itself against what Candor's last run has left, so that must be this loss.
    contestants: dict[str, Callable[[], float]] = {
        "copy": lambda: run_candor(f"copy/{shape}/par")["seconds"],
        "sequential": lambda: run_candor(f"{name}/seq")["seconds"],
        "candor": lambda: run_candor(f"{name}/par")["seconds"],
        "libtorch": lambda: float(subprocess.check_output(libtorch)),
    }
    seconds = medians(contestants, repeats)
    return {
        "name": name,
        "peer": f"LibTorch {torch.__version__.split('+')[0]}",
        "peer_seconds": seconds["libtorch_seconds"],
        "network_seconds": network_seconds(*batch.logits.shape),
        **seconds,
    }


if __name__ == "__main__":
    torch.set_num_threads(THREADS)
    for_each_name(compare)
