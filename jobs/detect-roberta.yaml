# The RoBERTa of Vidaković et al. It needs a GPU. Give it data.train.
detector:
  model: FacebookAI/roberta-base
  truncate: true
