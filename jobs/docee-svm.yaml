# Vidaković et al. on DocEE: the SVM with titles, in 5 folds.
extends: detect-svm
data:
  corpus: docee
  format: docee
detector:
  folds: 5
