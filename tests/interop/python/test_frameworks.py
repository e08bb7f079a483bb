"""The default method under Lightning and under Hugging Face's Trainer."""

import copy
import os
import re
import subprocess
import sys
from pathlib import Path

import candor
import candor.lightning
import candor.transformers
import lightning
import torch
import transformers
from lightning.pytorch.callbacks import ModelCheckpoint
from torch import nn
from torch.testing import assert_close
from torch.utils.data import DataLoader, TensorDataset

ROWS, CLASSES, EPOCHS = 320, 4, 6
RANDOM = torch.Generator().manual_seed(0)
TRUTH = torch.randint(CLASSES, (ROWS,), generator=RANDOM)
POINTS = 4 * torch.eye(CLASSES, 16)[TRUTH] + torch.randn(ROWS, 16, generator=RANDOM)
LABELS = torch.where(
    torch.rand(ROWS, generator=RANDOM) < 0.3, (TRUTH + 1 + torch.arange(ROWS) % 3) % 4, TRUTH
)
PROJECT = Path(__file__).parents[3]


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.linear = nn.Linear(16, CLASSES)

    def forward(self, x, labels=None):
        assert labels is None
        return {"logits": self.linear(x)}


class Classifier(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.network = Network()
        self.method = candor.Consensus.from_embeddings(POINTS, LABELS)

    def training_step(self, batch):
        x, _, ids = batch
        return self.method(self.network(x)["logits"], ids)

    def validation_step(self, batch):
        x, labels = batch
        self.log("validation", self.method.validation_loss(self.network(x)["logits"], labels))

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.2)


def under_lightning(folder, resume=None, **options):
    module = Classifier()
    saver = ModelCheckpoint(folder, "{epoch}", save_top_k=-1)
    options = {"max_epochs": EPOCHS, "accumulate_grad_batches": 2, "accelerator": "cpu"} | options
    trainer = lightning.Trainer(
        callbacks=[candor.lightning.Epochs(), saver],
        logger=False,
        enable_progress_bar=False,
        **options,
    )
    training = DataLoader(candor.WithIds(TensorDataset(POINTS, LABELS)), 16)
    trainer.fit(module, training, DataLoader(TensorDataset(POINTS, TRUTH), 64), ckpt_path=resume)
    return module.network, module.method, float(trainer.callback_metrics["validation"])


def under_transformers(folder, resume=None, **options):
    def samples(labels):
        return [
            {"x": x, "label": int(y), "unused": "text"} for x, y in zip(POINTS, labels, strict=True)
        ]

    options = {"per_device_train_batch_size": 16, "gradient_accumulation_steps": 2} | options
    settings = transformers.TrainingArguments(
        str(folder),
        num_train_epochs=EPOCHS,
        optim="sgd",
        learning_rate=0.4,
        save_steps=25,
        eval_on_start=True,
        use_cpu=True,
        disable_tqdm=True,
        **options,
    )
    trainer = candor.transformers.Trainer(
        Network(),
        settings,
        train_dataset=samples(LABELS),
        eval_dataset=samples(TRUTH),
        method=candor.Consensus.from_embeddings(POINTS, LABELS),
    )
    trainer.train(resume)
    assert trainer.predict(trainer.train_dataset).label_ids.tolist() == LABELS.tolist()
    return trainer.model, trainer.method, trainer.evaluate()["eval_loss"]


def check_it_has_learned(network, method, validation):
    logits = network.linear(POINTS).float()
    assert (logits.argmax(1) == TRUTH).float().mean() > 0.96
    assert (method.audit().suggested == TRUTH).float().mean() > 0.96
    # Cross-entropy on the given labels would stay above -log(0.7).
    assert validation < 0.25


def check_same(first, second):
    assert_close(first[0].state_dict(), second[0].state_dict(), rtol=0, atol=0)
    assert torch.equal(first[1].get_extra_state(), second[1].get_extra_state())


def test_lightning_with_mixed_precision_and_accumulation_resumes_to_the_bit(tmp_path):
    unbroken = under_lightning(tmp_path, precision="bf16-mixed")
    check_it_has_learned(*unbroken)
    resumed = under_lightning(tmp_path / "on", tmp_path / "epoch=2.ckpt", precision="bf16-mixed")
    check_same(resumed, unbroken)


