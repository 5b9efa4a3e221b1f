# Ren et al., Figure 6: the baseline and each setting on a share of the training documents.
extends: settings
tune:
  grid:
    data.fraction: [0.1, 0.2, 0.5, 1.0]
  compare: [data.fraction, extractor.demonstrations]
