"""A network with all that it needs to read text, and its folder."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel

from docevent import storage
from docevent.errors import UserError
from docevent.models import devices
from docevent.models.pretrained import load_pretrained
from docevent.models.spans.network import Candidate, SpanNetwork
from docevent.models.spans.questions import Question
from docevent.models.spans.reader import Reader
from docevent.models.windows import Window

_ENCODER, _HEAD, _SHAPE = "encoder", "head.safetensors", "spans.json"
_ATTENTION_DROPOUT = {"attention_probs_dropout_prob", "attention_dropout"}  # BERT's, and others'


@dataclass(frozen=True)
class Shape:
    """What the training data decided."""

    width: int  # the most words in a span
    types: Sequence[str] = ()  # that a trigger may have, in any corpus that was trained on
    context: int = (
        0  # tokens on each side of a trigger that are read; 0 if training had no triggers
    )
    threshold: float = 0.5


@dataclass(frozen=True)
class Selector:
    reader: Reader
    network: SpanNetwork
    shape: Shape

    def ask(
        self,
        whole: Sequence[Window],
        asked: Sequence[Sequence[tuple[Window, Question]]],
        least: float,
    ) -> list[list[Candidate]]:
        """For each text, its questions' candidates, best first, placed among all its words."""
        questions = [question for each in asked for _, question in each]
        answers = iter(self.network.candidates(questions, least))
        results = []
        for text, each in zip(whole, asked, strict=True):
            candidates = []
            for window, _ in each:
                shift, _ = text.word_range(window.span)
                for score, label, (first, stop) in next(answers):
                    candidates.append(Candidate(score, label, (first + shift, stop + shift)))
            results.append(sorted(candidates, reverse=True))
        return results

    def save(self, folder: Path) -> None:
        self.network.encoder.save_pretrained(folder / _ENCODER)
        self.reader.tokenizer.save_pretrained(folder / _ENCODER)
        save_file(self.network.head.state_dict(), folder / _HEAD)
        storage.write_json(folder / _SHAPE, asdict(self.shape))

    @classmethod
    def load(cls, folder: Path, window: int) -> Self:
        """For prediction only."""
        selector = cls.start(folder, window, Shape(**storage.read_json(folder / _SHAPE)))
        devices.store_as_computed(selector.network.encoder)
        return selector

    @classmethod
    def start(cls, source: str | Path, window: int, shape: Shape) -> Self:
        """From a pretrained encoder's name, or a folder that `save` wrote, whatever its labels."""
        name = encoder_of(source)
        reader = Reader(name, window)
        # Dropout within attention rules out its fused kernel, and nearly halves a CPU's rate.
        undropped = dict.fromkeys(_ATTENTION_DROPOUT & vars(reader.config).keys(), 0.0)
        encoder = load_pretrained(AutoModel.from_pretrained, name, dtype=torch.float32, **undropped)
        network = SpanNetwork(encoder, reader.passage_type, shape.width, shape.types)
        if isinstance(source, Path):
            _inherit_head(network, source)
        return cls(reader, network.to(devices.default_device()), shape)


def source_of(model: str, stage: str) -> str | Path:
    """The folder of this stage if `model` is a docevent model, and else just the name."""
    if not storage.exists(f"{model}/manifest.json"):
        if storage.exists(f"{model}/model/manifest.json"):
            raise UserError(f"{model} is a run. Did you mean {model}/model?")
        if model.endswith("/model") and model.count("/") > 1 and not storage.exists(model):
            raise UserError(f"{model} does not exist. Train it first, or set {stage}.model.")
        return model
    if not storage.exists(f"{model}/{stage}/{_SHAPE}"):
        raise UserError(f"{model} has no {stage} that selects spans, to start this one from.")
    return storage.downloaded(f"{model}/{stage}") if storage.is_uri(model) else Path(model, stage)


def encoder_of(source: str | Path) -> str:
    return str(source / _ENCODER) if isinstance(source, Path) else source


def disjoint(candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    """Those that share no word with an earlier one that was kept."""
    taken: set[int] = set()
    for candidate in candidates:
        if taken.isdisjoint(words := range(*candidate.place)):
            taken.update(words)
            yield candidate


def _inherit_head(network: SpanNetwork, folder: Path) -> None:
    """A type keeps the vector that it had under the same name; a new one starts at random."""
    weights = load_file(folder / _HEAD)
    if (fresh := network.head.types) is not None:
        known = dict(
            zip(storage.read_json(folder / _SHAPE)["types"], weights["types"], strict=True)
        )
        pairs = zip(network.types, fresh.detach(), strict=True)
        weights["types"] = torch.stack([known.get(name, vector) for name, vector in pairs])
    network.head.load_state_dict(weights)
