"""The names that people give to the columns that docevent needs."""

import re
from collections.abc import Iterable
from functools import lru_cache

# Where a file has several of one kind, the first here counts, and the others go into `meta`.
USUAL = {
    "id": ("article_id", "doc_id", "document_id", "story_id", "id"),
    "text": (
        "text",
        "article_text",
        "article_body",
        "full_text",
        "body",
        "content",
        "article",
        "story",
        "sentence",
    ),
    "title": ("title", "headline"),
    "type": ("event_type", "type", "event", "label"),
    "trigger": ("trigger", "trigger_word", "trigger_text", "event_trigger"),
}


@lru_cache(maxsize=1024)
def key(name: str) -> str:
    """The same for `Event Type`, `event-type` and `EventType`."""
    return re.sub(r"[\s_-]+", "", name.casefold())


def recognize(names: Iterable[str]) -> dict[str, str]:
    """For each of `USUAL` that is among `names`, its name there."""
    by_key = {key(name): name for name in reversed(list(names))}
    return {
        field: by_key[usual]
        for field, keys in _KEYS.items()
        for usual in reversed(keys)
        if usual in by_key
    }


_KEYS = {field: list(map(key, names)) for field, names in USUAL.items()}
