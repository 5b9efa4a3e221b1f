import pytest

from docevent.models.spans.weights import PretrainedReader


@pytest.fixture(scope="session")
def reader():
    return PretrainedReader("deepset/tinyroberta-squad2", 128)
