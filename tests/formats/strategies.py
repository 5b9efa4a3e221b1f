"""Any valid document, with labels that a table could mistake."""

from hypothesis import strategies as st

from docevent import Argument, Document, Event, Span

names = st.text(min_size=1, max_size=5).filter(str.strip)
labels = st.sampled_from(["Flood", "a; b", "=1", "Title", "none", "meta.x", "林 <b>"])
scores = st.none() | st.floats(0, 1)
metas = st.dictionaries(
    st.text(max_size=4), st.none() | st.integers() | st.lists(names), max_size=2
)


@st.composite
def documents(draw):
    text = draw(st.text(min_size=1, max_size=20) | st.text("=-;'\"\n\r\\ na,", min_size=1))
    ends = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    spans = ends.map(lambda pair: Span(text[pair[0] : pair[1]], *pair))
    some = lambda items: st.lists(items, max_size=2).map(tuple)  # noqa: E731
    located = st.builds(
        lambda r, s, p, m: Argument(r, s.text, s.start, s.end, p, m),
        labels,
        spans,
        scores,
        some(spans),
    )
    arguments = st.none() | some(located | st.builds(Argument, labels, names))
    events = st.builds(Event, labels, st.none() | spans, arguments, scores, metas)
    maybe = st.none() | names
    return Document(
        draw(names),
        text,
        draw(maybe),
        draw(st.none() | some(events)),
        draw(metas),
        draw(maybe),
        draw(maybe),
    )
