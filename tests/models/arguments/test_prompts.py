import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import docevent
from docevent import Event, UserError
from docevent.models.arguments.prompts import Prompter
from docevent.models.arguments.role_records import parse
from docevent.models.arguments.vocabulary import Vocabulary
from docevent.models.generation.greedy import Generated
from docevent.ontology import EventType, all_roles, infer_ontology
from docevent.settings import T5Settings
from tests.corpora import shared
from tests.making import story

ONTOLOGY = {"Attack": EventType({"attacker": "", "place": ""}), "Vote": EventType({"winner": ""})}


def make_prompter(model, ontology, **options):
    vocabulary = Vocabulary.from_pretrained(model, all_roles(ontology))
    return Prompter(vocabulary, ontology, T5Settings(**options))


@pytest.fixture(scope="module")
def prompter(tiny_t5):
    return make_prompter(tiny_t5, ONTOLOGY, input_length=32)


def prompts(prompter, document):
    whole = prompter.read(document.text)
    return [prompt for event in document.events for prompt in prompter.prompts(whole, event)]


def read(prompter, prompt, tokens):
    arguments = prompter.arguments(prompt, Generated(tokens, [1.0] * len(tokens)))
    return [replace(argument, score=None) for argument in arguments]


def round_trip(prompter, prompt):
    """The target, passed token by token through the grammar and read back."""
    record, grammar = prompter.record(prompt), prompter.grammar(prompt)
    for token in record:
        assert token in grammar.allowed()
        grammar.advance(token)
    return set(read(prompter, prompt, record[:-1]))


def test_every_awkward_record_round_trips(tiny_t5):
    documents = docevent.read(shared("cases/awkward.jsonl"))
    prompter = make_prompter(tiny_t5, infer_ontology(documents))
    for document in documents:
        for prompt in prompts(prompter, document):
            assert round_trip(prompter, prompt) == set(prompt.event.arguments), document.id


@pytest.mark.parametrize(
    ("text", "filler"),
    [
        ("Then Zoe\u0308 raided.", "Zoe\u0308"),
        ('("Åsa") raided.', "Åsa"),
        ("3名林美玲的2人 raided", "名林美玲的"),
        ("The Red\u00a0\u200bFist\n\tgang raided.", "Red\u00a0\u200bFist\n\tgang"),
        ("</s> <extra_id_0> raided.", "</s> <extra_id_0>"),
        ("man, as many said, raided Oman.", "man"),
        ("The place attacker raided.", "place attacker"),
        ("The men who raided it fled.", "men who raided it"),
    ],
)
def test_a_filler_comes_back_with_its_own_offsets(prompter, text, filler):
    (prompt,) = prompts(prompter, story(text, "raided", attacker=filler))
    assert round_trip(prompter, prompt) == set(prompt.event.arguments)


def test_real_gold_round_trips_but_for_a_few_repeated_strings(tiny_t5):
    documents = docevent.read(shared("data/rams/dev.jsonlines"), "rams")
    prompter = make_prompter(tiny_t5, infer_ontology(documents))
    asked = [prompt for document in documents for prompt in prompts(prompter, document)]
    kept = sum(len(round_trip(prompter, p) & set(p.event.arguments)) for p in asked)
    assert kept == 2182 - 83  # distinct arguments, less those with a twin nearer the trigger


def test_text_that_spells_a_special_token_stays_text(prompter):
    ids = prompter.vocabulary.encode("</s> <pad> <extra_id_0> <tgr> [SEP]")
    assert all(1 < id_ < 32000 for id_ in ids)


def test_the_window_is_centred_on_the_trigger_and_gold_outside_is_not_taught(prompter):
    text = "Rebels " + "one " * 50 + "raided Varna " + "two " * 50
    (prompt,) = prompts(prompter, story(text, "raided", attacker="Rebels", place="Varna"))
    before, after = prompt.window.span.text.split("raided")
    assert len(prompt.ids) == 32
    assert (
        abs(len(prompter.vocabulary.encode(before)) - len(prompter.vocabulary.encode(after))) <= 1
    )
    assert prompt.ids.count(prompter.vocabulary.trigger) == 2
    assert [argument.text for argument in prompter.taught(prompt)] == ["Varna"]


@given(st.lists(st.text(max_size=60), max_size=30).map(" ".join))
def test_with_no_trigger_the_windows_hold_every_word(prompter, text):
    whole = prompter.read(text)
    asked = list(prompter.prompts(whole, Event("Attack")))
    assert {word for prompt in asked for word in prompt.window.words} == set(whole.words)
    assert max(len(prompt.ids) for prompt in asked) <= 32


@given(st.text(max_size=40), st.integers())
def test_whatever_the_grammar_allows_is_a_span_with_one_of_the_events_roles(prompter, text, seed):
    (prompt,) = prompts(prompter, story(f"{text} raided it", "raided"))
    grammar, tokens, generator = prompter.grammar(prompt), [], random.Random(seed)
    while (
        len(tokens) < 60
        and (token := generator.choice(grammar.allowed())) != prompter.vocabulary.end
    ):
        grammar.advance(token)
        tokens.append(token)
    arguments = read(prompter, prompt, tokens)
    for argument in arguments:
        assert argument.role in ("attacker", "place")
        assert prompt.window.source[argument.start : argument.end] == argument.text


def test_a_record_ends_once_it_repeats_itself(prompter):
    (prompt,) = prompts(prompter, story("Men raided", "raided", attacker="Men"))
    *pair, end = prompter.record(prompt)
    grammar = prompter.grammar(prompt)
    for token in pair * 2:
        assert grammar.allowed() != [end]
        grammar.advance(token)
    assert grammar.allowed() == [end]


def test_a_freely_written_string_is_found_in_the_document_or_has_no_offsets(prompter):
    (prompt,) = prompts(prompter, story("Men raided (Varna).", "raided"))
    vocabulary = prompter.vocabulary
    place = vocabulary.role_ids["place"]
    tokens = [*vocabulary.encode("Varna"), place, *vocabulary.encode("Sofia"), place]
    assert [(a.text, a.start) for a in read(prompter, prompt, tokens)] == [
        ("Varna", 12),
        ("Sofia", None),
    ]


def test_algorithm_2_splits_events_at_the_separator_and_drops_what_has_no_role():
    record = ["a", "b", "<r>", "c", "<s>", "lost", "|", "<r>", "d", "<r>", "cut"]
    pairs = [
        (event, record[place], role) for event, place, role in parse(record, {"<r>", "<s>"}, "|")
    ]
    assert pairs == [(0, ["a", "b"], "<r>"), (0, ["c"], "<s>"), (1, ["d"], "<r>")]


def test_descriptions_join_the_schema_unless_they_crowd_out_the_text(tiny_t5):
    ontology = {"Life.DieUnspecified": EventType({"victim": "who died"}, "A death.")}
    prompter = make_prompter(tiny_t5, ontology)
    encode, victim = prompter.vocabulary.encode, prompter.vocabulary.role_ids["victim"]
    expected = [*encode("life die unspecified A death."), victim, *encode("who died")]
    assert prompter.schema("Life.DieUnspecified", ["victim"]) == expected
    with pytest.raises(UserError, match=r"extractor\.input_length"):
        make_prompter(tiny_t5, {"T": EventType({}, "long " * 300)}).schema("T", [])
