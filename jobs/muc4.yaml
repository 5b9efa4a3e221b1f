# Raw text to events with no triggers, on MUC-4. Give it the corpus as records, in data.train.
detector:
  model: svm
extractor:
  epochs: 2
  batch_size: 2
  window: 320
