"""One self-contained HTML page about documents, a run or a grid."""
