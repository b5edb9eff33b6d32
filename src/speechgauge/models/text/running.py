"""Running a text model no more than needed: on what is not cached, in batches of like length."""

import json
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

from speechgauge.core.memory import Recent, process_wide
from speechgauge.core.options import Options
from speechgauge.models.batching import Batching, in_batches
from speechgauge.models.checkpoints import Checkpoint
from speechgauge.models.devices import FLOAT32, require_support, resolve_device, with_precision
from speechgauge.models.outputs import Output, through_cache
from speechgauge.models.padding import mask_of
from speechgauge.models.runtime import full_precision, inferring, loading

_TOKENIZERS = process_wide("text_tokenizers", lambda: Recent(4))

T = TypeVar("T")
R = TypeVar("R")

_BATCH_SIZE = 32
_BATCH_TOKENS = 4096
_BUSY_TOKENS = 256
# The model that is being run, with its device and its precision.
_RUNNING: ContextVar[tuple[str, str, str]] = ContextVar("running", default=("", "cpu", FLOAT32))


def load_config(checkpoint: Checkpoint, option: str) -> Any:
    with loading(checkpoint, option):
        from transformers import AutoConfig

        return AutoConfig.from_pretrained(checkpoint.path, trust_remote_code=False)


def load_tokenizer(checkpoint: Checkpoint, option: str) -> Any:
    if (tokenizer := _TOKENIZERS.get(checkpoint.identity)) is None:
        with loading(checkpoint, option):
            from transformers import AutoTokenizer

            # Where its files are missing, transformers 4 fails on a path of None, and 5 makes a
            # tokenizer that knows no text.
            try:
                tokenizer = AutoTokenizer.from_pretrained(checkpoint.path, trust_remote_code=False)
            except TypeError as error:
                raise ValueError(f"its tokenizer cannot be read ({error})") from error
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
            return limit - 2 if any(family in config.model_type for family in shifted) else limit
    return None


def cached_outputs(
    inputs: Sequence[T], recipe: str, run: Callable[[list[T]], Sequence[Output]], options: Options
) -> list[Output]:
    """An input is a text or a tuple of texts. ``recipe`` names the model and its settings."""
    keys = [f"{with_precision(recipe, options)}:{json.dumps(given)}" for given in inputs]

    def running(missing: list[T]) -> Sequence[Output]:
        device, precision = resolve_device(options["device"]), options.get("precision", FLOAT32)
        require_support(precision, device)
        token = _RUNNING.set((with_precision(recipe, options), device, precision))
        try:
            with full_precision():
                return run(missing)
        finally:
            _RUNNING.reset(token)

    return through_cache(inputs, keys, running, disk=options["cache"])


def by_length(
    run: Callable[[Sequence[T]], Sequence[R]],
    inputs: Sequence[T],
    lengths: Sequence[int],
    batch_size: int | None,
    *,
    batch_tokens: int = _BATCH_TOKENS,
) -> list[R]:
    """``run`` over batches that need little padding, as the model of ``cached_outputs``."""
    model, device, precision = _RUNNING.get()
    batching = Batching(model, device, _BATCH_SIZE, room=batch_tokens, busy=_BUSY_TOKENS)
    step = inferring(device, precision)(run)
    return in_batches(step, inputs, lengths, batching.as_asked(batch_size))


def padded(sequences: Sequence[Sequence[int]], filler: int, device: Any) -> tuple[Any, Any]:
    """A tensor of the sequences, padded on the right, and its attention mask."""
    import torch

    width = max(map(len, sequences))
    ids = [[*sequence, *[filler] * (width - len(sequence))] for sequence in sequences]
    lengths = torch.tensor([len(sequence) for sequence in sequences], device=device)
    return torch.tensor(ids, device=device), mask_of(lengths, width).long()
