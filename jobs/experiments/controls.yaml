# Ren et al., Figure 4: Settings 1 and 2 against demonstrations that were not retrieved.
tune:
  grid:
    extractor.demonstrations:
      [none, foreign-documents, random-documents, context, random-words, random-labels, schema]
  compare: [extractor.demonstrations]
