"""Error rates of written transcripts, with a choice of units and sclite's conventions."""

from collections.abc import Iterable, Mapping, Sequence, Set
from functools import partial
from typing import Any

from speechgauge.core.errors import BadItem, OptionError, worded
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options import Option, Options, boolean, choice, list_of
from speechgauge.core.scorer import (
    SEVERAL_REFERENCES,
    TAGGED_TEXTS,
    Fit,
    Input,
    Item,
    Key,
    Note,
    Scorer,
    each_item,
    fit,
)
from speechgauge.metrics.recognition.edits import COUNT_NAMES, EDIT_OPTIONS, EditFormula, Pair
from speechgauge.metrics.recognition.empty_references import (
    DROPPED,
    EMPTY_REFERENCES,
    dropped_notes,
    is_dropped,
)
from speechgauge.metrics.recognition.keywords import KEYWORD_INPUT, keyword_keys
from speechgauge.metrics.recognition.speaker_tags import tag_notes, untagged_row
from speechgauge.text.alignment import (
    Alignment,
    Splitter,
    ascii_lower,
    ascii_words_and_characters,
    mixed_units,
)
from speechgauge.text.cells import TEXT
from speechgauge.text.languages import written_with_spaces
from speechgauge.text.normalise.interface import Normalised
from speechgauge.text.normalise.normalisers import get_normaliser
from speechgauge.text.readings import has_readings
from speechgauge.text.sclite.markup import (
    Markup,
    Network,
    Word,
    rewrite_words,
    split_words,
    word_splitter,
)
from speechgauge.text.sclite.networks import WordAlignment, align_networks

_RATES = ("cer", "wer", "mer")
_SWITCHES = ("ignore_case", "drop_hyphens", "optional_words", "fragments")
_TRANSCRIPT_OPTIONS = {
    "error_rates": Option(
        None,
        list_of(choice("cer", "wer", "mer", "cer_reading")),
        "which of cer, wer, mer and cer_reading to give; else they follow from the language",
    ),
    "empty_references": EMPTY_REFERENCES,
    "markup": Option("none", choice("none", "nist"), "nist reads the markup of TRN and STM files"),
    "ignore_case": Option(None, boolean, "read A to Z as a to z, as sclite does"),
    "drop_hyphens": Option(False, boolean, "leave hyphens out of cer and mer"),
    "optional_words": Option(False, boolean, "in NIST markup, a missing (word) is a hit"),
    "fragments": Option(False, boolean, "in NIST markup, th- matches a word that begins so"),
}

_COUNTED_UNITS = {"cer": "character", "wer": "word", "mer": "mixed-unit"}
_LONGEST_UNSPACED_WORD = 4


