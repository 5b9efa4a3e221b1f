import json
from dataclasses import replace

import pytest

from docevent import formats
from docevent.metrics import score
from docevent.records import Argument, Document, Event
from tests.corpora import shared
from tests.making import story
from tests.metrics.examples import TEXT, argument, document, event, fractions, scored, span

WORKERS = argument("Workers", "dockers")
PLACE = argument("Place", "Genoa")
TIME = argument("Time", "Monday")
DETECTION_KEYS = {"detection", "detection_by_type", "confusion"}
ARGUMENT_KEYS = {"arg_i", "arg_c", "span_accuracy", "role_accuracy", "by_role", "by_type"}


def labelled(*type_sets):
    return [document(*map(Event, types), id=str(n)) for n, types in enumerate(type_sets)]


def test_identification_asks_for_the_span_and_classification_for_the_role_too():
    scores = scored([event(WORKERS, PLACE, TIME)], [event(WORKERS, argument("Target", "Genoa"))])
    assert scores["arg_i"] == fractions(1, 2 / 3)
    assert scores["arg_c"] == fractions(1 / 2, 1 / 3)


def test_span_accuracy_ignores_roles_and_role_accuracy_ignores_spans():
    predicted = event(
        argument("Target", "Genoa"),
        argument("Workers", "they"),
        argument("Workers", "port"),
        Argument("Time", "2024-03-04"),
    )
    scores = scored([event(WORKERS, PLACE, TIME)], [predicted])
    assert (scores["span_accuracy"], scores["role_accuracy"]) == (1 / 4, 2 / 4)


def test_an_argument_without_offsets_is_wrong_and_missed_even_if_the_words_agree():
    both = [event(WORKERS, Argument("Time", "2024-03-04"))]
    scores = scored(both, both)
    assert scores["arg_i"] == scores["arg_c"] == fractions(1 / 2, 1 / 2)


def test_another_mention_is_accepted_only_with_coref():
    gold = [event(argument("Workers", "dockers", "they"))]
    predicted = [event(argument("Workers", "they"))]
    assert scored(gold, predicted)["arg_c"] == fractions(0, 0)
    scores = scored(gold, predicted, coref=True)
    assert scores["arg_i"] == scores["arg_c"] == fractions(1, 1)


def test_a_prediction_earns_nothing_by_its_own_mentions():
    predicted = [event(argument("Workers", "they", "dockers"))]
    assert scored([event(WORKERS)], predicted, coref=True)["arg_c"] == fractions(0, 0)


def test_gold_without_offsets_can_be_found_through_a_mention():
    gold = [event(Argument("Time", "2024-03-04", mentions=(span("Monday"),)))]
    assert scored(gold, [event(TIME)], coref=True)["arg_c"] == fractions(1, 1)


def test_arg_c_is_broken_down_by_role_and_by_type():
    block = event(argument("Place", "port"), type="Block", trigger="blocked")
    scores = scored([event(WORKERS, PLACE), block], [event(PLACE, TIME)])
    nothing = {"precision": 0, "recall": 0, "f1": 0}
    assert scores["by_role"] == {
        "Place": {"precision": 1, "recall": 1 / 2, "f1": 2 / 3, "gold": 2, "predicted": 1},
        "Time": {**nothing, "gold": 0, "predicted": 1},
        "Workers": {**nothing, "gold": 1, "predicted": 0},
    }
    assert scores["by_type"] == {
        "Block": {**nothing, "gold": 1, "predicted": 0},
        "Strike": {"precision": 1 / 2, "recall": 1 / 2, "f1": 1 / 2, "gold": 2, "predicted": 2},
    }
    assert json.loads(json.dumps(scores)) == scores


def test_detection_averages_over_the_types_in_gold_and_no_event_is_not_a_class():
    gold = labelled("A", "AB", "B", "", "")
    predicted = labelled("AA", "A", "BC", "A", "")
    # A: precision 2/3, recall 1, F1 4/5. B: precision 1, recall 1/2, F1 2/3.
    assert score(gold, predicted)["detection"] == pytest.approx(
        {"precision": 5 / 6, "recall": 3 / 4, "f1": 11 / 15}
    )


