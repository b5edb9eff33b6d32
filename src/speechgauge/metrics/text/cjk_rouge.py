"""ROUGE by rouge-score, with tokens for every script: its own keeps only a-z and 0-9."""

import functools
import sys
import unicodedata
from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import redirect_stderr
from functools import cached_property
from typing import Any

import regex

from speechgauge.core.errors import BadItem, OptionError, counted, worded
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options import Option, Options, boolean
from speechgauge.core.scorer import Fit, Input, Item, Key, Scorer, fit, ratio
from speechgauge.core.signature import versioned
from speechgauge.metrics.translation.overlap import reference_counts, with_reference_count
from speechgauge.text.cells import TEXT, TEXTS, require_filled
from speechgauge.text.languages import UNKNOWN, written_with_spaces
from speechgauge.text.tokenizers import TOKENIZE, get_tokenizer

_VARIANTS = {
    "rouge1": "tokens",
    "rouge2": "token pairs",
    "rougeL": "the longest common subsequence",
    "rougeLsum": "the longest common subsequences of lines",
}
# In the order of rouge-score's results.
_MEASURES = {"_precision": "precision", "_recall": "recall", "": "F1"}
_NAMES = [variant + suffix for variant in _VARIANTS for suffix in _MEASURES]

_LETTER = r"[\p{L}\p{Nd}\p{Nl}]"
_SCRIPTS = ("Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan")
_SINGLE = "[" + "".join(rf"\p{{Script={script}}}" for script in _SCRIPTS) + "ーｰ〆]"
_SPACED = rf"[{_LETTER}--{_SINGLE}]"
_TOKEN = regex.compile(
    rf"(?V1)[{_LETTER}&&{_SINGLE}][\p{{M}}ﾞﾟ]*|{_SPACED}(?:[\u200c\u200d]?[{_SPACED}\p{{M}}])*"
)
_ASCII_TOKEN = regex.compile("[a-z0-9]+")
_WORDLIKE = regex.compile(r"[\p{L}\p{M}\p{N}]")
_NON_ASCII_LETTER = regex.compile(r"[^\P{L}a-zA-Z]")
# rouge-score fills a table of this many cells in Python: about 10 s and 400 MB.
_MOST_TOKEN_PAIRS = 50_000_000


class Rouge(Scorer):
    name = "cjk_rouge"
    summary = "ROUGE of summaries, by character for CJK and by word for other scripts."
    inputs = (Input("predictions", TEXT), Input("references", TEXTS))
    keys = tuple(
        Key(
            variant + suffix,
            f"mean {_MEASURES[suffix]} of {unit}, from 0 to 1",
            "higher",
            title=variant.replace("rouge", "ROUGE-") + suffix.replace("_", " "),
            unit="%",
        )
        for variant, unit in _VARIANTS.items()
        for suffix in sorted(_MEASURES)
    )
    headlines = ("rouge1", "rouge2", "rougeL")
    own_options = {
        "tokenize": TOKENIZE,
        "use_stemmer": Option(False, boolean, "stem English words for ROUGE"),
    }
    language_from = ("references", "predictions")

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(suggest={"predictions", "references"} <= columns)

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        lang = options["lang"]
        self._ascii = lang == "en" and not options["tokenize"]
        # In CJK text, the words in Latin letters are mostly English.
        if (
            options["use_stemmer"]
            and written_with_spaces(lang)
            and lang not in ("en", "ko", UNKNOWN)
        ):
            raise OptionError(f"use_stemmer stems English words, and the language is {lang}.")

    def signature(self) -> Mapping[str, Any]:
        chosen = self.options["tokenize"]
        default = "ascii-words" if self._ascii else "cjk-chars+words"
        return {
            "nrefs": "?",
            "tok": get_tokenizer(chosen).signature() if chosen else default,
            "stemmer": versioned("nltk") if self.options["use_stemmer"] else False,
            "rouge": versioned("rouge-score"),
        }

    def tokenize(self, text: str) -> list[str]:
        """Lower case and without punctuation. rouge-score calls this."""
        if self._ascii:
            tokens = _ASCII_TOKEN.findall(text.lower())
        elif name := self.options["tokenize"]:
            spaced = get_tokenizer(name)(unicodedata.normalize("NFC", text))
            tokens = [token for token in spaced.lower().split() if _WORDLIKE.search(token)]
        else:
            tokens = _TOKEN.findall(unicodedata.normalize("NFC", text.lower()))
        if not self.options["use_stemmer"]:
            return tokens
        return [self._stem(t) if len(t) > 3 and t.isascii() else t for t in tokens]

    def check(self, item: Item) -> None:
        require_filled(item)
        for reference in item["references"]:
            pair = (item["predictions"], reference)
            if len(pair[0]) * len(pair[1]) > _MOST_TOKEN_PAIRS:
                ours, theirs = (len(self.tokenize(text)) for text in pair)
                if ours * theirs > _MOST_TOKEN_PAIRS:
                    raise BadItem(f"is too long to align: {ours:,} tokens against {theirs:,}")

    def measure(self, items: Sequence[Item]) -> list[Row]:
        # Its logger would close a redirected stream when a server, such as the app's, starts.
        with redirect_stderr(sys.__stderr__):
            from rouge_score.rouge_scorer import RougeScorer

        by_lines = RougeScorer(list(_VARIANTS), tokenizer=self)
        # On single lines rougeLsum is rougeL, and takes as long again.
        whole = RougeScorer(list(_VARIANTS)[:-1], tokenizer=self)
        rows = []
        for item in items:
            prediction, references = item["predictions"], item["references"]
            texts = "".join([prediction, *references])
            found = (by_lines if "\n" in texts else whole).score_multi(references, prediction)
            found.setdefault("rougeLsum", found["rougeL"])
            values = {
                "scores": [value for variant in _VARIANTS for value in found[variant]],
                "dropped": self._ascii and bool(_NON_ASCII_LETTER.search(texts)),
            }
            rows.append(Row({**values, **reference_counts(references)}))
        return rows

    def score(self, totals: Totals) -> dict[str, float]:
        sums = dict(zip(_NAMES, totals["scores"], strict=True))
        return {key.name: ratio(sums[key.name], totals["items"]) for key in self.keys}

    def notes(self, totals: Totals) -> list[str]:
        if not totals["dropped"]:
            return []
        return [
            f"Letters outside a-z were dropped from {counted(totals['dropped'], 'item')}, as "
            "rouge-score does for English. To keep them, "
            + worded(
                "leave lang out or set tokenize.", on_page="choose auto in the lang drop-down."
            ),
        ]

    def complete_signature(self, signature: str, totals: Totals) -> str:
        return with_reference_count(signature, totals)

    @cached_property
    def _stem(self) -> Callable[[str], str]:
        from nltk.stem.porter import PorterStemmer

        return functools.lru_cache(1 << 16)(PorterStemmer().stem)
