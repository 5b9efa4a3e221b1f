# Setting 3 on a small T5 and the bundled sample: a few minutes on a laptop.
data:
  corpus: sample
extractor:
  model: google/flan-t5-small
  k: 5
  epochs: 3
  batch_size: 8
  learning_rate: 1.0e-3
  dropout: 0.0
tune:
  grid:
    seed: [42, 66]
    extractor.learning_rate: [5.0e-4, 1.0e-3]
