import pytest

from docevent import UserError, storage
from docevent.job import load_job
from docevent.workflows.output import claimed, lasting
from docevent.workflows.splits import load_splits


def claim_with(folder, *overrides, command="train", name="quickstart"):
    job = load_job(name, [f"output={folder}", "data.corpus=sample", *overrides], command)
    with claimed(job, [load_splits(job).digest], command) as output:
        return output


@pytest.fixture
def used(tmp_path):
    claim_with(tmp_path)
    storage.write_text(tmp_path / "training" / "model.safetensors", "weights")
    return tmp_path


def test_the_same_job_may_go_on_with_other_resources(used):
    assert claim_with(used, "resources.workers=2", "extractor.micro_batch_size=1") == str(used)
    assert (used / "training" / "model.safetensors").exists()


@pytest.mark.parametrize(
    ("overrides", "command", "difference"),
    [
        (["extractor.learning_rate=1"], "train", "extractor.learning_rate"),
        (["data.fraction=0.5"], "train", "the data"),
        ([], "tune", "the command"),
    ],
)
def test_another_job_is_refused(used, overrides, command, difference):
    with pytest.raises(UserError, match=f"differs in {difference}.*output=NEW_FOLDER"):
        claim_with(used, *overrides, command=command)


def test_an_attempt_that_saved_nothing_does_not_block_the_folder(tmp_path):
    claim_with(tmp_path, "extractor.model=mistyped")
    claim_with(tmp_path)
    assert (
        storage.read_json(tmp_path / "run.json")["extractor.model"] == "deepset/tinyroberta-squad2"
    )


def test_files_that_docevent_did_not_write_are_not_overwritten(tmp_path):
    (tmp_path / "model").mkdir()
    with pytest.raises(UserError, match="already has a 'model'"):
        claim_with(tmp_path)


@pytest.mark.parametrize("content", ['{"mine": 1}', ""])
def test_another_programs_run_file_is_left_alone(tmp_path, content):
    (tmp_path / "run.json").write_text(content)
    with pytest.raises(UserError, match=r"run\.json"):
        claim_with(tmp_path)
    assert (tmp_path / "run.json").read_text() == content


def test_scores_whose_weights_were_deleted_do_not_pass_to_another_job(tmp_path):
    claim_with(tmp_path)
    (tmp_path / "metrics.json").write_text("{}")
    with pytest.raises(UserError, match="differs in seed"):
        claim_with(tmp_path, "seed=1")


def test_a_submitted_job_may_not_write_where_ray_will_delete(tmp_path, monkeypatch):
    (folder := tmp_path / "runtime_resources" / "working_dir_files").mkdir(parents=True)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")
    assert lasting(tmp_path / "kept") == str(tmp_path / "kept")
    with pytest.raises(UserError, match="temporary folder"):
        lasting("runs/lost")


def test_summaries_may_be_trained_on_in_their_folder_but_not_replaced(tmp_path):
    claim_with(tmp_path, command="augment", name="detect")
    (tmp_path / "summaries.jsonl").write_text("")
    claim_with(tmp_path, "augment={}", "detector.c=2", name="detect")
    with pytest.raises(UserError, match=r"differs in augment\.decoding"):
        claim_with(tmp_path, "augment.decoding=beam", command="augment", name="detect")


def test_a_run_that_was_augmented_does_not_pass_for_one_that_is_not(tmp_path):
    claim_with(tmp_path, "augment={}", name="detect")
    (tmp_path / "metrics.json").write_text("{}")
    with pytest.raises(UserError, match=r"differs in augment\."):
        claim_with(tmp_path, name="detect")


def test_a_finished_detector_outlasts_a_change_to_an_extractor_that_saved_nothing(tmp_path):
    claim_with(tmp_path, "extractor.learning_rate=1e9")
    storage.write_text(weights := tmp_path / "training/weights/detector/head.safetensors", "")
    storage.write_text(tmp_path / "training/detector-best.json", "")
    claim_with(tmp_path)
    assert weights.exists()
    with pytest.raises(UserError, match=r"differs in detector\.epochs"):
        claim_with(tmp_path, "detector.epochs=9")


def test_a_grid_with_its_arms_in_another_order_is_refused(tmp_path):
    def claim(arms):
        overrides = ["data.corpus=sample", f"tune.arms={arms}", f"output={tmp_path}"]
        with claimed(load_job("detect-svm", overrides, "tune"), [""], "tune"):
            (tmp_path / "metrics.json").write_text("{}")

    claim("{a: {detector.c: 1}, b: {}}")
    with pytest.raises(UserError, match="the order of"):
        claim("{b: {}, a: {detector.c: 1}}")
