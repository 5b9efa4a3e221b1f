"""Everything that training needs and that does not depend on the weights, built once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from docevent.errors import UserError
from docevent.models.arguments import demonstrations
from docevent.models.arguments.articles import Articles
from docevent.models.arguments.demonstrations import Demonstration
from docevent.models.arguments.extractor import prompts_of
from docevent.models.arguments.index import Index, Query
from docevent.models.arguments.network import Example
from docevent.models.arguments.prompts import Prompt, Prompter
from docevent.models.arguments.vocabulary import Vocabulary
from docevent.models.embedding import Embed, KnownVectors
from docevent.ontology import Ontology, all_roles
from docevent.records import Document, merged_events
from docevent.settings import T5Settings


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
    def depends_on(settings: T5Settings) -> T5Settings:
        """The settings that shape a training set; runs that agree on these can share one."""
        names = ("model", "demonstrations", "k", "retriever", "precision")
        lengths = ("input_length", "demonstration_length", "target_length")
        return T5Settings(**{name: getattr(settings, name) for name in names + lengths})

    @classmethod
    def build(
        cls,
        settings: T5Settings,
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
        notes = list(_reach(prompter, prompts))
        own = [(n, demonstrations.demonstration(prompter, prompt)) for n, prompt in lessons]
        queries = [Query(demonstration.text, train[n]) for n, demonstration in own]

        known = None
        if settings.uses_retriever:
            texts = [query.text for query in queries] + _dev_queries(prompter, dev)
            distinct = list(dict.fromkeys(texts))
            known = KnownVectors(distinct, embed(distinct))
        index = _index(prompter, own, train, foreign, known)
        neighbours = index.search(queries, settings.k, known)
        examples = [
            Example(prompt.ids, prompt.schema_length, nearest, prompter.record(prompt))
            for prompt, nearest in zip(prompts, neighbours, strict=True)
        ]
        if index.demonstrations and (short := sum(len(n) < settings.k for n in neighbours)):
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


def _dev_queries(prompter: Prompter, dev: Sequence[Document]) -> list[str]:
    prompts = [prompt for document in dev for _, prompt in prompts_of(prompter, document)]
    return [demonstrations.prediction_query(prompter, prompt) for prompt in prompts]


def _index(
    prompter: Prompter,
    own: list[tuple[int, Demonstration]],
    train: Sequence[Document],
    foreign: Sequence[Document],
    embed: Embed | None,
) -> Index:
    """`own` holds the training set's demonstrations, each with its document's number."""
    pool, documents = own, train
    match prompter.settings.demonstrations:
        case "none":
            pool, documents = [], []
        case "random-words":
            words = demonstrations.random_words(prompter, [label for _, label in own])
            pool = [(n, each) for (n, _), each in zip(own, words, strict=True)]
        case "foreign-documents":
            passages = [demonstrations.foreign_passages(prompter, each) for each in foreign]
            pool, documents = [(n, p) for n, each in enumerate(passages) for p in each], foreign
    return Index(
        [demonstration.ids for _, demonstration in pool],
        np.array([n for n, _ in pool], dtype=np.int32),
        Articles.of(documents),
        embed([d.text for _, d in pool]) if embed else np.empty((len(pool), 0), np.float32),
    )


def _reach(prompter: Prompter, prompts: list[Prompt]) -> Iterator[str]:
    """Say how much of the gold cannot be taught, and refuse data of which nothing can."""
    gold, unlocated, taught = set(), set(), set()
    for prompt in prompts:
        event = id(prompt.event)  # an event with no trigger has several prompts
        pairs = {(event, a.role, a.text) for a in prompt.event.arguments or ()}
        gold |= pairs
        unlocated |= {pair for pair in pairs if pair[1] not in prompt.roles}
        taught |= {(event, a.role, a.text) for a in prompter.taught(prompt)}
    if not taught:
        raise UserError(
            "The training data has no argument to learn from: "
            "it needs events with arguments that have `start` and `end`."
        )
    share = f"of {len(gold):,} training arguments"
    if unlocated:
        yield f"{len(unlocated):,} {share} are left out: their role has a filler with no offsets."
    if beyond := gold - taught - unlocated:
        yield (
            f"{len(beyond):,} {share} are out of reach "
            "(extractor.input_length and extractor.target_length set the reach)."
        )
