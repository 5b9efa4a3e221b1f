import json
import os
import re
import shlex
import signal
import subprocess
import sys

import pytest

import docevent
from tests.cli.processes import COMMAND, environment, run, survivors


def test_a_run_leaves_a_model_its_predictions_and_their_scores(trained, small_job):
    scores = json.loads((trained.output / "metrics.json").read_text())
    gold, predictions = small_job.with_name("test.jsonl"), trained.output / "predictions.jsonl"
    assert scores.keys() == {"dev", "test"}
    assert scores["test"] == docevent.evaluate(gold, predictions)
    assert not (trained.output / "training").exists()
    assert (
        next((trained.output / "logs" / "curves").glob("extractor/events.out.tfevents.*"))
        .stat()
        .st_size
        > 300
    )


def test_the_dev_score_that_two_workers_shared_is_the_exported_models(trained):
    shared = max(map(float, re.findall(r"dev F1 ([\d.]+)", trained.stderr)))
    exported = json.loads((trained.output / "metrics.json").read_text())["dev"]["arg_c"]["f1"]
    assert shared == round(100 * exported, 1) > 0


def test_the_terminal_shows_only_our_progress_and_rays_log_is_in_a_file(trained):
    ours = (
        "Preparing",
        "Embedding",
        "5 dev",
        "3 test",
        "Training the extractor on",
        "  epoch",
        "Epoch",
        "Saving",
    )
    assert [line for line in trained.stderr.splitlines() if not line.startswith(ours)] == []
    assert "by 2 workers" in trained.stderr
    assert "Started a local Ray instance" in (trained.output / "logs" / "ray.log").read_text()


def test_embedded_ray_stays_on_loopback(trained):
    if not (trained.folder / "trace").exists():
        pytest.skip("needs strace, ip and the right to make a network namespace")
    trace = (trained.folder / "trace").read_text()
    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', trace))
    assert "127.0.0.1" in addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_embedded_ray_is_gone_afterwards_and_wrote_nothing_in_the_home(trained):
    assert survivors(trained.folder / "home") == []
    assert list((trained.folder / "home").iterdir()) == []


def test_the_printed_next_command_works_without_ray_and_gives_the_same_records(trained):
    _, *arguments = shlex.split(trained.stdout.splitlines()[-1])
    profiled = environment(trained.folder / "home") | {"PYTHONPROFILEIMPORTTIME": "1"}
    result = run(*arguments, cwd=trained.folder, env=profiled, check=True)
    modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert {"torch", "ray"} & modules == {"torch"}
    filled, tested = (
        docevent.read(trained.output / n) for n in ("filled.jsonl", "predictions.jsonl")
    )
    assert [document.id for document in filled] == [document.id for document in tested]
    assert [[len(e.arguments) for e in d.events] for d in filled] == [
        [len(e.arguments) for e in d.events] for d in tested
    ]


def test_a_finished_run_is_not_trained_again(trained, small_job):
    weights = trained.output / "model" / "extractor" / "t5" / "model.safetensors"
    written = weights.stat().st_mtime_ns
    scores = docevent.train(small_job, f"output={trained.output}")
    assert scores == json.loads((trained.output / "metrics.json").read_text())
    assert weights.stat().st_mtime_ns == written


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal to a process group")
@pytest.mark.parametrize(("send", "which"), [("killpg", "SIGINT"), ("kill", "SIGTERM")])
def test_a_signal_ends_ray_and_the_same_command_resumes(small_job, tmp_path, send, which):
    arguments = ["train", str(small_job), "extractor.demonstrations=none", "extractor.epochs=6"]
    options = {"cwd": tmp_path, "env": environment(tmp_path / "home")}
    with subprocess.Popen(
        [*COMMAND, *arguments], stderr=subprocess.PIPE, text=True, process_group=0, **options
    ) as process:
        assert any("epoch 2:" in line for line in process.stderr)
        getattr(os, send)(process.pid, signal.Signals[which])
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert survivors(tmp_path / "home") == []
    assert not (tmp_path / "runs" / "job" / "metrics.json").exists()

    resumed = run(*arguments, **options, check=True)
    epochs = [int(number) for number in re.findall(r"epoch (\d+):", resumed.stderr)]
    assert epochs[0] > 2
    assert epochs[-1] == 6
