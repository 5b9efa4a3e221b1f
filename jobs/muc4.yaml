# Raw text to events that have no trigger, on MUC-4. Give it the corpus as records, in data.train.
# Run rams-spans first: the extractor starts from it.
detector:
  model: svm
extractor:
  model: runs/rams-spans/model
  window: 320
  epochs: 2
  batch_size: 4
  learning_rate: 8.0e-5
