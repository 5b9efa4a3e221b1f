"""Keeps Ray's chatter off the terminal."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import TextIO


def temporary_log() -> Path:
    """For a command that has no output folder. It is left for the user to read."""
    return Path(tempfile.mkdtemp(prefix="docevent-"), "ray.log")


@contextmanager
def logging_to(path: Path) -> Iterator[TextIO]:
    """Send all output to a file, and yield a stream that still reaches the user's stderr.

    Ray prints from C++ and through handlers bound at import, so the descriptors are redirected.
    """
    with ExitStack() as stack:
        log = stack.enter_context(path.open("ab"))
        user: TextIO = sys.stderr
        if sys.stderr is sys.__stderr__:  # not so in a notebook
            user = stack.enter_context(os.fdopen(os.dup(2), "w", 1, user.encoding, user.errors))
        for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
            stream.flush()
            original = os.dup(stream.fileno())
            stack.callback(os.close, original)
            stack.callback(os.dup2, original, stream.fileno())
            stack.callback(stream.flush)
            os.dup2(log.fileno(), stream.fileno())
        stack.enter_context(redirect_stdout(sys.__stdout__))
        stack.enter_context(redirect_stderr(sys.__stderr__))
        yield user
