import re
from pathlib import Path
from types import ModuleType

import pytest
from typer.testing import CliRunner

import docevent
from docevent import Document, Event, UserError
from docevent.cli.commands import app
from docevent.formats.readers import READERS, Reader

PAGE = Path(__file__).parents[2] / "docs" / "adding-a-format.md"
LINES = "__label__Flood The river rose.\n\n__label__Strike Dockers walked out.\n"
DOCUMENTS = [
    Document("news.ft:1", "The river rose.", events=(Event("Flood"),)),
    Document("news.ft:3", "Dockers walked out.", events=(Event("Strike"),)),
]


@pytest.fixture(autouse=True)
def _registered(monkeypatch, tmp_path):
    source, line = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    exec(source, vars(module := ModuleType("fasttext")))
    ((name, reader),) = eval(f"{{{line}}}", {"Reader": Reader, "fasttext": module}).items()
    monkeypatch.setitem(READERS, name, reader)
    monkeypatch.chdir(tmp_path)


def test_the_pages_reader_is_chosen_by_suffix_and_by_name():
    Path("news.ft").write_text(LINES)
    Path("news.txt").write_text(LINES)
    assert docevent.read("news.ft") == DOCUMENTS
    assert [d.text for d in docevent.read("news.txt", "fasttext")] == [d.text for d in DOCUMENTS]


def test_convert_takes_it():
    Path("news.ft").write_text(LINES)
    result = CliRunner().invoke(app, ["convert", "news.ft", "out.jsonl", "--format", "fasttext"])
    assert result.exit_code == 0
    assert docevent.read("out.jsonl") == DOCUMENTS


def test_a_bad_line_is_named_with_its_file_and_line():
    Path("news.ft").write_text(LINES + "No label here.\n")
    with pytest.raises(UserError, match=r"news\.ft, line 4: a line starts with") as fault:
        docevent.read("news.ft")
    result = CliRunner().invoke(app, ["convert", "news.ft", "out.jsonl"])
    assert str(result.exception) == str(fault.value)
    assert not Path("out.jsonl").exists()
