"""A Ray cluster on loopback whose nodes are processes, and the jobs that are submitted to it."""

import secrets
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import yaml

from tests.cli.processes import environment, survivors

RAY = str(Path(sys.executable).with_name("ray"))
CHECKOUT = Path(__file__).parents[2]

# As `ray up` leaves it on the head. With no such file, Ray probes cloud metadata addresses.
DECLARED = {
    "head_node_type": "head",
    "max_workers": 2,
    "available_node_types": {"head": {"resources": {"CPU": 0}}, "cpu": {"resources": {"CPU": 1}}},
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


class Cluster:
    """A head with no cores, and workers with one each."""

    def __init__(self, home, state):
        self.home, self.workers = home, []
        self._environment = environment(home) | {
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "file:///dev/null",  # `ray start` reports even so
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_health_check_period_ms": "500",  # to see a dead node sooner
            "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
            "PYTHONUNBUFFERED": "1",
        }
        (home / "ray_bootstrap_config.yaml").write_text(yaml.safe_dump(DECLARED))
        self._port, self._dashboard = free_port(), free_port()
        options = {
            "num-cpus": 0,
            "num-gpus": 0,
            "object-store-memory": 2**28,
            "temp-dir": state,
            "port": self._port,
            "dashboard-port": self._dashboard,
            "dashboard-agent-listen-port": free_port(),
            "ray-client-server-port": free_port(),
        }
        head = [RAY, "start", "--head", "--block", *(f"--{k}={v}" for k, v in options.items())]
        self._head = self._start(head, ready="--block")

    def grow_to(self, workers):
        command = [sys.executable, "-m", "tests.cluster.worker_node", f"127.0.0.1:{self._port}"]
        while len(self.workers) < workers:
            self.workers.append(self._start(command, ready="ready"))

    def lose_node(self):
        node = self.workers.pop()
        kill([node, *node.children(recursive=True)])

    def empty(self):
        while self.workers:
            self.lose_node()

    def kill_process(self, title):
        """End one of the Ray workers whose title holds this text."""
        processes = [child for node in self.workers for child in node.children(recursive=True)]
        next(process for process in processes if title in " ".join(process.cmdline())).kill()

    def submit(self, *arguments):
        mark = secrets.token_hex(8)
        command = [RAY, "job", "submit", f"--address=http://127.0.0.1:{self._dashboard}"]
        # No working folder: nodes on one machine would unpack it over each other's copy.
        command += ["--", sys.executable, f"-X{mark}", "-m", "docevent"]
        with (log := self.home.with_name(f"{mark}.log")).open("w") as stream:
            client = subprocess.Popen(
                [*command, *map(str, arguments)],
                cwd=CHECKOUT,
                env=self._environment,
                stdout=stream,
                stderr=stream,
            )
        return Submitted(client, log, self._head, f"-X{mark}")

    def stop(self):
        self.empty()
        # Ray's agents overwrite the environment by which `survivors` would know them.
        kill([*self._head.children(recursive=True), *survivors(self.home, patience=0)])

    def _start(self, command, ready):
        options = {"cwd": CHECKOUT, "env": self._environment, "stdout": subprocess.PIPE}
        node = psutil.Popen(command, text=True, **options)
        assert any(ready in line for line in node.stdout)
        return node


class Submitted:
    def __init__(self, client, log, head, mark):
        self._client, self._log, self._head, self._mark = client, log, head, mark

    @property
    def printed(self):
        return self._log.read_text()

    def until(self, condition, seconds=300):
        deadline = time.monotonic() + seconds
        while not condition():
            assert self._client.poll() is None or condition(), f"it ended too soon:\n{self.printed}"
            assert time.monotonic() < deadline, f"the job hangs:\n{self.printed}"
            time.sleep(0.1)

    def kill_driver(self):
        drivers = [p for p in self._head.children(recursive=True) if self._mark in _arguments(p)]
        assert drivers, f"the job ended too soon:\n{self.printed}"
        kill(drivers)
        self._client.wait(60)

    def finish(self, succeeds=True):
        self.until(lambda: self._client.poll() is not None)
        assert (self._client.returncode == 0) == succeeds, self.printed
        return self.printed


def _arguments(process):
    with suppress(psutil.NoSuchProcess):
        return process.cmdline()
    return []
