"""Trains a small convolutional network on Fashion-MNIST with wrong labels, in a plain PyTorch loop.

It compares cross-entropy with the default method. It needs Candor's Python package.
"""

import argparse
import gzip
import statistics
from pathlib import Path

import candor
import torch
from torch import Tensor, nn

CLASSES, BATCH = 10, 64


def read(folder: Path, part: str, rows: int) -> tuple[Tensor, Tensor]:
    def values(kind: str, header: int) -> Tensor:
        data = gzip.decompress((folder / f"{part}-{kind}-ubyte.gz").read_bytes())
        return torch.frombuffer(bytearray(data), dtype=torch.uint8, offset=header)

    images = values("images-idx3", 16).view(-1, 1, 28, 28)[:rows] / 255
    return images, values("labels-idx1", 8)[:rows].long()


def flipped_and_shifted(images: Tensor) -> Tensor:
    flips = torch.rand(len(images), 1, 1, 1) < 0.5
    padded = nn.functional.pad(torch.where(flips, images.flip(3), images), (2, 2, 2, 2))
    corners = torch.randint(5, (len(images), 2)).tolist()
    pairs = zip(padded, corners, strict=True)
    return torch.stack([image[:, y : y + 28, x : x + 28] for image, (y, x) in pairs])


def train(images: Tensor, labels: Tensor, method: candor.Method | None, epochs: int) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in (1, 16), (16, 32):
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs)]
        layers += [nn.ReLU(), nn.MaxPool2d(2)]
    layers += [nn.Flatten(), nn.Linear(32 * 7 * 7, 128), nn.ReLU(), nn.Linear(128, CLASSES)]
    network = nn.Sequential(*layers).to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(network.parameters(), 1e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs)
    for epoch in range(epochs):
        if method:
            method.begin_epoch(epoch, epochs)
        for ids in torch.randperm(len(images)).split(BATCH):
            logits = network(flipped_and_shifted(images[ids]))
            optimizer.zero_grad()
            if method:
                method(logits, ids).backward()
            else:
                nn.functional.cross_entropy(logits, labels[ids]).backward()
            optimizer.step()
        schedule.step()
    return network.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fashion", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--rows", type=int, default=3000)
    parser.add_argument("--noise", type=float, default=0.4)
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--seeds", type=int, default=3, help="runs seeds 0 to this - 1")
    arguments = parser.parse_args()
    images, truth = read(arguments.fashion, "train", arguments.rows)
    test_images, test_truth = read(arguments.fashion, "t10k", 10_000)

    for name in "cross-entropy", "Consensus":
        accuracies = []
        for seed in range(arguments.seeds):
            torch.manual_seed(seed)
            wrong = torch.rand(len(truth)) < arguments.noise
            labels = (truth + wrong * torch.randint(1, CLASSES, truth.shape)) % CLASSES
            method = None
            if name == "Consensus":
                held_out = candor.held_out_probabilities(images.flatten(1), labels, CLASSES)
                method = candor.Consensus(labels, held_out)
            network = train(images, labels, method, arguments.epochs)
            with torch.no_grad():
                predicted = torch.cat([network(part).argmax(1) for part in test_images.split(500)])
            accuracies.append(100 * float((predicted == test_truth).float().mean()))
        each = ", ".join(f"{accuracy:.1f}" for accuracy in accuracies)
        print(f"| {name} | {statistics.fmean(accuracies):.1f} | {each} |", flush=True)


if __name__ == "__main__":
    main()
