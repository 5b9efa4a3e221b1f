"""Ray Serve: replicas of a function over lists, behind a web application."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import ray
from ray import serve

from docevent.distributed.placement import Placement, use_cores
from docevent.errors import UserError, last_line

_REQUESTS_IN_A_BATCH = 32
_WAITING_REQUESTS = 256  # more get a 503 at once, instead of an answer that nobody waits for

type Function = Callable[[list[Any]], list[Any]]
type MakeApp = Callable[[Callable[[list[Any]], Awaitable[list[Any]]]], Any]


@contextmanager
def serving(
    make_function: Callable[[], Function],
    make_app: MakeApp,
    placement: Placement,
    host: str,
    port: int,
) -> Iterator[None]:
    """The replicas answer inside the block."""
    if serve.status().proxies:  # it would keep its own address, which may be open to all
        raise UserError("This cluster already runs Ray Serve. End that, or use another cluster.")

    @serve.deployment(
        num_replicas=placement.workers,
        max_ongoing_requests=2 * _REQUESTS_IN_A_BATCH,
        max_queued_requests=_WAITING_REQUESTS,
        ray_actor_options={
            "num_cpus": placement.cpus,
            "num_gpus": int(placement.gpu),
            "runtime_env": placement.runtime_env,
        },
        logging_config={"enable_access_log": False},
    )
    @serve.ingress()
    class Replica:
        def __init__(self) -> None:
            _listen_on_the_nodes_address()
            use_cores(placement.cpus)
            self._function = make_function()

        def __serve_build_asgi_app__(self) -> Any:
            return make_app(self._batched)

        # No wait: a batch is whatever came while the last one ran, so a lone request pays nothing.
        @serve.batch(max_batch_size=_REQUESTS_IN_A_BATCH, batch_wait_timeout_s=0)
        async def _batched(self, requests: list[list[Any]]) -> list[list[Any]]:
            # In a thread, so that the replica goes on taking requests and health checks.
            results = iter(await asyncio.to_thread(self._function, list(chain(*requests))))
            return [list(islice(results, len(request))) for request in requests]

    try:
        serve.start(proxy_location="HeadOnly", http_options={"host": host, "port": port})
        serve.run(Replica.bind(), name="docevent")  # type: ignore[attr-defined]
        yield
    except RuntimeError as error:
        raise UserError(f"The server did not start: {last_line(error)}") from error
    finally:
        serve.shutdown()


def _listen_on_the_nodes_address() -> None:
    """A replica opens a gRPC port on every interface, even where Ray itself keeps to loopback."""
    from ray._common.network_utils import build_address
    from ray.serve._private import replica

    add_port, address = (
        replica.add_port_to_grpc_server,
        build_address(ray.util.get_node_ip_address(), 0),
    )
    replica.add_port_to_grpc_server = lambda server, _: add_port(server, address)
