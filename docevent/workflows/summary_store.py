"""Summaries that outlive a run, so that no later run, fold or trial writes them again."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import asdict
from hashlib import sha256

from docevent import storage
from docevent.settings import AugmentSettings

_WHICH_DOCUMENTS = ("below", "shortest_input", "store")  # these change no summary
_READ_ONLY_BY = {
    "beams": "beam",
    "top_k": "top-k",
    "top_p": "top-p",
    "alpha": "contrastive",
    "candidates": "contrastive",
}


class SummaryStore:
    """A folder for each way of summarizing. Its files are only ever added, so runs can share it."""

    def __init__(self, settings: AugmentSettings, spare: str | None = None) -> None:
        """`spare` keeps a second copy of what is added, in case the first is lost."""
        recipe = json.dumps(_recipe(settings), sort_keys=True)
        roots = filter(None, [settings.store or storage.cache("summaries"), spare])
        self._folders = [f"{root}/{settings.decoding}-{_key(recipe)}" for root in roots]
        self._summaries: dict[str, list[str]] = {}
        for folder in self._folders:
            for name, file in storage.files(folder).items():
                if name.endswith(".json"):
                    self._summaries |= storage.read_json(file.location)

    def __contains__(self, text: str) -> bool:
        return _key(text) in self._summaries

    def __getitem__(self, text: str) -> list[str]:
        return self._summaries[_key(text)]

    def add(self, summaries: Mapping[str, list[str]]) -> None:
        shard = {_key(text): each for text, each in summaries.items()}
        for folder in self._folders:
            storage.write_json(f"{folder}/{uuid.uuid4().hex}.json", shard)
        self._summaries |= shard


def _recipe(settings: AugmentSettings) -> dict[str, object]:
    """All that a text's summaries depend on."""
    recipe = {
        key: value
        for key, value in asdict(settings).items()
        if key not in _WHICH_DOCUMENTS
        and _READ_ONLY_BY.get(key, settings.decoding) == settings.decoding
    }
    if settings.decoding in ("beam", "contrastive"):
        del recipe["seed"]
    if storage.exists(settings.model):  # a folder may come to hold other weights
        recipe["model"] = repr(storage.files(settings.model))
    return recipe


def _key(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:24]
