# Vidaković et al., Table 3: no summaries, and those of each decoder.
tune:
  arms:
    no AUG: {augment: null}
    AUG-3B: {augment: {decoding: beam, beams: 3}}
    AUG-5B: {augment: {decoding: beam, beams: 5}}
    AUG-10B: {augment: {decoding: beam, beams: 10}}
    AUG-K: {augment: {decoding: top-k}}
    AUG-P: {augment: {decoding: top-p}}
    AUG-C: {augment: {decoding: contrastive}}
