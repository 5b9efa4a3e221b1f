import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer, T5EncoderModel

from docevent.models.embedding import Embedder

TEXTS = ["Rain.", "Dockers in Genoa walked out on Monday, and the port stood still. " * 3]


@pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU pads its batches")
@pytest.mark.parametrize("kind", ["bert", "mpnet", "t5"])
def test_any_encoder_saved_in_fp16_gives_unit_vectors_that_ignore_the_batch(kind, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = AutoConfig.for_model(kind, vocab_size=len(tokenizer), **sizes)
    torch.manual_seed(0)
    model = T5EncoderModel(config) if kind == "t5" else AutoModel.from_config(config)
    model.half().save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    embed = Embedder(str(tmp_path))
    together = embed(TEXTS)
    assert np.linalg.norm(together, axis=1) == pytest.approx(1, abs=1e-6)
    assert together[0] == pytest.approx(embed(TEXTS[:1])[0], abs=1e-6)
    assert (together * Embedder(str(tmp_path), "fp32")(TEXTS)).sum(1).min() > 0.99
