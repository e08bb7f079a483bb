"""Fine-tunes a small pretrained encoder on texts whose labels may be wrong.

    python fine_tune.py reviews.csv --out results

The file has the columns `text` and `label`. The folder gets the model, and the most suspect rows
are printed. Under `torchrun` it trains on several processes.
"""

import argparse
from pathlib import Path
from typing import Any

import candor
import candor.transformers
import pandas as pd
import torch
from torch import Tensor
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DataCollatorWithPadding,
    TrainingArguments,
    set_seed,
)


@torch.no_grad()
def embeddings_of(encoder: Any, samples: list[dict[str, Any]], collate: Any) -> Tensor:
    """The mean of each text's tokens, before the encoder has seen any label."""
    parts = []
    for first in range(0, len(samples), 64):
        batch = collate(samples[first : first + 64])
        tokens = encoder.eval()(**batch.to(encoder.device)).last_hidden_state
        mask = batch["attention_mask"].unsqueeze(-1)
        parts.append((tokens * mask).sum(1) / mask.sum(1))
    return torch.cat(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description="Fine-tunes an encoder on noisy labels.")
    parser.add_argument("table", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--epochs", type=int, default=4)
    options = parser.parse_args()

    set_seed(0)
    table = pd.read_csv(options.table, dtype=str, keep_default_na=False)
    if not {"text", "label"} <= set(table.columns) or (table["label"] == "").any():
        parser.error("the table needs the columns text and label, and a label in each row")
    codes, classes = table["label"].factorize()
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForSequenceClassification.from_pretrained(
        options.model, id2label=dict(enumerate(classes))
    )
    samples = [dict(tokenizer(text, truncation=True, max_length=128)) for text in table["text"]]
    collate = DataCollatorWithPadding(tokenizer)
    settings = TrainingArguments(
        str(options.out),
        num_train_epochs=options.epochs,
        per_device_train_batch_size=16,
        learning_rate=1e-4,
        save_strategy="no",
    )

    embeddings = embeddings_of(model.to(settings.device).base_model, samples, collate)
    method = candor.Consensus.from_embeddings(embeddings, torch.tensor(codes))
    trainer = candor.transformers.Trainer(
        model, settings, collate, samples, processing_class=tokenizer, method=method
    )
    trainer.train()
    trainer.save_model()

    if trainer.is_world_process_zero():
        audit = method.audit()
        table["suggested"] = classes[audit.suggested.numpy()]
        table["score"] = audit.score.numpy()
        print(f"The estimated noise rate is {audit.noise_rate:.1%}. The top suspects are:")
        print(table.iloc[audit.suspects[:10].numpy()].to_string(max_colwidth=60))


if __name__ == "__main__":
    main()
