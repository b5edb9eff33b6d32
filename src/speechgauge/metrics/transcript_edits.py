"""What error_rate adds for written transcripts: a choice of units, and sclite's conventions."""

from collections.abc import Sequence
from typing import Any

from speechgauge.core.errors import BadItem, OptionError
from speechgauge.core.measurements import Row
from speechgauge.core.options.spec import Options
from speechgauge.metrics.edits import EditFormula, Pair
from speechgauge.text.alignment import Alignment
from speechgauge.text.languages import written_with_spaces
from speechgauge.text.network_alignment import align_networks
from speechgauge.text.nist_markup import Markup, Network, rewrite_words, split_words, word_splitter
from speechgauge.text.readings import has_readings
from speechgauge.text.units import (
    Splitter,
    ascii_lower,
    ascii_words_and_characters,
    mixed_units,
)

_RATES = ("cer", "wer", "mer")
_SWITCHES = ("ignore_case", "drop_hyphens", "optional_words", "fragments")
TRANSCRIPT_OPTION_NAMES = ("error_rates", "markup", *_SWITCHES)


class TranscriptFormula(EditFormula):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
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
        if "cer_reading" in self.rates and (self._markup or not has_readings(self._lang)):
            raise OptionError("cer_reading needs plain text in Mandarin or Japanese.")

    def signature(self) -> dict[str, Any]:
        options = self._options
        mixed = "noascii" if self._markup else "cjk-1"
        return {
            **super().signature(),
            "error_rates": self.rates if options["error_rates"] else None,
            "mixed": mixed if "mer" in self.rates else None,
            "markup": options["markup"] if self._markup else None,
            **{name: True for name in _SWITCHES if options[name]},
            # NIST files are folded by default, so there it is worth saying when they are not.
            **({"ignore_case": options["ignore_case"]} if self._markup else {}),
        }

    def check(self, text: str) -> None:
        if self._markup and not self._markup.is_plain(text):
            self._markup.network(text)
            if not self._as_sclite:
                raise BadItem("has NIST markup, which needs alignment=sclite")

    def row(self, reference: str, prediction: str) -> Row:
        if self._options["ignore_case"]:
            reference, prediction = ascii_lower(reference), ascii_lower(prediction)
        markup = self._markup
        if markup is None or (markup.is_plain(reference) and markup.is_plain(prediction)):
            return super().row(reference, prediction)
        sides = [markup.network(text) for text in (reference, prediction)]
        if self._options["normalize"] != "none":
            sides = [rewrite_words(side, self._normaliser.alone) for side in sides]
        return self._row({rate: self._align_networks(rate, sides) for rate in self.rates}, {})

    def _alignment(self, rate: str, pair: Pair, written: Pair) -> Alignment:
        if rate == "wer" and not written_with_spaces(self._lang):
            # A normaliser would close the spaces that mark the words.
            words = (map(self._normaliser.alone, side.split()) for side in written)
            reference, prediction = map(" ".join, words)
            pair = reference, prediction
        return super()._alignment(rate, pair, written)

    def _units(self, rate: str, text: str) -> Sequence[str]:
        if rate == "mer" or (rate == "cer" and self._options["drop_hyphens"]):
            return [unit for word in text.split() for unit in self._splitters[rate](word)]
        return super()._units(rate, text)

    def _align_networks(self, rate: str, sides: Sequence[Network]) -> Alignment:
        if rate in self._splitters:
            sides = [split_words(side, self._splitters[rate]) for side in sides]
        # The details of cer hold one character a unit.
        return align_networks(*sides).as_text(parentheses=rate != "cer")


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
