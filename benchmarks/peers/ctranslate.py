import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

import ctranslate2
import torch
from transformers import AutoConfig, AutoTokenizer

from benchmarks.measuring import DEVICE, ON_CPU

TYPES = ("int8", "float32") if ON_CPU else ("int8_bfloat16", "bfloat16")
_TOKENS_IN_A_BATCH = 8192 if ON_CPU else 131_072


@contextmanager
def converted(model, tokenizer):
    """A folder that holds the model in CTranslate2's format."""

    class Converter(ctranslate2.converters.TransformersConverter):
        def load_tokenizer(self, *_, **__):
            # The converter would give docevent's added tokens names that T5 already has.
            loaded = AutoTokenizer.from_pretrained(tokenizer)
            size = AutoConfig.from_pretrained(model).vocab_size
            loaded.add_tokens([f"<added {number}>" for number in range(len(loaded), size)])
            return loaded

    with tempfile.TemporaryDirectory() as folder:
        Converter(str(model)).convert(folder, force=True)
        yield folder


class CTranslate:
    """CTranslate2 from token ids to token ids."""

    def __init__(self, folder, kind):
        self._tokens = json.loads(Path(folder, "shared_vocabulary.json").read_text())
        options = {"device": DEVICE.type, "intra_threads": torch.get_num_threads()}
        self._translator = ctranslate2.Translator(folder, compute_type=kind, **options)
        self._ids = {token: number for number, token in enumerate(self._tokens)}
        assert len(self._ids) == len(self._tokens)

    def __call__(self, inputs, first=None, **options):
        results = self._translator.translate_batch(
            [[self._tokens[number] for number in ids] for ids in inputs],
            None if first is None else [[self._tokens[first]]] * len(inputs),
            max_batch_size=_TOKENS_IN_A_BATCH,
            batch_type="tokens",
            **options,
        )
        return [[[self._ids[token] for token in h] for h in each.hypotheses] for each in results]
