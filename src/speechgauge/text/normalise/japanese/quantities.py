"""The reader of Japanese: comparisons, units and weekdays."""

from types import MappingProxyType

from speechgauge.text.normalise.cjk.quantities import CjkReader
from speechgauge.text.normalise.japanese.numbers import JapaneseSpeller
from speechgauge.text.normalise.shared.quantities import unit_templates


class JapaneseReader(CjkReader, JapaneseSpeller):
    lang = "ja"
    comparisons = MappingProxyType({"<": ("<", "小なり"), ">": (">", "大なり")})
    per = ("毎", "パー")
    weekday = ("曜日", "曜")
    mixed = ("と",)
    more_units = unit_templates(gb="ギガ", mb="メガ", tb="テラ", db="デシベル", cc="シーシー")
