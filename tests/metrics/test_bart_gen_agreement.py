"""Our scores for BART-Gen's published output, reconciled with its authors' scorer (gen-arg).

With spaCy 3.8 that scorer counts 552 predictions and 563 gold arguments, and prints the F1 values
quoted here. Its published 64.57, from spaCy 2.3, is 360 right heads; it now finds 362.
"""

import re
from dataclasses import replace

import pytest

from docevent import formats
from docevent.metrics import score
from tests.corpora import shared
from tests.metrics import bart_gen
from tests.metrics.examples import fractions, needs_heads


@pytest.fixture(scope="module")
def gold():
    shared("data/wikievents/coref/test.jsonlines")
    return formats.read(shared("data/wikievents/test.jsonl"), "wikievents")


@pytest.fixture(scope="module")
def predicted(gold):
    return bart_gen.predictions(gold)


def edited(documents, edit):
    def edited_event(event):
        return replace(event, arguments=tuple(filter(None, map(edit, event.arguments))))

    return [replace(d, events=tuple(map(edited_event, d.events))) for d in documents]


def without_article(argument):
    article = re.match(r"(the|an|a) |", argument.text, re.IGNORECASE).end()
    return replace(argument, text=argument.text[article:], start=argument.start + article)


def with_one_word_coreference(argument):
    mentions = [m for m in argument.mentions if " " not in m.text + argument.text]
    return replace(argument, mentions=tuple(mentions))


def as_gen_arg_counts(gold, predicted, name, **options):
    """F1 once the 10 predictions that are not in the text are dropped, as gen-arg drops them.

    It also skips an event that has no template (3 gold arguments) and counts 3 empty strings as
    predictions. Those two cancel in F1.
    """
    located = edited(predicted, lambda argument: argument if argument.span else None)
    return round(100 * score(gold, located, **options)[name]["f1"], 2)


@pytest.mark.parametrize(("coref", "arg_i", "arg_c"), [(False, 374, 338), (True, 382, 346)])
def test_span_scores_count_every_prediction_and_gold_argument(gold, predicted, coref, arg_i, arg_c):
    scores = score(gold, predicted, coref=coref, heads=False)
    assert scores["arg_i"] == fractions(arg_i / 559, arg_i / 566)
    assert scores["arg_c"] == fractions(arg_c / 559, arg_c / 566)


@needs_heads
@pytest.mark.parametrize(("coref", "right"), [(False, 362), (True, 370)])
def test_head_c_counts_every_prediction_and_gold_argument(gold, predicted, coref, right):
    assert score(gold, predicted, coref=coref)["head_c"] == fractions(right / 559, right / 566)


@pytest.mark.parametrize(
    ("name", "coref", "theirs"),
    [
        ("arg_i", False, 67.62),
        ("arg_c", False, 61.17),
        ("arg_i", True, 69.06),
        ("arg_c", True, 62.60),
    ],
)
def test_span_scores_are_gen_args_once_gold_loses_its_articles(
    gold, predicted, name, coref, theirs
):
    bare = edited(gold, without_article)
    assert as_gen_arg_counts(bare, predicted, name, coref=coref, heads=False) == theirs


@needs_heads
def test_head_c_is_gen_args(gold, predicted):
    assert as_gen_arg_counts(gold, predicted, "head_c") == 64.93


@needs_heads
def test_head_c_with_coref_is_gen_args_if_only_one_word_mentions_corefer(gold, predicted):
    narrowed = edited(gold, with_one_word_coreference)
    assert as_gen_arg_counts(narrowed, predicted, "head_c", coref=True) == 65.47
