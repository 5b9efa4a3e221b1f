import hashlib
import json
import tarfile
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import docevent
from docevent import Argument, Document, Event, Span, UserError
from docevent.formats import corpora
from docevent.job import load_job
from docevent.workflows.splits import load_splits
from tests.corpora import shared

RAMS_LINE = {
    "doc_key": "r",
    "source_url": "http://example.org/a",
    "sentences": [["Two", "rebels", "came", "."], ["They", "fired", "."]],
    "evt_triggers": [[5, 5, [["conflict.attack.n/a", 1.0]]]],
    "gold_evt_links": [[[5, 5], [0, 1], "evt043arg01attacker"]],
}
WIKIEVENTS_LINE = {
    "doc_id": "w",
    "tokens": ["Two", "rebels", "came", ".", "They", "fired", "."],
    "entity_mentions": [{"id": "T1", "start": 0, "end": 2}, {"id": "T2", "start": 4, "end": 5}],
    "event_mentions": [
        {
            "event_type": "Attack",
            "trigger": {"start": 5, "end": 6},
            "arguments": [{"entity_id": "T2", "role": "Attacker"}],
        }
    ],
}
TEXT, FIRED = "Two rebels came . They fired .", Span("fired", 23, 28)


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serves a corpus's files from `tmp_path/site` on loopback; returns the paths requested."""
    site, requested = tmp_path / "site", []
    (site / "coref").mkdir(parents=True)

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requested.append(self.path)

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("DOCEVENT_DATA", str(tmp_path / "cache"))

    for split in corpora.SPLITS:
        (site / f"{split}.jsonlines").write_text(json.dumps(RAMS_LINE))
        (site / f"{split}.jsonl").write_text(json.dumps(WIKIEVENTS_LINE))
        (site / "coref" / f"{split}.jsonlines").write_text(
            '{"doc_key": "w", "clusters": [["T1", "T2"]]}'
        )
    with tarfile.open(site / "RAMS_1.0c.tar.gz", "w:gz") as archive:
        for split in corpora.SPLITS:
            archive.add(site / f"{split}.jsonlines", f"RAMS_1.0c/data/{split}.jsonlines")
    for name in ("rams", "wikievents"):
        corpus = corpora.CORPORA[name]
        checksums = {
            f: hashlib.sha256((site / f).read_bytes()).hexdigest() for f in corpus.checksums
        }
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setitem(corpora.CORPORA, name, replace(corpus, url=url, checksums=checksums))
    yield requested
    server.shutdown()
    server.server_close()


def test_the_rams_job_downloads_once_and_reads_inclusive_ends(publish):
    event = Event("conflict.attack.n/a", FIRED, (Argument("attacker", "Two rebels", 0, 10),))
    for _ in range(2):
        assert load_splits(load_job("rams")).test == [
            Document("r", TEXT, events=(event,), meta={"source_url": "http://example.org/a"})
        ]
    assert publish == ["/RAMS_1.0c.tar.gz"]


def test_the_wikievents_job_downloads_once_and_reads_coreference(publish):
    attacker = Argument("Attacker", "They", 18, 22, mentions=(Span("Two rebels", 0, 10),))
    for _ in range(2):
        test = load_splits(load_job("wikievents")).test
        assert test == [Document("w", TEXT, events=(Event("Attack", FIRED, (attacker,)),))]
    assert len(publish) == len(set(publish)) == 5


def test_a_docee_job_says_where_to_put_the_corpus_and_then_reads_it(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCEVENT_DATA", str(tmp_path))
    job = load_job("docee-roberta")
    with pytest.raises(UserError, match=f"normal_setting/train.json.* under {tmp_path}/docee,"):
        load_splits(job)
    (folder := tmp_path / "docee" / "normal_setting").mkdir(parents=True)
    for split in corpora.SPLITS:
        items = [["Title", split, name, []] for name in ("Floods", "Fire")]
        (folder / f"{split}.json").write_text(json.dumps(items))
    assert load_splits(job).test[0].text == "test"


def test_a_changed_download_is_refused_and_not_kept(publish, tmp_path):
    (tmp_path / "site" / "RAMS_1.0c.tar.gz").write_text("something else")
    with pytest.raises(UserError, match="is not the published file"):
        corpora.fetch("rams")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_failed_download_says_where_to_put_the_file(publish, tmp_path):
    (tmp_path / "site" / "RAMS_1.0c.tar.gz").unlink()
    with pytest.raises(UserError, match=r"put it at .*cache/rams/RAMS_1\.0c\.tar\.gz"):
        corpora.fetch("rams")


@pytest.mark.parametrize(
    ("file", "format", "counts"),
    [  # Table 3 of Ren et al.
        ("rams/dev.jsonlines", "rams", (924, 2188)),
        ("rams/test.jsonlines", "rams", (871, 2023)),
        ("wikievents/train.jsonl", "wikievents", (3241, 4542)),
        ("wikievents/dev.jsonl", "wikievents", (345, 428)),
        ("wikievents/test.jsonl", "wikievents", (365, 566)),
    ],
)
def test_real_corpora_have_their_published_numbers_of_events_and_arguments(file, format, counts):
    events = [
        e for document in docevent.read(shared(f"data/{file}"), format) for e in document.events
    ]
    assert (len(events), sum(len(event.arguments) for event in events)) == counts


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (WIKIEVENTS_LINE, "it lacks 'sentences'"),
        (RAMS_LINE | {"gold_evt_links": [[[5, 5], [6, 7], "x"]]}, "outside its 7 tokens"),
        (RAMS_LINE | {"gold_evt_links": [[[2, 2], [0, 1], "x"]]}, "names no trigger"),
        (RAMS_LINE | {"gold_evt_links": [[[5, 5], [0, None], "x"]]}, "None is not a whole number"),
    ],
)
def test_a_line_that_is_not_rams_is_named(tmp_path, line, message):
    (tmp_path / "a.jsonlines").write_text(json.dumps(line))
    with pytest.raises(UserError, match=f"line 1: this is not a RAMS record: .*{message}"):
        docevent.read(tmp_path / "a.jsonlines", "rams")


@pytest.mark.parametrize("saved", [float, str])
@pytest.mark.parametrize(("format", "line"), [("rams", RAMS_LINE), ("wikievents", WIKIEVENTS_LINE)])
def test_offsets_may_be_saved_as_floats_or_strings(tmp_path, format, line, saved):
    (tmp_path / "a.jsonl").write_text(json.dumps(json.loads(json.dumps(line), parse_int=saved)))
    assert docevent.read(tmp_path / "a.jsonl", format)[0].events[0].trigger == FIRED
