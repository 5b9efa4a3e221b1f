# Shrinks `rams` or `wikievents` to about ten minutes a trial on one core, with one seed and rate.
extractor:
  model: google-t5/t5-small
  cache: null
  k: 5
  input_length: 80
  demonstration_length: 48
  target_length: 64
  epochs: 1
  micro_batch_size: null
  learning_rate: 1.0e-3
  dropout: 0.0
tune:
  grid:
    seed: [42]
    extractor.learning_rate: [1.0e-3]
