"""Waiting for work on a cluster whose nodes come and go, but not for nodes that never come."""

import time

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
