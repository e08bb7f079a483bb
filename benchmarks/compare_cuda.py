"""Times the losses on a GPU beside PyTorch, and checks that they agree. Both replay CUDA graphs."""

import argparse
import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from programs import DATA, Result, run_candor
from torch_losses import LOSSES, check_candor, read_batch, value_and_gradients

SHAPES = ["256x10", "4096x1000", "32768x1000"]
CALLS = 20
REPLAYS = 10


def replayed_seconds(call: Callable[[], object]) -> float:
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        for _ in range(3):
            call()
    with torch.cuda.graph(graph, stream=stream):
        for _ in range(CALLS):
            call()
    graph.replay()
    start.record()
    for _ in range(REPLAYS):
        graph.replay()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / (1000 * CALLS * REPLAYS)


def compare(program: Path, kind: str, shape: str) -> Result:
    name, loss, heads = f"loss/{kind}/{shape}", LOSSES[kind], 2 if kind == "em" else 1
    ours = run_candor(f"{name}/cuda", program)
    check_candor(name, DATA, loss, heads, "cuda")
    peers = {"eager": loss, "compiled": torch.compile(loss, dynamic=False)}
    seconds = {
        who: replayed_seconds(
            partial(value_and_gradients, peer, read_batch(DATA, torch.float32, "cuda"), heads)
        )
        for who, peer in peers.items()
    }
    best = min(seconds, key=lambda who: seconds[who])
    print(
        f"{name}: {1e6 * ours['seconds']:.1f} µs, {ours['copy_share']:.0%} of a copy's bandwidth, "
        f"{seconds[best] / ours['seconds']:.1f}x PyTorch {best}"
    )
    return {
        "name": name,
        "device": torch.cuda.get_device_name(),
        "candor_seconds": ours["seconds"],
        "copy_share": ours["copy_share"],
        "peer": f"PyTorch {torch.__version__} {best}",
        "peer_seconds": seconds[best],
        **{f"{who}_seconds": value for who, value in seconds.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="candor_cuda_benchmarks")
    parser.add_argument("--json", type=Path, help="gets the times")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit("PyTorch finds no CUDA device")
    DATA.mkdir(parents=True, exist_ok=True)
    results = [compare(arguments.program, kind, shape) for kind in LOSSES for shape in SHAPES]
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