class TranscriptFormula(EditFormula):
    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        self._markup = _markup(options)
        mixed = ascii_words_and_characters if self._markup else mixed_units
        self._splitters: dict[str, Splitter] = {
            "cer": word_splitter(list, options["drop_hyphens"]),
            "mer": word_splitter(mixed, options["drop_hyphens"]),
        }
        if options["error_rates"]:
            self.rates = [r for r in (*_RATES, "cer_reading") if r in options["error_rates"]]
        elif self._markup:
            # NIST files mark their words with spaces in every language.
            is_cjk = self._lang == "ko" or not written_with_spaces(self._lang)
            self.rates = list(_RATES if is_cjk else _RATES[:2])
        if self.keywords and self.keyword_rate not in self.rates:
            raise OptionError(f"Keywords need {self.keyword_rate}. Add it to error_rates.")
        if "cer_reading" in self.rates and (self._markup or not has_readings(self._lang)):
            raise OptionError("cer_reading needs plain text in Mandarin or Japanese.")

    def signature(self) -> dict[str, Any]:
        options = self._options
        mixed = "noascii" if self._markup else "cjk-1"
        empty = options["empty_references"]
        return {
            **super().signature(),
            "error_rates": self.rates if options["error_rates"] else None,
            "empty_references": None if empty == "count" else empty,
            "mixed": mixed if "mer" in self.rates else None,
            "markup": options["markup"] if self._markup else None,
            **{name: True for name in _SWITCHES if options[name]},
            # NIST files are folded by default, so there it is worth saying when they are not.
            **({"ignore_case": bool(options["ignore_case"])} if self._markup else {}),
        }

    def check(self, text: str) -> None:
        if self._markup and not self._markup.is_plain(text):
            self._markup.network(text)
            if self._options["alignment"] != "sclite":
                raise BadItem(
                    "has NIST markup, which needs "
                    + worded("alignment=sclite", on_page="sclite in the alignment drop-down")
                )

    def row(self, reference: str, prediction: str, keywords: Sequence[str] = ()) -> Row:
        if is_dropped(reference, self._options["empty_references"], self._normaliser):
            row = super().row("", "", keywords)
            return Row({**row.values, "no_reference": 0, DROPPED: 1}, row.details)
        if self._options["ignore_case"]:
            reference, prediction = ascii_lower(reference), ascii_lower(prediction)
        markup = self._markup
        if markup is None or (markup.is_plain(reference) and markup.is_plain(prediction)):
            return super().row(reference, prediction, keywords)
        sides = [markup.network(text) for text in (reference, prediction)]
        if self._options["normalize"] != "none":
            sides = [rewrite_words(side, self._normaliser.alone) for side in sides]
        paths = {rate: self._align_networks(rate, sides) for rate in self.rates}
        # The details of cer hold one character a unit.
        alignments = {rate: path.as_text(parentheses=rate != "cer") for rate, path in paths.items()}
        pair = Normalised("", "")
        if self.keywords:
            ours, theirs, _ = paths[self.keyword_rate]
            pair = Normalised(_spoken(ours), _spoken(theirs))
        return self._row(alignments, pair, keywords, {})

    def _alignment(self, rate: str, pair: Normalised, written: Pair) -> Alignment:
        if rate == "wer" and not written_with_spaces(self._lang):
            # A normaliser would close the spaces that mark the words.
            words = (map(self._normaliser.alone, side.split()) for side in written)
            reference, prediction = map(" ".join, words)
            pair = Normalised(reference, prediction)
        return super()._alignment(rate, pair, written)

    def _units(self, rate: str, text: str) -> Sequence[str]:
        if rate == "mer" or (rate == "cer" and self._options["drop_hyphens"]):
            return [unit for word in text.split() for unit in self._splitters[rate](word)]
        return super()._units(rate, text)

    def _align_networks(self, rate: str, sides: Sequence[Network]) -> WordAlignment:
        if rate in self._splitters:
            sides = [split_words(side, self._splitters[rate]) for side in sides]
        return align_networks(*sides)


def _spoken(units: Sequence[Word]) -> str:
    """The text of the branches that an alignment took."""
    return "".join(unit.text if unit.part else f" {unit.text}" for unit in units)


def _markup(options: Options) -> Markup | None:
    if options["markup"] == "nist":
        return Markup(options["optional_words"], options["fragments"])
    for name in ("optional_words", "fragments"):
        if options[name]:
            raise OptionError(
                f"{name} applies to TRN, STM and CTM files (markup=nist). In plain text, "
                "parentheses and hyphens are just text."
            )
    return None


def _keyword_key(side: str, rate: str) -> str:
    return f"{side}_{rate}"


