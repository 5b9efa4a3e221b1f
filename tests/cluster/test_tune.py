"""`tune` by `ray job submit`, against a head node on loopback."""

import json
import secrets
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace

import psutil
import pytest

import docevent
from tests.cli.processes import environment, survivors

RAY = str(Path(sys.executable).with_name("ray"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def submit(tmp_path_factory):
    home = tmp_path_factory.mktemp("head") / "home"
    quiet = environment(home) | {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "file:///dev/null",  # `ray start` reports even with that off
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        "PYTHONUNBUFFERED": "1",
    }
    (home / "ray_bootstrap_config.yaml").write_text(
        "{}"
    )  # else Ray probes cloud metadata addresses
    dashboard = free_port()

    def submit(*arguments):
        command = [
            RAY,
            "job",
            "submit",
            f"--address=http://127.0.0.1:{dashboard}",
            "--working-dir=.",
        ]
        command += ["--", sys.executable, "-m", "docevent", *map(str, arguments)]
        checkout = Path(__file__).parents[2]
        return subprocess.run(
            command, cwd=checkout, env=quiet, capture_output=True, text=True, timeout=600
        )

    with tempfile.TemporaryDirectory() as state:  # short, because Ray's sockets live in it
        start = [
            RAY,
            "start",
            "--head",
            "--block",
            "--num-cpus=2",
            "--num-gpus=0",
            f"--temp-dir={state}",
        ]
        start += [f"--port={free_port()}", f"--dashboard-port={dashboard}"]
        start += [
            f"--dashboard-agent-listen-port={free_port()}",
            f"--ray-client-server-port={free_port()}",
        ]
        with subprocess.Popen(start, env=quiet, stdout=subprocess.PIPE, text=True) as head:
            try:
                assert any("--block" in line for line in head.stdout)
                yield submit
            finally:
                for process in survivors(home, patience=0):
                    with suppress(psutil.NoSuchProcess):
                        process.kill()


@pytest.fixture(scope="module")
def tuned(submit, small_job, tmp_path_factory):
    """Two seeds by three rates, of which the last makes the loss overflow."""
    output = tmp_path_factory.mktemp("tune")
    grid = ["tune.grid.seed=[1,2]", "tune.grid.extractor.learning_rate=[1e-4,1e-2,1e30]"]
    result = submit("tune", small_job, *grid, "resources.cpus=1", f"output={output}")
    assert (output / "tune.json").exists(), result.stdout[-3000:]
    return SimpleNamespace(
        output=output, printed=result.stdout, **json.loads((output / "tune.json").read_text())
    )


def test_each_seeds_best_trial_on_dev_is_scored_on_test_and_averaged(tuned):
    chosen = [trial for trial in tuned.trials if trial["chosen"]]
    assert [trial["values"]["seed"] for trial in chosen] == [1, 2]
    for trial in chosen:
        rivals = [t["dev"] for t in tuned.trials if t["values"]["seed"] == trial["values"]["seed"]]
        assert trial["dev"] == max(dev for dev in rivals if dev is not None) > rivals[0]
    assert [trial["test"] is not None for trial in tuned.trials] == [
        t["chosen"] for t in tuned.trials
    ]
    assert tuned.test[0]["arg_c"]["mean"] == fmean(trial["test"] for trial in chosen)
    assert "Test over 2 seeds" in tuned.printed


def test_a_failed_trial_is_named_and_the_others_finish(tuned):
    assert [trial["dev"] is None for trial in tuned.trials] == [False, False, True] * 2
    assert "trial-3 failed: The loss is nan" in tuned.printed


def test_the_index_is_built_once_and_only_the_chosen_weights_stay(tuned):
    assert tuned.printed.count("Preparing the examples") == tuned.printed.count("Embedding") == 1
    trials = tuned.output / "trials"
    holders = sorted(
        path.relative_to(trials).parts[0] for path in trials.rglob("t5/model.safetensors")
    )
    assert holders == [trial["name"] for trial in tuned.trials if trial["chosen"]]


def test_the_best_model_is_ready_and_predicts_here_what_it_did_on_the_cluster(tuned, small_job):
    here = docevent.load(tuned.output / "model").predict(
        docevent.read(small_job.with_name("test.jsonl"))
    )
    there = docevent.read(tuned.output / "trials" / tuned.best / "predictions.jsonl")
    assert [[(a.role, a.span) for e in d.events for a in e.arguments] for d in here] == [
        [(a.role, a.span) for e in d.events for a in e.arguments] for d in there
    ]
