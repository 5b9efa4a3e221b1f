import json
import resource
import shutil
import signal
import time
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import docevent
from docevent import Document, UserError, formats, storage
from docevent.formats import jsonl
from docevent.workflows.lock import exclusively
from docevent.workflows.predict import Tally, predict
from tests.cli.processes import run


def feed(path, *ids):
    docevent.write([Document(id, f"Dockers walked out, {id}.") for id in ids], path)


def ids(path):
    return [document.id for document in docevent.read(path)]


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(jsonl, "_BYTES_IN_A_SHARD", 200)


@given(
    st.lists(st.text(max_size=30), max_size=8),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.integers(1, 90),
)
def test_shards_of_any_size_hold_each_line_once(tmp_path_factory, texts, newline, size):
    path = tmp_path_factory.getbasetemp() / "shards.jsonl"
    records = [{"id": str(n), "text": text} for n, text in enumerate(texts)]
    path.write_bytes(
        content := newline.join(json.dumps(r, ensure_ascii=False) for r in records).encode()
    )
    starts = range(0, len(content), size)
    parts = [jsonl.read_part(path, start, min(start + size, len(content))) for start in starts]
    assert [document.text for part in parts for document in part] == texts


@pytest.mark.parametrize("output", ["out.jsonl", "out.parquet"])
def test_a_glob_goes_into_one_file_in_order(detector_folder, tmp_path, small_shards, output):
    feed(tmp_path / "in/b/1.parquet", "c")
    feed(tmp_path / "in/a/1.jsonl", *map(str, range(20)))
    feed(tmp_path / "in/a/2.jsonl", "unwanted")
    (tmp_path / "in/a/empty-1.jsonl").touch()
    predict(detector_folder, tmp_path / "in/**/*1.*", tmp_path / output)
    assert ids(tmp_path / output) == [*map(str, range(20)), "c"]
    assert {path.name for path in tmp_path.iterdir()} == {"in", output}


def test_a_folder_is_mirrored_and_a_rerun_does_only_new_or_changed_files(detector_folder, tmp_path):
    source, output = tmp_path / "in", tmp_path / "out"
    feed(source / "jan/1.jsonl", "a")
    feed(source / "jan/2.parquet", "b")
    (source / "_SUCCESS").touch()
    assert predict(detector_folder, source, output) == Tally(documents=2)
    written = storage.file(output / "jan/2.parquet")

    feed(source / "jan/1.jsonl", "a", "late")
    feed(source / "feb/1.json", "c")
    assert predict(detector_folder, source, output) == Tally(documents=3, skipped_files=1)
    assert storage.file(output / "jan/2.parquet") == written
    assert (ids(output / "feb/1.json.jsonl"), ids(output)) == (["c"], ["c", "a", "late", "b"])


def test_a_used_folder_is_refused_to_another_model_or_threshold(detector_folder, tmp_path):
    feed(tmp_path / "in/1.jsonl", "a")
    predict(detector_folder, tmp_path / "in", tmp_path / "out")
    other = shutil.copytree(detector_folder, tmp_path / "other")
    manifest = storage.read_json(other / "manifest.json")
    storage.write_json(other / "manifest.json", manifest | {"id": "retrained"})
    with pytest.raises(UserError, match=r"another model\. Name another output"):
        predict(other, tmp_path / "in", tmp_path / "out")
    with pytest.raises(UserError, match="another threshold"):
        predict(detector_folder, tmp_path / "in", tmp_path / "out", threshold=0.1)


@pytest.mark.parametrize(
    ("source", "output", "message"),
    [
        ("in", "in", "is the input"),
        ("in/*", "in/1.jsonl", "is the input"),
        ("in", "in/out", "would be read next time"),
        ("in", "mine", "already has"),
    ],
)
def test_files_that_predict_did_not_write_are_not_replaced(
    detector_folder, tmp_path, source, output, message
):
    feed(tmp_path / "in/1.jsonl", "a")
    feed(tmp_path / "mine/1.jsonl", "b")
    with pytest.raises(UserError, match=message):
        predict(detector_folder, tmp_path / source, tmp_path / output)


def test_another_days_file_of_the_same_name_does_not_replace_the_first(detector_folder, tmp_path):
    for day in "12":
        feed(tmp_path / day / "part.jsonl", day)
    predict(detector_folder, tmp_path / "1", tmp_path / "out")
    with pytest.raises(UserError, match=r"already has a 'part\.jsonl' that was not made from"):
        predict(detector_folder, tmp_path / "2", tmp_path / "out")
    assert ids(tmp_path / "out") == ["1"]


