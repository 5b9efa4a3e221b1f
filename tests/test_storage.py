import os

import pytest

from docevent import UserError, storage


def test_a_write_that_fails_leaves_the_earlier_file_and_nothing_else(tmp_path):
    storage.write_text(tmp_path / "out.txt", "earlier")
    with pytest.raises(RuntimeError), storage.writing(tmp_path / "out.txt") as stream:
        stream.write(b"half")
        raise RuntimeError
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.txt": "earlier"}


def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(UserError, match="name a file"):
        storage.write_text(tmp_path / "pipe", "text")
    assert (tmp_path / "pipe").is_fifo()


def test_a_folder_at_a_uri_is_written_and_read_through_a_local_one(tmp_path):
    uri = (tmp_path / "remote").as_uri()
    with storage.writing_folder(uri) as folder:
        (folder / "a" / "b").mkdir(parents=True)
        (folder / "a" / "b" / "c.txt").write_text("deep")
    with storage.reading_folder(uri) as folder:
        assert (folder / "a" / "b" / "c.txt").read_text() == "deep"
    assert list(storage.files(uri)) == ["a/b/c.txt"]
