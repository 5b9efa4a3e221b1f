"""The commands. Each imports its workflow late, so that help and mistakes answer at once."""

import io
import json
import sys
from typing import Annotated

import typer

from docevent.cli import console, printing
from docevent.errors import UserError

app = typer.Typer(
    help="Turn news documents into structured event records.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

JobName = Annotated[
    str, typer.Argument(metavar="JOB", help="A YAML file, or a shipped job's name.")
]
Overrides = Annotated[
    list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="As in extractor.epochs=3.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Check the job and print the plan.")]
Input = Annotated[str, typer.Argument(metavar="INPUT", help="A file, a folder or a glob.")]
_WRITTEN = "A .jsonl, .parquet, .json, .csv or .label-studio.json file"
Output = Annotated[str, typer.Argument(metavar="OUTPUT", help=f"{_WRITTEN}.")]
Model = Annotated[str, typer.Argument(metavar="MODEL", help="A model folder.")]
Format = Annotated[
    str,
    typer.Option(
        help="The first input's format. `records` goes by the file's name; others include table, "
        "brat, label-studio, rams, wikievents and docee."
    ),
]
OntologyFile = Annotated[
    str | None, typer.Option(metavar="FILE", help="An ontology, to say which columns are roles.")
]
GivenEvents = Annotated[
    bool,
    typer.Option(
        "--given-events",
        help="Keep the input's types and triggers. The default for a model with no detector.",
    ),
]


@app.command()
def init(
    source: Input,
    job: Annotated[str, typer.Argument(metavar="JOB", help="The .yaml file to write.")],
    format: Format = "records",
) -> None:
    """Write a job and an ontology for your labelled data."""
    from docevent.workflows.init import init

    for note in init(source, job, format):
        console.line(note)
    console.line("Edit them if you like, then:")
    console.suggest("train", job)


@app.command()
def check(
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT...", help="Splits, with train first; or a job.")
    ],
    format: Format = "records",
    ontology: OntologyFile = None,
) -> None:
    """Describe a corpus and list its faults. Exits with 1 if it has any."""
    from docevent.cli.findings import show
    from docevent.workflows.check import check

    show(findings := check(inputs, format, ontology))
    raise typer.Exit(1 if findings.faults else 0)


@app.command()
def train(name: JobName, overrides: Overrides = None, dry_run: DryRun = False) -> None:
    """Train a model, pick its checkpoint on dev, and score test."""
    from docevent.job import load_job
    from docevent.workflows.plan import plan

    job = load_job(name, overrides or ())
    if dry_run:
        print(plan(job, "train"), end="")
        return
    from docevent.workflows.train import train

    printing.run(train(job), job)


@app.command()
def tune(name: JobName, overrides: Overrides = None, dry_run: DryRun = False) -> None:
    """Run a job over a grid, choose on dev, and report the mean over seeds."""
    from docevent.job import load_job
    from docevent.workflows.plan import plan

    job = load_job(name, overrides or (), "tune")
    if dry_run:
        print(plan(job, "tune"), end="")
        return
    from docevent.workflows.tune import tune

    summary = tune(job)
    printing.grid(summary, job)
    if failed := [trial["name"] for trial in summary["trials"] if trial["error"]]:
        raise UserError(f"{', '.join(failed)} failed. The same command tries only those again.")


@app.command()
def augment(name: JobName, overrides: Overrides = None, dry_run: DryRun = False) -> None:
    """Summarize the training documents of rare types, for any classifier to train on."""
    from docevent.job import load_job
    from docevent.workflows.output import SUMMARIES
    from docevent.workflows.plan import plan

    job = load_job(name, overrides or (), "augment")
    if dry_run:
        print(plan(job, "augment"), end="")
        return
    from docevent.workflows.augment import augment

    print(f"Wrote {len(augment(job)):,} summaries to {job.output}/{SUMMARIES}.")


@app.command()
def predict(
    model: Model,
    source: Input,
    output: Annotated[str, typer.Argument(metavar="OUTPUT", help=f"{_WRITTEN}, or a folder.")],
    format: Format = "records",
    given_events: GivenEvents = False,
    thresholds: Annotated[
        list[str] | None,
        typer.Option(
            "--threshold",
            metavar="[TYPE=]SCORE",
            help="The least score of a detected event: one for all types, or repeated by type.",
        ),
    ] = None,
) -> None:
    """Find each document's events, or fill in the arguments of given ones."""
    from docevent.workflows.predict import predict

    threshold = _threshold(thresholds) if thresholds else None
    tally = predict(model, source, output, format, given_events, threshold)
    remarks = {
        "came back with an `error`": tally.failed,
        "were done in an earlier attempt": tally.resumed,
        "files were done before, and are skipped": tally.skipped_files,
    }
    said = "".join(f"; {count:,} {remark}" for remark, count in remarks.items() if count)
    print(f"Wrote {tally.documents:,} documents to {output}{said}.", file=sys.stderr)


@app.command()
def evaluate(
    gold: Annotated[str, typer.Argument(metavar="GOLD")],
    predicted: Annotated[str, typer.Argument(metavar="PREDICTED")],
    format: Format = "records",
    ontology: OntologyFile = None,
    coref: Annotated[
        bool, typer.Option("--coref", help="Accept any mention of an entity.")
    ] = False,
    intervals: Annotated[
        bool, typer.Option("--intervals", help="Add each F1's 95% bootstrap interval.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
) -> None:
    """Score predicted records against gold, matched by id."""
    from docevent import metrics
    from docevent.workflows.evaluate import read_both

    both = read_both(gold, predicted, format, ontology)
    scores = metrics.score(*both, coref=coref, intervals=intervals)
    if as_json:
        print(json.dumps(scores, indent=2))
    else:
        printing.evaluation(scores)


@app.command()
def convert(
    source: Input, output: Output, format: Format = "records", ontology: OntologyFile = None
) -> None:
    """Write documents in another format."""
    from docevent.workflows.convert import convert

    print(*convert(source, output, format, ontology), sep="\n", file=sys.stderr)


@app.command()
def report(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...", help="A run's folder, documents, or gold and predicted."
        ),
    ],
    output: Annotated[str, typer.Argument(metavar="PAGE", help="The .html file to write.")],
    format: Format = "records",
    ontology: OntologyFile = None,
) -> None:
    """Write one HTML page, which needs no network."""
    from docevent.workflows.report import report

    report(inputs, output, format, ontology)
    print(f"Wrote {output}.", file=sys.stderr)


@app.command()
def serve(
    model: Model,
    host: Annotated[str, typer.Option(help="Any other needs DOCEVENT_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    given_events: GivenEvents = False,
) -> None:
    """Answer POST /predict until Ctrl-C."""
    from docevent.workflows.serve import serve

    serve(model, host, port, given_events)


def _threshold(typed: list[str]) -> float | dict[str, float]:
    try:
        by_type = {name: float(score) for name, _, score in (t.rpartition("=") for t in typed)}
    except ValueError:
        raise UserError("--threshold takes a number, as in 0.8 or Flood=0.8.") from None
    if len(by_type) < len(typed) or ("" in by_type and len(typed) > 1):
        raise UserError("Give one --threshold for all types, or one each for some types.")
    return by_type.get("", by_type)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a narrow locale must not cost the results
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="docevent")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
