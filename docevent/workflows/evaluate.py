"""Gold and predictions, read so that they can be compared."""

from collections.abc import Iterable
from os import PathLike

from docevent import formats
from docevent.formats import ontology_file
from docevent.formats.spelling import Spelling
from docevent.ontology import infer_ontology
from docevent.records import Document
from docevent.storage import Location

type Documents = Location | Iterable[Document]


def read_both(
    gold: Documents, predicted: Documents, format: str = "records", ontology: Location | None = None
) -> tuple[list[Document], list[Document]]:
    """`format` is gold's. The predictions take gold's spelling of each label."""
    known = ontology_file.read(ontology)
    gold, predicted = (
        formats.read(source, name, known) if isinstance(source, str | PathLike) else list(source)
        for source, name in ((gold, format), (predicted, "records"))
    )
    return gold, list(map(Spelling((), infer_ontology(gold)), predicted))
