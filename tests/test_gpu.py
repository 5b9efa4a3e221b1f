from dataclasses import replace

import pytest
import torch

from docevent.models.devices import map_by_length
from docevent.models.summarizer import Summarizer
from docevent.ontology import Corpus, infer_ontology
from docevent.settings import AugmentSettings, SpanSettings, TriggerSettings
from tests.making import fit_here, fit_selector

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@torch.no_grad()
def test_prediction_halves_a_batch_that_does_not_fit():
    def doubled(batch):
        if len(batch) > 3:
            raise torch.OutOfMemoryError
        return [2 * item for item in batch]

    assert map_by_length(doubled, range(10), lambda _: 1, tokens=100) == list(range(0, 20, 2))


@needs_gpu
@torch.no_grad()
def test_prediction_goes_on_after_the_gpu_really_runs_out():
    third = torch.cuda.mem_get_info()[0] // 3

    def greedy_for_memory(batch):
        return [len(torch.empty(len(batch), third, dtype=torch.uint8, device="cuda"))] * len(batch)

    assert max(map_by_length(greedy_for_memory, range(8), lambda _: 1, tokens=8)) <= 2


@needs_gpu
@pytest.mark.parametrize("recompute", [False, True])
def test_the_extractor_trains_on_a_gpu_in_micro_batches(prepare, recompute):
    settings, data = prepare(precision="fast", epochs=4, learning_rate=1e-2, micro_batch_size=2)
    learner, losses = fit_here(replace(settings, recompute=recompute), data)
    assert learner.network.t5.device.type == "cuda"
    assert losses[-1] < losses[0] / 2


@needs_gpu
@pytest.mark.parametrize("decoding", ["beam", "top-k", "top-p", "contrastive"])
def test_each_decoder_writes_three_summaries_on_a_gpu(tiny_bart, sample, decoding):
    summarize = Summarizer(AugmentSettings(model=tiny_bart, decoding=decoding, seed=0))
    found = summarize([document.text for document in sample["dev"][:4]])
    assert [len(set(summaries)) for summaries in found] == [3] * 4


@needs_gpu
@pytest.mark.parametrize("kind", [TriggerSettings, SpanSettings])
def test_a_span_selector_trains_on_a_gpu(tiny_encoder, sample, kind):
    corpus = Corpus(infer_ontology(sample["train"]), sample["train"][:8])
    settings = kind(model=tiny_encoder, epochs=30, batch_size=8, learning_rate=1e-3, recompute=True)
    learner, losses = fit_selector(settings, corpus, corpus)
    assert learner.network.encoder.device.type == "cuda"
    assert losses[-1] < losses[0] / 2
