from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docevent.errors import UserError
from docevent.metrics import score
from docevent.records import Document
from tests.metrics.examples import TEXT, argument, document, event, fractions, scored

WORKERS = argument("Workers", "dockers")
PLACE = argument("Place", "Genoa")
TIME = argument("Time", "Monday")
A, B, C = (document(event(WORKERS), id=id_) for id_ in "abc")


def test_documents_are_matched_by_id_in_any_order():
    other = document(event(PLACE), id="b")
    assert score([A, other], [other, A], heads=False)["arg_c"] == fractions(1, 1)


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        ([A, B, C], [A], r"no prediction for the gold document 'b' \(and 1 more\)"),
        ([A], [A, B], "no gold for the predicted document 'b'"),
        ([A], [A, A], "Several predicted documents share the id 'a'"),
        ([A, A], [A], "Several gold documents share the id 'a'"),
        ([A], [replace(A, text=TEXT + "!")], "'a' has one text in gold and another"),
        ([Document("a", TEXT)], [A], "nothing to score against"),
        ([], [], "nothing to score against"),
    ],
)
def test_files_that_do_not_correspond_are_refused(gold, predicted, message):
    with pytest.raises(UserError, match=message):
        score(gold, predicted)


def test_an_error_does_not_void_the_events_that_were_predicted():
    partly = replace(B, error="one event has an unknown type")
    assert score([A, B], [A, partly], heads=False)["arg_c"] == fractions(1, 1)


@pytest.mark.parametrize(
    "nothing", [Document("b", "", error="timed out"), Document("b", TEXT), document(id="b")]
)
def test_a_failed_or_empty_prediction_misses(nothing):
    scores = score([A, B], [A, nothing], heads=False)
    assert scores["arg_c"] == scores["trigger_c"] == scores["detection"] == fractions(1, 1 / 2)


@pytest.mark.parametrize("change", [{"type": "Riot"}, {"trigger": "walked"}, {"trigger": None}])
def test_arguments_count_only_under_the_right_type_and_trigger(change):
    scores = scored([event(WORKERS)], [event(WORKERS, **change)])
    assert scores["arg_i"] == scores["arg_c"] == scores["trigger_c"] == fractions(0, 0)


def test_events_without_triggers_are_merged_by_type_on_both_sides():
    gold = [event(WORKERS, PLACE, trigger=None), event(WORKERS, TIME, trigger=None)]
    predicted = [event(WORKERS, TIME, trigger=None), event(replace(TIME, score=0.5), trigger=None)]
    assert scored(gold, predicted)["arg_c"] == fractions(1, 2 / 3)


def test_events_on_one_trigger_are_paired_for_the_most_right_arguments():
    # Giving the first gold event its best partner would find two arguments, not three.
    target = argument("Target", "port")
    gold = [event(WORKERS, PLACE, TIME), event(WORKERS, PLACE, target)]
    scores = scored(gold, [event(WORKERS, PLACE), event(TIME)])
    assert scores["arg_c"] == fractions(1, 3 / 6)
    assert scores["trigger_c"] == fractions(1, 1)


def test_one_predicted_event_answers_one_gold_event():
    scores = scored([event(WORKERS), event(PLACE)], [event(WORKERS, PLACE)])
    assert scores["trigger_c"] == fractions(1, 1 / 2)
    assert scores["arg_c"] == fractions(1 / 2, 1 / 2)


def test_a_gold_argument_is_credited_once_however_many_of_its_mentions_are_named():
    gold = [event(argument("Workers", "dockers", "they"))]
    predicted = [event(WORKERS, argument("Workers", "they"))]
    assert scored(gold, predicted, coref=True)["arg_c"] == fractions(1 / 2, 1)


def test_a_mention_that_two_gold_arguments_share_goes_where_it_is_needed():
    gold = [event(argument("Workers", "dockers", "they"), argument("Workers", "angry", "dockers"))]
    predicted = [event(WORKERS, argument("Workers", "they"))]
    assert scored(gold, predicted, coref=True)["arg_c"] == fractions(1, 1)


def test_a_repeated_prediction_is_wrong():
    assert scored([event(WORKERS)], [event(WORKERS, WORKERS)])["arg_c"] == fractions(1 / 2, 1)
    scores = scored([event(WORKERS)], [event(WORKERS), event(WORKERS)])
    assert scores["arg_c"] == scores["trigger_c"] == fractions(1 / 2, 1)


def test_what_gold_says_twice_may_be_predicted_once_or_twice():
    for gold in ([event(WORKERS, WORKERS)], [event(WORKERS), event(WORKERS)]):
        for predicted in (gold, [event(WORKERS)]):
            scores = scored(gold, predicted)
            assert scores["arg_c"] == scores["trigger_c"] == fractions(1, 1)


def test_copies_of_an_event_that_repeat_different_arguments_match_in_any_order():
    gold = [event(WORKERS, WORKERS, PLACE), event(WORKERS, PLACE, PLACE)]
    assert scored(gold, gold[::-1])["arg_c"] == fractions(1, 1)


# Few roles, spans and triggers, so that collisions are the rule.
words = st.sampled_from(["dockers", "they", "Genoa"])
arguments = st.builds(argument, st.sampled_from(["Workers", "Place"]), words, words)
events = st.lists(
    st.builds(
        lambda arguments, trigger: event(*arguments, trigger=trigger),
        st.lists(arguments, max_size=4),
        st.sampled_from(["walked out", "walked out", None]),
    ),
    min_size=1,
    max_size=4,
)
quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)


def figures(gold, predicted, coref):
    scores = scored(gold, predicted, coref=coref)
    names = [name for name in ("arg_i", "arg_c", "trigger_c", "detection") if name in scores]
    return [value for name in names for value in scores[name].values()]


@quick
@given(events, st.booleans(), st.data())
def test_gold_scores_one_against_itself_in_any_order(gold, coref, data):
    assert set(figures(gold, data.draw(st.permutations(gold)), coref)) == {1}


@quick
@given(events, events, st.booleans(), st.data())
def test_repeating_a_prediction_never_raises_a_score(gold, predicted, coref, data):
    first, *others = predicted
    with_repeated_argument = replace(first, arguments=first.arguments + first.arguments[:1])
    before = figures(gold, predicted, coref)
    for repeated in ([first, *predicted], [with_repeated_argument, *others]):
        after = figures(gold, data.draw(st.permutations(repeated)), coref)
        assert all(new <= old for new, old in zip(after, before, strict=True))
