"""Faster forms of the models' layers, for processors. A GPU runs transformers' own."""