def test_lightning_with_a_number_of_steps_has_as_many_epochs(tmp_path):
    check_same(
        under_lightning(tmp_path / "a", max_epochs=None, max_steps=60),
        under_lightning(tmp_path / "b"),
    )


def test_transformers_with_mixed_precision_and_accumulation_resumes_within_an_epoch(tmp_path):
    unbroken = under_transformers(tmp_path, bf16=True)
    check_it_has_learned(*unbroken)
    check_same(
        under_transformers(tmp_path / "on", str(tmp_path / "checkpoint-25"), bf16=True), unbroken
    )


def test_transformers_accumulates_what_one_batch_would_give(tmp_path):
    whole = under_transformers(
        tmp_path / "a", per_device_train_batch_size=32, gradient_accumulation_steps=1
    )
    assert_close(
        under_transformers(tmp_path / "b")[0].state_dict(), whole[0].state_dict(), rtol=0, atol=1e-3
    )


def on_one_of_two_ranks(folder):
    for name, train, options in (
        (
            "transformers",
            under_transformers,
            {"gradient_accumulation_steps": 1, "ddp_backend": "gloo"},
        ),
        (
            "lightning",
            under_lightning,
            {"accumulate_grad_batches": 1, "devices": 2, "strategy": "ddp"},
        ),
    ):
        network, method, validation = train(folder / name, **options)
        check_it_has_learned(network, method, validation)
        torch.save(
            (network.state_dict(), copy.deepcopy(method)), folder / f"{name}-{os.environ['RANK']}"
        )


def test_the_ranks_of_ddp_stay_alike(tmp_path):
    launch = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    ]
    subprocess.run(
        [sys.executable, *launch, __file__, tmp_path],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        check=True,
        timeout=600,
    )
    for name in ("transformers", "lightning"):
        (weights, method), (other_weights, other) = (
            torch.load(tmp_path / f"{name}-{rank}", weights_only=False) for rank in (0, 1)
        )
        assert_close(weights, other_weights, rtol=0, atol=0)
        assert torch.equal(method.get_extra_state(), other.get_extra_state())
    alone = under_transformers(tmp_path / "alone")[0].state_dict()
    assert_close(
        torch.load(tmp_path / "transformers-0", weights_only=False)[0], alone, rtol=0, atol=1e-3
    )


def test_the_example_fine_tunes_an_encoder(tmp_path):
    topics = {
        "food": ["soup", "bread", "cheese", "pasta", "salad", "cake", "pizza", "rice"],
        "animal": ["dog", "horse", "tiger", "sparrow", "whale", "rabbit", "wolf", "frog"],
    }
    frames = [
        "I like the {}.",
        "We saw a {} today.",
        "The {} was small.",
        "Tell me about {}.",
        "What a {}!",
        "Here is my {}.",
        "Is that a {}?",
        "They wrote about the {}.",
    ]
    rows = [
        (frame.format(word), topic)
        for topic, words in topics.items()
        for word in words
        for frame in frames
    ]
    other = {"food": "animal", "animal": "food"}
    lines = [
        f"{text},{other[topic] if n % 7 == 0 else topic}" for n, (text, topic) in enumerate(rows)
    ]
    (tmp_path / "texts.csv").write_text("\n".join(["text,label", *lines]))
    command = [
        sys.executable,
        PROJECT / "examples/python/fine_tune.py",
        "texts.csv",
        "--out",
        "out",
    ]
    printed = subprocess.run(
        command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    suspects = re.findall(r"^(\d+) ", printed.split("top suspects")[1], re.MULTILINE)
    assert len(suspects) == 10 and sum(int(row) % 7 == 0 for row in suspects) >= 9
    classify = transformers.pipeline("text-classification", str(tmp_path / "out"))
    assert [own["label"] for own in classify(["A bowl of noodles.", "The lion slept."])] == list(
        topics
    )


if __name__ == "__main__":
    on_one_of_two_ranks(Path(sys.argv[1]))
