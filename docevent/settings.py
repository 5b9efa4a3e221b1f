"""Every option of a job, declared once.

Validation, `key=value` overrides, grid axes and `docs/options.md` all come from these classes.
"""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, get_args

Precision = Literal["fast", "fp32"]


def option(default: Any, description: str, **bounds: float) -> Any:
    """A field with its description, and bounds under pydantic's names (`ge`, `gt`, `le`, `lt`)."""
    metadata = {"description": description, **bounds}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class DataSettings:
    train: str | None = option(None, "The training file, folder or glob.")
    dev: str | None = option(
        None, "The file that picks checkpoints and trials. Default: a tenth of train."
    )
    test: str | None = option(None, "The file that is scored once, at the end.")
    format: str = option(
        "records", "The [format](formats.md) of those files. `records` goes by each file's name."
    )
    corpus: Literal["sample", "rams", "wikievents", "docee"] | None = option(
        None,
        "A known corpus, downloaded once, that supplies the splits when `data.train` is unset.",
    )
    ontology: str | None = option(
        None, "A YAML file of types and roles. Default: those of the training file."
    )
    fraction: float = option(1.0, "The share of the training documents to use.", gt=0, le=1)
    also: tuple[str, ...] = option(
        (), "More corpora to train on, each with its own labels: known names, or files of records."
    )
    background: str | None = option(
        None, "A file of articles on other subjects, which the detector learns to pass by."
    )
    foreign: str | None = option(
        None,
        "For `foreign-documents`: a known corpus, or a file of records. "
        "Default: the other of `rams` and `wikievents`.",
    )


@dataclass(frozen=True)
class AugmentSettings:
    model: str = option("facebook/bart-large-cnn", "Any BART, by hub name, folder or URI.")
    below: int = option(
        500, "Summarize the training documents of types that have fewer than this many.", ge=0
    )
    summaries: int = option(3, "Distinct summaries of each document.", ge=1, le=100)
    decoding: Literal["beam", "top-k", "top-p", "contrastive"] = option(
        "top-k", "How the tokens are chosen."
    )
    beams: int = option(3, "For `beam`. There are never fewer than summaries.", ge=1, le=100)
    top_k: int = option(640, "For `top-k`: the number of tokens to draw among.", ge=1)
    top_p: float = option(0.95, "For `top-p`: the probability to draw within.", gt=0, le=1)
    alpha: float = option(0.6, "For `contrastive`: the degeneration penalty's weight.", ge=0, le=1)
    candidates: int = option(4, "For `contrastive`: the tokens compared in a step.", ge=1, le=100)
    input_length: int = option(1024, "Tokens read of the title and the text.", ge=16)
    shortest_input: int = option(50, "A text with fewer tokens is not summarized.", ge=1)
    min_length: int = option(20, "The fewest tokens in a summary.", ge=2)
    max_length: int = option(100, "The most tokens in a summary.", ge=3)
    precision: Precision = option(
        "fast", "`fast` is int8 on an x86 processor, and bf16 on a GPU that has it."
    )
    seed: int | None = option(
        None, "Seeds the samplers. Default: the job's `seed`, the same in all trials.", ge=0
    )
    store: str | None = option(
        None, "The folder or URI that keeps summaries for later runs. Default: docevent's cache."
    )


@dataclass(frozen=True)
class TrainingSettings:
    section: ClassVar[str]  # of a job

    epochs: int = option(20, "Passes over the training data; dev is scored after each.", ge=1)
    batch_size: int = option(16, "Examples in a step, over all workers together.", ge=1)
    micro_batch_size: int | None = option(
        None, "The most examples that a worker holds at once. Lower it to save memory.", ge=1
    )
    learning_rate: float = option(5e-5, "AdamW's peak rate.", gt=0)
    schedule: Literal["linear", "constant"] = option("linear", "The rate after its warm-up.")
    warmup: float = option(0.1, "The share of the steps in which the rate rises.", ge=0, le=1)
    weight_decay: float = option(0.01, "AdamW's weight decay.", ge=0)
    precision: Precision = option(
        "fast",
        "`fast` is [bf16 or int8](performance.md#precision), where there are those.",
    )
    recompute: bool = option(False, "Activation checkpointing: less memory, for more time.")
    checkpoint_minutes: float = option(10.0, "Also checkpoint within an epoch, this often.", ge=0)


def _inherited(parent: Any, name: str, default: Any) -> Any:
    """An option of `parent` with another default."""
    return field(default=default, metadata=parent.__dataclass_fields__[name].metadata)


