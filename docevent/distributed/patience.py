"""Waiting for work on a cluster whose nodes come and go, but not for nodes that never come."""

import queue
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any

from docevent.distributed.placement import Placement, has_room
from docevent.errors import UserError

POLL_SECONDS = 0.5


class Patience:
    def __init__(self, placement: Placement) -> None:
        self._placement, self._had_room = placement, time.monotonic()

    def check(self) -> None:
        """Gives up once the live nodes have been too few for `resources.wait_minutes`."""
        minutes = self._placement.wait_minutes
        if has_room(self._placement):
            self._had_room = time.monotonic()
        elif time.monotonic() - self._had_room > 60 * minutes:
            raise UserError(
                f"The cluster has had no room for {self._placement} for {minutes:g} minutes. "
                "See why with `ray status`; the same command then goes on from here."
            )


def patiently[Item](items: Iterable[Item], placement: Placement) -> Iterator[Item]:
    """The items of an iterator that would block for as long as the cluster has no room."""
    patience = Patience(placement)
    arrivals: queue.Queue[Any] = queue.Queue(maxsize=1)

    def fetch() -> None:
        try:
            for item in items:
                arrivals.put(item)
            arrivals.put(StopIteration())
        except BaseException as error:
            arrivals.put(error)

    threading.Thread(target=fetch, daemon=True).start()
    while True:
        try:
            arrival = arrivals.get(timeout=POLL_SECONDS)
        except queue.Empty:
            patience.check()
            continue
        if isinstance(arrival, StopIteration):
            return
        if isinstance(arrival, BaseException):
            raise arrival
        yield arrival
