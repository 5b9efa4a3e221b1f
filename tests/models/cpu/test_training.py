import pytest
import torch
from torch.nn import functional

from docevent.models.cpu.training import QuickKernels


def test_dropout_drops_its_share_keeps_the_mean_and_follows_torchs_seed():
    def dropped(seed):
        torch.manual_seed(seed)
        with QuickKernels():
            return torch.nn.Dropout(0.1)(torch.ones(100_001))

    assert dropped(0).unique().tolist() == pytest.approx([0, 1 / 0.9])
    assert float((dropped(0) == 0).float().mean()) == pytest.approx(0.1, abs=0.003)
    assert torch.equal(dropped(0), dropped(0))
    assert not torch.equal(dropped(0), dropped(1))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"is_causal": True},
        {"attn_mask": torch.tensor([[True, True, False]])},
        {"attn_mask": torch.tensor([[0.5, -torch.inf, 2.0]]), "scale": 1.0},
    ],
)
def test_attention_has_the_values_and_gradients_of_pytorchs(options):
    torch.manual_seed(0)
    inputs = torch.randn(3, 2, 4, 3, 8, requires_grad=True)

    def attended(**more):
        result = functional.scaled_dot_product_attention(*inputs, **options, **more)
        return result, *torch.autograd.grad(result.square().sum(), inputs)

    expected = attended()
    with QuickKernels():
        found = attended(dropout_p=1e-9)  # which takes the plain products, and drops nothing
    torch.testing.assert_close(found, expected)
