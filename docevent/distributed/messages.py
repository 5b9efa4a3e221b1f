"""Messages from anywhere in the cluster to the driver, while it waits for the work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import ray
from ray.util.queue import Queue
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from docevent.distributed.patience import POLL_SECONDS, Patience
from docevent.distributed.placement import Placement
from docevent.errors import UserError

type Send = Callable[[Any], None]


class _Host:
    def run[Result](self, work: Callable[[Send], Result], queue: Queue) -> Result:
        return work(queue.put)


def watch[Result](work: Callable[[Send], Result], receive: Send, placement: Placement) -> Result:
    """Run `work(send)`. What it or its workers send reaches `receive` in this process.

    The work runs in an actor beside the driver, so that ending the actor ends all that it started.
    That also keeps Ctrl-C ours: Ray Train would take the signal and exit as if it had succeeded.
    """
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    light = {"num_cpus": 0, "scheduling_strategy": here}
    host, queue = ray.remote(_Host).options(**light).remote(), Queue(actor_options=light)
    try:
        result, finished = host.run.remote(work, queue), False
        patience = Patience(placement)
        while not finished:
            patience.check()
            finished = bool(ray.wait([result], timeout=POLL_SECONDS)[0])
            for message in queue.get_nowait_batch(queue.size()):
                receive(message)
        with plain_user_errors():
            return ray.get(result)
    finally:
        ray.kill(host)
        ray.kill(queue.actor)


@contextmanager
def plain_user_errors() -> Iterator[None]:
    """A worker's `UserError`, or its full disk, is raised as it was, without Ray's traceback."""
    try:
        yield
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, UserError | OSError):
            raise error.cause from None
        raise
