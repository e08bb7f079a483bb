"""The manual's Python runs, and the stubs name what the compiled module has."""

import ast
import re
from pathlib import Path

import candor
import lightning
import pandas as pd
import pytest
import torch
from mixed_frame import mixed_frame
from sklearn.ensemble import RandomForestClassifier
from torch.utils.data import DataLoader, TensorDataset

PROJECT = Path(__file__).parents[3]


@pytest.fixture
def run_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(page, **names):
        names["candor"] = candor
        for block in re.findall(r"```python\n(.*?)```", (PROJECT / page).read_text(), re.DOTALL):
            exec(block, names)
        return names

    return run


def test_the_page_on_the_package(run_page):
    x, y, truth = mixed_frame()
    names = run_page(
        "docs/guides/python.md", x=x, y=y, new_rows=x, RandomForestClassifier=RandomForestClassifier
    )
    assert (names["result"].cleaned == truth).mean() > 0.95
    assert (names["result"].suggested == truth).mean() > 0.97
    assert (names["predicted"] == truth).mean() > 0.93
    assert run_page("README.md", table=x.assign(kind=y))["result"].noise_rate > 0.15


def test_the_page_on_reviews(run_page):
    x, y, truth = mixed_frame()
    answers = truth[candor.audit(x, y).to_review[:100]]
    result = run_page("docs/guides/review.md", x=x, y=y, pd=pd, answers=answers)["result"]
    low, high = result.noise_rate_interval
    assert low < (y != truth).mean() < high


def test_the_page_on_pytorch(run_page):
    labels = torch.arange(60) % 3
    points = torch.eye(3)[labels] + 0.1 * torch.randn(60, 3)
    dataset = TensorDataset(points, labels)
    names = run_page(
        "docs/guides/pytorch.md",
        torch=torch,
        lightning=lightning,
        DataLoader=DataLoader,
        dataset=dataset,
        embeddings=points,
        labels=labels,
        epochs=2,
        network=torch.nn.Linear(3, 3),
        validation_loader=DataLoader(dataset, 60),
    )
    assert names["loss"].requires_grad
    assert names["trainer"].callback_metrics["validation_loss"] > 0


def test_the_stubs_are_whole():
    def compare(body, found):
        declared = {
            getattr(node, "name", None) or node.target.id: node
            for node in body
            if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AnnAssign)
        }
        assert {n for n in declared if n[0] != "_"} == {n for n in vars(found) if n[0] != "_"}
        for name, node in declared.items():
            if isinstance(node, ast.ClassDef):
                compare(node.body, getattr(found, name))

    folder = Path(candor.__file__).parent
    compare(ast.parse((folder / "_core.pyi").read_text()).body, candor.core)
    assert (folder / "py.typed").exists()
    assert all(hasattr(candor, name) for name in candor.__all__)