class ErrorRate(Scorer):
    name = "error_rate"
    summary = "Error rates of transcripts that count what a listener would hear, not spelling."
    inputs = (Input("predictions", TEXT), Input("references", TEXT), KEYWORD_INPUT)
    keys = (
        Key("cer", "character errors over reference characters", "lower", title="CER", unit="%"),
        Key("wer", "word errors over reference words", "lower", title="WER", unit="%"),
        Key(
            "mer",
            "errors over mixed units: CJK by character, Latin by word",
            "lower",
            title="MER",
            unit="%",
        ),
        Key(
            "cer_reading",
            "the error rate of kana, or of pinyin with tones",
            "lower",
            title="Reading CER",
            unit="%",
        ),
        *(
            Key(f"{rate}_{count}", f"{unit} {count}", count=True)
            for rate, unit in _COUNTED_UNITS.items()
            for count in COUNT_NAMES
        ),
        *keyword_keys(_keyword_key),
    )
    headlines = (
        "mer",
        *("wer", "keyword_wer", "non_keyword_wer"),
        *("cer", "keyword_cer", "non_keyword_cer"),
        "cer_reading",
    )
    lead = 2
    own_options = {**EDIT_OPTIONS, **_TRANSCRIPT_OPTIONS}
    method = 4
    drops_speaker_tags = True
    language_from = ("references", "predictions")

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        others = {SEVERAL_REFERENCES, "sources", "audio", "traces"}
        is_pair = {"predictions", "references"} <= columns and not columns & others
        return fit(run=is_pair or TAGGED_TEXTS in columns)

    @classmethod
    def has_language_rules(cls, options: Options, values: Mapping[str, Sequence[Any]]) -> bool:
        chosen = options["normalize"]
        return isinstance(chosen, str) and chosen not in ("none", "multimetriceval")

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        self.formula = TranscriptFormula(options, columns)
        self._counted = [rate for rate in self.formula.rates if rate in _COUNTED_UNITS]

    def signature(self) -> Mapping[str, Any]:
        return self.formula.signature()

    def complete_signature(self, signature: str, totals: Totals) -> str:
        return self.formula.keywords.complete_signature(signature, totals)

    def settings(self) -> dict[str, Any]:
        # Unset, it is false wherever it has an effect.
        return {**super().settings(), "ignore_case": bool(self.options["ignore_case"])}

    def check(self, item: Item) -> None:
        for name in ("references", "predictions"):
            try:
                self.formula.check(item[name])
            except BadItem as problem:
                raise BadItem(f"{self.columns[name]} {problem}") from None

    def prepare(self, items: Iterable[Item]) -> None:
        self._require_case_kept()
        self._require_words(items)

    def _require_case_kept(self) -> None:
        chosen = self.options["normalize"]
        if self.options["ignore_case"] is not False or not isinstance(chosen, str):
            return
        normaliser = get_normaliser(chosen, self.options["lang"])
        if normaliser.alone("Word") == normaliser.alone("word"):
            raise OptionError(
                f"ignore_case=false cannot be kept, as normalize={chosen} folds case. To count "
                "case, set normalize=none, or give your own function."
            )

    def _require_words(self, items: Iterable[Item]) -> None:
        """NIST's files are counted as sclite counts them, which gives wer in any case."""
        is_asked = "wer" in self.formula.rates and self.options["markup"] != "nist"
        if not is_asked or written_with_spaces(self.options["lang"]):
            return
        references = [item["references"].split() for item in items]
        words = [word for reference in references for word in reference]
        is_uncut = len(words) < 1.5 * len(references)
        if is_uncut and sum(map(len, words)) > _LONGEST_UNSPACED_WORD * len(words):
            raise OptionError(
                "Most references have no spaces, so wer would take a sentence for one word. "
                "Set error_rates=cer, or part the words with spaces."
            )

    def measure(self, items: Sequence[Item]) -> list[Row | BadItem]:
        def row(item: Item) -> Row:
            row_of = partial(self.formula.row, keywords=item.get("keywords", ()))
            return untagged_row(row_of, item["references"], item["predictions"])

        return each_item(items, row)

    def score(self, totals: Totals) -> dict[str, float]:
        scores = {rate: self.formula.rate(rate, totals) for rate in self.formula.rates}
        for rate in self._counted:
            scores.update(zip((f"{rate}_{n}" for n in COUNT_NAMES), totals[rate], strict=True))
        return scores | self.formula.keyword_scores(_keyword_key, totals)

    def promised_keys(self) -> list[str]:
        counts = [f"{rate}_{n}" for rate in self._counted for n in COUNT_NAMES]
        return self.formula.rates + counts + self.formula.promised_keyword_keys(_keyword_key)

    def notes(self, totals: Totals) -> list[str | Note]:
        return [
            *self.formula.notes(totals),
            *dropped_notes(totals),
            *tag_notes(totals, "speaker_error_rate"),
        ]
