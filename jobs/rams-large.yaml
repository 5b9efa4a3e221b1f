# `rams` on T5-large, with the paper's settings for that size.
extends: rams
extractor:
  model: google-t5/t5-large
  demonstration_length: 100
  batch_size: 8
  micro_batch_size: 2
