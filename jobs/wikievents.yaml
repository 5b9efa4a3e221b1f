# Ren et al. (2023) on WikiEvents: Setting 3 on T5-base, in the paper's exact form. It needs GPUs.
data:
  corpus: wikievents
extractor:
  method: t5
  model: google-t5/t5-base
  cache: false
  decoding: free
  k: 5
  demonstration_length: 200
  target_length: 512
  epochs: 20
  batch_size: 16
  micro_batch_size: 4
