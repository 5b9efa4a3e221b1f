# Ren et al., Figure 5: Setting 3 by its number of demonstrations.
tune:
  grid:
    extractor.k: [1, 5, 10, 20]
  compare: [extractor.k]
