"""Prints candor-train's time and peak memory on 10,000 rows and on ten times as many.

The rows are Fashion-MNIST's training images and their mirror images, with 40% wrong labels.
It needs NumPy and GNU time.
"""

import argparse
import gzip
import tempfile
from pathlib import Path

import numpy as np
from programs import measure

ROOT = Path(__file__).resolve().parent.parent
SIZES = [10_000, 100_000]


def write_tasks(fashion: Path, folder: Path) -> None:
    def read(name: str, header: int) -> np.ndarray:
        file = fashion / f"train-{name}-ubyte.gz"
        return np.frombuffer(gzip.decompress(file.read_bytes()), np.uint8, offset=header)

    images = read("images-idx3", 16).reshape(-1, 28, 28)
    images = np.concatenate([images, images[:, :, ::-1]])
    truth = np.tile(read("labels-idx1", 8), 2)
    random = np.random.default_rng(0)
    labels = (truth + (random.random(len(truth)) < 0.4) * random.integers(1, 10, len(truth))) % 10
    for rows in SIZES:
        np.save(folder / f"x{rows}.npy", images[:rows])
        np.save(folder / f"y{rows}.npy", labels[:rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", default="auto,sr,pals,em,robust-pll")
    parser.add_argument("--epochs", type=int, default=12)
    parser.add_argument("--trainer", default=ROOT / "build/release/examples/candor-train")
    parser.add_argument("--fashion", type=Path, default="/usr/share/datasets/fashion-mnist")
    arguments = parser.parse_args()
    print("| Method | 10,000 rows: s | MB | 100,000 rows: s | MB |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        write_tasks(arguments.fashion, Path(folder))
        for method in arguments.methods.split(","):
            flags = [f"--method={method}", f"--epochs={arguments.epochs}", f"--out={folder}/out"]
            cells = []
            for rows in SIZES:
                files = [f"--features={folder}/x{rows}.npy", f"--labels={folder}/y{rows}.npy"]
                cells.append(
                    "{:.1f} | {:.0f}".format(*measure([arguments.trainer, *flags, *files]))
                )
            print(f"| `{method}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
