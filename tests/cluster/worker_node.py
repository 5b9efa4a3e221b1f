"""A worker node with one core, for the head at the address given.

`ray start` adds a node only when it may look for an address other than loopback.
"""

import signal
import sys

from ray._private.node import Node
from ray._private.parameter import RayParams

if __name__ == "__main__":
    resources = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 2**28}
    any_port = ("min_worker_port", "max_worker_port", "dashboard_agent_listen_port")
    options = resources | dict.fromkeys(any_port, 0) | {"include_log_monitor": False}
    Node(RayParams(gcs_address=sys.argv[1], **options), head=False)
    print("ready", flush=True)
    signal.pause()
