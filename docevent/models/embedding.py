"""S-BERT sentence vectors."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from docevent.settings import Precision

type Embed = Callable[[Sequence[str]], np.ndarray]  # texts to unit vectors, one a row

_TOKENS_IN_A_TEXT = 64  # roughly, to size the batches


class Embedder:
    def __init__(self, name: str, precision: Precision = "fast", device: str | None = None) -> None:
        """With no `device`, it takes a GPU if there is one. Only one in fp32 can be saved."""
        # These take seconds to import, and an SVM on `KnownVectors` needs none of them.
        from sentence_transformers import SentenceTransformer

        from docevent.models.devices import default_device, encoder_tokens
        from docevent.models.precision import for_prediction
        from docevent.models.pretrained import load_pretrained

        options = {"device": device or str(default_device()), "model_kwargs": {"dtype": "float32"}}
        self._model = load_pretrained(SentenceTransformer, name, **options)
        if encoder := self._model.transformers_model:
            for_prediction(encoder, precision)
            self._model.to(encoder.dtype)
        self._batch_size = math.ceil(encoder_tokens(self._model) / _TOKENS_IN_A_TEXT)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        options = {"batch_size": self._batch_size, "show_progress_bar": False}
        vectors = self._model.encode(list(texts), **options)
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)

    def save(self, folder: Path) -> None:
        self._model.save(str(folder), create_model_card=False)


class KnownVectors:
    """Stands in for an `Embedder` on texts that were embedded beforehand."""

    def __init__(self, texts: Sequence[str], vectors: np.ndarray) -> None:
        self._rows = {text: row for row, text in enumerate(texts)}
        self._vectors = vectors

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return self._vectors[[self._rows[text] for text in texts]]
