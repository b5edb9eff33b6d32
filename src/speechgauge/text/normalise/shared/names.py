"""The names of units, currencies and months, from the Unicode CLDR as Babel has it."""

import functools
import unicodedata

import regex

from speechgauge.text.languages import CHINESE

_USUAL_UNITS = {
    "length": "kilometer meter centimeter millimeter micrometer nanometer mile yard foot inch",
    "area": "square-kilometer square-meter square-centimeter square-foot square-mile hectare",
    "volume": "cubic-kilometer cubic-meter cubic-centimeter liter deciliter centiliter milliliter "
    "gallon tablespoon teaspoon fluid-ounce",
    "mass": "tonne kilogram gram milligram microgram pound ounce",
    "duration": "year hour minute second millisecond microsecond nanosecond",
    "speed": "kilometer-per-hour meter-per-second mile-per-hour",
    "temperature": "celsius fahrenheit",
    "power": "gigawatt megawatt kilowatt watt milliwatt horsepower",
    "energy": "kilowatt-hour kilojoule joule kilocalorie calorie",
    "electric": "volt ampere milliampere ohm",
    "frequency": "gigahertz megahertz kilohertz hertz",
    "digital": "petabyte terabyte gigabyte megabyte kilobyte gigabit megabit kilobit",
    "pressure": "hectopascal kilopascal megapascal millibar pound-force-per-square-inch",
    "light": "lumen lux",
    "graphics": "pixel megapixel",
}
# Symbols in use that are not the CLDR's.
_OTHER_SYMBOLS = {
    "h": "duration-hour",
    "hrs": "duration-hour",
    "mins": "duration-minute",
    "s": "duration-second",
    "secs": "duration-second",
    "mo": "duration-month",
    "wk": "duration-week",
    "kph": "speed-kilometer-per-hour",
    "cc": "volume-cubic-centimeter",
    "mcg": "mass-microgram",
    "KB": "digital-kilobyte",
}
# Counts that between them take each plural form of the common languages.
_COUNTS = (5, 2, 1)
# Where a currency's name has the noun that is said alone: Swiss francs, francs suisses, 米ドル.
_NOUN_FIRST = ("fr", "es", "it", "pt", "ca", "ro", "pl", "ar", "he")
_LAST_NOUN = regex.compile(r"[\p{Katakana}ー]+$|\p{Han}$|\p{Hangul}+?(?=화?$)|[^\s-]+$")


def _is_known(lang: str) -> bool:
    from babel import localedata

    return localedata.exists(lang)


def _locale(lang: str) -> str:
    return "zh" if lang in CHINESE and not _is_known(lang) else lang


@functools.cache
def unit_symbols(lang: str) -> dict[str, str]:
    """Each symbol, with its capitals, and its unit. A language may have its own, as Go or кг."""
    symbols: dict[str, str] = {}
    for locale in filter(_is_known, (_locale(lang), "en")):
        for kind, names in _USUAL_UNITS.items():
            for unit in (f"{kind}-{name}" for name in names.split()):
                for count in (1, 2):
                    symbol = _template(unit, count, "short", locale).replace("{}", "").strip(" .")
                    if regex.fullmatch(r"[\p{Latin}\p{Cyrillic}\p{Greek}°/ 23]{1,6}", symbol):
                        symbols[symbol] = unit
    return symbols | _OTHER_SYMBOLS


@functools.cache
def unit_names(unit: str, lang: str) -> tuple[str, ...]:
    """Templates in which ``{}`` stands for the number. The plural is first, the singular last."""
    if not _is_known(_locale(lang)):
        return ()
    locales = ("en", "en_GB") if lang == "en" else (_locale(lang),)
    return tuple(_template(unit, n, "long", locale) for locale in locales for n in _COUNTS)


def _template(unit: str, count: int, length: str, locale: str) -> str:
    from babel.units import format_unit

    text = format_unit(count, unit, length, locale=locale)  # type: ignore[arg-type]
    template = unicodedata.normalize("NFKC", text.replace(str(count), "{}", 1))
    # Arabic has one word for two hours. With no place for the number, it would match any.
    return template if "{}" in template else f"{{}} {template}"


@functools.cache
def currency_codes() -> frozenset[str]:
    """Those with no end date, so that the list does not depend on the day."""
    from babel.core import get_global

    used = (entry for own in get_global("territory_currencies").values() for entry in own)
    return frozenset(code.lower() for code, _, end, tender in used if tender and end is None)


@functools.cache
def currency_names(code: str, lang: str) -> tuple[str, ...]:
    """The noun alone, then the full name."""
    from babel.numbers import get_currency_name

    if not _is_known(_locale(lang)):
        return ()
    names = [get_currency_name(code.upper(), count, _locale(lang)) for count in _COUNTS]
    if lang in CHINESE:
        nouns = []
    elif lang in _NOUN_FIRST:
        nouns = [name.split()[0] for name in names]
    else:
        nouns = [found[0] for name in names if (found := _LAST_NOUN.search(name))]
    return tuple(dict.fromkeys(f"{{}} {name}" for name in (*nouns, *names)))


@functools.cache
def month_names(lang: str, width: str = "wide") -> tuple[str, ...]:
    from babel.dates import get_month_names

    names = get_month_names(width, locale=lang)  # type: ignore[arg-type]
    return tuple(names[month].lower().rstrip(".") for month in range(1, 13))


def conjunctions(lang: str) -> list[str]:
    """The word for "and" between two things, where it is a word of its own."""
    from babel.lists import format_list

    between = format_list(["1", "2"], locale=lang)[1:-1] if _is_known(lang) else ""
    return [between.strip()] if between.strip().isalpha() else []
