"""German, French and Spanish words that the CLDR lacks. Bars part the ways to say one thing."""

from typing import NamedTuple


class Tongue(NamedTuple):
    """In a time, ``{h}`` is the hour, ``{n}`` the next one, ``{m}`` the minutes past the one and
    ``{r}`` those that remain to the other. ``times`` is by the minute, with None for any."""

    comparisons: dict[str, str]
    symbols: dict[str, str]
    scales: dict[str, str]
    after_scale: str
    per: str
    over: str
    conjunction: str
    cents: str
    parts: dict[int, str]
    date: str
    times: dict[int | None, str]
    abbreviations: dict[str, str]


GERMAN = Tongue(
    comparisons={"<": "kleiner als|weniger als|unter", ">": "größer als|mehr als|über"},
    symbols={
        "+": "plus",
        "=": "gleich|ist gleich|ist",
        "×": "mal",
        "*": "mal",
        "&": "und|and",
        "@": "at|ät",
        "♯": "sharp",
        "#": "raute",
        "‰": "promille",
        "§": "paragraf|paragraph",
    },
    scales={
        **{word: word for word in ("million", "millionen", "milliarde", "milliarden", "billionen")},
        "mio": "millionen|million|mio",
        "mrd": "milliarden|milliarde|mrd",
    },
    after_scale="",
    per="pro|je",
    over="durch|von",
    conjunction="|und",
    cents="cent",
    parts={2: "halb|halbe|halben|halbes|halber|halbem"},
    date="{d} {m}",
    times={
        None: "{h} uhr {m}|{h} {m}|{m} nach {h}|{r} vor {n}"
        "|{m} minuten nach {h}|{r} minuten vor {n}",
        0: "{h} uhr|{h}",
        15: "viertel nach {h}|viertel {n}",
        25: "fünf vor halb {n}",
        30: "halb {n}",
        35: "fünf nach halb {n}",
        45: "viertel vor {n}|dreiviertel {n}",
    },
    abbreviations={
        "dr": "doktor",
        "prof": "professor|professorin",
        "hr.": "herr",
        "hrn": "herrn",
        "fr.": "frau",
        "st.": "sankt",
        "nr": "nummer",
        "str.": "straße",
        "ca": "circa|zirka",
        "bzw": "beziehungsweise",
        "usw": "und so weiter",
        "etc": "et cetera",
        "evtl": "eventuell",
        "ggf": "gegebenenfalls",
        "inkl": "inklusive",
        **dict.fromkeys(("z.b.", "z. b."), "zum beispiel"),
        **dict.fromkeys(("d.h.", "d. h."), "das heißt"),
        **dict.fromkeys(("u.a.", "u. a."), "unter anderem"),
        "ok": "okay",
    },
)
FRENCH = Tongue(
    comparisons={"<": "inférieur à|moins de", ">": "supérieur à|plus de"},
    symbols={
        "+": "plus",
        "=": "égale|égal|font",
        "×": "fois",
        "*": "fois",
        "&": "et|and",
        "@": "arobase|at",
        "♯": "sharp|dièse",
        "#": "dièse",
        "§": "paragraphe",
        "‰": "pour mille",
    },
    scales={word: word for word in ("million", "millions", "milliard", "milliards")},
    after_scale="de|d'|",
    per="par",
    over="sur",
    conjunction="|et",
    cents="centimes|centime|cents",
    parts={2: "demi|demie|demis", 3: "tiers", 4: "quart|quarts"},
    date="{d} {m}",
    times={
        None: "{h} {m}|{n} moins {r}",
        0: "{h}",
        15: "{h} et quart",
        30: "{h} et demie|{h} et demi",
        45: "{n} moins le quart|{h} trois quarts",
    },
    abbreviations={
        "m.": "monsieur",
        "mr": "monsieur",
        "mm.": "messieurs",
        "mme": "madame",
        "mmes": "mesdames",
        "mlle": "mademoiselle",
        "dr": "docteur",
        "pr": "professeur",
        "mgr": "monseigneur",
        "st": "saint",
        "ste": "sainte",
        "n°": "numéro",
        "bd": "boulevard",
        "etc": "et cetera|et caetera",
        "ok": "okay",
    },
)
SPANISH = Tongue(
    comparisons={"<": "menor que|menos de", ">": "mayor que|más de"},
    symbols={
        "+": "más",
        "=": "igual a|es igual a|son",
        "×": "por",
        "*": "por",
        "&": "y|and",
        "@": "arroba",
        "♯": "sharp|sostenido",
        "#": "almohadilla|numeral",
        "‰": "por mil",
    },
    scales={
        word: word for word in ("mil", "millón", "millones", "mil millones", "billón", "billones")
    },
    after_scale="de|",
    per="por",
    over="sobre|entre|de",
    conjunction="|con|y",
    cents="centavos|céntimos|centavo|céntimo",
    parts={2: "medio|media|medios", 3: "tercio|tercios|tercera parte|terceras partes"},
    date="{d} de {m}",
    times={
        None: "{h} y {m}|{h} {m}|{h} con {m}|{n} menos {r}|{r} para las {n}|{r} para la {n}",
        0: "{h}|{h} en punto",
        15: "{h} y cuarto",
        30: "{h} y media",
        45: "{n} menos cuarto|cuarto para las {n}|un cuarto para las {n}|cuarto para la {n}",
    },
    abbreviations={
        "sr": "señor",
        "sra": "señora",
        "srta": "señorita",
        "sres": "señores",
        "dr": "doctor",
        "dra": "doctora",
        "prof": "profesor|profesora",
        "d.": "don",
        "dña": "doña",
        "ud": "usted",
        "uds": "ustedes",
        "núm": "número",
        "avda": "avenida",
        "etc": "etcétera",
        **dict.fromkeys(("ee.uu.", "ee. uu."), "estados unidos"),
        **dict.fromkeys(("a.m.", "a. m."), "am|a eme|de la mañana"),
        **dict.fromkeys(("p.m.", "p. m."), "pm|pe eme|de la tarde|de la noche"),
    },
)
TONGUES = {"de": GERMAN, "fr": FRENCH, "es": SPANISH}
