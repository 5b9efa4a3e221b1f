"""`init` and `check`, and what a run makes of a table."""

import json
import re
from dataclasses import replace

import pytest

import docevent
from docevent import UserError
from docevent.job import load_job
from docevent.settings import ClassifierSettings, SpanSettings, TriggerSettings
from docevent.workflows.check import check
from docevent.workflows.init import init
from docevent.workflows.predict import predict
from docevent.workflows.splits import load_splits
from tests.cli.processes import run
from tests.making import labelled, story

ROWS = "".join(f"Storm {n} hit Oslo.,Storm,hit,Oslo,May\n" for n in range(20))


@pytest.mark.parametrize(
    ("header", "stages"),
    [
        ("text,type,trigger,place,month", [TriggerSettings, SpanSettings]),
        ("text,type,meta.verb,place,month", [ClassifierSettings, SpanSettings]),
        ("text,type,meta.verb,meta.place,month", [ClassifierSettings]),
    ],
)
def test_init_writes_the_job_that_the_columns_allow(tmp_path, header, stages):
    (sheet := tmp_path / "my: #sheet.csv").write_text(f"{header}\n{ROWS}Calm.,,,,\n")
    notes = init(sheet, tmp_path / "job.yaml")
    job = load_job(tmp_path / "job.yaml")
    assert [type(stage) for stage in job.stages] == stages
    assert list(load_splits(job).ontology["Storm"].roles) == ["place"] * (len(stages) - 1)
    assert "month. To learn a column" in " ".join(notes)
    with pytest.raises(UserError, match=r"job\.yaml exists"):
        init(sheet, tmp_path / "job.yaml")


def test_a_test_sheet_takes_its_roles_and_spellings_from_train(tmp_path):
    (tmp_path / "train.csv").write_text(f"text,type,trigger,place,month\n{ROWS}")
    (tmp_path / "test.csv").write_text("text,type,PLACE,month\nHail in May.,storm,Bergen,May\n")
    job = load_job("extract", [f"data.{s}={tmp_path / s}.csv" for s in ("train", "test")])
    (event,) = load_splits(job).test[0].events
    assert (event.type, event.arguments) == ("Storm", (docevent.Argument("place", "Bergen"),))


def test_check_lists_every_fault_and_exits_with_1(tmp_path, sample):
    train, (first, second, third) = sample["train"], sample["train"][:3]
    test = [
        replace(first, id="copy"),
        replace(second, id="near", text=f"{second.text} (Reuters)"),
        labelled("new", "Men ate.", "Picnic"),
        story("Men raided Varna", "raided", "new", lookout="Men"),
        replace(third, id="shifted", text=f" {third.text}"),
    ]
    docevent.write(train, tmp_path / "train.jsonl")
    docevent.write(test, tmp_path / "test.jsonl")
    result = run("check", ".", cwd=tmp_path)
    assert result.returncode == 1
    faults = [
        line.split("test.jsonl, ", 1)[1]
        for line in result.stdout.split("Faults: 6\n")[1].splitlines()
    ]
    for fault, start in zip(
        sorted(faults),
        [
            "line 1: this text is a copy of ./train.jsonl, line 1",
            "line 2: this text is a near-copy of ./train.jsonl, line 2",
            "line 3: the type 'Picnic' is not in training",
            "line 4: the id 'new' is taken",
            "line 4: the role 'lookout' of 'Attack' is not in training",
            "line 5: the text from",
        ],
        strict=True,
    ):
        assert fault.startswith(start)


def test_a_string_that_is_not_in_the_text_is_counted_and_is_no_fault(tmp_path):
    (tmp_path / "a.csv").write_text(
        f"text,type,trigger,place,month\n{ROWS}Hail.,Storm,fell,Rome,\n"
    )
    findings = check([tmp_path / "a.csv"])
    assert findings.faults == []
    assert "1 fillers of place are not in the text, as 'Rome'" in findings.remarks[0]
    assert "1 triggers are not in the text, as 'fell'" in findings.remarks[1]


def test_predict_goes_from_a_sheet_to_each_kind_of_output(detector_folder, sample, tmp_path):
    docevent.write([replace(d, events=None) for d in sample["test"][:5]], tmp_path / "in.csv")
    expected = docevent.load(detector_folder).predict(sample["test"][:5])
    for name in ("out.csv", "out.json", "out.label-studio.json"):
        predict(detector_folder, tmp_path / "in.csv", tmp_path / name)
        assert docevent.evaluate(expected, tmp_path / name)["detection"]["f1"] == 1
    config = (tmp_path / "out.label-studio.xml").read_text()
    assert all(
        f'<Choice value="{name}"' in config for name in docevent.load(detector_folder).ontology
    )


def test_the_card_tells_the_data_the_labels_and_the_scores(detecting, sample):
    card = (detecting.output / "model" / "README.md").read_text()
    f1 = json.loads((detecting.output / "metrics.json").read_text())["test"]["detection"]["f1"]
    strikes = sum(event.type == "Strike" for d in sample["train"] for event in d.events)
    assert "210 documents of sample" in card
    assert f"| Strike | {strikes} | demand, employer, place, workers |" in card
    assert any(
        row.startswith("| test") and row.endswith(f"{100 * f1:.1f} |") for row in card.splitlines()
    )


def test_the_more_accurate_job_that_init_advises_has_both_stages(tmp_path):
    (tmp_path / "a.csv").write_text(f"text,type,trigger,place,month\n{ROWS}")
    init(tmp_path / "a.csv", job := tmp_path / "job.yaml")
    job.write_text(re.sub(r"delete the next three lines.\n(.*\n){3}", "\n", job.read_text()))
    assert load_job(job).stages == [TriggerSettings(), SpanSettings()]


def test_check_goes_on_past_a_tables_faults_and_into_folders_of_splits(tmp_path):
    for split, rows in {"train": "1,a\n1,b\n2,c,d\n3,Rain fell\n", "test": "4,Rain fell\n"}.items():
        (tmp_path / split).mkdir()
        (tmp_path / split / "a.csv").write_text(f"id,text\n{rows}")
    findings = check([tmp_path])
    assert ([len(split.documents) for split in findings.splits], len(findings.faults)) == (
        [2, 1],
        3,
    )


@pytest.mark.parametrize(
    ("sheet", "metas"),
    [
        ("text,type,place\nIn Oslo,news,Oslo\nIn Oslo,,Oslo\n", [{"type", "place"}, {"place"}]),
        ("text,type,place,desk\nIn Oslo,strike,Norway,Oslo\n", [{"desk"}]),
    ],
)
def test_predict_keeps_a_feeds_columns_and_drops_the_models_labels(
    detector_folder, tmp_path, sheet, metas
):
    (tmp_path / "in.csv").write_text(sheet)
    predict(detector_folder, tmp_path / "in.csv", tmp_path / "out.jsonl")
    assert [document.meta.keys() for document in docevent.read(tmp_path / "out.jsonl")] == metas


def test_copies_with_no_id_in_several_files_keep_apart(detector_folder, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("text\nRain\nRain\n")
    predict(detector_folder, tmp_path / "*.csv", tmp_path / "out.jsonl")
    given, found = (docevent.read(tmp_path / name) for name in ("*.csv", "out.jsonl"))
    assert [document.id for document in found] == [document.id for document in given]
