"""Keeps two live runs out of one output, on a disk or in a bucket."""

import _thread
import signal
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from docevent import storage
from docevent.distributed.session import sigterm_as_ctrl_c
from docevent.errors import UserError

_SECONDS_BETWEEN_BEATS = 1.5
_SECONDS_TO_WAIT_FOR_A_BEAT = 8


@contextmanager
def exclusively(folder: str, name: str) -> Iterator[None]:
    """Hold `folder`, which errors call `name`.

    A bucket has no locks, and a killed run removes nothing. So a run keeps rewriting a file of its
    own there, and a file that no longer changes is a dead run's.
    """
    locks, own = f"{folder}/_lock", uuid.uuid4().hex
    stopped, lost = threading.Event(), threading.Event()

    def beat() -> None:
        storage.write_text(f"{locks}/{own}", f"{time.time()}\n")

    def keep_beating() -> None:
        while not (stopped.wait(_SECONDS_BETWEEN_BEATS) or lost.is_set()):
            with suppress(OSError, UserError):  # the run's own writes will report a full disk
                if storage.exists(f"{locks}/{own}"):
                    beat()
                else:  # this run was paused for so long that another took it for dead
                    lost.set()
                    _thread.interrupt_main(signal.SIGTERM)  # a background job ignores SIGINT

    beat()
    heart = threading.Thread(target=keep_beating, daemon=True)
    heart.start()
    try:
        if _has_live_rival(locks, own):
            raise UserError(
                f"Another run is writing to {name}. Wait for it, end it, or name another output."
            )
        with sigterm_as_ctrl_c():
            yield
    except KeyboardInterrupt:
        if lost.is_set():
            raise UserError(f"{name} was taken over or deleted while this run held it.") from None
        raise
    finally:
        stopped.set()
        heart.join()
        with suppress(OSError):
            storage.remove_file(f"{locks}/{own}")
            storage.remove_if_empty(locks)
            storage.remove_if_empty(folder)


def _has_live_rival(locks: str, own: str) -> bool:
    def rivals() -> dict[str, storage.File]:
        return {name: file for name, file in storage.files(locks).items() if own not in name}

    first, deadline = rivals(), time.monotonic() + _SECONDS_TO_WAIT_FOR_A_BEAT
    while first and time.monotonic() < deadline:
        time.sleep(0.2)
        if any(file != first.get(name) for name, file in rivals().items()):
            return True
    for file in first.values():
        storage.remove_file(file.location)
    return False
