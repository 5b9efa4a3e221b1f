"""Ray Data: a model applied to a table by a pool of actors, one a GPU where there are any."""

import math
from collections.abc import Callable, Iterator

import pyarrow as pa
import ray.data
import torch

from docevent.distributed.placement import Placement

TableFunction = Callable[[pa.Table], pa.Table]


class _Actor:
    def __init__(self, make_function: Callable[[], TableFunction], threads: int) -> None:
        torch.set_num_threads(threads)
        self._function = make_function()

    def __call__(self, table: pa.Table) -> pa.Table:
        return self._function(table)


def map_table(
    make_function: Callable[[], TableFunction],
    table: pa.Table,
    placement: Placement,
    most_rows: int = 1024,
) -> Iterator[pa.Table]:
    """Each actor calls `make_function` once. The results come in order, a block at a time."""
    if not len(table):
        return
    size = min(most_rows, math.ceil(len(table) / placement.capacity))
    # `take` copies: a slice would drag the whole table's buffers along when it is serialized.
    starts = range(0, len(table), size)
    blocks = [table.take(pa.array(range(s, min(s + size, len(table))))) for s in starts]
    dataset = ray.data.from_arrow(blocks)
    dataset.context.execution_options.preserve_order = True
    dataset.context.enable_progress_bars = False
    yield from dataset.map_batches(
        _Actor,
        fn_constructor_args=(make_function, placement.cpus),
        batch_size=None,
        batch_format="pyarrow",
        num_cpus=placement.cpus,
        num_gpus=int(placement.gpu),
        runtime_env=placement.runtime_env,
        # A fixed pool that takes every core starves Ray Data's own tasks and hangs.
        compute=ray.data.ActorPoolStrategy(
            min_size=1, max_size=min(placement.capacity, len(blocks))
        ),
    ).iter_batches(batch_size=None, batch_format="pyarrow")
