"""Ids for documents that come with none."""

from collections import Counter
from dataclasses import replace
from hashlib import sha256

from docevent.records import Document


class Namer:
    """Gives a document that has no id one made of its content, so the same in every file.

    Copies are numbered. `predict` numbers each shard apart, so such an id is renewed if it clashes.
    """

    def __init__(self) -> None:
        self._numbers = Counter[str]()
        self._given: set[str] = set()

    def __call__(self, document: Document) -> Document:
        id_ = document.id
        if not id_ or id_ in self._given:
            digest = sha256(ascii((document.title, document.text)).encode()).hexdigest()[:12]
            while not id_ or (id_ in self._given and id_.startswith(digest)):
                self._numbers[digest] += 1
                id_ = f"{digest}-{self._numbers[digest]}".removesuffix("-1")
        self._given.add(id_)
        return document if id_ == document.id else replace(document, id=id_)
