"""Fixtures: a small job, and finished runs that several tests look at."""

import subprocess
from dataclasses import replace
from types import SimpleNamespace

import pytest
import yaml

import docevent
from tests.cli.processes import COMMAND, ISOLATED, can_trace, environment, run


@pytest.fixture(scope="session")
def small_job(tmp_path_factory, sample, tiny_t5, embedder):
    """A job file in which the tiny T5 learns a few stories by heart, so that its scores are not 0.

    Asking for `embedder` downloads S-BERT.
    """
    folder = tmp_path_factory.mktemp("job")
    stories = [document for document in sample["train"] if document.events][:8]
    copies = [replace(story, id=f"{story.id}-{copy}") for story in stories for copy in range(25)]
    data = {}
    for split, documents in {"train": copies, "dev": stories[:5], "test": stories[5:]}.items():
        data[split] = str(folder / f"{split}.jsonl")
        docevent.write(documents, data[split])
    training = {"epochs": 2, "batch_size": 5, "learning_rate": 1e-2, "dropout": 0.0}
    extractor = {"method": "t5", "model": tiny_t5, "k": 2, "target_length": 48, **training}
    (folder / "job.yaml").write_text(yaml.safe_dump({"data": data, "extractor": extractor}))
    return folder / "job.yaml"


@pytest.fixture(scope="session")
def trained(tmp_path_factory, small_job):
    """One whole run on two workers, from a folder outside the checkout."""
    folder = tmp_path_factory.mktemp("train")
    calls = "trace=connect,sendto,sendmsg,bind"
    tracing = [*ISOLATED, "strace", "-f", "--seccomp-bpf", "-e", calls, "-o", "trace"]
    command = [*COMMAND, "train", small_job, "resources.workers=2", "resources.gpu=false"]
    result = subprocess.run(
        [*(tracing if can_trace() else []), *command],
        cwd=folder,
        env=environment(folder / "home"),
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stderr
    return SimpleNamespace(folder=folder, output=folder / "runs" / "job", **vars(result))


@pytest.fixture(scope="session")
def detecting(tmp_path_factory):
    folder = tmp_path_factory.mktemp("detect")
    result = run("train", "detect-svm", "data.corpus=sample", cwd=folder, check=True)
    return SimpleNamespace(folder=folder, output=folder / "runs" / "detect-svm", **vars(result))


@pytest.fixture(scope="session")
def detector_folder(detecting):
    return detecting.output / "model"
