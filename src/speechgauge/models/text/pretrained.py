"""A transformers checkpoint's configuration and tokenizer, which are needed before its weights."""

from typing import Any

from speechgauge.core.memory import Recent, process_wide
from speechgauge.models.checkpoints import Checkpoint
from speechgauge.models.torch_tools import loading

_TOKENIZERS = process_wide("text_tokenizers", lambda: Recent(4))


def load_config(checkpoint: Checkpoint, option: str) -> Any:
    with loading(checkpoint, option):
        from transformers import AutoConfig

        return AutoConfig.from_pretrained(checkpoint.path, trust_remote_code=False)


def load_tokenizer(checkpoint: Checkpoint, option: str) -> Any:
    if (tokenizer := _TOKENIZERS.get(checkpoint.identity)) is None:
        with loading(checkpoint, option):
            from transformers import AutoTokenizer

            tokenizer = AutoTokenizer.from_pretrained(checkpoint.path, trust_remote_code=False)
            # Where its files are missing, transformers makes one that knows no text.
            if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
                raise ValueError("it has no tokenizer")
        _TOKENIZERS.put(checkpoint.identity, tokenizer)
    return tokenizer


def positions(config: Any) -> int | None:
    """The longest sequence that the network takes, if it has a limit."""
    config = config.get_text_config()
    for name in ("max_position_embeddings", "max_seq_len"):
        if (limit := getattr(config, name, None) or 0) > 0:
            # These number their positions from after the padding token's id.
            shifted = ("roberta", "camembert", "mpnet", "longformer")
            return limit - 2 * any(family in config.model_type for family in shifted)
    return None
