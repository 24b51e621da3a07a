"""The only module that imports PyTorch: a text encoder with one sigmoid output, trained by cross-entropy."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import transformers

from fairmark.grading.consensus.sabtxt.ratings import Examples
from fairmark.grading.consensus.types import Floats, MethodError
from fairmark.language import gettext as _


class Recipe(NamedTuple):
    epochs: int = 3
    fewest_steps: int = 30  # three passes over a few dozen reviews would hardly move the weights
    batch: int = 8
    learning_rate: float = 3e-5
    head_learning_rate: float = 1e-3  # the output layer starts from nothing
    tokens: int = 256
    seed: int = 0


RECIPE = Recipe()

# Loading reports that the output layer is new, which is the intent.
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class Rater:
    def __init__(self, source: str) -> None:
        torch.manual_seed(RECIPE.seed)
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
            self.model = transformers.AutoModelForSequenceClassification.from_pretrained(
                source, num_labels=1, ignore_mismatched_sizes=True, trust_remote_code=False
            ).float()
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise MethodError(
                _("The text model %(model)r cannot be loaded: %(cause)s") % {"model": source, "cause": cause}
            ) from error
        if self.tokenizer.pad_token is None:
            raise MethodError(
                _("The text model %(model)r has no padding token. Choose an encoder such as BERT.") % {"model": source}
            )
        self.model.to("cuda" if torch.cuda.is_available() else "cpu")

    def fine_tune(self, examples: Examples, progress: Callable[[float], None]) -> None:
        batches = _training_batches(len(examples))
        encoder = set(self.model.base_model.parameters())
        optimizer = torch.optim.AdamW(
            [
                {"params": [each for each in self.model.parameters() if each in encoder], "lr": RECIPE.learning_rate},
                {"params": [each for each in self.model.parameters() if each not in encoder]},
            ],
            lr=RECIPE.head_learning_rate,
        )
        decay = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, total_iters=len(batches))
        self.model.train()
        for step, batch in enumerate(batches, 1):
            logits = self._logits([examples[index][0] for index in batch])
            ratings = logits.new_tensor([examples[index][1] for index in batch])
            optimizer.zero_grad()
            torch.nn.functional.binary_cross_entropy_with_logits(logits, ratings).backward()
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
            optimizer.step()
            decay.step()
            progress(step / len(batches))

    def rate(self, texts: Sequence[str], progress: Callable[[float], None]) -> Floats:
        # Texts of similar length need little padding.
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        rating: dict[str, float] = {}
        self.model.eval()
        with torch.inference_mode():
            for start in range(0, len(distinct), RECIPE.batch):
                batch = distinct[start : start + RECIPE.batch]
                rating.update(zip(batch, self._logits(batch).sigmoid().tolist(), strict=True))
                progress(len(rating) / len(distinct))
        return np.array([rating[text] for text in texts])

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _logits(self, texts: list[str]) -> torch.Tensor:
        tokens = min(RECIPE.tokens, self.tokenizer.model_max_length)
        encoded = self.tokenizer(texts, padding=True, truncation=True, max_length=tokens, return_tensors="pt")
        return self.model(**encoded.to(self.model.device)).logits[:, 0]


def _training_batches(examples: int) -> list[list[int]]:
    rng = np.random.default_rng(RECIPE.seed)
    per_epoch = math.ceil(examples / RECIPE.batch)
    epochs = max(RECIPE.epochs, math.ceil(RECIPE.fewest_steps / per_epoch))
    orders = [rng.permutation(examples) for _epoch in range(epochs)]
    return [batch.tolist() for order in orders for batch in np.array_split(order, per_epoch)]
