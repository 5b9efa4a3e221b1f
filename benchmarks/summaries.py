"""Three summaries of each article. Quality is their mean log-probability in the fp32 model."""

from functools import partial
from statistics import fmean, stdev

import torch
from transformers import BartForConditionalGeneration, GenerationConfig

from benchmarks.measuring import DEVICE, ON_CPU, compare
from benchmarks.peers.ctranslate import TYPES, CTranslate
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


class Peers:
    def __init__(self):
        self.tokenizer = load_tokenizer(DEFAULTS)
        self.ctranslate = CTranslate(DEFAULTS.model, DEFAULTS.model)
        self.bart = BartForConditionalGeneration.from_pretrained(DEFAULTS.model).to(DEVICE)
        config = self.bart.config
        # Else the model's own defaults would stay on.
        self.bart.generation_config = GenerationConfig(
            decoder_start_token_id=config.decoder_start_token_id,
            forced_bos_token_id=config.bos_token_id,
            forced_eos_token_id=config.eos_token_id,
            eos_token_id=config.eos_token_id,
            pad_token_id=config.pad_token_id,
            min_new_tokens=DEFAULTS.min_length,
            max_new_tokens=DEFAULTS.max_length,
        )

    def by_transformers(self, options, texts):
        count, found = DEFAULTS.summaries, []
        for start in range(0, len(texts), BATCH):
            batch = self._encode(texts[start : start + BATCH])
            ids = self.bart.generate(**batch, num_return_sequences=count, **options)
            found += self.tokenizer.batch_decode(ids, skip_special_tokens=True)
        return [found[start : start + count] for start in range(0, len(found), count)]

    def by_ctranslate(self, kind, options, texts):
        found = self.ctranslate(
            kind,
            [self._encode([text]).input_ids[0].tolist() for text in texts],
            num_hypotheses=DEFAULTS.summaries,
            min_decoding_length=DEFAULTS.min_length,
            max_decoding_length=DEFAULTS.max_length,
            first=self.bart.config.bos_token_id,
            **options,
        )
        return [self.tokenizer.batch_decode(each, skip_special_tokens=True) for each in found]

    @torch.no_grad()
    def quality(self, memories, summaries):
        likelihoods, lengths = [], []
        for memory, own in zip(memories, summaries, strict=True):
            for summary in own:
                labels = self._encode([summary.strip()]).input_ids
                likelihoods.append(-self.bart(encoder_outputs=memory, labels=labels).loss.item())
                lengths.append(labels.shape[1])
        error = stdev(likelihoods) / len(likelihoods) ** 0.5
        return f"{fmean(likelihoods):.2f} ± {error:.2f} over {fmean(lengths):.0f} tokens"

    @torch.no_grad()
    def memory(self, text):
        return self.bart.model.encoder(**self._encode([text]))

    def _encode(self, texts):
        options = {"truncation": True, "max_length": DEFAULTS.input_length, "padding": True}
        return self.tokenizer(texts, return_tensors="pt", **options).to(DEVICE)


def run(inputs):
    torch.manual_seed(0)
    peers = Peers()
    texts = sorted(map(titled_text, inputs.documents("casie", ARTICLES)), key=len)
    memories = list(map(peers.memory, texts))
    tokens = fmean(memory.last_hidden_state.shape[1] for memory in memories)
    for decoding, options in PEERS.items():
        sides = {"docevent": Summarizer(AugmentSettings(decoding=decoding, seed=0))}
        if options:
            for kind in TYPES:
                sides[f"CTranslate2 {kind}"] = partial(peers.by_ctranslate, kind, options[1])
            sides["transformers fp32"] = partial(peers.by_transformers, options[0])
        title = f"Summaries by {decoding}, articles of {tokens:.0f} tokens"
        compare(title, texts, sides, partial(peers.quality, memories))
