"""The options that a visitor may set. None of them names a file, a model or a function."""

from collections.abc import Iterable, Sequence
from typing import Any

import gradio as gr

from speechgauge.core.errors import OptionError
from speechgauge.core.options import Options
from speechgauge.core.scorer import Scorer
from speechgauge.metrics.registry import known_options, parse_options

AUTO = "auto"
# The tokenizers that download a model are left out.
CHOICES: dict[str, tuple[str, ...]] = {
    "tokenize": (AUTO, "13a", "intl", "char", "zh", "jieba", "ja-mecab", "ko-mecab", "none"),
    "normalize": ("standard", "basic", "none"),
    "alignment": ("levenshtein", "sclite"),
    "latency_unit": (AUTO, "word", "char"),
    "lowercase": ("no", "yes"),
    "use_stemmer": ("no", "yes"),
}
_LANGUAGES = ("zh", "ja", "ko", "en", "de", "fr", "es")
_BESIDE_LANG = 2


class Choices:
    """Drop-down lists for those of ``scorers``' options that the app's owner has not set."""

    def __init__(self, scorers: Iterable[type[Scorer]], fixed: Options) -> None:
        scorers = list(scorers)
        used = {name for scorer in scorers for name in scorer.own_options}
        self._fixed = fixed
        self.components: dict[str, Any] = {}
        offered = [name for name in CHOICES if name in used and name not in fixed]
        with gr.Row():
            if any(scorer.language_from for scorer in scorers):
                self.components["lang"] = gr.Dropdown(
                    [AUTO, *_LANGUAGES],
                    value=fixed.get("lang", AUTO),
                    allow_custom_value=True,
                    label="lang",
                    min_width=100,
                )
            if len(offered) <= _BESIDE_LANG:
                self._add(offered)
        if len(offered) > _BESIDE_LANG:
            with gr.Accordion("More options", open=False), gr.Row():
                self._add(offered)

    def _add(self, names: Sequence[str]) -> None:
        for name in names:
            self.components[name] = gr.Dropdown(
                CHOICES[name], value=CHOICES[name][0], label=name, min_width=175
            )

    def options(self, values: Sequence[Any]) -> dict[str, Any]:
        """The owner's options, and the visitor's where they are not the defaults."""
        given = {}
        for name, value in zip(self.components, values, strict=True):
            if value in (None, "", AUTO):
                continue
            if not (len(str(value)) <= 40 if name == "lang" else value in CHOICES[name]):
                raise OptionError(f"That is not one of the choices for {name}.")
            given[name] = value
        known = known_options(given)
        chosen = {n: v for n, v in parse_options(given).items() if v != known[n].default}
        return {**{n: v for n, v in self._fixed.items() if n != "lang"}, **chosen}
