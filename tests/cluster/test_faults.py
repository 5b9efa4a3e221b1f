"""Jobs that read and write S3 on two nodes, while their processes and nodes are killed."""

import json
import re

import pytest

import docevent
from docevent import storage
from tests.making import labelled

STEPS_IN_AN_EPOCH = 40


@pytest.mark.slow
def test_training_outlives_a_worker_a_node_and_its_driver_with_the_same_weights(
    cluster, bucket, s3_job, trained
):
    output = f"{bucket}/train"
    command = ["train", s3_job, "resources.workers=2", f"output={output}"]

    def newest_checkpoint():
        files = storage.files(f"{output}/training/extractor-checkpoints")
        return max((int(n) for name in files for n in re.findall(r"^step-(\d+)/", name)), default=0)

    def two_more_checkpoints():
        reached = newest_checkpoint()
        job.until(lambda: newest_checkpoint() > reached + 1)

    cluster.empty()
    job = cluster.submit(*command, "extractor.checkpoint_minutes=0")
    job.until(lambda: "Waiting for the cluster to grow" in job.printed)
    cluster.grow_to(2)
    two_more_checkpoints()
    cluster.kill_process("RayTrainWorker")
    two_more_checkpoints()
    cluster.lose_node()
    cluster.grow_to(2)
    two_more_checkpoints()
    job.kill_driver()
    # As if the kill had come in the middle of Ray's next write of its index.
    index = f"{output}/training/extractor-checkpoints/checkpoint_manager_snapshot.json"
    assert storage.exists(f"{index}.whole")
    storage.write_json(f"{index}.whole", storage.read_json(index))
    storage.write_text(index, '{"ch')

    printed = cluster.submit(*command).finish()
    assert 3 < int(re.search(r"going on after step (\d+)", printed)[1]) < STEPS_IN_AN_EPOCH
    weights = "model/extractor/t5/model.safetensors"
    assert storage.read_bytes(f"{output}/{weights}") == (trained.output / weights).read_bytes()
    there, here = (storage.read_json(f"{each}/metrics.json") for each in (output, trained.output))
    assert there["dev"]["arg_c"] == here["dev"]["arg_c"]


@pytest.mark.slow
def test_prediction_outlives_an_actor_a_node_and_its_driver_with_each_document_once_in_order(
    cluster, bucket, sample, detector_folder
):
    texts = [document.text for document in sample["train"]]
    lines = (json.dumps({"id": str(n), "text": texts[n % len(texts)]}) for n in range(300_000))
    storage.write_text(f"{bucket}/feed.jsonl", "\n".join(lines))
    storage.copy_folder(detector_folder, f"{bucket}/svm")
    command = ["predict", f"{bucket}/svm", f"{bucket}/feed.jsonl", f"{bucket}/out/events.jsonl"]

    def more_shards(count):
        parts = f"{bucket}/out/_events.jsonl.unfinished/parts"
        reached = len(storage.files(parts))
        job.until(lambda: len(storage.files(parts)) >= reached + count)

    cluster.grow_to(2)
    job = cluster.submit(*command)
    more_shards(1)
    cluster.kill_process("MapWorker")
    more_shards(6)
    cluster.lose_node()
    cluster.grow_to(2)
    more_shards(6)
    job.kill_driver()
    assert not storage.exists(command[-1])

    printed = cluster.submit(*command).finish()
    assert int(re.search(r"([\d,]+) were done in an earlier", printed)[1].replace(",", "")) > 40_000
    records = [json.loads(line) for line in storage.read_bytes(command[-1]).splitlines()]
    assert [record["id"] for record in records] == [str(n) for n in range(300_000)]
    here = docevent.load(detector_folder).predict(texts)
    for n, record in enumerate(records):
        assert [e["type"] for e in record["events"]] == [
            e.type for e in here[n % len(texts)].events
        ]
    assert list(storage.files(f"{bucket}/out")) == ["events.jsonl"]


@pytest.mark.slow
def test_augmentation_outlives_its_driver_and_the_heads_cache(cluster, bucket, sample, tiny_bart):
    texts = [document.text for document in sample["train"]]
    for day in (1, 2):
        documents = [labelled(f"{day}-{n}", f"{day} {n} {t}", "A") for n, t in enumerate(texts)]
        docevent.write(documents, f"{bucket}/days/{day}.parquet")
    storage.copy_folder(tiny_bart, f"{bucket}/bart")
    command = ["augment", "detect", f"data.train={bucket}/days", f"output={bucket}/augment"]
    command += [f"augment.model={bucket}/bart", "augment.shortest_input=1"]

    cluster.empty()
    job = cluster.submit(*command)
    job.until(lambda: "Summarizing" in job.printed)
    cluster.grow_to(2)
    job.until(lambda: storage.files(f"{bucket}/augment/summary-store"))
    job.kill_driver()
    storage.remove_folder(storage.cache("summaries"))

    printed = cluster.submit(*command).finish()
    stored = int(re.search(r"(\d+) texts already have", printed)[1])
    assert f"Summarizing {420 - stored} texts" in printed
    sources = [summary.source_id for summary in docevent.read(f"{bucket}/augment/summaries.jsonl")]
    assert sources == [f"{day}-{n}" for day in (1, 2) for n in range(210) for _ in range(3)]


def test_an_output_that_would_vanish_is_refused_with_the_fix(cluster, s3_job):
    assert "Give a URI" in cluster.submit("train", s3_job).finish(succeeds=False)


def test_a_request_that_the_cluster_can_never_meet_fails_at_once(cluster, bucket, s3_job):
    job = cluster.submit("train", s3_job, "resources.workers=3", f"output={bucket}/too-many")
    assert "there is room for 2" in job.finish(succeeds=False)
