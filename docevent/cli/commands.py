"""The commands. Each imports its workflow late, so that help and mistakes answer at once."""

import io
import json
import sys
from typing import Annotated

import typer

import docevent
from docevent.cli import printing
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
Input = Annotated[str, typer.Argument(metavar="INPUT")]
Output = Annotated[str, typer.Argument(metavar="OUTPUT", help="A .jsonl or .parquet file.")]
Format = Annotated[str, typer.Option(help="The first file's format: records, rams or wikievents.")]


@app.command()
def train(name: JobName, overrides: Overrides = None, dry_run: DryRun = False) -> None:
    """Train a model, pick its checkpoint on dev, and score test."""
    from docevent.job import load_job
    from docevent.workflows.plan import plan

    job = load_job(name, overrides or ())
    if dry_run:
        print(plan(job, tuning=False), end="")
    else:
        printing.run(docevent.train(name, *overrides or ()), job.output)


@app.command()
def tune(name: JobName, overrides: Overrides = None, dry_run: DryRun = False) -> None:
    """Run a job over a grid, choose on dev, and report the mean over seeds."""
    from docevent.job import load_job
    from docevent.workflows.plan import plan

    job = load_job(name, overrides or (), tuning=True)
    if dry_run:
        print(plan(job, tuning=True), end="")
        return
    summary = docevent.tune(name, *overrides or ())
    printing.grid(summary, job.output)
    if failed := [trial["name"] for trial in summary["trials"] if trial["error"]]:
        raise UserError(f"{', '.join(failed)} failed. The same command tries only those again.")


@app.command()
def predict(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model folder.")],
    source: Input,
    output: Output,
    format: Format = "records",
    given_events: Annotated[
        bool,
        typer.Option(
            "--given-events",
            help="Keep the input's types and triggers. The default for a model with no detector.",
        ),
    ] = False,
) -> None:
    """Fill in the arguments of each document's events."""
    from docevent.workflows.predict import predict

    total, failed = predict(model, source, output, format)
    errors = f"; {failed:,} came back with an `error`" if failed else ""
    print(f"Wrote {total:,} documents to {output}{errors}.", file=sys.stderr)


@app.command()
def evaluate(
    gold: Annotated[str, typer.Argument(metavar="GOLD")],
    predicted: Annotated[str, typer.Argument(metavar="PREDICTED")],
    format: Format = "records",
    coref: Annotated[
        bool, typer.Option("--coref", help="Accept any mention of an entity.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
) -> None:
    """Score predicted records against gold, matched by id."""
    scores = docevent.evaluate(docevent.read(gold, format), predicted, coref)
    if as_json:
        print(json.dumps(scores, indent=2))
    else:
        printing.evaluation(scores)


@app.command()
def convert(source: Input, output: Output, format: Format = "records") -> None:
    """Write a file in any supported format as records."""
    from docevent import storage

    if storage.absolute(source) == storage.absolute(output):
        raise UserError(f"{output} is the input. Name another output.")
    documents = docevent.read(source, format)
    docevent.write(documents, output)
    print(f"Wrote {len(documents):,} documents to {output}.", file=sys.stderr)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a narrow locale must not cost the results
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="docevent")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
