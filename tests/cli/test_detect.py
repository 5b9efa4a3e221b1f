import os
import shlex

import docevent
from docevent import storage
from tests.cli.processes import run
from tests.making import story


def test_the_svm_trains_without_ray_and_reports_its_scores(detecting):
    assert (detecting.output / "logs" / "ray.log").read_text() == ""
    titles = ["Detection (macro)", "by type", "predicted as", "Calibration error", "False events"]
    assert [title for title in titles if title not in detecting.stdout] == []
    suffixes = {file.rpartition(".")[2] for file in storage.files(detecting.output / "model")}
    assert suffixes == {"json", "md", "safetensors"}


def test_the_printed_next_command_needs_neither_torch_nor_ray(detecting):
    _, *arguments = shlex.split(detecting.stdout.splitlines()[-1])
    profiled = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    lines = run(*arguments, cwd=detecting.folder, env=profiled, check=True).stderr.splitlines()
    modules = {line.rpartition("|")[2].strip() for line in lines}
    assert {"sklearn", "torch", "ray"} & modules == {"sklearn"}
    detected, tested = (detecting.output / f"{name}.jsonl" for name in ("events", "predictions"))
    assert detected.read_text() == tested.read_text()


def test_thresholds_change_at_prediction_and_no_input_label_comes_out(detecting, tmp_path):
    docevent.write([story("Men raided Varna", "raided", type="Given")], tmp_path / "in.jsonl")

    def types(*options):
        run("predict", detecting.output / "model", "in.jsonl", "out.jsonl", *options, cwd=tmp_path)
        return {event.type for event in docevent.read(tmp_path / "out.jsonl")[0].events}

    known = set(docevent.load(detecting.output / "model").ontology)
    assert types("--threshold", "0") == known
    assert types("--threshold", "1") == set()
    assert {"Strike", "Attack"} & types("--threshold=Strike=0", "--threshold=Attack=1") == {
        "Strike"
    }


def test_a_detector_refuses_given_events(detecting):
    result = run("predict", detecting.output / "model", "in.jsonl", "out.jsonl", "--given-events")
    assert (result.returncode, "only detects events" in result.stderr) == (1, True)
