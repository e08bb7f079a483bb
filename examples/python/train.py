"""A PyTorch loop on labels of which half are wrong, as it was and with three lines changed."""

import candor
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

ROWS, DIMENSIONS, CLASSES, EPOCHS = 1000, 64, 10, 40


def train(inputs: Tensor, labels: Tensor, robust: bool) -> nn.Module:
    network = nn.Sequential(nn.Linear(DIMENSIONS, 256), nn.ReLU(), nn.Linear(256, CLASSES))
    optimizer = torch.optim.Adam(network.parameters(), 0.002)
    method = candor.Consensus.from_embeddings(inputs, labels)  # 1
    loader = DataLoader(candor.WithIds(TensorDataset(inputs, labels), method), 100, shuffle=True)
    for epoch in range(EPOCHS):
        method.begin_epoch(epoch, EPOCHS)  # 2
        for rows, given, ids in loader:
            logits = network(rows)
            loss = (
                method(logits, ids) if robust else nn.functional.cross_entropy(logits, given)
            )  # 3
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return network


def main() -> None:
    torch.manual_seed(0)
    truth = torch.randint(CLASSES, (2 * ROWS,))
    points = 0.5 * torch.randn(CLASSES, DIMENSIONS)[truth] + torch.randn(2 * ROWS, DIMENSIONS)
    shift = (torch.rand(ROWS) < 0.5) * torch.randint(1, CLASSES, (ROWS,))
    labels = (truth[:ROWS] + shift) % CLASSES

    def accuracy(robust: bool) -> float:
        predicted = train(points[:ROWS], labels, robust)(points[ROWS:]).argmax(1)
        return 100 * float((predicted == truth[ROWS:]).float().mean())

    plain, robust = accuracy(False), accuracy(True)
    print(
        f"Test accuracy: cross-entropy {plain:.1f}%, Consensus {robust:.1f}%, "
        f"which gains {robust - plain:.1f} points"
    )


if __name__ == "__main__":
    main()
