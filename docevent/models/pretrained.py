"""Loading from the Hugging Face hub, a folder or a URI, quietly and with a plain error."""

from collections.abc import Callable
from typing import Any

from docevent import storage
from docevent.errors import UserError


def load_pretrained(load: Callable[..., Any], name: str, **options: Any) -> Any:
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return load(str(storage.downloaded(name)) if storage.is_uri(name) else name, **options)
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        raise UserError(
            f"Cannot load the model {name!r} from a folder or the hub: {reason}"
        ) from error


def longest_input(tokenizer: Any, config: Any) -> int:
    """Some tokenizers do not say. RoBERTa has two positions more than it can use."""
    positions = getattr(config, "max_position_embeddings", tokenizer.model_max_length)
    return tokenizer.model_max_length if tokenizer.model_max_length <= positions else positions - 2
