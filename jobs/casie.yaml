# Raw text to events on CASIE. Give it the corpus as records, in data.train.
# Run rams-spans first: the extractor starts from it.
detector:
  method: triggers
  epochs: 3
extractor:
  model: runs/rams-spans/model
  epochs: 1
  learning_rate: 8.0e-5
  context: 32
