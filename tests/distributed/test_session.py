import pytest
import ray

from docevent.distributed import session


def test_a_stray_call_after_the_private_cluster_starts_no_other(monkeypatch):
    with session.connected():
        assert ray.get(ray.put(1)) == 1
    monkeypatch.setattr(ray, "init", lambda: pytest.fail("another Ray would have started"))
    with pytest.raises(ray.exceptions.RaySystemError, match="not been started"):
        ray.put(1)
