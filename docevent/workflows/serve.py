"""`docevent serve`: a model behind an HTTP endpoint."""

import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.util import find_spec

from docevent import storage
from docevent.distributed import session
from docevent.errors import UserError
from docevent.models import folder
from docevent.records import Document
from docevent.storage import Location
from docevent.workflows.logs import logging_to, temporary_log

TOKEN = "DOCEVENT_TOKEN"  # not an option, which other users could read in the list of processes
_SHORTEST_TOKEN = 16


def serve(model: Location, host: str, port: int, given_events: bool = False) -> None:
    """Returns after Ctrl-C or SIGTERM, with all that it started ended."""
    if not find_spec("fastapi"):
        raise UserError("Serving is an extra: pip install 'docevent[serve]'.")
    from docevent.service.api import application

    token = _token(host)
    stages = folder.stages_of(folder.read_manifest(model), given_events)
    _check_is_free(host, port)
    from docevent.distributed import placement
    from docevent.distributed.serve import serving

    log = temporary_log()
    with logging_to(log) as terminal, session.connected():
        print(f"Loading the model. Ray's log is {log}", file=terminal, flush=True)
        workers = placement.place(folder.resources_for(stages))
        load = partial(_loaded, storage.absolute(model), given_events)
        with serving(load, partial(application, token=token), workers, host, port):
            address = f"[{host}]" if ":" in host else host
            print(f"Serving POST http://{address}:{port}/predict", file=terminal, flush=True)
            with suppress(KeyboardInterrupt):
                threading.Event().wait()


def _loaded(model: str, given_events: bool) -> Callable[[list[Document]], list[Document]]:
    return folder.load(model, given_events).predict


def _token(host: str) -> str | None:
    from docevent.service.guard import is_loopback

    token = os.environ.get(TOKEN, "").strip()
    if (token or not is_loopback(host)) and not (len(token) >= _SHORTEST_TOKEN and token.isascii()):
        raise UserError(
            f"Set {TOKEN} to a secret of {_SHORTEST_TOKEN} or more ASCII characters. "
            "Only a server on 127.0.0.1 may have none."
        )
    return token or None


def _check_is_free(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise UserError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
