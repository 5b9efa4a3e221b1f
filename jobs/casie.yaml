# Raw text to events on CASIE. Give it the corpus as records, in data.train.
detector:
  method: triggers
  epochs: 3
extractor:
  epochs: 2
  context: 32
