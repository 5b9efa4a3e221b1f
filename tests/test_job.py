import runpy
from dataclasses import replace
from pathlib import Path

import pytest

from docevent import UserError
from docevent.job import JOBS, load_job, trials
from docevent.workflows.plan import plan


def test_overrides_take_the_type_of_their_option():
    job = load_job("rams", ["extractor.learning_rate=3e-4", "extractor.cache=false", "output=2024"])
    assert (job.extractor.learning_rate, job.extractor.cache, job.output) == (3e-4, False, "2024")


def test_the_default_grid_is_the_papers_five_seeds_by_four_rates():
    variants = [job for _, job in trials(load_job("rams", command="tune"))]
    assert [(job.seed, job.extractor.learning_rate) for job in variants] == [
        (seed, rate) for seed in (42, 66, 88, 99, 101) for rate in (2e-5, 3e-5, 4e-5, 5e-5)
    ]


def test_any_key_is_an_axis_and_a_typed_value_leaves_the_grid():
    overrides = ["tune.grid.data.fraction=[0.1,1e-1,1]", "seed=7", "extractor.learning_rate=1e-4"]
    grid = trials(load_job("quickstart", overrides, command="tune"))
    assert [point for point, _ in grid] == [{"data.fraction": 0.1}, {"data.fraction": 1.0}]
    assert {(job.seed, job.extractor.learning_rate) for _, job in grid} == {(7, 1e-4)}


def test_the_order_in_which_axes_are_written_does_not_renumber_the_trials():
    axes = ["tune.grid.extractor.k=[1,5]", "tune.grid.extractor.epochs=[1,2]"]
    one, other = (trials(load_job("rams", typed, command="tune")) for typed in (axes, axes[::-1]))
    assert one == other


def test_a_section_is_added_by_any_of_its_keys_and_removed_by_null():
    assert load_job("docee-roberta", ["augment.below=50"]).augment.decoding == "top-k"
    assert load_job("docee-svm", ["augment=null"]).augment is None


def test_a_grid_of_seeds_shares_its_summaries():
    grid = trials(load_job("docee-svm", ["tune.grid.seed=[1,2]"], "tune"))
    assert [(job.seed, job.augment.seed) for _, job in grid] == [(1, 42), (2, 42)]


def test_the_docee_jobs_differ_from_the_general_ones_in_no_setting_of_the_model():
    for model in ("svm", "roberta"):
        docee = load_job(f"docee-{model}", ["detector.folds=null"])
        assert docee.detector == load_job(f"detect-{model}", ["data.train=a"]).detector


def test_train_and_tune_write_to_different_folders_by_default():
    assert load_job("rams").output == "runs/rams"
    assert load_job("rams", command="tune").output == "runs/rams-tune"


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("extractor.epoch=3", "Did you mean 'extractor.epochs'"),
        ("learning_rate=3", "Did you mean 'detector.learning_rate' or 'extractor.learning_rate'"),
        ("tune.grid.sead=[1]", "Did you mean 'seed'"),
        ("extractor.k=0", "extractor.k is 0: input should be greater than or equal to 1"),
        ("extractor.demonstrations=3", "should be 'none', 'context'"),
        ("tune.grid.extractor.k=[1,many]", "extractor.k is 'many'"),
        ("tune.grid.output=[a,b]", "cannot be an axis"),
        ("tune.grid.seed=[]", "has no values"),
        ("tune.compare=[extractor.k]", "no axis of the grid"),
        ("extractor=t5", "is a section"),
        ("extractor.k", "key=value"),
        ("extractor.k=[1", "one value, or a list"),
        ("extractor.demonstrations=foreign-documents", "set data.foreign"),
        (
            "extractor.frozen=0.5",
            "an option of extractor.method=spans, and this job's method is t5",
        ),
        ("extractor.method=span", "should be spans or t5"),
        ("extractor.method=[t5]", "should be spans or t5"),
        ("tune.grid.extractor.method=[t5]", "cannot be an axis"),
        ("data.also=sample", "serves only the methods"),
        ("data.background=other.csv", "serves only a detector"),
        ("extractor=null", "trains nothing"),
        ("augment.below=5", "serves only a document classifier"),
        ("data.corpus=null", "no training data"),
    ],
)
def test_a_wrong_override_is_named(override, message):
    with pytest.raises(UserError, match=message):
        load_job("rams", [override], command="tune")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data:\n  train: a\n dev: b\n", r"job.yaml, line 3"),
        ("extractor: {k: 1}\nextractor: {epochs: 1}\n", "line 2: .*'extractor' stands twice"),
        ("- a\n", "a job is a YAML mapping"),
        (
            "data:\n  trian: a\n",
            r"job.yaml: there is no key 'data.trian'. Did you mean 'data.train'",
        ),
    ],
)
def test_a_wrong_job_file_is_named(tmp_path, text, message):
    (tmp_path / "job.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        load_job(tmp_path / "job.yaml")


@pytest.mark.parametrize("command", ["train", "tune"])
@pytest.mark.parametrize("name", sorted(path.stem for path in JOBS.glob("*.yaml")))
def test_a_shipped_jobs_plan_is_itself_that_job(name, command, tmp_path):
    job = load_job(
        name,
        ["data.corpus=sample"] * ("  corpus:" not in (JOBS / f"{name}.yaml").read_text()),
        command,
    )
    (tmp_path / "plan.yaml").write_text(plan(job, command))
    again = load_job(tmp_path / "plan.yaml", command=command)
    assert replace(again, tune=job.tune) == job


def test_the_reference_page_is_up_to_date():
    reference = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "reference.py"))
    assert reference["PAGE"].read_text() == reference["page"](), "run `make docs`"