def test_detection_is_scikit_learns_macro_average():
    from sklearn.metrics import precision_recall_fscore_support

    gold = ["ABCD"[n * n % 7 % 4] for n in range(60)]
    predicted = [type_ if n % 3 else "ABCDE"[n % 5] for n, type_ in enumerate(gold)]
    *expected, _ = precision_recall_fscore_support(
        gold, predicted, labels=sorted(set(gold)), average="macro"
    )
    ours = score(labelled(*gold), labelled(*predicted))["detection"]
    assert list(ours.values()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("gold", "keys"),
    [
        ([], {"false_events_per_1000"}),
        ([Event("Strike")], DETECTION_KEYS),
        ([event()], {*DETECTION_KEYS, "trigger_c"}),
        ([event(WORKERS, trigger=None)], {*DETECTION_KEYS, *ARGUMENT_KEYS}),
        ([event(WORKERS)], {*DETECTION_KEYS, "trigger_c", *ARGUMENT_KEYS}),
    ],
)
def test_gold_decides_which_scores_are_given(gold, keys):
    assert scored(gold, [event(WORKERS)]).keys() == scored(gold, []).keys() == keys


def test_an_unannotated_document_is_left_out_with_its_predictions():
    gold = [document(event(WORKERS)), Document("b", TEXT)]
    scores = score(gold, [gold[0], document(event(PLACE), id="b")], heads=False)
    assert scores["arg_c"] == scores["trigger_c"] == scores["detection"] == fractions(1, 1)


def test_an_event_with_unannotated_arguments_is_left_out_of_argument_scores_only():
    block = event(PLACE, type="Block", trigger="blocked")
    scores = scored([event(WORKERS), replace(block, arguments=None)], [event(WORKERS), block])
    assert scores["arg_c"] == scores["trigger_c"] == fractions(1, 1)
    scores = scored([event(WORKERS), replace(block, arguments=())], [event(WORKERS), block])
    assert scores["arg_c"] == fractions(1 / 2, 1)


def test_a_document_labelled_only_with_types_has_no_part_in_argument_scores():
    gold = [document(event(WORKERS)), document(Event("Block"), id="b")]
    scores = score(gold, [gold[0], document(event(PLACE), id="b")], heads=False)
    assert scores["arg_c"] == fractions(1, 1)


def test_arguments_predicted_for_a_document_with_no_event_are_wrong():
    gold = [document(event(WORKERS)), document(id="b")]
    scores = score(gold, [gold[0], document(event(PLACE), id="b")], heads=False)
    assert scores["arg_c"] == fractions(1 / 2, 1)


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("rams/train.jsonlines", "rams"),
        ("wikievents/train.jsonl", "wikievents"),
        ("wikievents/test.jsonl", "wikievents"),
        ("casie/train.jsonl", "records"),
        ("muc4/train.jsonl", "records"),
        ("reuters/dev.jsonl", "records"),
    ],
)
def test_a_real_corpus_scores_one_against_itself(name, format):
    gold = formats.read(shared(f"data/{name}"), format)
    for coref in (False, True):
        scores = score(gold, gold, coref=coref, heads=False)
        names = scores.keys() & {"arg_i", "arg_c", "trigger_c", "detection"}
        assert {scores[name]["f1"] for name in names} == {1}


def test_the_interval_of_half_right_is_the_binomial_one():
    gold = [story("Men raided Varna", "raided", str(n), place="Varna") for n in range(100)]
    found = [story(d.text, "raided", d.id, place=["Men", "Varna"][int(d.id) % 2]) for d in gold]
    intervals = score(gold, found, heads=False, intervals=True)["intervals"]
    assert intervals["arg_c"] == pytest.approx((0.5 - 1.96 * 0.05, 0.5 + 1.96 * 0.05), abs=0.015)
    assert intervals["trigger_c"] == (1, 1)
