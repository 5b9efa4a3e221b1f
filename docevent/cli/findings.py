"""What `check` prints."""

from collections import Counter

from docevent.cli.console import line, table
from docevent.ontology import infer_ontology
from docevent.workflows.check import Findings, describe

_SHOWN_FAULTS = 100


def show(findings: Findings) -> None:
    names = [split.source for split in findings.splits]
    figures = [describe(split.documents) for split in findings.splits]
    table(["", *names], ([key, *(f"{each[key]:,}" for each in figures)] for key in figures[0]))

    ontology = infer_ontology(d for split in findings.splits for d in split.documents)
    counts = [
        Counter(event.type for document in split.documents for event in document.events or ())
        for split in findings.splits
    ]
    if ontology:
        table(["Events", *names], ([name, *(f"{c[name]:,}" for c in counts)] for name in ontology))
    for name, kind in ontology.items():
        if kind.roles:
            line(f"Roles of {name}: {', '.join(kind.roles)}")
    for remark in findings.remarks:
        line(remark)

    faults = findings.faults
    line(f"\nFaults: {len(faults):,}" if faults else "\nNo faults.", style="bold")
    for fault in faults[:_SHOWN_FAULTS]:
        line(f"  {fault}")
    if faults[_SHOWN_FAULTS:]:
        line(f"  and {len(faults) - _SHOWN_FAULTS:,} more.")
