"""Every option of a job, declared once.

Validation, `key=value` overrides, grid axes and `docs/jobs.md` all come from these classes.
"""

from dataclasses import dataclass, field
from typing import Any, Literal


def option(default: Any, description: str, **bounds: float) -> Any:
    """A field with its description, and bounds under pydantic's names (`ge`, `gt`, `le`, `lt`)."""
    metadata = {"description": description, **bounds}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class DataSettings:
    train: str | None = option(None, "The training file.")
    dev: str | None = option(
        None, "The file that picks checkpoints and trials. Default: a tenth of train."
    )
    test: str | None = option(None, "The file that is scored once, at the end.")
    format: str = option("records", "The format of those files: `records`, `rams` or `wikievents`.")
    corpus: Literal["sample", "rams", "wikievents"] | None = option(
        None,
        "A known corpus, downloaded once, that supplies the splits when `data.train` is unset.",
    )
    ontology: str | None = option(
        None, "A YAML file of types and roles. Default: those of the training file."
    )
    fraction: float = option(1.0, "The share of the training documents to use.", gt=0, le=1)
    foreign: str | None = option(
        None, "For `foreign-documents`: the name of a known corpus, or a file of records."
    )


@dataclass(frozen=True)
class TrainingSettings:
    epochs: int = option(20, "Passes over the training data; dev is scored after each.", ge=1)
    batch_size: int = option(16, "Examples in a step, over all workers together.", ge=1)
    micro_batch_size: int | None = option(
        None, "The most examples that a worker holds at once. Lower it to save memory.", ge=1
    )
    learning_rate: float = option(5e-5, "AdamW's peak rate, which decays linearly to zero.", gt=0)
    warmup: float = option(0.1, "The share of the steps in which the rate rises.", ge=0, le=1)
    weight_decay: float = option(0.01, "AdamW's weight decay.", ge=0)
    dropout: float = option(0.1, "The model's dropout rate.", ge=0, lt=1)


@dataclass(frozen=True)
class ExtractorSettings(TrainingSettings):
    model: str = option("google-t5/t5-base", "Any T5 or Flan-T5, by hub name or folder.")
    demonstrations: Literal[
        "none",
        "context",
        "schema",
        "hybrid",
        "random-documents",
        "foreign-documents",
        "random-labels",
        "random-words",
    ] = option("hybrid", "The T5 baseline, Setting 1, 2 or 3, or one of the four controls.")
    k: int = option(20, "Demonstrations for each example.", ge=1)
    retriever: str = option(
        "sentence-transformers/all-MiniLM-L6-v2", "The S-BERT model, by hub name or folder."
    )
    cache: bool = option(
        True, "Keep demonstration encodings in a bank. `false` is the paper's exact form."
    )
    refresh_steps: int | None = option(
        None, "Also rebuild the bank after this many steps of an epoch.", ge=1
    )
    noise: bool = option(True, "Draw Setting 3's Gaussian noise in training.")
    input_length: int = option(512, "Tokens for the schema and the document window.", ge=32)
    demonstration_length: int = option(150, "Tokens in a demonstration.", ge=8)
    target_length: int = option(128, "Tokens in a role record.", ge=4)
    decoding: Literal["constrained", "free"] = option(
        "constrained", "`constrained` writes only the event's roles and the document's spans."
    )


@dataclass(frozen=True)
class TuneSettings:
    grid: dict[str, tuple[Any, ...]] = option(
        {"seed": (42, 66, 88, 99, 101), "extractor.learning_rate": (2e-5, 3e-5, 4e-5, 5e-5)},
        "Job keys and the values to try. An axis that you give joins or replaces one of these.",
    )
    compare: tuple[str, ...] = option(
        (), "Axes whose values are reported side by side instead of being chosen on dev."
    )


@dataclass(frozen=True)
class ResourceSettings:
    workers: int | None = option(
        None,
        "DDP workers in a run. Default: one for each GPU (4 at most in a trial), else 1.",
        ge=1,
    )
    gpu: bool | None = option(None, "Give each worker a GPU. Default: if there are any.")
    cpus: int | None = option(
        None, "Cores for each worker. Default: its share of a node (4 at most in a trial).", ge=1
    )


@dataclass(frozen=True)
class Job:
    output: str = option(
        "", "The run's folder or URI. Default: `runs/JOB`, and `runs/JOB-tune` for `tune`."
    )
    seed: int = option(42, "Seeds the order of examples, dropout and noise.", ge=0)
    data: DataSettings = field(default_factory=DataSettings)
    extractor: ExtractorSettings = field(default_factory=ExtractorSettings)
    tune: TuneSettings = field(default_factory=TuneSettings)
    resources: ResourceSettings = field(default_factory=ResourceSettings)
