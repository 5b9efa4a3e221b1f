"""Running the command as a user does, and finding what it left running."""

import os
import shutil
import subprocess
import sys
import time

import psutil
from huggingface_hub import constants

COMMAND = [sys.executable, "-m", "docevent"]


def run(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def environment(home):
    """A user with an empty home, whose models are downloaded. It also marks the processes."""
    home.mkdir(exist_ok=True)
    ours = {
        "HOME": str(home),
        "HF_HOME": constants.HF_HOME,
        "HF_HUB_OFFLINE": "1",
        "STARTED_FOR": str(home),
    }
    return {key: value for key, value in os.environ.items() if not key.startswith("RAY_")} | ours


def survivors(home, patience=15):
    """The processes started under `environment(home)` that are still there after a short wait."""
    deadline = time.monotonic() + patience
    while True:
        processes = psutil.process_iter(["environ", "cmdline"])
        left = [p for p in processes if (p.info["environ"] or {}).get("STARTED_FOR") == str(home)]
        if not left or time.monotonic() > deadline:
            return left
        time.sleep(0.5)


# A network namespace of its own: whatever Ray might try to reach, nothing leaves the machine.
ISOLATED = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "isolated"]


def can_trace():
    tools = all(map(shutil.which, ["unshare", "ip", "strace"]))
    return (
        tools and subprocess.run([*ISOLATED, "strace", "true"], capture_output=True).returncode == 0
    )
