# `rams-spans` on a large encoder. It needs a GPU.
data:
  corpus: rams
extractor:
  model: deepset/roberta-large-squad2
  epochs: 6
  learning_rate: 2.0e-5
  frozen: 0.0
