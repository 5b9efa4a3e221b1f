# `extract` on a large encoder. It needs a GPU. Give it data.train.
detector:
  method: triggers
  model: deepset/roberta-large-squad2
  epochs: 6
  learning_rate: 2.0e-5
  frozen: 0.0
extractor:
  model: deepset/roberta-large-squad2
  epochs: 6
  learning_rate: 2.0e-5
  frozen: 0.0
