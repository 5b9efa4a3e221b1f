import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from docevent import Argument, Document, UserError
from docevent.models.arguments.articles import Articles
from docevent.models.arguments.index import Index, Query
from docevent.models.embedding import KnownVectors
from tests.making import story


def random_index(size):
    vectors = np.random.default_rng(0).normal(size=(size, 8)).astype(np.float32)
    documents = [Document(str(i), f"text {i}") for i in range(size)]
    index = Index([[1]] * size, np.arange(size), Articles.of(documents), vectors)
    queries = [Query(document.text, document) for document in documents]
    return index, queries, KnownVectors([query.text for query in queries], vectors)


def test_the_search_equals_a_full_sort_without_the_query_itself():
    index, queries, embed = random_index(600)
    scores = index.vectors @ index.vectors.T
    np.fill_diagonal(scores, -np.inf)
    assert index.search(queries, 5, embed) == np.argsort(-scores)[:, :5].tolist()


def test_the_search_never_holds_all_pairs():
    index, queries, embed = random_index(4000)
    tracemalloc.start()
    index.search(queries, 5, embed)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 4000 * 4 / 4


def test_an_example_never_retrieves_its_own_article(prepare):
    run = [f"w{i}" for i in range(20)]
    url = {"source_url": "http://example.org/a"}
    texts = [
        (f"Men raided {' '.join(run)}", url),
        ("Men raided a farm", url),
        (f"Men raided again . {' '.join(run)} and more", {}),
        (f"Men raided once more . {' '.join(run[1:])}", {"source_url": ""}),  # only 19 words
        ("Men raided a bank", {"source_url": ""}),
    ]
    train = [
        story(text, "raided", str(i), meta=meta, attacker="Men")
        for i, (text, meta) in enumerate(texts)
    ]
    train[4] = replace(train[4], events=train[4].events * 2)
    _, data = prepare(train, k=10)
    neighbours = [set(example.neighbours) for example in data.examples]
    assert neighbours[0] == {3, 4, 5}
    assert neighbours[4] == neighbours[5] == {0, 1, 2, 3}
    assert any("fewer than 10 demonstrations" in note for note in data.notes)


def test_context_retrieves_by_text_and_schema_by_label(prepare):
    train = [
        story("A lorry skidded on the icy motorway near Varna.", "skidded", "0", place="Varna"),
        story("A truck skidded on the frozen highway.", "skidded", "1", attacker="A truck"),
        story("Bakers in Varna sang their yearly hymn to bread.", "sang", "2", place="Varna"),
    ]
    for kind, nearest in [("context", 1), ("hybrid", 1), ("schema", 2)]:
        assert prepare(train, demonstrations=kind, k=1)[1].examples[0].neighbours == [nearest]


@pytest.mark.parametrize(
    ("control", "setting"),
    [("random-documents", "context"), ("random-labels", "schema")],
)
def test_a_random_control_draws_others_from_its_settings_pool(prepare, control, setting):
    drawn, retrieved = (prepare(demonstrations=kind)[1] for kind in (control, setting))
    assert drawn.index.demonstrations == retrieved.index.demonstrations
    pairs = list(zip(drawn.examples, retrieved.examples, strict=True))
    assert sum(set(a.neighbours) == set(b.neighbours) for a, b in pairs) < len(pairs) / 4
    assert len({tuple(example.neighbours) for example in drawn.examples}) > len(pairs) * 3 / 4
    assert all(i not in example.neighbours for i, example in enumerate(drawn.examples))


def test_random_words_are_as_long_as_labels_and_hold_no_role(prepare):
    words, labels = (prepare(demonstrations=kind)[1] for kind in ("random-words", "schema"))
    assert [*map(len, words.index.demonstrations)] == [*map(len, labels.index.demonstrations)]
    assert max(map(max, words.index.demonstrations)) < words.vocabulary.trigger


def test_foreign_documents_come_from_the_other_corpus_cut_to_length(prepare, sample):
    _, data = prepare(demonstrations="foreign-documents", demonstration_length=16)
    assert len(data.index.demonstrations) == sum(len(d.events) or 1 for d in sample["test"])
    assert max(map(len, data.index.demonstrations)) == 16


def test_a_role_whose_filler_has_no_offsets_is_not_taught_as_empty(prepare):
    document = story("Men raided Varna on Monday", "raided", attacker="Men", time="Monday")
    (event,) = document.events
    coded = replace(event, arguments=(event.arguments[0], Argument("time", "2024-03-04")))
    _, data = prepare([document, replace(document, id="e", events=(coded,))], demonstrations="none")
    time = data.vocabulary.role_ids["time"]
    assert [time in example.ids for example in data.examples] == [True, False]
    assert data.notes[0].startswith("1 of 4 training arguments are left out")
    with pytest.raises(UserError, match="no argument to learn from"):
        prepare([replace(document, events=(replace(coded, arguments=coded.arguments[1:]),))])


def test_gold_out_of_reach_is_counted(prepare):
    document = story("Men " + "and " * 60 + "raided Varna", "raided", attacker="Men", place="Varna")
    _, data = prepare([document], input_length=32, demonstrations="none")
    assert data.notes[0].startswith("1 of 2 training arguments are out of reach")
