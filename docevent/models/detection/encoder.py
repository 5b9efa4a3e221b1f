"""RoBERTa, or any encoder, fine-tuned to classify documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from docevent.models.devices import default_device, encoder_tokens, map_by_length
from docevent.models.pretrained import load_pretrained, longest_input
from docevent.settings import ClassifierSettings

type Window = list[int]


@dataclass(frozen=True)
class Example:
    windows: list[Window]
    labels: np.ndarray
    weight = 1

    @property
    def length(self) -> int:
        return sum(map(len, self.windows))


class Windows:
    """Cuts texts into the encoder's inputs."""

    def __init__(self, name: str, settings: ClassifierSettings) -> None:
        # Text that spells a special token stays text.
        self.tokenizer = load_pretrained(
            AutoTokenizer.from_pretrained, name, split_special_tokens=True
        )
        config = load_pretrained(AutoConfig.from_pretrained, name)
        self._length = min(settings.window, longest_input(self.tokenizer, config))

    def __call__(self, texts: Sequence[str]) -> list[list[Window]]:
        """Each text's windows, which together cover it."""
        options = {
            "truncation": True,
            "max_length": self._length,
            "return_overflowing_tokens": True,
        }
        return [self.tokenizer(text, **options).input_ids for text in texts]


class EncoderClassifier(nn.Module):
    def __init__(
        self, name: str, settings: ClassifierSettings, types: list[str], exclusive: bool
    ) -> None:
        super().__init__()
        self.model: Any = load_pretrained(
            AutoModelForSequenceClassification.from_pretrained,
            name,
            id2label=dict(enumerate(types)),
            label2id={each: number for number, each in enumerate(types)},
            ignore_mismatched_sizes=True,  # a model that was tuned for other labels gets a new head
            dtype=torch.float32,
        ).to(default_device())
        self._windows = Windows(name, settings)
        self._most_windows = 1 if settings.truncate else None
        self._exclusive = exclusive

    def forward(self, examples: Sequence[Example]) -> Tensor:
        """The summed cross-entropy."""
        logits = self._logits([example.windows for example in examples])
        targets = logits.new_tensor(np.stack([example.labels for example in examples]))
        loss = cross_entropy if self._exclusive else binary_cross_entropy_with_logits
        return loss(logits, targets, reduction="sum")

    @torch.no_grad()
    def scores(self, texts: Sequence[str]) -> np.ndarray:
        self.eval()
        documents = [windows[: self._most_windows] for windows in self._windows(texts)]
        return self._logits(documents).cpu().numpy()

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self._windows.tokenizer.save_pretrained(folder)

    def _logits(self, documents: list[list[Window]]) -> Tensor:
        """A document's main type is that of most of its text; any other may be in one window."""
        windows = [window for document in documents for window in document]
        rows = iter(map_by_length(self._classify, windows, len, encoder_tokens(self.model)))
        pooled = []
        for document in documents:
            logits = torch.stack([next(rows) for _ in document])  # [windows, types]
            lengths = logits.new_tensor([len(window) for window in document])[:, None]
            mean = (logits * lengths).sum(0) / lengths.sum()
            pooled.append(mean if self._exclusive else logits.amax(0))
        return torch.stack(pooled)

    def _classify(self, windows: list[Window]) -> list[Tensor]:
        batch = self._windows.tokenizer.pad({"input_ids": windows}, return_tensors="pt")
        return list(self.model(**batch.to(self.model.device)).logits.float())
