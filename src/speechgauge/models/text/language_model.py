"""How surprised a causal language model is by a text, read through a sliding window."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from speechgauge.core.errors import OptionError, needs
from speechgauge.core.options import Options
from speechgauge.models.checkpoints import find_checkpoint, unavailable
from speechgauge.models.devices import refuse_precision, resolve_device
from speechgauge.models.outputs import Output
from speechgauge.models.runtime import load_pretrained, shared_model
from speechgauge.models.text.running import (
    by_length,
    cached_outputs,
    load_config,
    load_tokenizer,
    padded,
    positions,
)

OPTION = "perplexity_model"

# A window's logits take its length times the vocabulary: 1.2 GB for this and 150,000 tokens.
_LONGEST_DEFAULT_WINDOW = 2048
_BATCH_TOKENS = 1024


class Window(NamedTuple):
    """Some tokens of text number ``text``, of which the last ``scored`` count."""

    text: int
    ids: Sequence[int]
    scored: int


def windows(text: int, ids: Sequence[int], size: int, stride: int) -> Iterator[Window]:
    """Every token but the first is scored once, by the first window that reaches it."""
    start, done = 0, 1
    while done < len(ids):
        end = min(start + size, len(ids))
        yield Window(text, ids[start:end], end - done)
        start, done = start + stride, end


class LanguageModel:
    def __init__(self, options: Options) -> None:
        refuse_precision(options, "perplexity", bfloat16="its rounding moves the score by 2%")
        self._options = options
        self._checkpoint = checkpoint = find_checkpoint(options[OPTION], OPTION)
        config = load_config(checkpoint, OPTION)
        if config.is_encoder_decoder:
            raise unavailable(checkpoint.label, OPTION, "it is not a causal language model")
        self._tokenizer = tokenizer = load_tokenizer(checkpoint, OPTION)

        context = positions(config)
        default = min(context or _LONGEST_DEFAULT_WINDOW, _LONGEST_DEFAULT_WINDOW)
        self._size = options["perplexity_window"] or default
        self._stride = options["perplexity_stride"] or self._size // 2
        if context and self._size > context:
            raise OptionError(f"perplexity_window must be at most {context} for this model.")
        if self._stride >= self._size:
            raise OptionError(
                f"perplexity_stride must be less than the window of {self._size} tokens, so that "
                "each window's first token has been scored by the one before."
            )

        self._start: list[int] = []
        if options["add_start_token"]:
            # A model with no start token, such as Qwen, saw texts begin after the end of another.
            named = (tokenizer.bos_token_id, getattr(config, "bos_token_id", None))
            self._start = [t for t in (*named, tokenizer.eos_token_id) if t is not None][:1]
            if not self._start:
                raise OptionError("This model has no start token. Set add_start_token to false.")

    def signature(self) -> dict[str, Any]:
        return {
            "model": self._checkpoint.identity,
            "start_token": bool(self._start),
            "window": self._size,
            "stride": self._stride,
        }

    def losses(self, texts: Sequence[str]) -> list[Output]:
        """For each text, how many ``tokens`` were scored, and their summed ``loss`` in nats."""
        recipe = f"perplexity-1:{self.signature()}"
        return cached_outputs(texts, recipe, self._losses, self._options)

    def _losses(self, texts: Sequence[str]) -> list[Output]:
        key = ("perplexity", self._checkpoint.identity)
        model = shared_model(key, resolve_device(self._options["device"]), self._load)
        parts: list[Window] = []
        for number, text in enumerate(texts):
            ids = self._tokenizer.encode(text, add_special_tokens=False, verbose=False)
            parts += windows(number, self._start + ids, self._size, self._stride)
        lengths, size = [len(part.ids) for part in parts], self._options["batch_size"]
        run = partial(_window_losses, model)
        losses = by_length(run, parts, lengths, size, batch_tokens=_BATCH_TOKENS)
        totals = [{"loss": 0.0, "tokens": 0} for _ in texts]
        for part, loss in zip(parts, losses, strict=True):
            totals[part.text]["loss"] += loss
            totals[part.text]["tokens"] += part.scored
        return list(totals)

    def _load(self) -> Any:
        with needs("speech", "torch", "transformers"):
            import torch
            from transformers import AutoModelForCausalLM
        model = load_pretrained(AutoModelForCausalLM, self._checkpoint, OPTION)
        # transformers also loads BERT and its kin this way, and they read the answer.
        with torch.inference_mode():
            ids = torch.tensor([[5, 6, 7], [5, 8, 9]])
            first, second = model(ids, attention_mask=torch.ones_like(ids)).logits[:, 0]
        if not torch.allclose(first, second, rtol=1e-3, atol=1e-3):
            cause = "it is not a causal language model, as it sees the tokens that it predicts"
            raise unavailable(self._checkpoint.label, OPTION, cause)
        return model


def _window_losses(model: Any, batch: Sequence[Window]) -> list[float]:
    from torch.nn.functional import cross_entropy

    # Padding comes last, where no scored token can see it, so any id will do.
    ids, mask = padded([window.ids for window in batch], 0, model.device)
    logits = model(ids, attention_mask=mask, use_cache=False).logits
    losses = []
    for row, window in enumerate(batch):
        start, end = len(window.ids) - window.scored, len(window.ids)
        each = cross_entropy(
            logits[row, start - 1 : end - 1].float(), ids[row, start:end], reduction="none"
        )
        losses.append(each.cpu().double().sum().item())
    return losses
