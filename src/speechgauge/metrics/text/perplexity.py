"""Perplexity: how predictable texts are to a causal language model."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import regex

from speechgauge.core.errors import OptionError, counted
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options import MODEL_HELP, Option, Options, boolean, integer, string
from speechgauge.core.scorer import (
    Input,
    Item,
    Key,
    Scorer,
    ratio,
)
from speechgauge.models.devices import PRECISION_OPTION, signed_precision
from speechgauge.models.text.language_model import OPTION, LanguageModel
from speechgauge.text.cells import TEXT

# The largest power of e that a float holds, with room to add many.
_LARGEST_LOSS = 690
_LETTERS = regex.compile(r"\p{L}+")
_LATIN = regex.compile(r"\p{Latin}+")


class Perplexity(Scorer):
    name = "perplexity"
    summary = "Perplexity: how predictable texts are to a causal language model."
    inputs = (Input("predictions", TEXT),)
    keys = (
        Key("perplexity", "e to the mean loss of all tokens", "lower", title="PPL"),
        Key(
            "perplexity_mean",
            "mean of the texts' own perplexities",
            "lower",
            title="Mean PPL",
            tail=50,
        ),
        Key("perplexity_tokens", "tokens scored", count=True),
    )
    headlines = ("perplexity",)
    own_options = {
        OPTION: Option("openai-community/gpt2", string, MODEL_HELP),
        "perplexity_window": Option(
            None, integer(2), "tokens read at once; else the model's context"
        ),
        "perplexity_stride": Option(None, integer(1), "tokens between windows; else half a window"),
        "add_start_token": Option(
            True, boolean, "score each text's first token too, for perplexity"
        ),
        **PRECISION_OPTION,
    }
    uses_model = True

    @classmethod
    def with_defaults(cls, given: Options) -> dict[str, Any]:
        is_chosen = given.get("model_is_chosen", OPTION in given)
        return {**super().with_defaults(given), "model_is_chosen": is_chosen}

    def prepare(self, items: Iterable[Item]) -> None:
        if self.options["model_is_chosen"]:
            return
        letters = "".join(_LETTERS.findall("".join(item["predictions"] for item in items)))
        if 10 * len(_LATIN.sub("", letters)) > len(letters):
            raise OptionError(
                "The default model, GPT-2, learned English, and reads other scripts as bytes. Set "
                f"{OPTION} to a model that knows the language, or to {self.options[OPTION]}."
            )

    @cached_property
    def model(self) -> LanguageModel:
        return LanguageModel(self.options)

    def signature(self) -> Mapping[str, Any]:
        return {**self.model.signature(), **signed_precision(self.options)}

    def measure(self, items: Sequence[Item]) -> list[Row]:
        texts = [item["predictions"] for item in items]
        rows = []
        for output in self.model.losses(texts):
            own = {"own": _perplexity(output), "texts": 1} if output["tokens"] else {}
            rows.append(Row({**output, "own": 0, "texts": 0, **own, "items": 1}))
        return rows

    def score(self, totals: Totals) -> dict[str, float]:
        return {
            "perplexity": _perplexity(totals),
            "perplexity_mean": ratio(totals["own"], totals["texts"]),
            "perplexity_tokens": totals["tokens"],
        }

    def notes(self, totals: Totals) -> list[str]:
        empty = totals["items"] - totals["texts"]
        return [f"{counted(empty, 'text')} with no token to score added nothing."] if empty else []


def _perplexity(totals: Totals) -> float:
    loss = ratio(totals["loss"], totals["tokens"])
    return math.inf if loss > _LARGEST_LOSS else math.exp(loss)
