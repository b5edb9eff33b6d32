"""The reader of any language whose numbers the CLDR spells out."""

from speechgauge.text.normalise.cldr.numbers import GeneralSpeller
from speechgauge.text.normalise.shared.names import conjunctions
from speechgauge.text.normalise.shared.reader import Reader
from speechgauge.text.normalise.shared.speller import Readings


class GeneralReader(Reader, GeneralSpeller):
    def __init__(self, lang: str) -> None:
        super().__init__(lang)
        self.lang = lang
        self.symbols = {"&": conjunctions(lang)}

    def ranked(self, value: int) -> Readings:
        return self.ordinal(value)
