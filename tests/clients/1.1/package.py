"""The Python package on a data frame, under scikit-learn, and in a loop with a data loader."""

import candor
import numpy as np
import pandas as pd
import torch
from candor.sklearn import ConsensusClassifier
from sklearn.naive_bayes import GaussianNB
from torch.utils.data import DataLoader, TensorDataset

ROWS = 240

rows = np.arange(ROWS)
truth = rows % 3
points = np.random.default_rng(0).normal(size=(ROWS, 3)) + 6 * np.eye(3)[truth]
numbers = np.where(rows % 10 == 0, (truth + 1) % 3, truth)
names = np.array(["ash", "elm", "oak"])
table = pd.DataFrame(points, rows + 100, ["a", "b", "c"]).assign(zip=truth, kind=names[numbers])
quick = {"epochs": 3, "seed": 1, "threads": 1, "progress": False}

first = candor.audit(table, "kind", groups=rows // 2, kinds={"zip": "category"}, **quick)
frame = first.to_frame()
assert (frame["suggested"] == names[truth]).mean() > 0.98
assert (first.cleaned == names[truth]).mean() > 0.98
assert frame["verdict"].iloc[first.suspects[0]] == "wrong"
assert first.alternative[0] == "ash" and first.given[0] == "elm" and first.probability[0] > 0.5
assert first.transition.shape == (3, 3) and list(first.classes) == list(names)
assert first.conclusions and first.notes and "<html" in first.report and not first.duplicates

asked = first.to_review[:40]
answers = pd.Series(names[truth[asked]], table.index[asked])
second = candor.audit(table, "kind", verified=answers, predictors=[GaussianNB()], **quick)
low, high = second.noise_rate_interval
assert low <= second.noise_rate <= high and len(second.predictors) > 3

votes = pd.DataFrame({"ann": truth, "bob": numbers, "cy": rows % 2})
assert candor.audit(points, annotations=votes, **quick).annotators[0].name == "cy"
held_out = 0.05 + 0.85 * np.eye(3)[truth]
given = candor.audit(y=numbers, probabilities=held_out, classes=[0, 1, 2], unlabelled=[-1], **quick)
assert abs(given.noise_rate - 0.1) < 0.03

model = ConsensusClassifier(epochs=3, random_state=0).fit(points, numbers)
assert model.score(points, truth) > 0.98 and model.label_scores_[0] > 0.5

inputs, labels = torch.tensor(points, dtype=torch.float32), torch.tensor(numbers)
method = candor.Consensus.from_embeddings(inputs, labels, groups=torch.tensor(rows // 2))
method.set_checks(ids=False).begin_epoch(0, 1)
for batch, batch_labels, ids in DataLoader(
    candor.WithIds(TensorDataset(inputs, labels), method), 60
):
    assert method(batch, ids) > 0 and method.validation_loss(batch, batch_labels) > 0
assert method.audit().verdict[0] == "wrong"
assert candor.instruction_set and candor.has_cuda in (False, True)
