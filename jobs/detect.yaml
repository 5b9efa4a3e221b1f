# The recommended classifier: a linear SVM on TF-IDF joined with S-BERT. Give it data.train.
detector:
  model: svm
