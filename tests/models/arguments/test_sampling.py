import pytest
import torch

from docevent.models.arguments.sampling import gaussian_sampling, pseudo_demonstrations


def vectors(*rows):
    return torch.tensor([rows], dtype=torch.float32, requires_grad=True)


def test_algorithm_1_by_hand():
    # b = (0, 3, 4), so R = 5 and W = (0, 0.75, 1). r is 2 and 0, so mu is 0.8 and 1.
    h_e, h_x, h_d = vectors([1, 1, 1]), vectors([1, 4, 5]), vectors([3, 4, 5], [1, 4, 5])
    torch.testing.assert_close(
        gaussian_sampling(h_e, h_x, h_d, 0.0), vectors([1, 3.4, 4.2], [1, 4, 5])
    )
    noisy = gaussian_sampling(h_e, h_x, h_d, vectors([1, 1, 1], [2, 0, -1]))
    torch.testing.assert_close(noisy, vectors([1, 5.65, 8.2], [1, 4, 1]))


@pytest.mark.parametrize("document", [[1, 1], [3, 3]], ids=["R is 0", "b is constant"])
def test_degenerate_regions_give_finite_values_and_gradients(document):
    inputs = vectors([1, 1]), vectors(document), vectors([5, 0])
    result = gaussian_sampling(*inputs, 1.0)
    result.sum().backward()
    assert result.isfinite().all()
    assert all(tensor.grad.abs().max() < 100 for tensor in inputs)


def test_pooling_ignores_the_separator_the_end_and_padding():
    junk = [99, 99, 99]
    states = vectors([0, 0, 0], [2, 2, 2], junk, [1, 3, 5], [1, 5, 5], junk, junk)
    mask = torch.tensor([[True] * 6 + [False]])
    result = pseudo_demonstrations(states, mask, torch.tensor([2]), vectors([3, 4, 5]), noise=False)
    torch.testing.assert_close(result, vectors([1, 3.4, 4.2]))
