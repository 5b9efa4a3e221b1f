import os
import threading
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

import psutil
import pyarrow as pa
import pytest
import ray

import docevent
from docevent import UserError
from docevent.distributed import data, session, train
from docevent.distributed.messages import watch
from docevent.distributed.placement import Placement, place
from docevent.distributed.tasks import map_tasks
from docevent.job import load_job
from docevent.models.arguments.learner import ExtractorLearner
from docevent.settings import ResourceSettings
from docevent.workflows.preparing import prepare as prepare_stages
from docevent.workflows.run import running
from docevent.workflows.splits import load_splits
from tests.making import fit_here

TWO_WORKERS = ResourceSettings(workers=2, cpus=1, gpu=False)


@pytest.fixture(scope="module", autouse=True)
def _ray():
    """With two GPUs in name only: enough to place actors and tasks on, but not to train."""
    with patch.object(ray, "init", partial(ray.init, num_gpus=2)), session.connected():
        yield


def executors():
    """Ray Data's threads. One that outlives Ray ends the whole process."""
    return [each for each in threading.enumerate() if each.name.startswith("StreamingExecutor")]


def test_two_workers_give_the_losses_of_one(prepare, sample, tmp_path):
    # Eleven examples in batches of five: the last batch leaves one worker with nothing.
    stories = [document for document in sample["train"] if len(document.events) == 1][:11]
    settings, examples = prepare(stories, stories[:7], dropout=0.0, noise=False, epochs=2)
    _, losses = fit_here(settings, examples)

    steps = []
    make = partial(ExtractorLearner, examples, settings)
    watch(
        partial(train.train, make, settings, 1, place(TWO_WORKERS), str(tmp_path / "run")),
        steps.append,
        place(TWO_WORKERS),
    )
    assert [step.loss for step in steps if step.dev is None] == pytest.approx(losses, rel=1e-4)


@pytest.mark.parametrize(
    "stage",
    [
        "detector.model=svm detector.embedder=null",
        "detector.model={encoder}",
        "detector.method=triggers detector.model={encoder}",
        "extractor.model={encoder}",
        "extractor.method=t5 extractor.model={t5} extractor.demonstrations=none",
    ],
)
def test_a_stage_travels_without_its_data(stage, tiny_encoder, tiny_t5, tmp_path):
    (tmp_path / "job.yaml").write_text("data: {corpus: sample}")
    job = load_job(tmp_path / "job.yaml", stage.format(encoder=tiny_encoder, t5=tiny_t5).split())
    with running(str(tmp_path), is_grid=True) as run:
        (fit,) = prepare_stages(run, job, load_splits(job))
    assert len(ray.cloudpickle.dumps(fit)) < 10_000


def test_an_interrupt_ends_the_work_although_ray_stays_up():
    def work(send):
        send(os.getpid())
        time.sleep(600)

    def interrupt(pid):
        started.append(psutil.Process(pid))
        raise KeyboardInterrupt

    started = []
    with pytest.raises(KeyboardInterrupt):
        watch(work, interrupt, place(TWO_WORKERS))
    assert psutil.wait_procs(started, timeout=20)[1] == []


def test_a_users_mistake_in_the_work_reaches_the_driver_as_it_was():
    def work(send):
        raise UserError("One sentence.")

    with pytest.raises(UserError, match=r"^One sentence\.$"):
        watch(work, print, place(TWO_WORKERS))


def test_an_actor_pool_keeps_the_order_and_builds_its_model_once():
    def make_function():
        built = f"{os.getpid()} {os.urandom(4).hex()}"
        return lambda table: table.append_column("model", pa.array([built] * len(table)))

    table = pa.table({"n": range(5000)})
    result = pa.concat_tables(data.map_table(make_function, table, place(TWO_WORKERS)))
    assert result["n"].to_pylist() == list(range(5000))
    assert len(result["model"].unique()) <= 2
    assert not any(
        name.startswith(f"{os.getpid()} ") for name in result["model"].unique().to_pylist()
    )


def test_a_pool_takes_every_gpu_with_one_actor_each():
    def own_gpu(table):
        time.sleep(0.5)
        return pa.table({"gpu": [os.environ["CUDA_VISIBLE_DEVICES"]], "pid": [os.getpid()]})

    blocks = data.map_table(
        lambda: own_gpu, pa.table({"n": range(200)}), place(ResourceSettings()), 10
    )
    actors = {(row["gpu"], row["pid"]) for block in blocks for row in block.to_pylist()}
    assert sorted(gpu for gpu, _ in actors) == ["0", "1"]


def test_a_block_that_always_kills_its_actor_ends_the_work():
    with pytest.raises(UserError, match="keep dying"):
        list(
            data.map_table(lambda: lambda _: os._exit(1), pa.table({"n": [1]}), place(TWO_WORKERS))
        )


@pytest.mark.parametrize(
    "work",
    [
        lambda placement: watch(lambda send: time.sleep(600), print, placement),
        lambda placement: map_tasks(print, [1], placement),
        lambda placement: list(data.map_table(lambda: print, pa.table({"n": [1]}), placement)),
    ],
    ids=["watch", "tasks", "data"],
)
def test_nothing_waits_for_ever_for_nodes_that_do_not_come(work):
    with pytest.raises(UserError, match="no room for 1 worker with 999 cores"):
        work(Placement(1, 999, False, 1, wait_minutes=0.01))
    assert executors() == []


def test_a_pool_that_is_left_early_stops():
    def slowly(table):
        time.sleep(1)
        return table

    blocks = data.map_table(lambda: slowly, pa.table({"n": range(99)}), place(TWO_WORKERS), 1)
    next(blocks)
    assert executors()
    blocks.close()
    assert executors() == []


def test_the_manuals_own_pipeline_predicts_what_the_model_does(detector_folder, sample, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "cluster.md").read_text()
    code = page.split("```python")[1].split("```")[0]
    docevent.write(sample["test"], tmp_path / "articles.parquet")
    code = code.replace("s3://BUCKET/articles", str(tmp_path))
    exec(code.replace("s3://BUCKET/runs/first/model", str(detector_folder)), names := {})
    found = {row["id"]: list(row["types"]) for row in names["detected"].take_all()}
    expected = docevent.load(detector_folder).predict([d.text for d in sample["test"]])
    assert [found[d.id] for d in sample["test"]] == [[e.type for e in d.events] for d in expected]
