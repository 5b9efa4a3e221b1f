"""A grid's trials as they finish, and the table that `tune.json` holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from docevent import formats, metrics, storage
from docevent.metrics.intervals import resampled_f1
from docevent.settings import Job
from docevent.workflows import selection
from docevent.workflows.fit import best_step
from docevent.workflows.results import score_names
from docevent.workflows.splits import Splits


@dataclass(frozen=True)
class Trial:
    point: dict[str, Any]
    job: Job
    splits: Splits
    folder: str


@dataclass
class Leaderboard:
    trials: Mapping[str, Trial]
    compare: tuple[str, ...]
    dev: dict[str, float] = field(default_factory=dict)  # of those that have finished

    @property
    def points(self) -> dict[str, selection.Point]:
        return {name: trial.point for name, trial in self.trials.items()}

    def winners(self) -> list[str]:
        return selection.winners(self.points, self.dev, self.compare)

    def record(self, name: str) -> None:
        """If the trial has finished, note it, and delete the weights of whichever has now lost."""
        trial = self.trials[name]
        steps = [best_step(trial.folder, stage.section) for stage in trial.job.stages]
        if None in steps:
            return
        self.dev[name] = fmean(step.dev or 0.0 for step in steps if step)
        for loser in self.dev.keys() - self.winners():
            storage.remove_folder(f"{self.trials[loser].folder}/weights")
            storage.remove_folder(f"{self.trials[loser].folder}/model")

    def summary(
        self, scores: Mapping[str, Mapping[str, Any]], failures: Mapping[str, str]
    ) -> dict[str, Any]:
        """`scores` has each winner's `metrics.json`."""
        best = max(scores, key=self.dev.__getitem__)
        names = score_names(self.trials[best].job)
        metric = "arg_c" if "arg_c" in names else names[0]
        tests = {
            name: _tested(self.trials[name], each["test"], metric)
            for name, each in scores.items()
            if metric in each.get("test", ())
        }

        def row(name: str) -> dict[str, Any]:
            folds = scores.get(name, {}).get("cross_validation")
            return {
                "name": name,
                "values": self.trials[name].point,
                "dev": self.dev.get(name),
                "chosen": name in scores,
                "test": tests[name].scores[metric] if name in tests else None,
                "cross_validation": folds and selection.spread(folds["folds"]),
                "error": failures.get(name),
            }

        means = selection.summaries(self.points, tests, self.compare, metric)
        return {"metric": metric, "best": best, "test": means, "trials": [*map(row, self.trials)]}


def _tested(trial: Trial, test: Mapping[str, Any], metric: str) -> selection.Tested:
    scores = {key: test[key]["f1"] for key in score_names(trial.job) if key in test}
    if metric == "arg_c":
        scores |= {key: test[key] for key in metrics.ACCURACIES}
    predicted = formats.read(f"{trial.folder}/predictions.jsonl")
    counts = metrics.document_counts(trial.splits.test, predicted)
    return selection.Tested(scores, resampled_f1(counts, metric))
