# Vidaković et al. on DocEE: RoBERTa with titles. It needs a GPU.
data:
  corpus: docee
  format: docee
detector:
  model: FacebookAI/roberta-base
  truncate: true
