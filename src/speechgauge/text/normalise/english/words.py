"""The English words for months, abbreviations, symbols, units and currencies."""

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
SHORT_MONTHS = {"sept": "september", **{month[:3]: month for month in MONTHS}}
SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
ABBREVIATIONS = {
    "mr": ("mister",),
    "mrs": ("missus", "misses", "missis"),
    "ms": ("miss", "miz"),
    "dr": ("doctor", "drive"),
    "st": ("saint", "street"),
    "mt": ("mount",),
    "prof": ("professor",),
    "jr": ("junior",),
    "sr": ("senior",),
    "capt": ("captain",),
    "lt": ("lieutenant",),
    "sgt": ("sergeant",),
    "ave": ("avenue",),
    "rd": ("road",),
    "blvd": ("boulevard",),
    "gov": ("governor",),
    "sen": ("senator",),
    "rep": ("representative",),
    "gen": ("general",),
    "col": ("colonel",),
    "rev": ("reverend",),
    "hon": ("honorable", "honourable"),
    "esq": ("esquire",),
    "co": ("company",),
    "corp": ("corporation",),
    "inc": ("incorporated",),
    "ltd": ("limited",),
    "vs": ("versus",),
    "etc": ("et cetera",),
    "ok": ("okay",),
    "percent": ("per cent",),
}
# Also words or names, so that they are abbreviations only with a full stop.
ALSO_WORDS = ("sen", "rep", "gen", "col", "rev", "hon", "co")
# The first word stands before a name, and the second after one.
TITLE_OR_STREET = ("dr", "st")
# Said or not, as in example.com.
QUIET_SIGNS = {
    ".": ("dot",),
    "/": ("slash", "or", "per"),
    "_": ("underscore",),
    "#": ("hashtag", "hash"),
    "~": ("about", "around", "approximately"),
}
SYMBOLS = {
    "&": ("and", "n", "ampersand"),
    "@": ("at", "at sign"),
    "§": ("section", "paragraph"),
    "‰": ("per mille", "per thousand"),
    "♯": ("sharp",),
    "♭": ("flat",),
    "#": ("pound", "hash", "pound sign", "number sign", "hashtag"),
    "*": ("times", "star"),
    "^": ("to the power of", "to the"),
    "±": ("plus or minus", "plus minus"),
    "%": ("percent",),
    "+": ("plus",),
    "×": ("times", "by"),
    "÷": ("divided by",),
    "=": ("equals", "is"),
    "<": ("less than", "is less than"),
    ">": ("greater than", "is greater than"),
}
CENTS = {"$": ("cents", "cent"), "€": ("cents", "cent"), "£": ("pence", "p")}


def _nouns(*words: str) -> tuple[str, ...]:
    return tuple(f"{{}} {word}{ending}" for word in words for ending in ("s", ""))


UNITS = {
    "%": ("{} percent",),
    "°c": ("{} degrees celsius", "{} degrees centigrade", "{} degree celsius", *_nouns("degree")),
    "°f": ("{} degrees fahrenheit", "{} degree fahrenheit", *_nouns("degree")),
    "°": _nouns("degree"),
    "km/h": ("{} kilometers per hour", "{} kilometres per hour", "{} kilometers an hour"),
    "mph": ("{} miles per hour", "{} miles an hour"),
    "km": _nouns("kilometer", "kilometre"),
    "m": (*_nouns("meter", "metre"), "{} million"),
    "cm": _nouns("centimeter", "centimetre"),
    "mm": _nouns("millimeter", "millimetre"),
    "kg": _nouns("kilogram", "kilo"),
    "g": _nouns("gram"),
    "mg": _nouns("milligram"),
    "ml": _nouns("milliliter", "millilitre"),
    "lb": _nouns("pound"),
    "lbs": _nouns("pound"),
    "ft": ("{} feet", "{} foot"),
    "mi": _nouns("mile"),
    "oz": _nouns("ounce"),
    "m2": _nouns("square meter", "square metre"),
    "km2": _nouns("square kilometer", "square kilometre"),
    "mb": _nouns("megabyte"),
    "gb": _nouns("gigabyte", "gig"),
    "tb": _nouns("terabyte"),
    "k": ("{} thousand",),
    "x": ("{} times", "{} by"),
    "p": ("{} pence",),
}
CURRENCIES = {
    "$": (*_nouns("dollar"), "{} bucks"),
    "us$": _nouns("dollar", "us dollar"),
    "₹": _nouns("rupee"),
    "€": _nouns("euro"),
    "£": _nouns("pound"),
    "¥": ("{} yen", "{} yuan"),
    "¢": _nouns("cent"),
}
