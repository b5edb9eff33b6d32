"""For BERTScore: each token's best cosine with a token of the other text."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

from speechgauge.core.errors import OptionError, needs
from speechgauge.core.options import Options
from speechgauge.models.checkpoints import find_checkpoint
from speechgauge.models.devices import resolve_device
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

OPTION = "bertscore_model"

Tokens = tuple[int, ...]

# The layers that BERTScore's authors tuned on WMT16. A model is known by its type, depth and
# vocabulary size, so that a copy in a folder gets the same layer.
_LAYER_BY_SHAPE = {
    ("bert", 12, 119547): 9,  # bert-base-multilingual-cased
    ("bert", 12, 21128): 8,  # bert-base-chinese
    ("bert", 12, 30522): 9,  # bert-base-uncased
    ("bert", 24, 30522): 18,  # bert-large-uncased
    ("distilbert", 6, 30522): 5,  # distilbert-base-uncased
    ("distilbert", 6, 119547): 5,  # distilbert-base-multilingual-cased
    ("roberta", 6, 50265): 5,  # distilroberta-base
    ("roberta", 12, 50265): 10,  # roberta-base
    ("roberta", 24, 50265): 17,  # roberta-large
    ("xlm-roberta", 12, 250002): 9,  # xlm-roberta-base
    ("xlm-roberta", 24, 250002): 17,  # xlm-roberta-large
    ("deberta-v2", 12, 251000): 10,  # mdeberta-v3-base
}
_LAYER_BY_NAME = {
    "bart-base": 6,
    "bart-large": 10,
    "bart-large-cnn": 10,
    "bart-large-mnli": 11,
    "bert-base-turkish-cased": 10,
    "deberta-base-mnli": 9,
    "deberta-large-mnli": 18,
    "deberta-v3-base": 9,
    "deberta-v3-large": 12,
    "deberta-xlarge-mnli": 40,
    "mbart-large-50": 12,
    "mt5-base": 11,
    "mt5-large": 19,
    "mt5-small": 8,
    "roberta-large-mnli": 19,
    "scibert_scivocab_uncased": 8,
    "t5-base": 11,
    "t5-large": 23,
    "t5-small": 6,
}
_TOKENS_WITHOUT_A_LIMIT = 512


class TokenMatcher:
    def __init__(self, options: Options) -> None:
        self._options = options
        self.checkpoint = find_checkpoint(options[OPTION], OPTION)
        self._config = config = load_config(self.checkpoint, OPTION)
        self._tokenizer = load_tokenizer(self.checkpoint, OPTION)
        depth = config.num_hidden_layers
        name = self.checkpoint.identity.partition("@")[0].rpartition("/")[2]
        shape = (config.model_type, depth, getattr(config, "vocab_size", 0))
        choices = (options["bertscore_layer"], _LAYER_BY_NAME.get(name), _LAYER_BY_SHAPE.get(shape))
        known = [layer for layer in choices if layer is not None]
        if not known:
            raise OptionError(
                f"No tuned layer is known for {options[OPTION]}. Set bertscore_layer to the one "
                f"to read, from 0 to {depth}."
            )
        self.layer = known[0]
        if self.layer > depth:
            raise OptionError(f"bertscore_layer must be at most {depth} here, not {self.layer}.")
        limits = (self._tokenizer.model_max_length, positions(config) or _TOKENS_WITHOUT_A_LIMIT)
        self._limit = int(min(limits))

    @cached_property
    def markers(self) -> frozenset[int]:
        """The tokens that open and close a text."""
        return frozenset({self._tokenizer.cls_token_id, self._tokenizer.sep_token_id} - {None})

    @cached_property
    def empty(self) -> Tokens:
        return self.tokens("")[0]

    def tokens(self, text: str) -> tuple[Tokens, bool]:
        """The tokens that the model reads, and whether the text had more."""
        ids = self._tokenizer.encode(text.strip(), verbose=False)
        if truncated := len(ids) > self._limit:
            ids = self._tokenizer.encode(text.strip(), truncation=True, max_length=self._limit)
        return tuple(ids), truncated

    def match(self, pairs: Sequence[tuple[Tokens, Tokens]]) -> list[Output]:
        """For each pair, the best cosine of each token of its ``first`` and ``second`` text."""
        recipe = f"bertscore-1:{self.checkpoint.identity}:{self.layer}"
        return cached_outputs(pairs, recipe, self._match, self._options)

    def _match(self, pairs: Sequence[tuple[Tokens, Tokens]]) -> list[Output]:
        key = ("bertscore", self.checkpoint.identity, self.layer)
        model = shared_model(key, resolve_device(self._options["device"]), self._load)
        texts = list(dict.fromkeys(tokens for pair in pairs for tokens in pair))
        run, size = partial(self._embed, model), self._options["batch_size"]
        vectors = dict(zip(texts, by_length(run, texts, [*map(len, texts)], size), strict=True))
        tables = (vectors[first] @ vectors[second].T for first, second in pairs)
        return [{"first": t.amax(dim=1).numpy(), "second": t.amax(dim=0).numpy()} for t in tables]

    def _embed(self, model: Any, sequences: Sequence[Tokens]) -> list[Any]:
        ids, mask = padded(sequences, self._tokenizer.pad_token_id or 0, model.device)
        states = model(ids, attention_mask=mask).last_hidden_state.float()
        states = (states / states.norm(dim=-1, keepdim=True)).cpu()
        return [vectors[: len(tokens)] for vectors, tokens in zip(states, sequences, strict=True)]

    def _load(self) -> Any:
        """The network as far as the chosen layer."""
        with needs("speech", "torch", "transformers"):
            from transformers import AutoModel
        self._config.num_hidden_layers = self.layer
        unused = ["pooler", "decoder"]
        model = load_pretrained(AutoModel, self.checkpoint, OPTION, unused, config=self._config)
        return model.get_encoder() if self._config.is_encoder_decoder else model
