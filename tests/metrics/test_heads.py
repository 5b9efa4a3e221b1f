import subprocess
import sys

import pytest

from docevent.metrics import heads, score
from docevent.records import Argument, Document, Event
from tests.metrics.examples import TEXT, argument, event, fractions, needs_heads, scored, span


@needs_heads
@pytest.mark.parametrize(
    ("role", "words", "right"),
    [
        ("Workers", "dockers", 1),
        ("Workers", "angry dockers in Genoa", 1),
        ("Workers", "docker", 1),
        ("Workers", "The angry", 0),
        ("Workers", "dockers in Genoa walked out", 0),
        ("Workers", "they", 0),
        ("Workers", " ", 0),
        ("Target", "dockers", 0),
    ],
)
def test_head_c_asks_for_the_role_and_the_head_word(role, words, right):
    gold = [event(argument("Workers", "The angry dockers"))]
    scores = scored(gold, [event(argument(role, words))], heads=True)
    assert scores["head_c"] == fractions(right, right)


@needs_heads
def test_two_spans_with_one_head_find_one_argument():
    predicted = [event(argument("Place", "old port"), argument("Place", "port"))]
    scores = scored([event(argument("Place", "the old port"))], predicted, heads=True)
    assert scores["head_c"] == fractions(1 / 2, 1)


@needs_heads
def test_coref_accepts_the_head_of_any_mention():
    gold = [event(argument("Workers", "they", "The angry dockers"))]
    predicted = [event(argument("Workers", "dockers"))]
    assert scored(gold, predicted, heads=True)["head_c"] == fractions(0, 0)
    assert scored(gold, predicted, heads=True, coref=True)["head_c"] == fractions(1, 1)


@needs_heads
def test_a_text_longer_than_spacy_accepts_is_scored():
    text = "Nothing happened here. " * 100_000 + TEXT

    def naming(*phrases):
        spans = [span(words, text) for words in phrases]
        arguments = tuple(Argument("Workers", s.text, s.start, s.end) for s in spans)
        return [Document("a", text, events=(Event("Strike", None, arguments),))]

    scores = score(naming("The angry dockers"), naming(text, "dockers"))
    assert scores["head_c"] == fractions(1 / 2, 1)


def test_head_c_is_left_out_when_the_model_is_not_installed(monkeypatch):
    monkeypatch.setattr(heads, "MODEL", "no_such_model")
    assert not heads.heads_available()
    both = [event(argument("Place", "port"))]
    assert "head_c" not in scored(both, both, heads=True)


def test_scoring_without_heads_imports_nothing_heavy():
    program = """
import sys
from docevent.metrics import heads_available, score
from docevent.records import Argument, Document, Event

def naming(start):
    argument = Argument("Place", "old port"[start:], start, 8)
    return [Document("a", "old port", events=(Event("Strike", None, (argument,)),))]

heads_available()
score(naming(0), naming(4), heads=False)
assert not sys.modules.keys() & {"pydantic", "scipy", "spacy", "torch"}
"""
    subprocess.run([sys.executable, "-c", program], check=True)
