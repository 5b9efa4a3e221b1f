"""S-BERT sentence vectors."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from docevent.settings import Precision

Embed = Callable[[Sequence[str]], np.ndarray]  # texts to unit vectors, one a row


class Embedder:
    def __init__(self, name: str, precision: Precision = "fast", device: str | None = None) -> None:
        """With no `device`, it takes a GPU if there is one. Only one in fp32 can be saved."""
        # These take seconds to import, and an SVM on `KnownVectors` needs none of them.
        from sentence_transformers import SentenceTransformer

        from docevent.models.devices import default_device
        from docevent.models.precision import for_prediction
        from docevent.models.pretrained import load_pretrained

        self._model = load_pretrained(
            SentenceTransformer, name, device=device or str(default_device())
        )
        if encoder := self._model.transformers_model:
            for_prediction(encoder, precision)
            self._model.to(encoder.dtype)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return self._model.encode(list(texts), normalize_embeddings=True, show_progress_bar=False)

    def save(self, folder: Path) -> None:
        self._model.save(str(folder), create_model_card=False)


class KnownVectors:
    """Stands in for an `Embedder` on texts that were embedded beforehand."""

    def __init__(self, texts: Sequence[str], vectors: np.ndarray) -> None:
        self._rows = {text: row for row, text in enumerate(texts)}
        self._vectors = vectors

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return self._vectors[[self._rows[text] for text in texts]]
