"""Ray Tune: trials side by side, each of which launches its own Ray Train run."""

from collections.abc import Callable, Mapping
from typing import Any

import ray.tune

from docevent.errors import last_line

_HEAD = "node:__internal_head__"  # a resource that Ray gives the head alone


def run_trials(
    trials: Mapping[str, Callable[[], None]], at_once: int, state: str
) -> dict[str, str]:
    """Run every trial, whatever becomes of the others. Returns why each failed one failed."""

    def run(config: dict[str, Any], trials: Mapping[str, Callable[[], None]]) -> None:
        trials[config["trial"]]()

    # `with_parameters` stores the trials once, not in the definition of each.
    trainable = ray.tune.with_parameters(run, trials=trials)
    parent, _, name = state.rpartition("/")
    results = ray.tune.Tuner(
        # A trial only waits for its workers. If it held a core, they might never get theirs;
        # and on the head it outlives any of their nodes.
        ray.tune.with_resources(trainable, ray.tune.PlacementGroupFactory([{_HEAD: 0.001}])),
        param_space={"trial": ray.tune.grid_search(list(trials))},
        tune_config=ray.tune.TuneConfig(max_concurrent_trials=at_once, reuse_actors=True),
        run_config=ray.tune.RunConfig(name=name, storage_path=parent, verbose=0),
    ).fit()
    failed = {result.config["trial"]: result.error for result in results if result.error}
    return {name: last_line(getattr(error, "cause", error)) for name, error in failed.items()}
