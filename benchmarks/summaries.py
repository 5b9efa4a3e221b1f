"""Three summaries of each article, against transformers' `generate`.

    python benchmarks/summaries.py ARTICLES

ARTICLES is a file of records. Quality is the summaries' mean log-probability a token under the
fp32 model: it should be the same on both sides.
"""

import argparse
import time
from statistics import fmean

import torch
from transformers import BartForConditionalGeneration, GenerationConfig

import docevent
from docevent.models.devices import default_device
from docevent.models.summarizer import Summarizer, load_tokenizer
from docevent.records import titled_text
from docevent.settings import AugmentSettings

DEFAULTS = AugmentSettings()
# What `generate` needs for each decoder. Contrastive search has left transformers.
PEER = {
    "beam": {"num_beams": DEFAULTS.beams, "early_stopping": True, "length_penalty": 1.0},
    "top-k": {"do_sample": True, "top_k": DEFAULTS.top_k},
    "top-p": {"do_sample": True, "top_k": 0, "top_p": DEFAULTS.top_p},
    "contrastive": None,
}


class Transformers:
    """The model as transformers loads it, on batches of like length."""

    def __init__(self, batch_size: int) -> None:
        self.tokenizer, self.batch_size = load_tokenizer(DEFAULTS), batch_size
        self.bart = BartForConditionalGeneration.from_pretrained(DEFAULTS.model)
        self.bart.to(default_device())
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

    def summarize(self, texts: list[str], options: dict) -> list[list[str]]:
        count, found = DEFAULTS.summaries, []
        options = options | {"num_return_sequences": count}
        for start in range(0, len(texts), self.batch_size):
            ids = self.bart.generate(
                **self._encode(texts[start : start + self.batch_size]), **options
            )
            found += self.tokenizer.batch_decode(ids, skip_special_tokens=True)
        return [found[start : start + count] for start in range(0, len(found), count)]

    @torch.no_grad()
    def quality(self, texts: list[str], summaries: list[list[str]]) -> str:
        likelihoods, lengths = [], []
        for text, own in zip(texts, summaries, strict=True):
            states = self.bart.model.encoder(**self._encode([text]))
            for summary in own:
                labels = self._encode([summary.strip()]).input_ids
                likelihoods.append(-self.bart(encoder_outputs=states, labels=labels).loss.item())
                lengths.append(labels.shape[1])
        return f"{fmean(likelihoods):.2f} over {fmean(lengths):.0f} tokens"

    def _encode(self, texts: list[str]):
        options = {"truncation": True, "max_length": DEFAULTS.input_length, "padding": True}
        return self.tokenizer(texts, return_tensors="pt", **options).to(self.bart.device)


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles")
    parser.add_argument("--count", type=int, default=16, help="articles that both sides summarize")
    parser.add_argument("--peer-batch", type=int, default=4, help="articles in transformers' batch")
    parser.add_argument("--decoding", nargs="*", choices=PEER, default=list(PEER))
    arguments = parser.parse_args()

    peer = Transformers(arguments.peer_batch)
    texts = [titled_text(document) for document in docevent.read(arguments.articles)]
    texts = sorted(texts[: arguments.count], key=lambda text: len(peer.tokenizer.tokenize(text)))
    tokens = fmean(peer._encode([text]).input_ids.shape[1] for text in texts)
    print(f"{len(texts)} articles of {tokens:.0f} tokens, on {peer.bart.device}", flush=True)
    torch.manual_seed(0)
    peer.summarize(texts[:1], PEER["top-k"])  # to warm up
    for decoding in arguments.decoding:
        summarize = Summarizer(AugmentSettings(decoding=decoding, seed=0))
        ours, summaries = timed(summarize, texts)
        line = (
            f"{decoding}: {ours / len(texts):.2f} s an article ({peer.quality(texts, summaries)})"
        )
        if options := PEER[decoding]:
            theirs, summaries = timed(peer.summarize, texts, options)
            line += f" against {theirs / len(texts):.2f} ({peer.quality(texts, summaries)})"
            line += f", {theirs / ours:.1f}x"
        print(line, flush=True)


if __name__ == "__main__":
    main()
