"""The report, in a real Chromium."""

import json
import shutil
from dataclasses import replace

import pytest

import docevent
from docevent import storage
from docevent.training.loop import Step
from docevent.workflows.progress import Progress
from docevent.workflows.report import report
from tests.corpora import shared
from tests.making import story

TEXT = "Armed men raided a depot in Varna, and fled."

# For each text on the page: itself, and the marked code points with their labels.
MARKS = """texts => texts.map((text) => [text.textContent, [...text.childNodes].flatMap(
    (node) => Array.from(node.textContent, () => node.title ? node.title.split(", ") : []))])"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens the report on some inputs. Any script error, dialog or request fails the test."""
    page, troubles = browser.new_page(offline=True), []
    for kind in ("pageerror", "dialog", "console"):
        page.on(kind, lambda trouble: troubles.append(trouble))
    page.on("request", lambda sent: sent.url.endswith("/page.html") or troubles.append(sent))

    def open_report(*inputs):
        paths = [
            tmp_path / f"{n}.jsonl" if isinstance(each, list) else each
            for n, each in enumerate(inputs)
        ]
        for each, path in zip(inputs, paths, strict=True):
            if isinstance(each, list):
                docevent.write(each, path)
        report(paths, tmp_path / "page.html")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield open_report
    page.close()
    assert troubles == []


def test_awkward_texts_show_as_text_with_the_right_spans_marked(opened):
    documents = docevent.read(shared("cases/awkward.jsonl"))
    page = opened(documents)
    for document, (text, marks) in zip(
        documents, page.eval_on_selector_all(".text", MARKS), strict=True
    ):
        expected = [set() for _ in document.text]
        for event in document.events:
            for label, span in [
                (event.type, event.trigger),
                *((a.role, a.span) for a in event.arguments),
            ]:
                for position in range(span.start, span.end):
                    expected[position].add(label)
        assert (text, list(map(set, marks))) == (document.text, expected)
    assert page.locator(".text :not(mark)").count() == 0


def test_markup_in_ids_titles_and_labels_stays_text(opened):
    evil = '</script><!--<img src=x onerror="alert(1)">'
    gold = [replace(story(TEXT, "raided", evil, evil, **{evil: "Varna"}), title=evil)]
    page = opened(gold, gold)
    assert page.locator("img").count() == 0
    assert page.locator("h3").inner_text() == f"{evil} {evil}"
    assert page.locator("#confusion td").first.text_content() == f"1 {evil}"


def test_each_kind_of_error_and_each_type_has_its_filter(opened):
    right = {"trigger": "raided", "attacker": "Armed men"}
    mistakes = {
        "wrong type": right | {"type": "Theft"},
        "wrong trigger": right | {"trigger": "men raided"},
        "missed argument": {"trigger": "raided"},
        "false argument": right | {"place": "Varna"},
        "wrong role": {"trigger": "raided", "victim": "Armed men"},
        "wrong span": right | {"attacker": "men"},
        "none": right,
        "false event": right,
        "missed event": right,
    }
    gold = [story(TEXT, id=kind, **right) for kind in mistakes]
    found = [story(TEXT, id=kind, **made) for kind, made in mistakes.items()]
    gold[-2], found[-1] = replace(gold[-2], events=()), replace(found[-1], events=())
    page = opened(gold, found)
    ids = page.locator("h3 small")
    for kind in mistakes.keys() - {"none"}:
        page.select_option("#error", kind)
        assert ids.all_inner_texts() == [kind]
    page.select_option("#error", "any error")
    assert ids.count() == len(mistakes) - 1
    page.select_option("#type", "Theft")
    assert ids.all_inner_texts() == ["wrong type"]


def test_of_many_documents_only_a_page_is_drawn_and_all_can_be_found(opened):
    page = opened([story(TEXT, "raided", f"n{number}.") for number in range(10_000)])
    page.click("#next")
    assert (page.locator("article").count(), page.inner_text("#count")) == (20, "21 to 40 of 10000")
    page.fill("#search", "N9999.")
    assert page.locator("h3 small").all_inner_texts() == ["n9999."]


def test_a_grid_shows_its_trials_curves_scores_and_confusion(opened, detecting, tmp_path):
    run = shutil.copytree(
        detecting.output, tmp_path / "run", ignore=shutil.ignore_patterns("curves")
    )
    with Progress(None, run / "logs" / "curves") as progress:
        for number, loss in enumerate([4, 2, 1], start=1):
            progress.step("trial-1", "detector", Step(number, 3, 1, loss, 0.1))
    trial = {
        "name": "trial-1",
        "values": {"detector.c": 2},
        "dev": 0.5,
        "chosen": True,
        "test": 0.25,
        "error": None,
    }
    failed = trial | {
        "name": "trial-2",
        "dev": None,
        "test": None,
        "chosen": False,
        "error": "<nan>",
    }
    mean = {"mean": 0.25, "std": None}
    means = [{"values": {}, "seeds": 1, "detection": mean, "interval": [0.125, 0.5]}]
    grid = {"metric": "detection", "best": "trial-1", "test": means, "trials": [trial, failed]}
    storage.write_json(run / "tune.json", grid)

    page = opened(run)
    rows = [row.split() for row in page.locator("#trials tr").all_inner_texts()[1:]]
    assert rows == [["trial-1", "2", "50.0", "25.0"], ["trial-2", "2", "<nan>"]]
    assert "25.0 (95% interval 12.5 to 50.0)" in page.inner_text("body")
    assert page.get_attribute("polyline", "points").split() == [
        "100.0,0.0",
        "200.0,60.0",
        "300.0,90.0",
    ]
    test = json.loads((run / "metrics.json").read_text())["test"]
    assert page.inner_text(".scores b") == f"{100 * test['detection']['f1']:.1f}"
    diagonal = sum(c["documents"] for c in test["confusion"] if c["gold"] == c["predicted"])
    assert sum(map(int, page.locator("#confusion .right").all_inner_texts())) == diagonal
