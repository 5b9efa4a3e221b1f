import pytest

from docevent import UserError
from docevent.distributed.placement import Placement, fit_to
from docevent.settings import ResourceSettings

LAPTOP = [{"CPU": 8.0}]
CLUSTER = [{"CPU": 2.0}, {"CPU": 48.0, "GPU": 4.0}, {"CPU": 48.0, "GPU": 4.0}]


@pytest.mark.parametrize(
    ("nodes", "wanted", "trial", "expected"),
    [
        (LAPTOP, {}, False, Placement(1, 8, False, 1)),
        (LAPTOP, {"workers": 2}, False, Placement(2, 4, False, 2)),
        (LAPTOP, {}, True, Placement(1, 4, False, 2)),
        (LAPTOP, {"cpus": 1}, True, Placement(1, 1, False, 8)),
        (CLUSTER, {}, False, Placement(8, 12, True, 8)),
        (CLUSTER, {}, True, Placement(4, 4, True, 8)),
        (CLUSTER, {"gpu": False, "cpus": 24}, False, Placement(1, 24, False, 4)),
    ],
)
def test_what_is_left_open_follows_the_cluster(nodes, wanted, trial, expected):
    assert fit_to(nodes, ResourceSettings(**wanted), trial) == expected


@pytest.mark.parametrize("wanted", [{"workers": 9}, {"cpus": 9}, {"gpu": True}])
def test_a_request_that_cannot_be_met_is_refused(wanted):
    with pytest.raises(UserError):
        fit_to(LAPTOP, ResourceSettings(**wanted), trial=False)
