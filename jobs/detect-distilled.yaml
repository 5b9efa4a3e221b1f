# `detect-roberta` at a laptop's size. Give it data.train.
extends: detect-roberta
detector:
  model: distilbert/distilroberta-base
  window: 64
  epochs: 3
  batch_size: 16
  micro_batch_size: 16
  learning_rate: 5.0e-5
  schedule: linear
  warmup: 0.1
