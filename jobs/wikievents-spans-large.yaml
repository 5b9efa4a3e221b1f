# `wikievents-spans` on a large encoder. It needs a GPU. Run rams-spans-large first.
data:
  corpus: wikievents
extractor:
  model: runs/rams-spans-large/model
  epochs: 6
  learning_rate: 2.0e-5
  frozen: 0.0
