# The linear SVM of Vidaković et al. Give it data.train.
detector:
  model: svm
  ngrams: 3
  min_df: 3
  max_df: 0.9
  sublinear: false
  focus: 0.0
  embedder: null
  balanced: false
  c: 1.0
