"""Abstractive summaries by BART (Vidaković et al., section 3.5)."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from transformers import AutoConfig, AutoTokenizer, BartForConditionalGeneration

from docevent.errors import UserError
from docevent.models.devices import default_device, map_by_length, pad_ids
from docevent.models.generation.bart import BartDecoder, Memory
from docevent.models.generation.beam import beam_search
from docevent.models.generation.contrastive import contrastive_search
from docevent.models.generation.decoder import Rules
from docevent.models.generation.sampling import sample, top_k, top_p
from docevent.models.precision import float_type, for_prediction
from docevent.models.pretrained import load_pretrained
from docevent.settings import AugmentSettings

_CACHE_ON_CPU = 3 * 2**30  # bytes of keys and values
_SHARE_OF_GPU = 0.4  # of its memory, for keys and values


class Summarizer:
    def __init__(self, settings: AugmentSettings) -> None:
        self._settings, self._tokenizer = settings, load_tokenizer(settings)
        load, device = BartForConditionalGeneration.from_pretrained, default_device()
        self._bart = load_pretrained(load, settings.model, dtype=torch.float32).to(device)
        for_prediction(self._bart, settings.precision)
        self._dtype = float_type(device, settings.precision)
        # Of the model's own generation defaults, only its first token applies.
        first = self._bart.generation_config.forced_bos_token_id
        end = self._bart.config.eos_token_id
        self._rules = Rules(end, settings.max_length, settings.min_length, first)

    def __call__(self, texts: Sequence[str]) -> list[list[str]]:
        """Each text's distinct summaries. There are too few only if a wider search fails too."""
        wanted = self._settings.summaries
        found = self._distinct(texts, wanted)
        short = [i for i, summaries in enumerate(found) if len(summaries) < wanted]
        for i, more in zip(
            short, self._distinct([texts[i] for i in short], 3 * wanted), strict=True
        ):
            found[i] = list(dict.fromkeys(found[i] + more))
        return [summaries[:wanted] for summaries in found]

    @torch.inference_mode()
    def _distinct(self, texts: Sequence[str], count: int) -> list[list[str]]:
        settings = self._settings
        width = max(settings.beams, count) if settings.decoding == "beam" else count
        encode = partial(self._tokenizer.encode, truncation=True, max_length=settings.input_length)
        found = map_by_length(
            partial(self._search, count=count, width=width),
            [encode(text) for text in texts],
            lambda ids: len(ids) + width * settings.max_length,
            self._cached_tokens(),
        )
        decode = partial(self._tokenizer.decode, skip_special_tokens=True)
        return [
            list(dict.fromkeys(filter(None, (decode(tokens).strip() for tokens in sequences))))
            for sequences in found
        ]

    def _search(self, batch: list[list[int]], count: int, width: int) -> list[list[list[int]]]:
        settings, rules = self._settings, self._rules
        copies = settings.candidates if settings.decoding == "contrastive" else 1
        decoder = BartDecoder(self._bart, self._encode(batch), width, rules.max_length + 1, copies)
        seeds = [f"{settings.seed}/{ids}" for ids in batch]
        match settings.decoding:
            case "beam":
                return beam_search(decoder, rules, width)
            case "top-k":
                return sample(decoder, rules, count, seeds, partial(top_k, k=settings.top_k))
            case "top-p":
                return sample(decoder, rules, count, seeds, partial(top_p, p=settings.top_p))
        return contrastive_search(decoder, rules, count, settings.candidates, settings.alpha)

    def _encode(self, batch: list[list[int]]) -> list[Memory]:
        encoder, device = self._bart.model.encoder, self._bart.device
        if device.type == "cpu":
            # Padding would change the last bits of a document's states, and int8 magnifies those.
            states = (encoder(torch.tensor([ids])).last_hidden_state for ids in batch)
            return [(each.to(self._dtype), None) for each in states]
        ids, mask = pad_ids(batch, device)
        return [(encoder(ids, attention_mask=mask).last_hidden_state, mask)]

    def _cached_tokens(self) -> int:
        """How many tokens' keys and values one batch may hold."""
        bart = self._bart
        each = 2 * bart.config.decoder_layers * bart.config.d_model * self._dtype.itemsize
        if bart.device.type == "cpu":
            return _CACHE_ON_CPU // each
        return int(
            _SHARE_OF_GPU * torch.cuda.get_device_properties(bart.device).total_memory / each
        )


def load_tokenizer(settings: AugmentSettings) -> Any:
    """The model's tokenizer, if the model can do what the settings ask."""
    config = load_pretrained(AutoConfig.from_pretrained, settings.model)
    if config.model_type != "bart":
        raise UserError(f"augment.model must be a BART; {settings.model!r} is {config.model_type}.")
    if max(settings.input_length, settings.max_length + 1) > config.max_position_embeddings:
        raise UserError(
            f"{settings.model!r} holds {config.max_position_embeddings:,} tokens. "
            "Lower augment.input_length or augment.max_length."
        )
    # Text that spells a special token stays text.
    return load_pretrained(AutoTokenizer.from_pretrained, settings.model, split_special_tokens=True)