def test_a_bad_file_is_named_and_does_not_hold_up_a_feed(detector_folder, tmp_path, small_shards):
    feed(tmp_path / "in/3.jsonl", *"abcdefgh")
    (tmp_path / "in/1.jsonl").write_text("{oops\n" + (tmp_path / "in/3.jsonl").read_text())
    (tmp_path / "in/2.parquet").write_text("cut")
    with pytest.raises(UserError, match=r"1\.jsonl, line 1: .* Files not done: 2 of 3"):
        predict(detector_folder, tmp_path / "in", tmp_path / "out")
    assert ids(tmp_path / "out") == list("abcdefgh")


def test_one_large_row_group_is_read_in_shards_in_any_order(tmp_path):
    numbers = list(map(str, range(2500)))
    pq.write_table(pa.table({"id": numbers, "text": numbers}), tmp_path / "a.parquet")
    shards = formats.shards(storage.file(tmp_path / "a.parquet"), "a", "records")
    for number in (1, 2, 0, 2):
        assert [d.id for d in shards[number].read()] == numbers[1000 * number :][:1000]


def test_a_bad_line_is_named_and_mending_it_keeps_the_shards_before(
    detector_folder, tmp_path, small_shards
):
    feed(source := tmp_path / "in.jsonl", *map(str, range(20)))
    good = source.read_text()
    source.write_text(good + "{oops\n")
    with pytest.raises(UserError, match=r"in\.jsonl, line 21:"):
        predict(detector_folder, source, tmp_path / "out.jsonl")
    source.write_text(good)
    assert 15 < predict(detector_folder, source, tmp_path / "out.jsonl").resumed <= 20
    assert ids(tmp_path / "out.jsonl") == list(map(str, range(20)))


def test_a_document_that_fails_comes_back_with_its_error_and_harms_no_other(detector_folder):
    model = docevent.load(detector_folder)
    texts = ["Dockers walked out.", "Poison.", "Rain flooded the town."] * 3

    def failing_on(word):
        def scorer(texts):
            if any(word in text for text in texts):
                raise IndexError("out of range")
            return model.detector.scorer(texts)

        return replace(model, detector=replace(model.detector, scorer=scorer))

    expected = [
        replace(d, events=None, error="IndexError: out of range") if d.text == "Poison." else d
        for d in model.predict(texts)
    ]
    assert failing_on("Poison").predict(texts) == expected
    with pytest.raises(IndexError):  # a model that fails on everything blames no document
        failing_on("").predict(texts)


def test_failed_documents_are_counted(trained, tmp_path):
    known = docevent.read(trained.output / "predictions.jsonl")[0]
    docevent.write([known, Document("bare", "No events given.")], tmp_path / "in.jsonl")
    tally = predict(trained.output / "model", tmp_path / "in.jsonl", tmp_path / "out.jsonl")
    assert tally == Tally(documents=2, failed=1)
    assert [d.error is None for d in docevent.read(tmp_path / "out.jsonl")] == [True, False]


def room_for(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_full_disk_leaves_the_earlier_predictions_whole(detector_folder, tmp_path):
    feed(tmp_path / "in.jsonl", *map(str, range(500)))
    feed(tmp_path / "out.jsonl", "earlier")
    arguments = "predict", detector_folder, "in.jsonl", "out.jsonl"
    result = run(*arguments, cwd=tmp_path, preexec_fn=room_for(10_000))
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "no room to write" in result.stderr
    assert ids(tmp_path / "out.jsonl") == ["earlier"]
    assert {path.name for path in tmp_path.iterdir()} == {"in.jsonl", "out.jsonl"}


def test_a_full_disk_leaves_no_model_that_looks_finished_and_the_run_goes_on(tmp_path):
    arguments = "train", "detect-svm", "data.corpus=sample", f"output={tmp_path}"
    result = run(*arguments, preexec_fn=room_for(15_000))
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert not {"metrics.json", "model/manifest.json"} & storage.files(tmp_path).keys()
    assert docevent.train(*arguments[1:])["test"]["detection"]["f1"] > 0.4


def test_a_second_run_on_an_output_is_refused_while_the_first_lives(tmp_path):
    arguments = "detect-svm", "data.corpus=sample", f"output={tmp_path}"
    with exclusively(str(tmp_path), "it"), pytest.raises(UserError, match="Another run is writing"):
        docevent.train(*arguments)
    assert "test" in docevent.train(*arguments)


def test_a_run_that_was_taken_for_dead_stops_in_the_background_too(tmp_path, request):
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)  # as a script's `&` leaves it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    with pytest.raises(UserError, match="taken over"), exclusively(str(tmp_path), "it"):
        storage.remove_folder(tmp_path / "_lock")
        for _ in range(200):
            time.sleep(0.1)
