"""Fills in the arguments of given events: retrieve, generate a role record, read it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file

from docevent.models.arguments.demonstrations import prediction_query
from docevent.models.arguments.index import Index, Query
from docevent.models.arguments.network import Example, RetrievalT5, load_t5
from docevent.models.arguments.prompts import Prompt, Prompter
from docevent.models.arguments.vocabulary import Vocabulary
from docevent.models.devices import default_device, encoder_tokens, map_by_length
from docevent.models.embedding import Embed, Embedder
from docevent.models.filling import filled
from docevent.models.generation.greedy import Generated, greedy
from docevent.models.generation.t5 import T5Decoder
from docevent.models.precision import for_prediction
from docevent.ontology import Ontology, all_roles
from docevent.records import Argument, Document, Event
from docevent.settings import T5Settings

# A batch of the decoder, in batches of the encoder. Each step reads all of the decoder's weights.
_BATCHES_ON_CPU, _BATCHES_ON_GPU = 32, 8


@dataclass(frozen=True)
class Extractor:
    prompter: Prompter
    network: RetrievalT5
    index: Index
    embed: Embed | None

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        """Each document with its events' arguments replaced by predicted ones."""
        asked = [
            (document, (number, place), prompt)
            for number, document in enumerate(documents)
            for place, prompt in prompts_of(self.prompter, document)
        ]
        prompts = [prompt for _, _, prompt in asked]
        queries = [Query(prediction_query(self.prompter, p), document) for document, _, p in asked]
        found: dict[tuple[int, int], list[Argument]] = {}
        for (_, event, prompt), record in zip(asked, self._records(prompts, queries), strict=True):
            found.setdefault(event, []).extend(self.prompter.arguments(prompt, record))
        distinct = {event: _distinct(arguments) for event, arguments in found.items()}
        return filled(documents, distinct, self.prompter.ontology)

    def _records(self, prompts: list[Prompt], queries: list[Query]) -> list[Generated]:
        settings, network = self.prompter.settings, self.network
        neighbours = self.index.search(queries, settings.k, self.embed)

        def example(i: int) -> Example:
            return Example(prompts[i].ids, prompts[i].schema_length, neighbours[i])

        def positions(i: int) -> int:
            cues = [
                1 if network.pooled else len(self.index.demonstrations[n]) for n in neighbours[i]
            ]
            return len(prompts[i].ids) + sum(cues)

        def generate(batch: list[int]) -> list[Generated]:
            memory, mask = network.memory([example(i) for i in batch])
            decoder = T5Decoder(network.t5, memory, mask, settings.target_length)
            constrained = batch if settings.decoding == "constrained" else []
            grammars = [self.prompter.grammar(prompts[i]) for i in constrained]
            return greedy(decoder, self.prompter.vocabulary.end, settings.target_length, grammars)

        network.eval()
        with torch.no_grad():
            batches = _BATCHES_ON_CPU if network.t5.device.type == "cpu" else _BATCHES_ON_GPU
            tokens = batches * encoder_tokens(network.t5)
            return map_by_length(generate, range(len(prompts)), positions, tokens)

    def save(self, folder: Path) -> None:
        """Write all but S-BERT, which training neither holds nor changes."""
        self.network.t5.save_pretrained(folder / "t5")
        self.prompter.vocabulary.save(folder / "t5")
        self.index.save(folder)
        # Token states would take gigabytes; they are encoded again when first retrieved.
        if self.network.pooled and (bank := self.network.bank):
            pooled = torch.cat([bank[index] for index in range(len(bank))])
            save_file({"pooled": pooled.cpu()}, folder / "bank.safetensors")

    @classmethod
    def load(cls, folder: Path, ontology: Ontology, settings: T5Settings) -> Self:
        device = default_device()
        index = Index.load(folder)
        t5 = load_t5(str(folder / "t5"), dropout=0.0).to(device)
        for_prediction(t5, settings.precision)
        # With the weights fixed the bank is exact, however the model was trained.
        network = RetrievalT5(t5, index.demonstrations, replace(settings, cache=True))
        if (bank := folder / "bank.safetensors").exists():
            network.bank = dict(enumerate(load_file(bank)["pooled"].to(device)[:, None]))
        vocabulary = Vocabulary.load(folder / "t5", all_roles(ontology))
        embed = (
            Embedder(str(folder / "retriever"), settings.precision)
            if settings.uses_retriever
            else None
        )
        return cls(Prompter(vocabulary, ontology, settings), network, index, embed)


def prompts_of(prompter: Prompter, document: Document) -> Iterator[tuple[int, Prompt]]:
    """The prompts for a document's events of known types, by event number. They hold no label."""
    if document.events:
        whole = prompter.read(document.text)
        for number, event in enumerate(document.events):
            if event.type in prompter.ontology:
                for prompt in prompter.prompts(whole, Event(event.type, event.trigger)):
                    yield number, prompt


def _distinct(arguments: list[Argument]) -> tuple[Argument, ...]:
    """Windows overlap and free decoding repeats itself, so keep the first of equal fillers."""
    first: dict[tuple[str, str], Argument] = {}
    for argument in arguments:
        first.setdefault((argument.role, argument.text), argument)
    return tuple(first.values())
