"""Joining a Ray cluster, or starting a private one that talks to no other host."""

import os
import secrets
import signal
import site
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

# Ray keeps the first token that a process uses, so every private cluster here gets the same one.
_TOKEN = secrets.token_hex(32)


def is_submitted_job() -> bool:
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def is_addressed() -> bool:
    """Whether the user has pointed this process at a cluster."""
    return is_submitted_job() or os.environ.get("RAY_ADDRESS", "local") not in ("", "local")


def has_cluster() -> bool:
    """Whether Ray is up, or only has to be joined. It does not import Ray."""
    ray = sys.modules.get("ray")
    return is_addressed() or bool(ray and ray.is_initialized())


@contextmanager
def connected() -> Iterator[None]:
    """Ray is up inside the block, where SIGTERM acts as Ctrl-C. What this started ends with it."""
    import ray

    if ray.is_initialized():
        yield
        return
    from ray._private import auto_init_hook

    # Else an iterator of Ray Data that is collected later would start a Ray with its own defaults.
    auto_init_hook.enable_auto_connect = False
    with ExitStack() as stack:
        start = ray.init if has_cluster() else stack.enter_context(_private_cluster())
        stack.enter_context(sigterm_as_ctrl_c())
        stack.callback(ray.shutdown)
        start()
        with sigterm_as_ctrl_c():  # Ray has set a handler that would abort us as we tidy up
            yield


@contextmanager
def sigterm_as_ctrl_c() -> Iterator[None]:
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, before or signal.SIG_DFL)
        yield


@contextmanager
def _private_cluster() -> Iterator[Callable[[], None]]:
    """Holds the settings that keep Ray quiet, and yields the function that starts it."""
    import ray
    from ray._private import ray_constants

    quiet = {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite the name: stay on loopback
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        "NCCL_SOCKET_IFNAME": "lo",
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN", _TOKEN),  # else Ray writes one in ~/.ray
    }
    with (
        tempfile.TemporaryDirectory() as scratch_home,
        patch.dict(os.environ, quiet),
        # Ray read these from the environment when it was imported.
        patch.multiple(
            ray_constants, ENABLE_RAY_CLUSTER=False, RAY_ENABLE_UV_RUN_RUNTIME_ENV=False
        ),
    ):
        # Unless it finds this file, Ray probes cloud metadata addresses, even with statistics off.
        # Only its daemons get the scratch home: workers need the real one for the model cache.
        Path(scratch_home, "ray_bootstrap_config.yaml").write_text("{}")
        workers = {"env_vars": {"HOME": str(Path.home())}}

        def start() -> None:
            with patch.dict(os.environ, HOME=scratch_home, PYTHONUSERBASE=site.getuserbase()):
                ray.init("local", include_dashboard=False, runtime_env=workers)

        yield start