@dataclass(frozen=True)
class ClassifierSettings(TrainingSettings):
    """The training options serve an encoder, and their defaults are the second paper's."""

    section = "detector"

    method: Literal["classifier"] = option("classifier", "Label whole documents, with no trigger.")
    epochs: int = _inherited(TrainingSettings, "epochs", 5)
    batch_size: int = _inherited(TrainingSettings, "batch_size", 64)
    micro_batch_size: int | None = _inherited(TrainingSettings, "micro_batch_size", 8)
    learning_rate: float = _inherited(TrainingSettings, "learning_rate", 2e-5)
    schedule: Literal["linear", "constant"] = _inherited(TrainingSettings, "schedule", "constant")
    warmup: float = _inherited(TrainingSettings, "warmup", 0.0)
    model: str = option("svm", "`svm`, or any encoder to fine-tune, by hub name, folder or URI.")
    title: bool = option(True, "Put the title before the text.")
    folds: int | None = option(
        None, "Also cross-validate on the training data, in this many folds.", ge=2
    )
    window: int = option(512, "For an encoder: tokens read at once, if it holds as many.", ge=8)
    truncate: bool = option(False, "For an encoder: read a document's first window only.")
    ngrams: int = option(1, "For `svm`: the most words in a term.", ge=1, le=5)
    min_df: int = option(2, "For `svm`: the fewest documents that a term must be in.", ge=1)
    max_df: float = option(1.0, "For `svm`: the largest share that it may be in.", gt=0, le=1)
    sublinear: bool = option(True, "For `svm`: damp a term's count by its logarithm.")
    focus: float = option(
        0.5, "For `svm`: weigh a term by its correlation with the types, to this power.", ge=0
    )
    embedder: str | None = option(
        "sentence-transformers/all-MiniLM-L6-v2",
        "For `svm`: the S-BERT model whose vectors join the terms, or null.",
    )
    embedder_weight: float = option(
        0.5, "For `svm`: the length of an S-BERT vector, beside the terms' length of 1.", gt=0
    )
    balanced: bool = option(True, "For `svm`: weigh rare types up.")
    c: float = option(2.0, "For `svm`: the cost of an error, against the margin.", gt=0)

    @property
    def is_svm(self) -> bool:
        return self.model.lower() == "svm"


@dataclass(frozen=True)
class SelectorSettings(TrainingSettings):
    """What the trigger detector and the span extractor have in common."""

    model: str = option(
        "deepset/roberta-base-squad2",
        "Any encoder, by hub name, folder or URI, or a trained model's folder to start from.",
    )
    epochs: int = _inherited(TrainingSettings, "epochs", 4)
    batch_size: int = _inherited(TrainingSettings, "batch_size", 8)
    frozen: float = option(
        0.34, "The share of the layers that stay fixed, with the embeddings.", ge=0, lt=1
    )
    window: int = option(512, "The most tokens read at once, if the encoder holds as many.", ge=64)


@dataclass(frozen=True)
class TriggerSettings(SelectorSettings):
    section = "detector"

    method: Literal["triggers"] = option(
        "triggers", "Find typed triggers. Data that has none gets the default classifier instead."
    )
    batch_size: int = _inherited(TrainingSettings, "batch_size", 4)
    window: int = _inherited(SelectorSettings, "window", 256)


@dataclass(frozen=True)
class SpanSettings(SelectorSettings):
    section = "extractor"

    method: Literal["spans"] = option("spans", "Select each role's spans.")
    context: int | None = option(
        None,
        "Tokens read on each side of a trigger. Default: enough for 98% of training arguments.",
        ge=8,
    )


@dataclass(frozen=True)
class T5Settings(TrainingSettings):
    section = "extractor"

    method: Literal["t5"] = option("t5", "Generate the arguments, as the first paper does.")
    model: str = option("google-t5/t5-base", "Any T5 or Flan-T5, by hub name, folder or URI.")
    dropout: float = option(0.1, "The model's dropout rate.", ge=0, lt=1)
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
        "sentence-transformers/all-MiniLM-L6-v2", "The S-BERT model, by hub name, folder or URI."
    )
    cache: bool | None = option(
        None,
        "Train on a [bank](extractor.md#the-bank) of demonstration encodings. `false` is the "
        "paper's exact form. Default: only for `hybrid`.",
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

    @property
    def uses_bank(self) -> bool:
        """Given stale token states, the decoder tells them from the input by their staleness."""
        return self.demonstrations == "hybrid" if self.cache is None else self.cache

    @property
    def uses_retriever(self) -> bool:
        """Whether demonstrations are chosen by S-BERT; the controls choose at random."""
        return self.demonstrations in ("context", "schema", "hybrid")


@dataclass(frozen=True)
class TuneSettings:
    grid: dict[str, tuple[Any, ...]] = option(
        {}, "Job keys and the values to try. [Tuning](jobs.md#tuning) has the defaults."
    )
    compare: tuple[str, ...] = option(
        (), "Axes whose values are reported side by side instead of being chosen on dev."
    )
    arms: dict[str, dict[str, Any]] = option(
        {}, "Named sets of job keys and values, each of which runs the grid and gets a result."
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
    wait_minutes: float = option(30.0, "Give up on nodes that have not come by then.", gt=0)

    def one_core(self) -> ResourceSettings:
        return replace(self, workers=1, gpu=False, cpus=1)


# The first of each is the default.
DetectorSettings = ClassifierSettings | TriggerSettings
ExtractorSettings = SpanSettings | T5Settings
METHODS: dict[str, dict[str, Any]] = {
    section: {kind.method: kind for kind in get_args(kinds)}
    for section, kinds in (("detector", DetectorSettings), ("extractor", ExtractorSettings))
}


@dataclass(frozen=True)
class Job:
    output: str = option(
        "", "The run's folder or URI. Default: `runs/JOB`, and `runs/JOB-tune` for `tune`."
    )
    seed: int = option(42, "Seeds the order of examples, dropout, noise and folds.", ge=0)
    data: DataSettings = field(default_factory=DataSettings)
    augment: AugmentSettings | None = None
    detector: DetectorSettings | None = None
    extractor: ExtractorSettings | None = None
    tune: TuneSettings = field(default_factory=TuneSettings)
    resources: ResourceSettings = field(default_factory=ResourceSettings)

    @property
    def stages(self) -> list[Any]:
        """The settings of each model that the job trains, in the order that they are applied."""
        return [stage for stage in (self.detector, self.extractor) if stage]


def stage_settings(section: str, values: dict[str, Any]) -> Any:
    """From what a model's manifest holds, which was validated when it was trained."""
    return METHODS[section][values["method"]](**values)
