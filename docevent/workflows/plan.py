"""`--dry-run`: what a job would do, after checking all that needs no download and no Ray."""

from dataclasses import asdict

import yaml

from docevent import formats
from docevent.formats import ontology_file
from docevent.job import trials
from docevent.settings import Job
from docevent.workflows.splits import downloads, load_splits


def plan(job: Job, tuning: bool) -> str:
    variants = [variant for _, variant in trials(job)] if tuning else [job]
    steps = []
    for data in dict.fromkeys(variant.data for variant in variants):
        if names := downloads(data):
            for path in filter(None, (data.train, data.dev, data.test)):
                formats.read(path, data.format)
            if data.ontology:
                ontology_file.read(data.ontology)
            steps.append(f"Download {' and '.join(names)}, unless that is done.")
            continue
        splits = load_splits(data)
        steps.append(
            f"Read {len(splits.train):,} training, {len(splits.dev):,} dev and "
            f"{len(splits.test):,} test documents, with {len(splits.ontology)} event types."
        )
        steps += splits.notes
    steps.append(
        f"Run {len(variants)} trials, and choose on dev."
        if tuning
        else "Train, and choose the epoch on dev."
    )
    steps.append(f"Write the model and its scores to {job.output}.")
    settings = {key: value for key, value in asdict(job).items() if tuning or key != "tune"}
    comments = "".join(f"# {step}\n" for step in dict.fromkeys(steps))
    return comments + yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)
