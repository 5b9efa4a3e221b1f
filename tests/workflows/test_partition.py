from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from docevent.workflows import partition
from tests.making import labelled, summary

TYPES = st.lists(st.sampled_from("ABC"), max_size=2, unique=True)


@st.composite
def corpora(draw):
    """Documents, some of them copies, with their summaries anywhere among them."""
    numbers = st.integers(0, 40)
    rows = draw(st.lists(st.tuples(numbers, numbers, TYPES), min_size=1, max_size=40))
    sources = [
        replace(labelled(str(n), f"text {text}", *types), meta={"source_url": f"{url}.org"})
        for n, (text, url, types) in enumerate(rows)
    ]
    return draw(st.permutations(sources + [summary(source) for source in sources]))


def assert_no_leak(documents, train, held_out):
    held = {document.id for document in held_out}
    assert all(document.source_id is None for document in held_out)
    assert not {document.text for document in train} & {document.text for document in held_out}
    assert sorted(document.id for document in train) == sorted(
        d.id for d in documents if d.id not in held and d.source_id not in held
    )


@given(corpora(), st.integers(2, 5), st.integers(0, 3))
def test_no_summary_or_copy_crosses_a_fold_and_each_original_is_scored_once(documents, count, seed):
    folds = partition.folds(documents, count, seed)
    for train, held_out in folds:
        assert_no_leak(documents, train, held_out)
    scored = sorted(document.id for _, held_out in folds for document in held_out)
    assert scored == sorted(document.id for document in documents if not document.source_id)


@given(corpora())
def test_no_summary_or_copy_crosses_into_dev_and_train_keeps_every_type(documents):
    train, dev = partition.hold_out(documents, documents)
    assert_no_leak(documents, train, dev)
    assert {e.type for d in train for e in d.events} == {
        e.type for d in documents for e in d.events
    }


@given(corpora())
def test_a_fraction_keeps_the_summaries_of_its_documents_only(documents):
    half = partition.fraction(documents, 0.5)
    assert {d.source_id for d in half if d.source_id} == {d.id for d in half if not d.source_id}


def test_each_fold_has_its_share_of_a_rare_type():
    documents = [labelled(str(n), f"text {n}", "Rare" if n < 5 else "Common") for n in range(50)]
    for number in range(5):
        types = [d.events[0].type for d in partition.folds(documents, 5, 0)[number][1]]
        assert (types.count("Rare"), types.count("Common")) == (1, 9)


def test_passages_of_one_source_url_stay_together():
    documents = [
        replace(labelled(str(n), f"text {n}", "A"), meta={"source_url": f"example.org/{n // 2}"})
        for n in range(8)
    ]
    for number in range(4):
        assert len({d.meta["source_url"] for d in partition.folds(documents, 4, 0)[number][1]}) == 1


def test_a_filler_for_a_missing_url_links_nothing():
    documents = [replace(labelled(n, n, "A"), meta={"source_url": "N/A"}) for n in "abcd"]
    assert len(partition.folds(documents, 2, 0)[0][1]) == 2


def test_a_type_is_rare_below_the_threshold_and_summaries_do_not_count_towards_it():
    types = [["A"], ["A"], ["A", "B"], ["B"], []]
    documents = [labelled(str(n), "text", *each) for n, each in enumerate(types)]
    assert [document.id for document in partition.rare(documents, below=3)] == ["2", "3"]
    assert partition.rare(documents[1:3], 3, held_out=documents[:1]) == [documents[2]]
    summarized = [*documents, summary(documents[3])]
    assert [document.id for document in partition.rare(summarized, below=3)] == ["2"]


def test_near_copies_stay_together(sample):
    stories = sample["train"][:20]
    edited = [replace(each, id=f"{each.id}+", text=f"GENOA (AP) {each.text}") for each in stories]
    for _, held_out in partition.folds(stories + edited, 4, 0):
        ids = {document.id for document in held_out}
        assert len(ids) == 2 * len({id_.removesuffix("+") for id_ in ids}) > 0
