# Setting 3 on RAMS at a laptop's size: about an hour on 2 cores.
data:
  corpus: rams
extractor:
  method: t5
  model: google-t5/t5-small
  input_length: 112
  target_length: 64
  epochs: 3
  batch_size: 16
  learning_rate: 1.0e-3
  dropout: 0.0
tune:
  grid:
    extractor.learning_rate: [3.0e-4, 1.0e-3]
