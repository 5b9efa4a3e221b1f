"""Ray Tune: trials side by side, each of which launches its own Ray Train run."""

from collections.abc import Callable, Mapping
from typing import Any

import ray.tune


def run_trials(
    trials: Mapping[str, Callable[[], None]], at_once: int, state: str
) -> dict[str, str]:
    """Run every trial, whatever becomes of the others. Returns why each failed one failed."""

    def run(config: dict[str, Any], trials: Mapping[str, Callable[[], None]]) -> None:
        trials[config["trial"]]()

    # `with_parameters` stores the trials, and the data that they share, once for all of them.
    trainable = ray.tune.with_parameters(run, trials=trials)
    parent, _, name = state.rpartition("/")
    results = ray.tune.Tuner(
        # A trial only waits for its workers. If it held a core, they might never get theirs.
        ray.tune.with_resources(trainable, {"cpu": 0, "memory": 2**20}),
        param_space={"trial": ray.tune.grid_search(list(trials))},
        tune_config=ray.tune.TuneConfig(max_concurrent_trials=at_once, reuse_actors=True),
        run_config=ray.tune.RunConfig(name=name, storage_path=parent, verbose=0),
    ).fit()
    return {result.config["trial"]: _reason(result.error) for result in results if result.error}


def _reason(error: Exception) -> str:
    cause = getattr(error, "cause", error)
    return (str(cause).strip() or type(cause).__name__).splitlines()[-1]
