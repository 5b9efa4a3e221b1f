# The span extractor on RAMS, with gold triggers.
data:
  corpus: rams
extractor:
  epochs: 3
  context: 48
