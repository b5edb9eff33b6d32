"""The reader of Chinese: comparisons, units and the yuan."""

from types import MappingProxyType

from speechgauge.text.normalise.chinese.numbers import ChineseSpeller
from speechgauge.text.normalise.cjk.quantities import CjkReader
from speechgauge.text.normalise.shared.quantities import unit_templates


class ChineseReader(CjkReader, ChineseSpeller):
    comparisons = MappingProxyType(
        {"<": ("小于",), ">": ("大于",), "≤": ("小于等于",), "≥": ("大于等于",)}
    )
    per = ("每",)
    mixed = ("又",)
    more_units = unit_templates(
        t="吨", w="瓦", v="伏", a="安", mah="毫安时|毫安", db="分贝", s="秒", h="个小时", min="分",
        mb="兆", gb="g|个g", tb="t|个t", kwh="度", hz="赫", kcal="大卡",
    )  # fmt: skip

    def __init__(self, lang: str) -> None:
        super().__init__()
        self.lang = lang
        self.currencies = {
            **self.currencies,
            "rmb": self.currencies["¥"],
            "cny": self.currencies["¥"],
        }
