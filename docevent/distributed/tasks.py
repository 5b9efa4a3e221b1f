"""Ray tasks: one function on each of a few items, side by side."""

from collections.abc import Callable, Iterable
from typing import Any

import ray

from docevent.distributed.messages import plain_user_errors
from docevent.distributed.patience import POLL_SECONDS, Patience
from docevent.distributed.placement import Placement, use_cores


def map_tasks[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], placement: Placement
) -> list[Result]:
    """Each task has one worker's resources. The function, with its data, is sent once."""
    task = ray.remote(_call).options(
        num_cpus=placement.cpus,
        num_gpus=int(placement.gpu),
        runtime_env=placement.runtime_env,
        # Else a trial's task would wait in the trial's placement group, which has no core.
        scheduling_strategy="DEFAULT",
    )
    sent = ray.put(function)
    results = [task.remote(sent, item, placement.cpus) for item in items]
    unfinished, patience = results, Patience(placement)
    try:
        while unfinished := ray.wait(results, num_returns=len(results), timeout=POLL_SECONDS)[1]:
            patience.check()
    finally:
        # Only these: Ray may crash the caller that cancels a task which has just finished.
        for result in unfinished:
            ray.cancel(result, force=True)
    with plain_user_errors():
        return ray.get(results)


def _call(function: Callable[[Any], Any], item: Any, cores: int) -> Any:
    use_cores(cores)
    return function(item)
