import subprocess
import sys
import tempfile

import pytest
import yaml
from pyarrow import fs

from docevent import storage
from tests.cluster.nodes import Cluster, free_port


@pytest.fixture(scope="session")
def bucket(tmp_path_factory):
    """The URI of a bucket on moto's S3 server."""
    port, log = free_port(), tmp_path_factory.mktemp("s3") / "log"
    command = [sys.executable, "-m", "moto.server", "--host=127.0.0.1", f"--port={port}"]
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with (
        pytest.MonkeyPatch.context() as patch,
        log.open("w") as stream,
        subprocess.Popen(command, stdout=stream, stderr=stream) as server,
    ):
        try:
            for name, value in settings.items():
                patch.setenv(name, value)
            patient = fs.AwsStandardS3RetryStrategy(max_attempts=10)  # while the server starts
            fs.S3FileSystem(
                endpoint_override=settings["AWS_ENDPOINT_URL"],
                allow_bucket_creation=True,
                retry_strategy=patient,
            ).create_dir("news")
            yield "s3://news"
        finally:
            server.kill()


@pytest.fixture(scope="package")
def cluster(tmp_path_factory, bucket):
    """It starts with no worker."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as state:  # short, for sockets
        cluster = Cluster(tmp_path_factory.mktemp("cluster") / "home", state)
        try:
            yield cluster
        finally:
            cluster.stop()


@pytest.fixture(scope="package")
def s3_job(bucket, small_job):
    """`small_job`, with itself, its data and its T5 in the bucket."""
    job = yaml.safe_load(small_job.read_text())
    storage.copy_folder(small_job.parent, f"{bucket}/data")
    storage.copy_folder(job["extractor"]["model"], f"{bucket}/t5")
    job["data"] = {split: f"{bucket}/data/{split}.jsonl" for split in job["data"]}
    job["extractor"]["model"] = f"{bucket}/t5"
    storage.write_text(f"{bucket}/job.yaml", yaml.safe_dump(job))
    return f"{bucket}/job.yaml"
