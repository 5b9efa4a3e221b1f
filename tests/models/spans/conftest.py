import pytest

from docevent.models.spans.reader import Reader


@pytest.fixture(scope="session")
def reader():
    return Reader("deepset/tinyroberta-squad2", 128)
