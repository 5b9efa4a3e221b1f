"""S-BERT vectors for training, kept in the output folder for later attempts."""

import io
from collections.abc import Callable
from functools import partial
from hashlib import sha256

import numpy as np
import pyarrow as pa

from docevent import storage
from docevent.models.embedding import Embedder
from docevent.settings import Precision, ResourceSettings
from docevent.workflows.run import Run

type Encoder = tuple[str, Precision]  # S-BERT by name


def embed(run: Run, model: Encoder, resources: ResourceSettings, texts: list[str]) -> np.ndarray:
    """A run embeds no text twice, whichever of its trials and folds ask."""
    known: dict[str, np.ndarray] = run.once(("vectors", model), dict)
    if new := [text for text in dict.fromkeys(texts) if text not in known]:
        stored = f"{run.output}/vectors/{sha256(repr((model, new)).encode()).hexdigest()[:16]}.npy"
        if not storage.exists(stored):
            with run.progress.stage(f"Embedding {len(new):,} passages"):
                vectors = _compute(run, model, resources, new)
            with storage.writing(stored) as stream:
                np.save(stream, vectors)
        known.update(zip(new, np.load(io.BytesIO(storage.read_bytes(stored))), strict=True))
    return np.stack([known[text] for text in texts])


def _compute(run: Run, model: Encoder, resources: ResourceSettings, texts: list[str]) -> np.ndarray:
    if run.without_ray:
        return Embedder(*model)(texts)
    from docevent.distributed import data

    table = pa.table({"text": texts})
    blocks = data.map_table(partial(_embedder, model), table, run.place(resources))
    values = [block["vector"].combine_chunks().flatten().to_numpy() for block in blocks]
    return np.concatenate(values).reshape(len(texts), -1)


def _embedder(model: Encoder) -> Callable[[pa.Table], pa.Table]:
    embedder = Embedder(*model)

    def apply(table: pa.Table) -> pa.Table:
        vectors = embedder(table["text"].to_pylist())
        return pa.table(
            {"vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])}
        )

    return apply
