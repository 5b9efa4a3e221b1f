"""Setting 3: pseudo demonstrations from the event semantic region."""

import torch
from torch import Tensor

_TINY = 1e-6


def mean_pool(states: Tensor, mask: Tensor) -> Tensor:
    """The mean of [b, positions, d] over the positions that `mask` marks."""
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)


def gaussian_sampling(h_e: Tensor, h_x: Tensor, h_d: Tensor, epsilon: Tensor | float) -> Tensor:
    """Algorithm 1, in the paper's names. An `epsilon` of 0 gives the mean of each region.

    The pooled schema `h_e` and document `h_x` are [b, 1, d]. The pooled demonstrations `h_d`, the
    noise and the result are [b, k, d].
    """
    b = h_x - h_e
    least, most = b.abs().amin(-1, keepdim=True), b.abs().amax(-1, keepdim=True)
    W_r = (b.abs() - least) / (most - least).clamp(min=_TINY)
    r = (h_x - h_d).norm(dim=-1, keepdim=True)
    R = b.norm(dim=-1, keepdim=True)
    ratio = torch.where(R > _TINY, r / R.clamp(min=_TINY), 0.0)  # at R = 0 the region is a point
    omega = 1 - ratio / 2 + epsilon * W_r
    return h_e + omega * b


def pseudo_demonstrations(
    states: Tensor, mask: Tensor, schema_lengths: Tensor, h_d: Tensor, noise: bool
) -> Tensor:
    """Algorithm 1 for a batch of encoded `schema [SEP] document </s>`."""
    positions = torch.arange(mask.shape[1], device=mask.device)
    is_schema = positions < schema_lengths[:, None]
    is_document = (positions > schema_lengths[:, None]) & (
        positions < mask.sum(1, keepdim=True) - 1
    )
    h_e, h_x = mean_pool(states, is_schema)[:, None], mean_pool(states, is_document)[:, None]
    return gaussian_sampling(h_e, h_x, h_d, torch.randn_like(h_d) if noise else 0.0)
