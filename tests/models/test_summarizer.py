import pytest
import torch

from docevent import UserError
from docevent.models.summarizer import Summarizer
from docevent.settings import AugmentSettings

DECODERS = ["beam", "top-k", "top-p", "contrastive"]


@pytest.fixture
def summarizer(tiny_bart):
    small = {"model": tiny_bart, "min_length": 5, "max_length": 30, "seed": 1}
    return lambda **options: Summarizer(AugmentSettings(**small | options))


@pytest.fixture
def texts(sample):
    return [document.text for document in sample["dev"][:8]]


@pytest.mark.parametrize("decoding", DECODERS)
def test_three_distinct_summaries_depend_on_neither_batch_nor_threads(summarizer, texts, decoding):
    summarize = summarizer(decoding=decoding)
    together = summarize(texts)
    assert [len(set(summaries)) for summaries in together] == [3] * 8
    assert len({summaries[0] for summaries in together}) == 8
    threads = torch.get_num_threads()
    try:
        torch.set_num_threads(1)
        assert [summarize([text])[0] for text in texts] == together
    finally:
        torch.set_num_threads(threads)


def test_another_seed_draws_other_summaries(summarizer, texts):
    one, other = (summarizer(seed=seed)(texts[:1])[0] for seed in (1, 2))
    assert not set(one) & set(other)


def test_a_sampler_that_can_only_repeat_itself_gives_one_summary(summarizer, texts):
    assert len(summarizer(top_k=1)(texts[:1])[0]) == 1


def test_a_text_past_the_models_limit_is_read_up_to_it(summarizer, texts):
    long = " ".join(texts * 10)
    one, other = summarizer()([long, f"{long} And more."])
    assert one == other != []


def test_a_model_that_cannot_do_the_work_is_refused(summarizer, tiny_t5):
    with pytest.raises(UserError, match="must be a BART"):
        summarizer(model=tiny_t5)
    with pytest.raises(UserError, match="holds 1,024 tokens"):
        summarizer(input_length=2000)
