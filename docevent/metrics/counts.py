"""Precision, recall and F1 from counts."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass
class Counts:
    """How many items of each name (a role or a type) are in gold, predicted, and both."""

    gold: Counter[str] = field(default_factory=Counter)
    predicted: Counter[str] = field(default_factory=Counter)
    correct: Counter[str] = field(default_factory=Counter)

    def add(self, gold: Iterable[str], predicted: Iterable[str], correct: Iterable[str]) -> None:
        self.gold.update(gold)
        self.predicted.update(predicted)
        self.correct.update(correct)

    def totals(self) -> tuple[int, int, int]:
        return self.gold.total(), self.predicted.total(), self.correct.total()

    def of(self, name: str) -> tuple[int, int, int]:
        return self.gold[name], self.predicted[name], self.correct[name]

    def micro(self) -> dict[str, float]:
        return _fractions(*self.totals())

    def macro(self) -> dict[str, float]:
        """Each fraction's mean over the names in gold."""
        rows = [_fractions(*self.of(name)) for name in sorted(self.gold)]
        return {key: sum(row[key] for row in rows) / len(rows) for key in rows[0]}

    def by_name(self) -> dict[str, dict[str, float]]:
        return {
            name: _fractions(*self.of(name))
            | {"gold": self.gold[name], "predicted": self.predicted[name]}
            for name in sorted(self.gold | self.predicted)
        }


def _fractions(gold: int, predicted: int, correct: int) -> dict[str, float]:
    if not correct:
        return {"precision": 0.0, "recall": 0.0, "f1": 0.0}
    return {
        "precision": correct / predicted,
        "recall": correct / gold,
        "f1": 2 * correct / (gold + predicted),
    }
