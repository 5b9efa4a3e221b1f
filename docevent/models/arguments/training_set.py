"""Everything that training needs and that does not depend on the weights, built once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from docevent.errors import UserError
from docevent.models.arguments import demonstrations
from docevent.models.arguments.articles import Articles
from docevent.models.arguments.extractor import prompts_of
from docevent.models.arguments.index import NO_DOCUMENT, Index, Query
from docevent.models.arguments.network import Example
from docevent.models.arguments.prompts import Prompt, Prompter
from docevent.models.arguments.vocabulary import Vocabulary
from docevent.models.embedding import Embed, KnownVectors
from docevent.ontology import Ontology, all_roles
from docevent.records import Document, merged_events
from docevent.settings import ExtractorSettings


@dataclass(frozen=True)
class TrainingSet:
    vocabulary: Vocabulary
    ontology: Ontology
    examples: list[Example]
    index: Index
    dev: Sequence[Document]
    dev_vectors: Embed | None
    notes: list[str]  # what the user should know about their data

    @staticmethod
    def depends_on(settings: ExtractorSettings) -> ExtractorSettings:
        """The settings that shape a training set; runs that agree on these can share one."""
        names = ("model", "demonstrations", "k", "retriever")
        lengths = ("input_length", "demonstration_length", "target_length")
        return ExtractorSettings(**{name: getattr(settings, name) for name in names + lengths})

    @classmethod
    def build(
        cls,
        settings: ExtractorSettings,
        ontology: Ontology,
        train: Sequence[Document],
        dev: Sequence[Document],
        foreign: Sequence[Document],
        embed: Callable[[list[str]], np.ndarray],
    ) -> Self:
        """`embed` is called at most once, with every text that needs a vector."""
        vocabulary = Vocabulary.from_pretrained(settings.model, all_roles(ontology))
        prompter = Prompter(vocabulary, ontology, settings)
        for name, event_type in ontology.items():
            prompter.schema(name, list(event_type.roles))  # refuses one that is too long
        lessons = [(n, p) for n, document in enumerate(train) for p in _lessons(prompter, document)]
        prompts = [prompt for _, prompt in lessons]
        notes = list(_reach(prompter, train, prompts))
        own = [demonstrations.demonstration(prompter, prompt) for prompt in prompts]

        known = None
        if demonstrations.uses_retriever(settings):
            dev_prompts = [
                prompt for document in dev for _, prompt in prompts_of(prompter, document)
            ]
            dev_queries = [demonstrations.prediction_query(prompter, p) for p in dev_prompts]
            texts = list(dict.fromkeys([d.text for d in own] + dev_queries))
            known = KnownVectors(texts, embed(texts))

        pool, sources = own, [number for number, _ in lessons]
        if settings.demonstrations == "none":
            pool, sources = [], []
        elif settings.demonstrations == "random-words":
            pool = demonstrations.random_words(prompter, own)
        elif settings.demonstrations == "foreign-documents":
            pool = demonstrations.foreign_passages(prompter, foreign)
            sources = [NO_DOCUMENT] * len(pool)
        index = Index(
            [demonstration.ids for demonstration in pool],
            np.array(sources, dtype=np.int32),
            Articles.of(train if pool else []),
            known([d.text for d in pool]) if known else np.empty((len(pool), 0), np.float32),
        )

        queries = [Query(d.text, train[n]) for d, (n, _) in zip(own, lessons, strict=True)]
        examples = [
            Example(prompt.ids, prompt.schema_length, neighbours, prompter.record(prompt))
            for prompt, neighbours in zip(
                prompts, index.search(queries, settings.k, known), strict=True
            )
        ]
        if pool and (short := sum(len(example.neighbours) < settings.k for example in examples)):
            notes.append(
                f"{short:,} of {len(examples):,} examples have fewer than {settings.k} "
                "demonstrations from outside their own article."
            )
        return cls(vocabulary, ontology, examples, index, dev, known, notes)


def _lessons(prompter: Prompter, document: Document) -> Iterator[Prompt]:
    whole = prompter.read(document.text)
    for event in merged_events(document):
        if event.arguments is not None:
            # A filler with no offsets cannot be taught, and its role must not be taught as empty.
            unlocated = {argument.role for argument in event.arguments if not argument.span}
            yield from prompter.prompts(whole, event, without=unlocated)


def _reach(prompter: Prompter, train: Sequence[Document], prompts: list[Prompt]) -> Iterator[str]:
    """Say how much of the gold cannot be taught, and refuse data of which nothing can."""
    gold = [a for d in train for event in merged_events(d) for a in set(event.arguments or ())]
    taught = len({(id(p.event), argument) for p in prompts for argument in prompter.taught(p)})
    unlocated = sum(argument.span is None for argument in gold)
    if not taught:
        raise UserError(
            "The training data has no argument to learn from: "
            "it needs events with arguments that have `start` and `end`."
        )
    if unlocated:
        yield f"{unlocated:,} training arguments have no offsets; their roles are left out there."
    if rest := len(gold) - taught - unlocated:
        yield (
            f"{rest:,} of {len(gold):,} training arguments are out of reach "
            "(extractor.input_length and extractor.target_length set the reach)."
        )
