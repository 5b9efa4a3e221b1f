# The recommended pipeline, from raw text to whole events. Give it data.train.
detector:
  method: triggers
extractor:
  method: spans
