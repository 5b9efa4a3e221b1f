import runpy
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

import pytest
from typer.testing import CliRunner

from docevent import UserError
from docevent.cli.commands import app
from docevent.grid import trials
from docevent.job import JOBS, load_job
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
    assert load_job("docee-svm", ["augment.below=50", "augment=null"]).augment is None


def test_a_grid_of_seeds_shares_its_summaries():
    grid = trials(load_job("docee-svm", ["tune.grid.seed=[1,2]", "augment={}"], "tune"))
    assert [(job.seed, job.augment.seed) for _, job in grid] == [(1, 42), (2, 42)]


def test_joined_and_extended_jobs_apply_in_order(tmp_path):
    (tmp_path / "a+b.yaml").write_text("extends: rams-large\nextractor: {k: 7, epochs: 9}\n")
    alone, joined = (
        load_job(tmp_path / name).extractor for name in ("a+b.yaml", "a+b.yaml+laptop")
    )
    assert (alone.model, alone.decoding, alone.k) == ("google-t5/t5-large", "free", 7)
    assert (joined.model, joined.batch_size, joined.k) == ("google-t5/t5-small", 8, 5)
    assert load_job("rams+settings", command="tune").output == "runs/rams+settings-tune"


def test_a_parent_may_lie_beside_its_job_in_a_folder_with_a_plus(tmp_path):
    (folder := tmp_path / "c++").mkdir()
    (folder / "base.yaml").write_text("seed: 7\n")
    (folder / "job.yaml").write_text("extends: [laptop, base.yaml]\n")
    job = load_job(f"rams+{folder}/job.yaml")
    assert (job.seed, job.extractor.k, job.data.corpus) == (7, 5, "rams")


def test_joined_experiments_compare_both_axes_unless_one_is_typed():
    name = "rams+settings+demonstrations"
    assert load_job(name, [], "tune").tune.compare == ("extractor.demonstrations", "extractor.k")
    assert load_job(name, ["extractor.k=2"], "tune").tune.compare == ("extractor.demonstrations",)


@pytest.mark.parametrize("name", ["rams+settings", "docee-svm+decoders"])
def test_a_comparison_is_not_trained_as_one_run(name):
    with pytest.raises(UserError, match="Run it with `tune`"):
        load_job(name)
    assert load_job(name, ["tune=null"]).stages


@pytest.mark.parametrize(
    ("override", "message"),
    [("augment.decoding=top-p", "arms set augment"), ("tune.grid.augment.beams=[2]", "is an axis")],
)
def test_an_arm_overrules_nothing_silently(override, message):
    with pytest.raises(UserError, match=message):
        load_job("docee-svm+decoders", [override], "tune")


def test_a_plan_with_arms_is_itself_that_job(tmp_path):
    job = load_job("docee-svm+decoders", command="tune")
    (tmp_path / "plan.yaml").write_text(plan(job, "tune"))
    assert load_job(tmp_path / "plan.yaml", command="tune") == job


def test_a_job_cannot_extend_itself(tmp_path):
    (tmp_path / "job.yaml").write_text(f"extends: rams+{tmp_path}/job.yaml\n")
    with pytest.raises(UserError, match="extends itself"):
        load_job(tmp_path / "job.yaml")


@pytest.mark.parametrize(
    ("name", "table_4"),
    [
        ("rams", (16, 50, 512, 64, 150, 20)),
        ("rams-large", (8, 50, 512, 64, 100, 20)),
        ("wikievents", (16, 20, 512, 512, 200, 5)),
        ("wikievents-large", (8, 40, 512, 512, 100, 5)),
    ],
)
def test_the_first_papers_jobs_have_its_hyperparameters(name, table_4):
    keys = "batch_size epochs input_length target_length demonstration_length k"
    assert attrgetter(*keys.split())(load_job(name).extractor) == table_4


def test_foreign_documents_come_from_the_papers_other_corpus_and_only_where_needed():
    grid = trials(load_job("wikievents+laptop+controls", command="tune"))
    assert [job.data.foreign for _, job in grid] == [None, "rams", *[None] * 5]


def test_each_arm_has_its_own_keys_over_the_typed_ones_and_no_default_axis():
    grid = trials(load_job("docee-svm+decoders", ["augment.below=50"], "tune"))
    arms = {point["arm"]: job.augment for point, job in grid}
    assert len(grid) == 7 and arms["no AUG"] is None
    assert attrgetter("decoding", "beams", "below", "seed")(arms["AUG-5B"]) == ("beam", 5, 50, 42)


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
        ("tune.arms={a: {extractor.kk: 1}}", "arm a: there is no key 'extractor.kk'"),
        ("tune.arms={a: {seed: 1}}", "a cannot set seed"),
        ("tune.arms={a: {detector.c: 1}}", "a cannot set detector.c"),
        ("tune.arms=[a]", "is a section"),
        ("tune.grid.data.test=[a,b]", "cannot be an axis"),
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


def test_foreign_documents_need_a_corpus():
    with pytest.raises(UserError, match=r"set data\.foreign"):
        load_job("rams", ["extractor.demonstrations=foreign-documents", "data.corpus=sample"])


EXPERIMENTS = {
    **{
        f"{corpus}{size}+{experiment}": count * (1 if size == "+laptop" else 20)
        for corpus in ("rams", "wikievents")
        for size in ("", "-large", "+laptop")
        for experiment, count in (
            ("settings", 4),
            ("controls", 7),
            ("demonstrations", 4),
            ("few-shot", 16),
        )
    },
    "docee-svm+titles": 2,
    "docee-roberta+titles": 2,
    "docee-svm+decoders": 7,
    "docee-roberta+summaries": 2,
}


@pytest.mark.parametrize(("name", "count"), EXPERIMENTS.items())
def test_each_experiment_passes_a_dry_run(name, count):
    result = CliRunner().invoke(app, ["tune", name, "--dry-run"])
    assert result.exit_code == 0 and f"Run {count} trials" in result.output


def test_each_shipped_experiment_is_among_those():
    parts = {part for name in EXPERIMENTS for part in name.split("+")}
    assert {path.stem for path in JOBS.glob("experiments/*.yaml")} < parts


@pytest.mark.parametrize("command", ["train", "tune"])
@pytest.mark.parametrize("name", sorted(path.stem for path in JOBS.glob("*.yaml")))
def test_a_shipped_jobs_plan_is_itself_that_job(name, command, tmp_path):
    needs_data = name.startswith(("detect", "extract", "casie", "muc4"))
    job = load_job(name, ["data.corpus=sample"] * needs_data, command)
    (tmp_path / "plan.yaml").write_text(plan(job, command))
    again = load_job(tmp_path / "plan.yaml", command=command)
    assert again == job if command == "tune" else replace(again, tune=job.tune) == job


def test_the_reference_page_is_up_to_date():
    reference = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "reference.py"))
    assert reference["PAGE"].read_text() == reference["page"](), "run `make docs`"


@pytest.mark.parametrize(
    ("kind", "banks"), [("hybrid", True), ("context", False), ("schema", False)]
)
def test_only_pooled_demonstrations_train_on_a_bank_unless_asked(kind, banks):
    overrides = [f"extractor.demonstrations={kind}"]
    assert load_job("rams-small", overrides).extractor.uses_bank == banks
    assert load_job("rams-small", [*overrides, "extractor.cache=true"]).extractor.uses_bank
