# `muc4` on a large encoder. It needs a GPU. Run rams-spans-large first.
detector:
  model: svm
extractor:
  model: runs/rams-spans-large/model
  epochs: 6
  learning_rate: 2.0e-5
  frozen: 0.0
  batch_size: 4
