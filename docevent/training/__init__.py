"""The one training loop. It knows torch.distributed, but neither Ray nor any one model."""
