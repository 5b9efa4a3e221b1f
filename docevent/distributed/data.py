"""Ray Data: a model applied to a table by a pool of actors, one a GPU where there are any."""

import math
from collections.abc import Callable, Iterator
from functools import cache

import pyarrow as pa
import ray.data
from ray.data._internal.execution.execution_callback import ExecutionCallback

from docevent.distributed.patience import Patience
from docevent.distributed.placement import Placement, use_cores
from docevent.errors import UserError

type TableFunction = Callable[[pa.Table], pa.Table]

_USER_ERROR = "user error"  # the one column of a block that stands for one
_RETRIES = 3  # by default a block that crashes its actor is tried for ever


class _Actor:
    def __init__(self, make_function: Callable[[], TableFunction], cores: int) -> None:
        use_cores(cores)
        self._function = cache(make_function)

    def __call__(self, table: pa.Table) -> pa.Table:
        try:
            return self._function()(table)
        except UserError as error:  # raised here, it would overtake the blocks before it
            return pa.table({_USER_ERROR: [str(error)]})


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
    dataset.context.custom_execution_callback_classes = [_checking(Patience(placement))]
    actors = min(placement.capacity, len(blocks))
    results = dataset.map_batches(
        _Actor,
        fn_constructor_args=(make_function, placement.cpus),
        batch_size=size,
        batch_format="pyarrow",
        num_cpus=placement.cpus,
        num_gpus=int(placement.gpu),
        runtime_env=placement.runtime_env,
        max_task_retries=_RETRIES,
        # A fixed pool would wait for its last actor, whose node may never come.
        compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=actors, max_size=actors),
    ).iter_batches(batch_size=None, batch_format="pyarrow")
    try:
        for block in results:
            if _USER_ERROR in block.column_names:
                raise UserError(block[_USER_ERROR][0].as_py())
            yield block
    except ray.exceptions.RayActorError as error:
        raise UserError(
            "The workers keep dying, perhaps for lack of memory. The same command resumes."
        ) from error


def _checking(patience: Patience) -> type:
    """Gives up from within Ray Data's own thread: if that outlives Ray, it ends the process."""

    class Checking(ExecutionCallback):
        def on_execution_step(self, executor: object) -> None:
            patience.check()

    return Checking
