"""`docevent convert`: the same documents in another format."""

from docevent import formats
from docevent.errors import UserError
from docevent.formats import ontology_file, sources
from docevent.storage import Location
from docevent.workflows.check import unplaced
from docevent.workflows.output import lasting


def convert(
    source: Location, output: Location, format: str = "records", ontology: Location | None = None
) -> list[str]:
    """Returns what to tell the user."""
    documents = formats.read(source, format, ontology_file.read(ontology))
    if lasting(output) in {file.absolute().location for file in sources.expand(source).values()}:
        raise UserError(f"{output} is the input. Name another output.")
    formats.write(documents, output)
    return [*unplaced(documents, str(source)), f"Wrote {len(documents):,} documents to {output}."]
