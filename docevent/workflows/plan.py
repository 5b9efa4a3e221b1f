"""`--dry-run`: what a job would do, after checking all that needs no download and no Ray."""

from collections.abc import Iterator
from dataclasses import asdict

import yaml

from docevent import formats
from docevent.formats import corpora, ontology_file
from docevent.job import Command, variants
from docevent.settings import ClassifierSettings, DataSettings, Job
from docevent.workflows.output import SUMMARIES
from docevent.workflows.partition import rare
from docevent.workflows.splits import Splits, downloads, load_splits


def plan(job: Job, command: Command) -> str:
    jobs = variants(job, command)
    distinct = {(each.data, each.augment and each.augment.below): each for each in jobs}
    steps: list[str] = []
    for each in distinct.values():
        if downloads(each.data):
            steps += _download_steps(each.data)
        else:
            splits = load_splits(each, needs_dev=command != "augment")
            steps += _data_steps(each, splits)
            job = splits.suited(job)
    if command == "augment":
        steps.append(f"Write the summaries to {job.output}/{SUMMARIES}.")
    else:
        tuning = f"Run {len(jobs)} trial{'s' * (len(jobs) > 1)}, and choose on dev."
        steps.append(tuning if command == "tune" else "Train, and choose on dev.")
        if isinstance(job.detector, ClassifierSettings) and job.detector.folds:
            steps.append(f"Cross-validate in {job.detector.folds} folds.")
        steps.append(f"Write the model and its scores to {job.output}.")
    settings = {
        key: value
        for key, value in asdict(job).items()
        if value is not None and (key != "tune" or command == "tune")
    }
    comments = "".join(f"# {step}\n" for step in dict.fromkeys(steps))
    return comments + yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)


def _download_steps(data: DataSettings) -> Iterator[str]:
    for path in filter(None, (data.train, data.dev, data.test)):
        formats.read(path, data.format)
    ontology_file.read(data.ontology)
    yield from map(corpora.how_to_get, downloads(data))


def _data_steps(job: Job, splits: Splits) -> Iterator[str]:
    yield (
        f"Read {len(splits.train):,} training, {len(splits.dev):,} dev and "
        f"{len(splits.test):,} test documents, with {len(splits.ontology)} event types."
    )
    yield from splits.notes
    if augment := job.augment:
        count = len(rare(splits.train, augment.below, splits.held_out))
        yield (
            f"Summarize the {count:,} training documents of types "
            f"with fewer than {augment.below:,}, unless they are too short or that is done."
        )
