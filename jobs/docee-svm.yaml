# Vidaković et al. on DocEE: the SVM with titles and top-k summaries, in 5 folds. BART needs a GPU.
data:
  corpus: docee
  format: docee
augment:
  decoding: top-k
  below: 500
detector:
  model: svm
  folds: 5
  ngrams: 3
  min_df: 3
  max_df: 0.9
  sublinear: false
  focus: 0.0
  embedder: null
  balanced: false
  c: 1.0
