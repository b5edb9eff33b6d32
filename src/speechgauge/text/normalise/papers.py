"""The normalisers of other tools, for numbers that stand beside those of papers."""

import functools
import json
import re
import string
import unicodedata
from collections.abc import Callable
from pathlib import Path

import regex

from speechgauge.core.errors import ModelError, needs
from speechgauge.core.signature import versioned
from speechgauge.text.languages import CHINESE
from speechgauge.text.normalise.chinese.script import simplified
from speechgauge.text.normalise.interface import Normalised, Normaliser

# ASCII's marks but the apostrophe, their full-width forms, and the CJK marks of the zhon package.
_SEED_TTS_PUNCTUATION = dict.fromkeys(
    [
        *map(ord, string.punctuation.replace("'", "")),
        *(ord(mark) + 0xFEE0 for mark in string.punctuation),
        *range(0xFF5F, 0xFF65),
        *range(0x3000, 0x3004),
        *range(0x3008, 0x3012),
        *range(0x3014, 0x3020),
        *map(ord, "〰〾〿–—‘’‛“”„‟…‧﹏﹑﹔·"),
    ]
)
CJK = (*sorted(CHINESE), "ja", "ko")
# jiwer, which these scripts call, parts words at a space or at a run of any white space.
_LONE_ODD_SPACE = re.compile(r"(?<=\S)[^\S ](?=\S)")
_MARK = regex.compile(r"\p{L}\p{M}")
# transformers keeps Whisper's spelling table with each checkpoint, and not in the package.
_TABLE_REPOSITORY, _TABLE_COMMIT = "openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"


class Whisper(Normaliser):
    """OpenAI's, from transformers: the English one for English, and the basic one for the rest."""

    def signature(self) -> str:
        # Loaded first, so that what is missing is reported before any item is scored.
        _upstream(self.lang == "en")
        return f"whisper-{'english' if self.lang == 'en' else 'basic'}+{versioned('transformers')}"

    def alone(self, text: str) -> str:
        return _upstream(self.lang == "en")(text).strip()

    def explained(self, reference: str, prediction: str) -> Normalised:
        is_broken = self.lang != "en" and _MARK.search(unicodedata.normalize("NFKC", reference))
        counts = {"broken_words": 1} if is_broken else {}
        return Normalised(*self.pair(reference, prediction), counts=counts)


@functools.cache
def _upstream(is_english: bool) -> Callable[[str], str]:
    with needs("speech", "transformers"):
        from transformers.models.whisper import english_normalizer

    if not is_english:
        return english_normalizer.BasicTextNormalizer()
    return english_normalizer.EnglishTextNormalizer(_spelling_table())


def _spelling_table() -> dict[str, str]:
    from huggingface_hub import hf_hub_download

    try:
        path = hf_hub_download(_TABLE_REPOSITORY, "normalizer.json", revision=_TABLE_COMMIT)
    except OSError as error:
        raise ModelError(
            f"normalize=whisper needs the file normalizer.json of {_TABLE_REPOSITORY}, which is "
            f"not in the Hub's cache and could not be downloaded: {error}"
        ) from error
    return json.loads(Path(path).read_bytes())


class SeedTts(Normaliser):
    """seed-tts-eval's protocol. Punctuation is deleted, so "well-known" becomes one word."""

    _name = "seed-tts-2"

    def signature(self) -> str:
        return f"{self._name}+{versioned('opencc')}" if self.lang in CHINESE else self._name

    def alone(self, text: str) -> str:
        text = text.translate(_SEED_TTS_PUNCTUATION)
        return text if self._is_by_character() else _LONE_ODD_SPACE.sub("␣", text.lower())

    def _is_by_character(self) -> bool:
        return self.lang in CHINESE

    def pair(self, reference: str, prediction: str) -> tuple[str, str]:
        heard = simplified(prediction) if self.lang in CHINESE else prediction
        return self.alone(reference), self.alone(heard)


class F5Tts(SeedTts):
    """F5-TTS's evaluation, which deletes the apostrophe too."""

    _name = "f5-tts-2"

    def alone(self, text: str) -> str:
        return super().alone(text.replace("'", ""))


class Cv3(SeedTts):
    """CV3-Eval's, which is seed-tts-eval's in more languages. CJK keeps its capitals."""

    _name = "cv3-1"

    def _is_by_character(self) -> bool:
        return self.lang in CJK


class Multimetriceval(Normaliser):
    """multimetriceval's: lower case, and every punctuation mark deleted, apostrophes too."""

    def signature(self) -> str:
        return "multimetriceval-1"

    def alone(self, text: str) -> str:
        return regex.sub(r"\p{P}", "", text.lower())
