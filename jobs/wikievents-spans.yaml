# The span extractor on WikiEvents, with gold triggers. Run rams-spans first: this starts from it.
data:
  corpus: wikievents
extractor:
  model: runs/rams-spans/model
  context: 24
