"""What the CLDR's spell-out rules lack. Spellings of one word are parted by bars."""

DECIMAL_COMMA = (
    *("af", "az", "be", "bg", "bs", "ca", "cs", "da", "de", "el", "es", "et", "fi", "fr", "hr"),
    *("hu", "hy", "id", "is", "it", "ka", "kk", "ky", "lb", "lt", "lv", "mk", "nb", "nl", "nn"),
    *("no", "pl", "pt", "ro", "ru", "sk", "sl", "sq", "sr", "sv", "tr", "uk", "vi"),
)
CURRENCIES = {
    "de": {"€": "euro", "euro": "euro", "$": "dollar", "£": "pfund"},
    "nl": {"€": "euro", "euro": "euro", "$": "dollar"},
    "fr": {"€": "euros|euro", "$": "dollars|dollar"},
    "es": {"€": "euros|euro", "$": "dólares|dólar|pesos"},
    "it": {"€": "euro", "$": "dollari|dollaro"},
    "pt": {"€": "euros|euro", "$": "dólares|dólar", "r$": "reais|real"},
    "ru": {"€": "евро", "$": "долларов|доллара|доллар", "₽": "рублей|рубля|рубль"},
    "pl": {"€": "euro"},
    "sv": {"€": "euro"},
    "th": {"฿": "บาท"},
    "hi": {"₹": "रुपये|रुपए"},
}
UNITS = {
    "de": {
        "%": "prozent",
        "°": "grad",
        "°c": "grad celsius|grad",
        "km/h": "kilometer pro stunde|stundenkilometer",
        "km": "kilometer|kilometern",
        "m": "meter|metern",
        "cm": "zentimeter|zentimetern",
        "kg": "kilogramm|kilo",
        "mio": "millionen|million",
        "mrd": "milliarden|milliarde",
    },
    "fr": {
        "%": "pour cent",
        "°": "degrés|degré",
        "°c": "degrés celsius|degrés|degré",
        "km": "kilomètres|kilomètre",
        "m": "mètres|mètre",
        "kg": "kilogrammes|kilos|kilo",
        "h": "heures|heure",
    },
    "es": {
        "%": "por ciento|por cien",
        "°": "grados|grado",
        "°c": "grados centígrados|grados celsius|grados",
        "km": "kilómetros|kilómetro",
        "m": "metros|metro",
        "kg": "kilogramos|kilos|kilo",
    },
    "nl": {"%": "procent", "°": "graden"},
    "it": {"%": "per cento", "°": "gradi"},
    "pt": {"%": "por cento", "°": "graus"},
    "ru": {"%": "процентов|процента|процент"},
    "pl": {"%": "procent"},
    "sv": {"%": "procent"},
    "id": {"%": "persen"},
    "vi": {"%": "phần trăm"},
    "th": {"%": "เปอร์เซ็นต์"},
    "hi": {"%": "प्रतिशत"},
    "ar": {"%": "بالمئة|في المئة|بالمائة|في المائة"},
}
CONNECTORS = {
    "de": {"range": "bis", "score": "zu", "minus": "minus", ":": "zu"},
    "nl": {"range": "tot"},
    "fr": {"range": "à", "minus": "moins"},
    "es": {"range": "a", "minus": "menos"},
    "vi": {"range": "đến|tới"},
    "it": {"range": "a"},
    "pt": {"range": "a"},
}
POINTS = {"es": "coma|punto", "ru": "запятая|точка|и", "de": "komma|punkt"}
# From these on, unicode-rbnf 2.4 gives different numbers the same words, so they stay in digits.
MISSPELLED_FROM = {"ga": 20_000, "hu": 10_000, "lt": 100_000, "sl": 3_000, "zu": 1_000}
# What stands between the hour and the minutes.
HOURS = {"nl": "uur", "it": "e", "vi": "giờ"}
# Other ordinary forms of a whole number, each a pattern and its replacement.
VARIANTS = {
    "de": (("^ein(?=hundert|tausend)", ""), ("^zwei$", "zwo")),
    "ru": ((r"^одн\w+ (?=тысяч)", ""),),
    "sv": (("^ett?(?=.?hundra|.?tusen)", ""),),
    "nl": (("^een$", "één"),),
    "pt": (("dezes", "dezas"), ("dezenove", "dezanove")),
    "vi": (("nghìn", "ngàn"), ("lẻ", "linh")),
    "th": (("^หนึ่ง(?=.*[ยนา])", ""),),
    "hi": (("^एक (?=सौ|हज)", ""), ("\u0901", "\u0902"), ("\u093c", "")),
    "ar": ((r"ون\b", "ين"),),
}
