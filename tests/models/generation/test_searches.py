"""Each search on BART, against transformers or against its definition."""

from functools import partial

import pytest
import torch
from torch.nn.functional import cosine_similarity
from torch.overrides import TorchFunctionMode
from transformers import AutoTokenizer, BartForConditionalGeneration, GenerationConfig

from docevent.models.generation import beam, sequences
from docevent.models.generation.bart import BartDecoder
from docevent.models.generation.beam import beam_search
from docevent.models.generation.contrastive import contrastive_search
from docevent.models.generation.decoder import Rules
from docevent.models.generation.greedy import greedy
from docevent.models.generation.sampling import sample, top_k, top_p

START, FIRST, PAD, END = 2, 0, 1, 2
RULES = Rules(END, max_length=24, min_length=4, first=FIRST)
HF_RULES = {"min_new_tokens": 4, "forced_bos_token_id": FIRST, "forced_eos_token_id": END}


@pytest.fixture(autouse=True)
def _no_gradients():
    with torch.no_grad():
        yield


class Case:
    def __init__(self, name, texts):
        self.bart = BartForConditionalGeneration.from_pretrained(name)
        self.batch = AutoTokenizer.from_pretrained(name)(texts, padding=True, return_tensors="pt")
        self.bart.generation_config = GenerationConfig(
            decoder_start_token_id=START, eos_token_id=END, pad_token_id=PAD, max_new_tokens=24
        )

    def decoder(self, width, copies=1):
        states = self.bart.model.encoder(**self.batch).last_hidden_state
        return BartDecoder(
            self.bart, [(states, self.batch.attention_mask.bool())], width, 25, copies
        )

    def generate(self, **options):
        rows = self.bart.generate(**self.batch, **options)[:, 1:].tolist()
        return [row[: row.index(END)] if END in row else row for row in rows]

    def forward(self, document, tokens):
        """The next token's probabilities and each position's state, with no cache."""
        inputs = {key: value[document, None] for key, value in self.batch.items()}
        ids = torch.tensor([[START, *tokens]])
        output = self.bart(**inputs, decoder_input_ids=ids, output_hidden_states=True)
        logits = RULES.apply(output.logits[:, -1].clone(), len(tokens))
        return logits[0].softmax(-1), output.decoder_hidden_states[-1][0]


@pytest.fixture(scope="module")
def tiny(tiny_bart, sample):
    return Case(tiny_bart, [document.text for document in sample["dev"][:6]])


@pytest.fixture(scope="module", params=["tiny", "real"])
def case(request, tiny, sample):
    texts = [sample["dev"][0].text, "Dockers in Genoa walked out on Monday."]
    return tiny if request.param == "tiny" else Case("facebook/bart-large-cnn", texts)


def test_greedy_search_gives_transformers_tokens(case):
    assert [each.tokens for each in greedy(case.decoder(1), END, 24)] == case.generate()


@pytest.mark.parametrize("size", [3, 5, 10])
def test_beam_search_gives_transformers_tokens(case, size):
    expected = case.generate(
        num_beams=size, num_return_sequences=size, early_stopping=True, **HF_RULES
    )
    found = beam_search(case.decoder(size), RULES, size)
    assert [tokens for document in found for tokens in document] == expected


def frequencies(draw, probabilities, draws=20_000):
    logits = torch.tensor(probabilities).log().expand(draws, -1)
    tokens = draw(logits, torch.arange(1, draws + 1) / draws)
    return (tokens.bincount(minlength=len(probabilities)) / draws).tolist()


@pytest.mark.parametrize(
    ("draw", "expected"),
    [
        (partial(top_k, k=2), [0, 5 / 8, 0, 3 / 8]),
        (partial(top_k, k=640), [0.05, 0.5, 0.15, 0.3]),
        (partial(top_p, p=0.79), [0, 5 / 8, 0, 3 / 8]),
        (partial(top_p, p=0.81), [0, 50 / 95, 15 / 95, 30 / 95]),
        (partial(top_p, p=0.01), [0, 1, 0, 0]),
    ],
)
def test_a_sampler_draws_from_its_set_in_proportion(draw, expected):
    found = frequencies(draw, [0.05, 0.5, 0.15, 0.3])
    assert found == pytest.approx(expected, abs=0.001)
    assert [share == 0 for share in found] == [share == 0 for share in expected]


def test_each_sampled_token_is_among_the_k_likeliest_after_its_own_past(tiny):
    found = sample(tiny.decoder(3), RULES, 3, list("abcdef"), partial(top_k, k=3))
    assert len({len(tokens) for document in found for tokens in document}) > 3  # rows were dropped
    ranks = set()
    for document, own in enumerate(found):
        for tokens in own:
            assert tokens[0] == FIRST
            assert RULES.min_length <= len(tokens) < RULES.max_length
            for position, token in enumerate([*tokens, END]):
                probabilities, _ = tiny.forward(document, tokens[:position])
                ranks.add(int((probabilities > probabilities[token]).sum()))
    assert ranks == {0, 1, 2}


def test_contrastive_search_follows_equation_5_of_su_et_al(tiny):
    def search(document, branch):
        tokens = [FIRST, int(tiny.forward(document, [FIRST])[0].topk(3).indices[branch])]
        while tokens[-1] != END:
            probabilities, _ = tiny.forward(document, tokens)
            scores = {}
            for token in probabilities.topk(4).indices.tolist():
                states = tiny.forward(document, [*tokens, token])[1]
                penalty = cosine_similarity(states[-1:], states[:-1]).max()
                if probabilities[token]:
                    scores[token] = 0.4 * probabilities[token] - 0.6 * penalty
            tokens.append(max(scores, key=scores.get))
        return tokens[:-1]

    found = contrastive_search(tiny.decoder(3, 4), RULES, count=3, k=4, alpha=0.6)
    assert found[:2] == [[search(document, branch) for branch in range(3)] for document in (0, 1)]


class Waits(TorchFunctionMode):
    """Counts the calls that make a GPU and its host wait for each other."""

    names = frozenset({"tolist", "item", "nonzero", "unique", "tensor", "new_tensor", "__bool__"})
    count = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.count += function.__name__ in self.names
        return function(*args, **kwargs or {})


@pytest.mark.parametrize(
    ("search", "shape"),
    [
        (partial(greedy, end=END, max_length=24), [1]),
        (partial(beam_search, rules=RULES, size=3), [3]),
        (partial(sample, rules=RULES, count=3, seeds="abcdef", draw=partial(top_p, p=0.9)), [3]),
        (partial(contrastive_search, rules=RULES, count=3, k=4, alpha=0.6), [3, 4]),
    ],
)
def test_a_gpus_patience_gives_the_same_tokens_with_few_waits(tiny, search, shape, monkeypatch):
    def run():
        decoder = tiny.decoder(*shape)
        with Waits() as waits:
            return [getattr(each, "tokens", each) for each in search(decoder)], waits.count

    eager, many = run()
    for module in (sequences, beam):
        monkeypatch.setattr(module, "patience", lambda _: 8)
    patient, few = run()
    assert patient == eager
    assert few <= 24 // 8 + 2 < many  # a look every 8 steps, and the start and the end
