# What Vidaković et al. leave open: whether summaries help an encoder too.
tune:
  arms:
    no AUG: {augment: null}
    AUG-K: {augment: {decoding: top-k}}
