"""Which encoders have int8 layers, and how they get them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from docevent.models.cpu import layers
from docevent.models.cpu.int8 import quantize
from docevent.models.devices import fastest_float

_SAMPLE_TOKENS, _COMMON_TOKENS = 64, (1000, 5000)


def is_bert(config: Mapping[str, Any]) -> bool:
    kinds = "bert", "roberta", "xlm-roberta", "camembert"
    return config["model_type"] in kinds and config["hidden_act"] == "gelu"


@torch.no_grad()
def replace_layers(model: Any) -> bool:
    """Give a model of transformers an int8 encoder, and say whether there is one of its kind."""
    config, encoder = model.config.to_dict(), getattr(model.base_model, "encoder", None)
    if encoder is None:
        return False
    if is_bert(config):
        encoder.layer = nn.ModuleList([_bert_stack(config, model.base_model.state_dict())])
    elif config["model_type"] == "bart" and config["activation_function"] == "gelu":
        heads, epsilon = config["encoder_attention_heads"], encoder.layernorm_embedding.eps
        names = _numbered("layers", config["encoder_layers"], layers.BART)
        ids = _sample_ids(config)
        sample = encoder.embed_tokens(ids) + encoder.embed_positions(ids)
        sample = encoder.layernorm_embedding(sample)[0]
        stack = layers.PostNormStack(encoder.state_dict(), names, heads, epsilon, sample)
        encoder.layers = nn.ModuleList([stack])
        quantize(model)  # its decoder, which does as much work
    elif config["model_type"] == "t5":
        encoder.block = nn.ModuleList([layers.T5Stack(encoder.block)])
        for block in model.decoder.block if hasattr(model, "lm_head") else ():
            _quantize_decoder_block(block)
    else:
        return False
    return True


class SavedBert(nn.Module):
    """An int8 encoder straight from its files: importing transformers takes longer than a few
    documents do.
    """

    device, dtype = torch.device("cpu"), torch.float32

    def __init__(self, config: Mapping[str, Any], folder: Path) -> None:
        super().__init__()
        self.config = SimpleNamespace(**config)
        weights = load_file(folder / "model.safetensors")
        self._stack = _bert_stack(config, weights)
        self._embed = _BertEmbeddings(config, weights)

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | int = 0
    ) -> SimpleNamespace:
        states = self._embed(input_ids, token_type_ids)
        return SimpleNamespace(last_hidden_state=self._stack(states, attention_mask[:, None, None]))


class _BertEmbeddings:
    def __init__(self, config: Mapping[str, Any], weights: layers.Weights) -> None:
        self._words, self._positions, self._types = (
            weights[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        weight, bias = (weights[f"embeddings.LayerNorm.{part}"] for part in ("weight", "bias"))
        self._norm = weight, bias, config["layer_norm_eps"]
        if config["model_type"] != "bert":  # RoBERTa counts from its padding token
            self._positions = self._positions[config["pad_token_id"] + 1 :]

    def __call__(self, ids: Tensor, types: Tensor | int = 0) -> Tensor:
        states = self._words[ids] + self._types[types]
        states += self._positions[: ids.shape[1]]
        return layer_norm(states, states.shape[2:], *self._norm)


def _sample_ids(config: Mapping[str, Any]) -> Tensor:
    """Common tokens, which come early in a vocabulary. They serve as well as a text does."""
    count = min(_SAMPLE_TOKENS, config["max_position_embeddings"] // 2)
    return torch.linspace(*_COMMON_TOKENS, count).long()[None] % config["vocab_size"]


def _quantize_decoder_block(block: Any) -> None:
    """Less the memory's keys and values, whose weights `T5Decoder` applies to its queries."""
    cross = block.layer[1].EncDecAttention
    kept = [each.to(fastest_float(each.weight.device)) for each in (cross.k, cross.v)]
    cross.k = cross.v = None
    quantize(block)
    cross.k, cross.v = kept


def _bert_stack(config: Mapping[str, Any], weights: layers.Weights) -> layers.PostNormStack:
    names = _numbered("encoder.layer", config["num_hidden_layers"], layers.BERT)
    heads, epsilon = config["num_attention_heads"], config["layer_norm_eps"]
    sample = _BertEmbeddings(config, weights)(_sample_ids(config))[0].float()
    return layers.PostNormStack(weights, names, heads, epsilon, sample)


def _numbered(prefix: str, count: int, names: Sequence[str]) -> list[list[str]]:
    return [[f"{prefix}.{number}.{name}" for name in names] for number in range(count)]
