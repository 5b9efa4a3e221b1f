# Vidaković et al. on DocEE: RoBERTa with titles. It needs a GPU.
extends: detect-roberta
data:
  corpus: docee
  format: docee
