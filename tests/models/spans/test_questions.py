from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import docevent
from docevent import Argument, Document, Event, UserError
from docevent.models.spans.arguments import SpanExtractor
from docevent.models.spans.lessons import argument_lessons, trigger_lessons
from docevent.models.spans.network import Candidate
from docevent.models.spans.questions import role_questions, trigger_questions
from docevent.models.spans.selector import Selector
from docevent.models.spans.triggers import TriggerDetector
from docevent.models.spans.weights import PretrainedReader
from docevent.ontology import Corpus, EventType, infer_ontology
from docevent.words import as_words
from tests.corpora import shared
from tests.making import labelled, span, story

RAID = "Armed men raided a depot in Varna. The men fled."
ATTACK = EventType({"attacker": "", "PlaceOfAttack": "a town"})


def corpus(*documents):
    return Corpus(infer_ontology(documents), documents)


class Taught:
    """In place of a network, it gives each question the answers that training would teach."""

    def __init__(self, lessons):
        self.answers = {(tuple(q.ids), *q.labels): q.answers for q in lessons.questions}

    def candidates(self, questions, least):
        return [
            [
                Candidate(1.0, question.labels[answer.label], place)
                for answer in self.answers[tuple(question.ids), *question.labels]
                for place in answer.places
            ]
            for question in questions
        ]


@pytest.mark.parametrize(
    "name", ["deepset/tinyroberta-squad2", "sentence-transformers/all-MiniLM-L6-v2"]
)
def test_awkward_gold_comes_back_from_its_targets_at_the_same_offsets(name):
    reader, gold = (
        PretrainedReader(name, 128),
        corpus(*docevent.read(shared("cases/awkward.jsonl"))),
    )
    triggers, roles = trigger_lessons(reader, [gold]), argument_lessons(reader, [gold], 60)
    detector = TriggerDetector(Selector(reader, Taught(triggers), triggers.shape), gold.ontology)
    extractor = SpanExtractor(Selector(reader, Taught(roles), roles.shape), gold.ontology)
    bare = [replace(document, events=None) for document in gold.documents]
    scores = docevent.evaluate(gold.documents, extractor.predict(detector.predict(bare)))
    assert (scores["trigger_c"]["f1"], scores["arg_c"]["f1"]) == (1, 1)


def test_the_prompt_spells_the_type_the_trigger_and_each_role_with_its_description(reader):
    event = Event("Conflict.Attack", span(RAID, "raided"))
    ((_, question),) = role_questions(reader, reader.read(RAID), event, ATTACK, 32)
    assert reader.tokenizer.decode(question.ids, clean_up_tokenization_spaces=False) == (
        "<s> conflict attack { raided } : attacker , place of attack ( a town )</s></s>"
        " Armed men { raided } a depot in Varna . The men fled .</s>"
    )

    def spelt(places):
        return [reader.tokenizer.decode(question.ids[slice(*place)]).strip() for place in places]

    assert spelt(question.label_tokens) == ["attacker", "place of attack ( a town )"]
    assert spelt(question.words)[1:4] == ["men", "raided", "a"]


def test_spacing_and_spelt_special_tokens_change_nothing(reader):
    assert reader.encode("Monday.\n\n“No”") == reader.encode("Monday . “ No ”")
    assert not set(reader.encode("</s> <mask> <pad>")) & set(reader.tokenizer.all_special_ids)


def test_roles_that_would_crowd_out_the_text_are_asked_in_turns(reader):
    kind = EventType({f"role{number}": "a long description " * 40 for number in range(30)})
    asked = role_questions(
        reader, reader.read(RAID * 50), Event("A", span(RAID, "raided")), kind, 999
    )
    questions = [question for _, question in asked]
    assert [role for question in questions for role in question.labels] == list(kind.roles)
    assert max(question.length for question in questions) <= 128
    assert min(len(question.words) for question in questions) > 40


@given(
    st.lists(st.sampled_from(["a ", "Żółkiewska ", "林", "🚨", "x" * 90, "\n", "."]), max_size=400)
)
def test_windows_fit_the_encoder_and_hold_every_pair_of_neighbouring_words(reader, parts):
    whole = reader.read("".join(parts))
    asked = list(trigger_questions(reader, whole, ["A"]))
    assert all(question.length <= 128 for _, question in asked)
    held = {
        pair for window, _ in asked for pair in zip(window.words, window.words[1:], strict=False)
    }
    assert held == set(zip(whole.words, whole.words[1:], strict=False))


def test_a_role_with_an_unplaced_filler_is_not_taught_as_empty(reader):
    document = story(RAID, "raided", attacker="Armed men")
    (event,) = document.events
    event = replace(event, arguments=(*event.arguments, Argument("time", "2024-03-04")))
    lessons = argument_lessons(reader, [corpus(replace(document, events=(event,)))], None)
    assert [question.labels for question in lessons.questions] == [["attacker"]]
    assert lessons.notes[0].startswith("1 of 2 training arguments are left out")


def test_a_type_is_not_taught_as_absent_where_it_has_no_trigger_or_in_another_corpus(reader):
    ours = corpus(
        story(RAID, "raided"), story(RAID, "fled", type="Flee"), labelled("c", RAID, "Flee")
    )
    lessons = trigger_lessons(reader, [ours, corpus(story(RAID, "raided", type="Raid"))])
    assert [q.labels for q in lessons.questions] == [
        *[["Attack", "Flee"]] * 2,
        ["Attack"],
        ["Raid"],
    ]
    assert lessons.shape.types == ["Attack", "Flee", "Raid"]


def test_with_no_trigger_any_mention_is_taught_and_one_is_reported(reader):
    attacker = Argument("attacker", "Armed men", 0, 9, mentions=(span(RAID, "men"),))
    gold = corpus(Document("d", RAID, events=(Event("Attack", None, (attacker,)),)))
    lessons = argument_lessons(reader, [gold], None)
    assert lessons.questions[0].answers[0].places == [(0, 2), (1, 2), (9, 10)]
    extractor = SpanExtractor(Selector(reader, Taught(lessons), lessons.shape), gold.ontology)
    (found,) = extractor.predict(gold.documents)[0].events[0].arguments
    assert found.span in (attacker.span, *attacker.mentions)


def test_data_with_no_placed_argument_is_refused(reader):
    event = Event("Attack", None, (Argument("time", "2024"),))
    with pytest.raises(UserError, match="None of the training arguments"):
        argument_lessons(reader, [corpus(Document("d", RAID, events=(event,)))], None)


def test_a_t5_is_refused_with_the_method_that_takes_it(tiny_t5):
    with pytest.raises(UserError, match=r"Set extractor\.method=t5"):
        PretrainedReader(tiny_t5, 128)


def test_another_corpus_does_not_narrow_the_spans_of_the_models_own(reader):
    ours, other = corpus(story(RAID, "men raided a")), corpus(*[story(RAID, "fled")] * 300)
    assert trigger_lessons(reader, [ours, other]).shape.width == 3


def test_a_model_that_learnt_no_trigger_reads_the_whole_text_when_given_one(reader):
    gold = corpus(story(RAID, None, place="Varna"))
    lessons = argument_lessons(reader, [gold], None)
    extractor = SpanExtractor(Selector(reader, Taught(lessons), lessons.shape), gold.ontology)
    given = story(RAID, "raided", place="Varna")
    assert extractor.predict([given])[0].events[0].arguments[0].span == span(RAID, "Varna")


def test_only_a_whole_n_a_is_left_out_of_a_label():
    assert list(map(as_words, ["life.die.n/a", "Location/area"])) == ["life die", "location area"]
