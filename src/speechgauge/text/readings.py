"""How Japanese and Chinese text sounds: kana, and pinyin with tones."""

from speechgauge.core.signature import versioned
from speechgauge.text.kana import kana_units

# The dictionary marks the change of tone in these two in the phrases that it lists, and no others.
_OWN_TONES = {"一": "yi1", "不": "bu4"}


def has_readings(lang: str) -> bool:
    return lang in ("ja", "zh")


def readings_signature(lang: str) -> str:
    return f"kana-1+{versioned('ipadic')}" if lang == "ja" else f"pinyin-1+{versioned('pypinyin')}"


def reading_units(text: str, lang: str) -> list[str]:
    """Kana or syllables; a character with no reading stands for itself. Spaces play no part."""
    text = "".join(text.split()).replace("\0", "")
    return kana_units(text) if lang == "ja" else _pinyin(text)


def _pinyin(text: str) -> list[str]:
    from pypinyin import Style, lazy_pinyin

    syllables = lazy_pinyin(text, style=Style.TONE3, neutral_tone_with_five=True, errors=list)
    return [_OWN_TONES.get(written, said) for written, said in zip(text, syllables, strict=True)]
