"""Three summaries of each article. Quality is their mean log-probability in the fp32 model."""

from functools import cache, partial
from itertools import batched
from statistics import fmean, stdev

import torch
from torch.nn.functional import cross_entropy
from transformers import BartForConditionalGeneration, GenerationConfig

from benchmarks.measuring import DEVICE, ON_CPU, compare_apart
from benchmarks.peers.ctranslate import TYPES, CTranslate, converted
from docevent.distributed.placement import Placement
from docevent.models.summarizer import Summarizer, load_tokenizer
from docevent.records import titled_text
from docevent.settings import AugmentSettings

DEFAULTS = AugmentSettings()
ARTICLES, BATCH = 8, 4 if ON_CPU else 64  # the batch is that of `generate`
# The options of `generate`, and of CTranslate2. Neither has contrastive search.
PEERS = {
    "beam": (
        {"num_beams": DEFAULTS.beams, "early_stopping": True, "length_penalty": 1.0},
        {"beam_size": DEFAULTS.beams},
    ),
    "top-k": (
        {"do_sample": True, "top_k": DEFAULTS.top_k},
        {"beam_size": 1, "sampling_topk": DEFAULTS.top_k},
    ),
    "top-p": (
        {"do_sample": True, "top_k": 0, "top_p": DEFAULTS.top_p},
        {"beam_size": 1, "sampling_topk": 0, "sampling_topp": DEFAULTS.top_p},
    ),
    "contrastive": None,
}


@cache
def _tokenizer():
    return load_tokenizer(DEFAULTS)


def _encode(texts):
    options = {"truncation": True, "max_length": DEFAULTS.input_length, "padding": True}
    return _tokenizer()(texts, return_tensors="pt", **options).to(DEVICE)


def _bart():
    return BartForConditionalGeneration.from_pretrained(DEFAULTS.model).to(DEVICE)


def by_transformers(options):
    bart, count = _bart(), DEFAULTS.summaries
    # Else the model's own defaults would stay on.
    bart.generation_config = GenerationConfig(
        decoder_start_token_id=bart.config.decoder_start_token_id,
        forced_bos_token_id=bart.config.bos_token_id,
        forced_eos_token_id=bart.config.eos_token_id,
        eos_token_id=bart.config.eos_token_id,
        pad_token_id=bart.config.pad_token_id,
        min_new_tokens=DEFAULTS.min_length,
        max_new_tokens=DEFAULTS.max_length,
    )

    def summarize(texts):
        found = []
        for batch in batched(texts, BATCH):
            ids = bart.generate(**_encode(list(batch)), num_return_sequences=count, **options)
            found += _tokenizer().batch_decode(ids, skip_special_tokens=True)
        return list(batched(found, count))

    return summarize


def by_ctranslate(folder, kind, options):
    translate = CTranslate(folder, kind)

    def summarize(texts):
        found = translate(
            [_encode([text]).input_ids[0].tolist() for text in texts],
            num_hypotheses=DEFAULTS.summaries,
            min_decoding_length=DEFAULTS.min_length,
            max_decoding_length=DEFAULTS.max_length,
            first=_tokenizer().bos_token_id,
            **options,
        )
        return [_tokenizer().batch_decode(each, skip_special_tokens=True) for each in found]

    return summarize


def _quality(bart, memories, summaries):
    likelihoods, lengths = [], []
    for memory, own in zip(memories, summaries, strict=True):
        labels = _encode([summary.strip() for summary in own])
        states = memory.expand(len(own), -1, -1)
        logits = bart(encoder_outputs=(states,), labels=labels.input_ids).logits
        each = -cross_entropy(logits.mT, labels.input_ids, reduction="none")
        real = labels.attention_mask
        likelihoods += ((each * real).sum(1) / real.sum(1)).tolist()
        lengths += real.sum(1).tolist()
    error = stdev(likelihoods) / len(likelihoods) ** 0.5
    return f"{fmean(likelihoods):.2f} ± {error:.2f} over {fmean(lengths):.0f} tokens"


@torch.no_grad()
def run(inputs):
    texts, bart = sorted(map(titled_text, inputs.documents("casie", ARTICLES)), key=len), _bart()
    memories = [bart.model.encoder(**_encode([text])).last_hidden_state for text in texts]
    tokens = fmean(memory.shape[1] for memory in memories)
    # docevent summarizes in workers that have this environment. It slows CTranslate2.
    environment = Placement(1, 1, not ON_CPU, 1).runtime_env.get("env_vars", {})
    with converted(DEFAULTS.model, DEFAULTS.model) as folder:
        for decoding, options in PEERS.items():
            sides = {"docevent": partial(Summarizer, AugmentSettings(decoding=decoding, seed=0))}
            if options:
                for kind in TYPES:
                    sides[f"CTranslate2 {kind}"] = partial(by_ctranslate, folder, kind, options[1])
                sides["transformers fp32"] = partial(by_transformers, options[0])
            title = f"Summaries by {decoding}, articles of {tokens:.0f} tokens"
            compare_apart(title, texts, sides, partial(_quality, bart, memories), environment)
