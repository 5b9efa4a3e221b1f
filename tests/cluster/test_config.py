"""`cluster.yaml`, as far as it can be checked without a cloud."""

import re

import pytest
import yaml
from ray.autoscaler._private.util import prepare_config, validate_config

from docevent.distributed.placement import Placement, declared_nodes, fit_to
from docevent.settings import ResourceSettings
from tests.cluster.nodes import CHECKOUT


@pytest.fixture(scope="module")
def config():
    """With Ray's defaults merged in, as `ray up` leaves it on the head."""
    return prepare_config(yaml.safe_load((CHECKOUT / "cluster.yaml").read_text()))


def test_it_follows_rays_schema(config):
    validate_config(config)


def test_ray_is_pinned_to_the_tested_release(config):
    release = re.search(r"^ray==(.*)", (CHECKOUT / "constraints.txt").read_text(), re.M)[1]
    images = [config["docker"][key] for key in ("head_image", "worker_image")]
    assert {image.split(":")[1].split("-")[0] for image in images} == {release}
    commands = config["head_setup_commands"] + config["worker_setup_commands"]
    assert [command for command in commands if "constraints.txt" not in command] == []


def test_no_port_is_open_to_the_world(config):
    assert config["auth_mode"] == "token"
    assert all(
        "SecurityGroupIds" in t["node_config"] for t in config["available_node_types"].values()
    )
    assert "0.0.0.0" not in str(config)


def test_a_job_plans_on_the_gpus_to_come_and_not_on_the_head(config):
    nodes = declared_nodes(config)
    assert fit_to(nodes, ResourceSettings(), trial=True) == Placement(4, 4, True, 8)
    assert fit_to(nodes, ResourceSettings(gpu=False), trial=False) == Placement(1, 48, False, 2)
