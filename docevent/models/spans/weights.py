"""Where a selector's weights come from, and its folder.

transformers is imported when it is needed, which for most predictions on a processor it is not.
"""

from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from docevent import storage
from docevent.errors import UserError
from docevent.models.cpu.encoders import SavedBert, is_bert
from docevent.models.devices import default_device
from docevent.models.precision import for_prediction, is_int8
from docevent.models.pretrained import load_pretrained, longest_input
from docevent.models.spans.network import SpanNetwork
from docevent.models.spans.reader import Reader
from docevent.models.spans.selector import Selector, Shape
from docevent.settings import SelectorSettings

type Source = str | Path  # a pretrained encoder's name, or a folder that `save` wrote

_ENCODER, _HEAD, _SHAPE = "encoder", "head.safetensors", "spans.json"
_ATTENTION_DROPOUT = {"attention_probs_dropout_prob", "attention_dropout"}  # BERT's, and others'


class PretrainedReader(Reader):
    def __init__(self, source: Source, window: int) -> None:
        from transformers import AutoConfig, AutoTokenizer

        self.name = name = str(source / _ENCODER) if isinstance(source, Path) else source
        self.config = config = load_pretrained(AutoConfig.from_pretrained, name)
        self.tokenizer = tokenizer = load_pretrained(AutoTokenizer.from_pretrained, name)
        if config.is_encoder_decoder or tokenizer.sep_token is None:
            raise UserError(
                f"Selecting spans takes an encoder such as RoBERTa, and {name!r} is a "
                f"{config.model_type}.{' Set extractor.method=t5.' * (config.model_type == 't5')}"
            )
        super().__init__(tokenizer.backend_tokenizer, min(window, longest_input(tokenizer, config)))


def source_of(model: str, stage: str) -> Source:
    """The folder of this stage if `model` is a docevent model, and else just the name."""
    if not storage.exists(f"{model}/manifest.json"):
        if storage.exists(f"{model}/model/manifest.json"):
            raise UserError(f"{model} is a run. Did you mean {model}/model?")
        if model.endswith("/model") and model.count("/") > 1 and not storage.exists(model):
            raise UserError(f"{model} does not exist. Train it first, or set {stage}.model.")
        return model
    if not storage.exists(f"{model}/{stage}/{_SHAPE}"):
        raise UserError(f"{model} has no {stage} that selects spans, to start this one from.")
    return storage.downloaded(f"{model}/{stage}") if storage.is_uri(model) else Path(model, stage)


def start(source: Source, window: int, shape: Shape) -> Selector:
    """A folder may have been trained for any labels."""
    from transformers import AutoModel

    reader = PretrainedReader(source, window)
    # Dropout within attention would slow each step.
    undropped = dict.fromkeys(_ATTENTION_DROPOUT & vars(reader.config).keys(), 0.0)
    options = {"dtype": torch.float32, **undropped}
    encoder = load_pretrained(AutoModel.from_pretrained, reader.name, **options)
    return _assembled(reader, encoder, shape, source)


def save(selector: Selector, folder: Path) -> None:
    reader: Any = selector.reader  # as `start` made it
    reader.tokenizer.save_pretrained(folder / _ENCODER)
    selector.network.encoder.save_pretrained(folder / _ENCODER, save_original_format=False)
    save_file(selector.network.head.state_dict(), folder / _HEAD)
    storage.write_json(folder / _SHAPE, asdict(selector.shape))


def load(folder: Path, settings: SelectorSettings) -> Selector:
    """For prediction only."""
    shape, files = Shape(**storage.read_json(folder / _SHAPE)), folder / _ENCODER
    config = storage.read_json(files / "config.json")
    if is_int8(default_device(), settings.precision) and is_bert(config):
        encoder = SavedBert(config, files)
        limits = SimpleNamespace(**storage.read_json(files / "tokenizer_config.json"))
        window = min(settings.window, longest_input(limits, encoder.config))
        reader = Reader(Tokenizer.from_buffer(storage.read_bytes(files / "tokenizer.json")), window)
        return _assembled(reader, encoder, shape, folder)
    selector = start(folder, settings.window, shape)
    for_prediction(selector.network.encoder, settings.precision)
    return selector


def _assembled(reader: Reader, encoder: Any, shape: Shape, source: Source) -> Selector:
    network = SpanNetwork(encoder, reader.passage_type, shape.width, shape.types)
    if isinstance(source, Path):
        _inherit_head(network, source)
    return Selector(reader, network.to(default_device()), shape)


def _inherit_head(network: SpanNetwork, folder: Path) -> None:
    """A type keeps the vector that it had under the same name; a new one starts at random."""
    weights = load_file(folder / _HEAD)
    if (fresh := network.head.types) is not None:
        known = dict(
            zip(storage.read_json(folder / _SHAPE)["types"], weights["types"], strict=True)
        )
        pairs = zip(network.types, fresh.detach(), strict=True)
        weights["types"] = torch.stack([known.get(name, vector) for name, vector in pairs])
    network.head.load_state_dict(weights)
