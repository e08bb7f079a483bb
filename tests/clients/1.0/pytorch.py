"""The Python package in a loop of one's own."""

import copy
import math

import candor
import torch

ROWS, CLASSES, EPOCHS = 300, 3, 8

torch.manual_seed(0)
ids = torch.arange(ROWS)
truth = ids % CLASSES
inputs = torch.randn(ROWS, 6) + 5 * torch.eye(6)[truth]
labels = torch.where(ids % 10 < 2, (truth + 1) % CLASSES, truth)
sets = torch.eye(CLASSES, dtype=torch.bool)[truth] | (torch.rand(ROWS, CLASSES) < 0.3)
held_out = candor.held_out_probabilities(inputs, labels, CLASSES)

for method in [
    candor.Consensus(labels, held_out, max_trust=candor.Schedule.linear(0, 1, 0.3)),
    candor.Pals(labels, CLASSES, k=15),
    candor.TransitionEm(labels, CLASSES, warm_up_epochs=2),
    candor.Proden(sets),
    candor.RobustPll(sets),
]:
    network = torch.nn.Linear(6, CLASSES)
    optimizer = torch.optim.SGD(network.parameters(), 0.1)
    for epoch in range(EPOCHS):
        method.observe(network(inputs).detach(), ids, inputs)
        method.begin_epoch(epoch, EPOCHS)
        for batch in ids.view(-1, 50):
            optimizer.zero_grad()
            method(network(inputs[batch]), batch).backward()
            optimizer.step()
    assert (network(inputs).argmax(1) == truth).float().mean() > 0.9, method
    copy.deepcopy(method).load_state_dict(method.state_dict())

assert abs(candor.audit_labels(held_out, labels).noise_rate - 0.2) < 0.05
focal = candor.Focal(gamma=2, reduction="sum")(torch.zeros(4, 2), torch.tensor([0, 1, 0, 1]))
assert math.isclose(focal, math.log(2), rel_tol=1e-5)
assert candor.neighbour_graph(inputs, 5).neighbours.shape == (ROWS, 5)
