from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from docevent.models.detection.ngrams import KnownCounts

TEXT = st.lists(st.sampled_from(["ab", "AB", "cd", "x", "éé", ". ", "e_1"])).map(" ".join)


@given(st.lists(TEXT, min_size=1), st.integers(1, 4), st.integers(1, 3))
def test_the_terms_and_counts_are_scikit_learns(texts, longest, least):
    texts = [*texts, *["zz"] * least]  # scikit-learn refuses to find no term
    peer = CountVectorizer(ngram_range=(1, longest), min_df=least).fit(texts)
    known = KnownCounts(texts, longest, least)
    assert sorted(known.terms) == sorted(peer.vocabulary_)
    columns = [peer.vocabulary_[term] for term in known.terms]
    assert (known(texts) != peer.transform(texts)[:, columns]).nnz == 0
