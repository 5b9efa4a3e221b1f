# Ren et al. (2023) on RAMS: Setting 3 on T5-base, in the paper's exact form. It needs GPUs.
data:
  corpus: rams
extractor:
  method: t5
  model: google-t5/t5-base
  cache: false
  decoding: free
  k: 20
  demonstration_length: 150
  target_length: 64
  epochs: 50
  batch_size: 16
  micro_batch_size: 4
