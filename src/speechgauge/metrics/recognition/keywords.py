"""The error rates of listed words and of the rest: their option, column, keys and signature."""

import re
import zlib
from collections.abc import Callable, Mapping, Sequence, Set
from functools import cached_property
from typing import Any

from speechgauge.core.errors import BadItem, OptionError, counted
from speechgauge.core.measurements import Totals
from speechgauge.core.options import Option, Options
from speechgauge.core.scorer import Input, Key, Note
from speechgauge.core.signature import short_digest
from speechgauge.metrics.recognition.keyword_errors import KeywordErrors, in_units
from speechgauge.metrics.recognition.keyword_search import KeywordSearch
from speechgauge.text.alignment import Alignment, ascii_lower
from speechgauge.text.cells import KEYWORDS, read_keywords
from speechgauge.text.normalise.interface import Normaliser

SIDES = ("keyword", "non_keyword")
# From a side and a rate, such as "keyword" and "wer", to a metric's name for that score.
Naming = Callable[[str, str], str]

_UNITS = {"wer": "word", "cer": "character"}
_EACH = re.compile(r"(\|keywords:[^|]*each)")
# Rows hold floats, in which this many digits of two million items' digests add up exactly.
_DIGITS_A_ROW = 8


def _parse(value: Any) -> list[str]:
    """A file is read at once, so that a run stores and signs its keywords, and not its name."""
    from speechgauge.inputs.columns.keyword_files import list_for_all

    try:
        keywords = read_keywords(list_for_all(value), {})
    except BadItem as problem:
        raise OptionError(f"The option keywords {problem}.") from None
    if not keywords:
        raise OptionError("The option keywords holds no keyword.")
    return sorted(set(keywords))


KEYWORD_INPUT = Input("keywords", KEYWORDS, required=False)
KEYWORD_OPTIONS = {
    "keywords": Option(None, _parse, "words and phrases to score apart, as a list or a file")
}


def keyword_keys(name: Naming) -> list[Key]:
    keys = []
    for rate, unit in _UNITS.items():
        for side, where in zip(SIDES, ("in keywords", "outside keywords"), strict=True):
            own, title = name(side, rate), f"{side.replace('_', '-').capitalize()} {rate.upper()}"
            keys += [
                Key(own, f"the {unit} error rate {where}", "lower", title=title, unit="%"),
                Key(f"{own}_errors", f"{unit} errors {where}", count=True),
                Key(f"{own}_length", f"reference {unit}s {where}", count=True),
            ]
    return keys


class Keywords:
    """One scorer's keywords: the option's for all items, and any column's for each."""

    def __init__(
        self, options: Options, columns: Mapping[str, str], normaliser: Callable[[], Normaliser]
    ) -> None:
        self._listed: Sequence[str] = options["keywords"] or ()
        self._has_column = "keywords" in columns
        self._fold = ascii_lower if options.get("ignore_case") else str
        self._normaliser = normaliser

    def __bool__(self) -> bool:
        return self._has_column or bool(self._listed)

    def signature(self) -> str | None:
        parts = [f"all-{short_digest(self._listed)}"] if self._listed else []
        return "+".join([*parts, "each"] if self._has_column else parts) or None

    def complete_signature(self, signature: str, totals: Totals) -> str:
        """The items' lists are signed by a sum, as a rank or a shard sees only some of them."""
        if not self._has_column:
            return signature
        return _EACH.sub(rf"\1-{short_digest(round(totals['keyword_digest']))}", signature)

    def errors(self, alignment: Alignment, texts: Sequence[str], own: Set[str]) -> KeywordErrors:
        """``texts`` are those that the alignment's units were cut from, with their spaces."""
        search, lists = self._search, (self._for_all, own)
        search.learn(own)
        said, written = (
            in_units(search.find(text, lists), text, units)
            for text, units in zip(texts, (alignment.reference, alignment.prediction), strict=True)
        )
        return KeywordErrors(alignment, said, written)

    def fields(self, errors: KeywordErrors, own: Set[str]) -> dict[str, int]:
        """What a row holds beside its counts."""
        if not self._has_column:
            return {}
        # A sum needs no order, and sorting thousands of keywords for each item would be slow.
        checksum = sum(map(zlib.crc32, map(str.encode, own)))
        digest = int(short_digest(checksum)[:_DIGITS_A_ROW], 16)
        return {"keyword_digest": digest, "keywords_unsaid": int(bool(own) and not errors.said)}

    def notes(self, totals: Totals, length: float) -> list[str | Note]:
        """``length`` is that of the keywords in all the references."""
        if not length:
            return ["No reference holds any of the keywords."]
        if not totals.get("keywords_unsaid"):
            return []
        items = counted(totals["keywords_unsaid"], "item")
        text = f"In {items}, the reference holds none of the item's keywords."
        return [Note(text, marked_by="keywords_unsaid")]

    @cached_property
    def _for_all(self) -> Set[str]:
        return frozenset(self._listed)

    @cached_property
    def _search(self) -> KeywordSearch:
        search = KeywordSearch(self._normaliser(), self._fold)
        search.learn(self._for_all)
        return search
