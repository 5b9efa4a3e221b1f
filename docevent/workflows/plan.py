"""`--dry-run`: what a job would do, after checking all that needs no download and no Ray."""

from collections.abc import Iterator
from dataclasses import asdict

import yaml

from docevent import formats
from docevent.formats import corpora, ontology_file
from docevent.job import Command, trials
from docevent.settings import ClassifierSettings, Job
from docevent.workflows.output import SUMMARIES
from docevent.workflows.partition import rare
from docevent.workflows.splits import downloads, load_splits


def plan(job: Job, command: Command) -> str:
    variants = [variant for _, variant in trials(job)] if command == "tune" else [job]
    distinct = {(each.data, each.augment and each.augment.below): each for each in variants}
    steps = [step for each in distinct.values() for step in _data_steps(each, command)]
    if command == "augment":
        steps.append(f"Write the summaries to {job.output}/{SUMMARIES}.")
    else:
        tuning = f"Run {len(variants)} trials, and choose on dev."
        steps.append(tuning if command == "tune" else "Train, and choose on dev.")
        if isinstance(job.detector, ClassifierSettings) and job.detector.folds:
            steps.append(f"Cross-validate in {job.detector.folds} folds.")
        steps.append(f"Write the model and its scores to {job.output}.")
    if command != "augment" and not downloads(job.data):
        job = load_splits(job).suited(job)
    settings = {
        key: value
        for key, value in asdict(job).items()
        if value is not None and (key != "tune" or command == "tune")
    }
    comments = "".join(f"# {step}\n" for step in dict.fromkeys(steps))
    return comments + yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)


def _data_steps(job: Job, command: Command) -> Iterator[str]:
    data = job.data
    if names := downloads(data):
        for path in filter(None, (data.train, data.dev, data.test)):
            formats.read(path, data.format)
        if data.ontology:
            ontology_file.read(data.ontology)
        yield from map(corpora.how_to_get, names)
        return
    splits = load_splits(job, needs_dev=command != "augment")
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
