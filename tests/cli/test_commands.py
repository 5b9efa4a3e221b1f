import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import docevent
from tests.cli.processes import run
from tests.making import story


def imported(*arguments):
    lines = run(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"],
        ["train", "quikstart"],
        ["tune", "quickstart", "--dry-run"],
        ["augment", "detect", "data.corpus=sample", "--dry-run"],
    ],
)
def test_help_mistakes_and_plans_import_neither_torch_nor_ray(arguments):
    modules = imported(*arguments)
    assert "typer" in modules
    assert not modules & {"torch", "ray"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "quikstart"], "Did you mean 'quickstart'?"),
        (["train", "quickstart", "data.train=missing.jsonl"], "missing.jsonl does not exist"),
        (["convert", "a.jsonl", "b.jsonl", "--format", "ram"], "Did you mean 'rams'?"),
        (["train", "rams", "--dry-run", "data.test=a.jsonl"], "a.jsonl does not exist"),
        (["train", "detect"], "set data.train"),
        (["train", "docee-svm"], "from https://drive.google.com/"),
        (["predict", "m", "a", "b", "--threshold", "high"], "takes a number"),
        (["evaluate", ".", "."], "is a folder"),
        (["predict", ".", "a.jsonl", "b.jsonl"], "is not a model folder"),
        (["init", "a.csv", "job"], "should end in .yaml"),
        (["report", "gold.jsonl", "predicted.jsonl"], "last an .html file"),
        (["serve", "m", "--host", "0.0.0.0"], "Set DOCEVENT_TOKEN"),
    ],
)
def test_a_mistake_gets_one_sentence_and_leaves_nothing(tmp_path, arguments, message):
    result = run(*arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_convert_then_evaluate_as_json_and_as_tables(tmp_path):
    text, fillers = "Men raided Varna", {"attacker": "Men", "[/b]place": "Varna"}
    docevent.write([story(text, "raided", **fillers)], tmp_path / "gold.jsonl")
    docevent.write([story(text, "raided", attacker="Men")], tmp_path / "ours.jsonl")
    assert "is the input" in run("convert", "g*.jsonl", "gold.jsonl", cwd=tmp_path).stderr
    run("convert", "gold.jsonl", "gold.parquet", cwd=tmp_path, check=True)

    scores = json.loads(
        run("evaluate", "gold.parquet", "ours.jsonl", "--json", cwd=tmp_path).stdout
    )
    assert scores["arg_c"] == pytest.approx({"precision": 1, "recall": 1 / 2, "f1": 2 / 3})
    rows = [
        line.split()
        for line in run("evaluate", "gold.parquet", "ours.jsonl", cwd=tmp_path).stdout.splitlines()
    ]
    assert ["Arg-C", "100.0", "50.0", "66.7"] in rows
    assert ["[/b]place", "0.0", "0.0", "0.0", "1", "0"] in rows


def test_the_wheel_carries_the_jobs_and_the_sample(tmp_path):
    checkout = Path(__file__).parents[2]
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=checkout, check=True, capture_output=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    # `python -m` looks in the working folder first, so this is the wheel's copy.
    plan = run("train", "quickstart", "--dry-run", cwd=tmp_path / "site").stdout
    assert "Read 210 training, 45 dev and 45 test documents" in plan
