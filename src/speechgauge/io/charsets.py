"""Telling which encoding a file's bytes are in, and refusing where that would be a guess."""

import codecs
import functools
import math
import re
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

from speechgauge.core.errors import InputError, warn
from speechgauge.text.folding import simplified
from speechgauge.text.languages import CHINESE, language_code

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or a workbook: unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Office file: save it as CSV or plain text",
    b"\x1f\x8b": "compressed with gzip: unpack it",
    b"%PDF-": "a PDF, not plain text",
}
_WESTERN = {"en", "de", "fr", "es", "it", "pt", "nl", "da", "sv", "no", "nb", "fi", "ca", "is"}
# Each codec is Windows' superset of the named encoding.
_LEGACY = {
    "gb18030": ("GB18030", CHINESE),
    "cp950": ("Big5", CHINESE),
    "cp932": ("Shift-JIS", {"ja"}),
    "euc_jp": ("EUC-JP", {"ja"}),
    "cp949": ("EUC-KR", {"ko"}),
    "cp1252": ("Windows-1252", _WESTERN),
}
# The blocks that each national standard gives to punctuation and everyday characters.
_CHINESE_BLOCKS = (
    ("gbk", 0xA1A1, 0xA3FE),
    ("gb2312", 0xB0A1, 0xD7F9),
    ("cp950", 0xA140, 0xA1FE),
    ("cp950", 0xA440, 0xC67E),
)
_JAPANESE_BLOCKS = (("cp932", 0x8140, 0x8396), ("cp932", 0x889F, 0x9872))
_EVERYDAY_BLOCKS = {
    "gb18030": _CHINESE_BLOCKS,
    "cp950": _CHINESE_BLOCKS,
    "cp932": _JAPANESE_BLOCKS,
    "euc_jp": (*_JAPANESE_BLOCKS, ("euc_jp", 0xA1A1, 0xA1FE)),
    "cp949": (("euc_kr", 0xA1A1, 0xA3FE), ("euc_kr", 0xB0A1, 0xC8FE)),
}
_WESTERN_EVERYDAY = "‘’‚“”„–—…«»€£°§©®·¿¡ªºœŒ´½²\xa0" + "".join(map(chr, range(0xC0, 0x100)))
_LEAST_EVERYDAY_SHARE = 0.85
_LEAST_ODDS = math.log(100)
_SAMPLE = 20_000
_CONTROL = re.compile("[\0-\x08\x0e-\x19\ufffe]")


def decode(content: bytes, origin: object, lang: str | None) -> str:
    for mark, codec in _MARKS:
        if content.startswith(mark):
            try:
                return content.decode(codec)
            except UnicodeDecodeError as error:
                raise InputError(_damage(origin, content, error, codec)) from None
    for start, what in _NOT_TEXT.items():
        if content.startswith(start):
            raise InputError(f"{origin} is {what}.")
    if b"\0" in content:
        return _unmarked_utf16(content, origin)
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        damage = _damage(origin, content, error, "utf-8")
    lenient = content.decode(errors="replace")
    if len(_beyond_ascii(lenient, None)) > 5 * lenient.count("\ufffd"):
        raise InputError(f"{damage} The rest is UTF-8, so the file is damaged or cut short.")
    return _legacy(content, origin, lang, damage)


def _damage(origin: object, content: bytes, error: UnicodeDecodeError, codec: str) -> str:
    line = content[: error.start].decode(codec, errors="replace").count("\n") + 1
    return f"{origin} is not valid {codec.upper()} at line {line}."


def _unmarked_utf16(content: bytes, origin: object) -> str:
    """The right byte order is the one that shows newlines, or else ASCII."""
    readings = [_strictly(content, codec) for codec in ("utf-16-le", "utf-16-be")]
    texts = [text for text in readings if text and not _CONTROL.search(text)]
    for text in texts:
        if "\n" in text or 2 * len(text.encode("ascii", errors="ignore")) > len(text):
            warn(f"{origin} was read as UTF-16.")
            return text
    line = content.count(b"\n", 0, content.index(b"\0")) + 1
    raise InputError(f"{origin} is not a text file: it has a NUL byte at line {line}.")


def _legacy(content: bytes, origin: object, lang: str | None, damage: str) -> str:
    readings = {codec: text for codec in _LEGACY if (text := _plausibly(content, codec))}
    # Hangul fills just the rows that Chinese and Japanese give to half of their common
    # characters, so Korean passes for either, but no more than a few words of them for Korean.
    if len(_beyond_ascii(readings.get("cp949", ""))) >= 20 and " " in readings["cp949"]:
        readings = {"cp949": readings["cp949"]}
    code = language_code(lang) if lang else None
    fitting = [codec for codec in readings if code in _LEGACY[codec][1]]
    if fitting == ["gb18030", "cp950"]:
        odds = _log_likelihood(readings["gb18030"]) - _log_likelihood(readings["cp950"])
        if abs(odds) > _LEAST_ODDS:
            fitting = ["gb18030" if odds > 0 else "cp950"]
        elif region := re.search(r"(?i)[-_](?:(hans|cn|sg)|hant|tw|hk|mo)", lang or ""):
            fitting = ["gb18030" if region[1] else "cp950"]
    if len(fitting) == 1:
        warn(f"{origin} is not UTF-8, and was read as {_LEGACY[fitting[0]][0]}.")
        return readings[fitting[0]]
    names = " or ".join(_LEGACY[codec][0] for codec in fitting or readings)
    guess = f" Its encoding may be {names}." if names else ""
    other = "" if lang else ", or name its language (--lang)"
    raise InputError(f"{damage}{guess} Save it as UTF-8{other}.")


def _strictly(content: bytes, codec: str) -> str | None:
    try:
        return content.decode(codec)
    except UnicodeDecodeError:
        return None


def _plausibly(content: bytes, codec: str) -> str | None:
    """The text, if it is mostly everyday characters. Wrong codecs often decode without error."""
    text = _strictly(content, codec)
    if text is None or (codec == "cp1252" and re.search(r"[^\0-\x7f]{5}", text)):
        return None
    sample, everyday = _beyond_ascii(text), _everyday(codec)
    share = sum(character in everyday for character in sample) / max(len(sample), 1)
    return text if share >= _LEAST_EVERYDAY_SHARE else None


def _beyond_ascii(text: str, most: int | None = _SAMPLE) -> str:
    return re.sub(r"[\0-\x7f]+", "", text)[:most]


@functools.cache
def _everyday(codec: str) -> frozenset[str]:
    if codec == "cp1252":
        return frozenset(_WESTERN_EVERYDAY)
    return frozenset(
        _strictly(code.to_bytes(2, "big"), standard) or ""
        for standard, first, last in _EVERYDAY_BLOCKS[codec]
        for code in range(first, last + 1)
    )


def _log_likelihood(text: str) -> float:
    counts = _chinese_character_counts()
    return sum(math.log(counts[character] + 1) for character in simplified(_beyond_ascii(text)))


@functools.cache
def _chinese_character_counts() -> Counter[str]:
    """From jieba's word list, which is read without the cost of importing jieba."""
    counts: Counter[str] = Counter(dict.fromkeys("，。、？！：；“”", 100_000))
    package = find_spec("jieba")
    if package and package.origin:
        for line in Path(package.origin).with_name("dict.txt").read_text("utf-8").splitlines():
            word, count, *_ = line.split()
            if len(count) > 2:
                for character in word:
                    counts[character] += int(count)
    return counts
