# Ren et al., Tables 1 and 2: the T5 baseline, and Settings 1, 2 and 3.
tune:
  grid:
    extractor.demonstrations: [none, context, schema, hybrid]
  compare: [extractor.demonstrations]
