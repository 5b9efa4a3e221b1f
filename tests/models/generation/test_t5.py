import pytest
import torch
from transformers import AutoTokenizer
from transformers.modeling_outputs import BaseModelOutput

from docevent.models.arguments.network import load_t5
from docevent.models.generation.greedy import greedy
from docevent.models.generation.t5 import T5Decoder

TEXTS = [
    "translate English to German: The dockers walked out on Monday, and the port stood still.",
    "translate English to French: Good morning.",
    "translate English to German: Rain.",
]


@torch.no_grad()
def test_bf16_gives_nearly_the_states_of_fp32(tiny_t5):
    t5 = load_t5(tiny_t5, dropout=0.0)
    memory, mask = (
        torch.linspace(-1, 1, 192).view(2, 3, 32),
        torch.tensor([[1, 1, 1], [1, 1, 0]]).bool(),
    )

    def two_steps():
        decoder = T5Decoder(t5, memory, mask, 2)
        decoder.step(decoder.start_tokens)
        return decoder.step(torch.tensor([5, 6])).float()

    with torch.autocast("cpu", torch.bfloat16):
        halved = two_steps()
    torch.testing.assert_close(halved, two_steps(), atol=0.02, rtol=0)


@pytest.mark.parametrize("name", ["google-t5/t5-small", "google/flan-t5-small"])
@torch.no_grad()
def test_greedy_search_gives_transformers_tokens_and_probabilities(name):
    t5 = load_t5(name, dropout=0.0)
    batch = AutoTokenizer.from_pretrained(name)(TEXTS, padding=True, return_tensors="pt")
    memory, mask = t5.encoder(**batch).last_hidden_state, batch.attention_mask
    expected = t5.generate(
        encoder_outputs=BaseModelOutput(memory),
        attention_mask=mask,
        max_new_tokens=12,
        output_logits=True,
        return_dict_in_generate=True,
    )
    results = greedy(T5Decoder(t5, memory, mask.bool(), 12), end=1, max_length=12)

    assert len({len(result.tokens) for result in results}) > 1  # so rows were dropped on the way
    probabilities = torch.stack(expected.logits, dim=1).softmax(-1).amax(-1)
    for result, row, best in zip(results, expected.sequences.tolist(), probabilities, strict=True):
        assert result.tokens == [token for token in row if token > 1]
        assert result.probabilities == pytest.approx(best[: len(result.tokens)].tolist(), abs=1e-4)
