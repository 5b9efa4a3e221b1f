"""Models: functions from documents to documents, with no knowledge of Ray."""
