# Raw text to events with no triggers, on MUC-4. Give it the corpus as records, in data.train.
# Run rams-spans first: the extractor starts from it.
detector:
  model: svm
extractor:
  model: runs/rams-spans/model
  epochs: 2
  batch_size: 2
  window: 320
