"""Messages from anywhere in the cluster to the driver, while it waits for the work."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from ray.util.queue import Queue

Send = Callable[[Any], None]
Result = TypeVar("Result")

_POLL_SECONDS = 0.5


def watch(work: Callable[[Send], Result], receive: Send) -> Result:
    """Run `work(send)`. What it or its workers send reaches `receive` in this thread.

    The work runs in another thread, which also keeps Ctrl-C ours: in the main thread, Ray Train
    and Ray Tune take the signal over, and Train then exits as if it had succeeded.
    """
    queue = Queue(actor_options={"num_cpus": 0})
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work(queue.put))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    finished = False
    while not finished:
        finished = bool(wait([future], _POLL_SECONDS).done)
        for message in queue.get_nowait_batch(queue.size()):
            receive(message)
    queue.shutdown(force=True)
    return future.result()
