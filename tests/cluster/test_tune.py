"""`tune` by `ray job submit`, on two nodes and S3, with its driver killed on the way."""

import re
from statistics import fmean
from types import SimpleNamespace

import pytest

import docevent
from docevent import storage

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def tuned(cluster, bucket, s3_job):
    """Two seeds by three rates, of which the last makes the loss overflow."""
    output = f"{bucket}/tune"
    grid = ["tune.grid.seed=[1,2]", "tune.grid.extractor.learning_rate=[1e-4,1e-2,1e30]"]
    cluster.grow_to(2)
    killed = cluster.submit("tune", s3_job, *grid, f"output={output}")
    killed.until(lambda: "dev F1" in killed.printed)
    killed.kill_driver()
    printed = cluster.submit("tune", s3_job, *grid, f"output={output}").finish(succeeds=False)
    summary = storage.read_json(f"{output}/tune.json")
    return SimpleNamespace(output=output, before=killed.printed, printed=printed, **summary)


def test_a_finished_trial_is_not_run_again(tuned):
    before, after = (
        set(re.findall(r"(trial-\d) .*dev F1", text)) for text in (tuned.before, tuned.printed)
    )
    assert before and after and not before & after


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
    assert re.search(r"On test:.*Seeds.*\n +2 +\S+ ± ", tuned.printed, re.DOTALL)


def test_a_failed_trial_is_named_and_the_others_finish(tuned):
    assert [trial["dev"] is None for trial in tuned.trials] == [False, False, True] * 2
    assert "trial-3 failed: The loss is nan" in tuned.printed


def test_the_index_is_built_once_and_only_the_chosen_weights_stay(tuned):
    assert tuned.printed.count("Preparing the examples") == 1
    assert ("Embedding" in tuned.before, "Embedding" in tuned.printed) == (True, False)
    files = storage.files(f"{tuned.output}/trials")
    holders = [name.split("/")[0] for name in files if name.endswith("t5/model.safetensors")]
    assert holders == [trial["name"] for trial in tuned.trials if trial["chosen"]]


def test_the_best_model_is_ready_and_predicts_here_what_it_did_on_the_cluster(tuned, small_job):
    here = docevent.load(f"{tuned.output}/model").predict(
        docevent.read(small_job.with_name("test.jsonl"))
    )
    there = docevent.read(f"{tuned.output}/trials/{tuned.best}/predictions.jsonl")
    assert [[(a.role, a.span) for e in d.events for a in e.arguments] for d in here] == [
        [(a.role, a.span) for e in d.events for a in e.arguments] for d in there
    ]
