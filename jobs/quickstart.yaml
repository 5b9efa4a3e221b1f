# Raw text to whole events, on a small encoder and the bundled sample: a few minutes on a laptop.
data:
  corpus: sample
detector:
  method: triggers
  model: deepset/tinyroberta-squad2
  epochs: 3
  learning_rate: 1.0e-4
extractor:
  model: deepset/tinyroberta-squad2
  epochs: 4
  batch_size: 4
tune:
  grid:
    extractor.learning_rate: [5.0e-5, 1.0e-4]
