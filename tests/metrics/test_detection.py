from dataclasses import replace

import pytest

import docevent
from docevent import Document, Event
from tests.making import labelled, summary

GOLD = [labelled("1", "", "A"), labelled("2", "", "A", "B"), labelled("3", ""), labelled("4", "")]
FOUND = {"1": {"B": 0.95}, "2": {"A": 0.91}, "3": {"A": 0.35, "B": 0.31}, "4": {}}
PREDICTED = [
    Document(id, "", events=tuple(Event(name, score=score) for name, score in found.items()))
    for id, found in FOUND.items()
]


def test_the_table_by_type_and_the_confusion_matrix():
    scores = docevent.evaluate(GOLD, PREDICTED)
    assert scores["detection"]["f1"] == (1 / 2 + 0) / 2
    row = {"precision": 1 / 2, "recall": 1 / 2, "f1": 1 / 2, "gold": 2, "predicted": 2}
    assert scores["detection_by_type"]["A"] == row
    cells = {(cell["gold"], cell["predicted"]): cell["documents"] for cell in scores["confusion"]}
    pairs = [("A", "B"), ("A", "A"), ("B", None), (None, "A"), (None, "B"), (None, None)]
    assert cells == dict.fromkeys(pairs, 1)


def test_calibration_error_and_false_events():
    scores = docevent.evaluate(GOLD, PREDICTED)
    assert scores["calibration_error"] == pytest.approx((abs(0.93 - 0.5) + abs(0.33 - 0)) / 2)
    assert scores["false_events_per_1000"] == 1000 * 2 / 2


def test_a_summary_is_never_scored():
    short = summary(GOLD[0])
    expected = docevent.evaluate(GOLD, PREDICTED)
    for predictions in ([], [short], [replace(short, events=())]):
        assert docevent.evaluate([*GOLD, short], PREDICTED + predictions) == expected


def test_the_macro_interval_is_as_wide_as_the_rare_types_few_documents_make_it():
    gold = [labelled(str(n), "", "A" if n < 20 else "B") for n in range(1000)]
    found = [
        replace(d, events=() if n < 10 else (Event(d.events[0].type),)) for n, d in enumerate(gold)
    ]
    low, high = docevent.evaluate(gold, found, intervals=True)["intervals"]["detection"]
    # A's recall is 0.5 ± 0.22, so its F1 lies in 0.44 to 0.84, and B's is 1.
    assert (low, high) == pytest.approx((0.72, 0.92), abs=0.02)
