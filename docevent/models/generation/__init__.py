"""Token-by-token generation for encoder-decoder models."""
