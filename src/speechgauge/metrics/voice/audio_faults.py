"""Which clips are broken: clipped, cut off, noisy or silent, or with a long pause."""

from collections.abc import Sequence, Set
from dataclasses import replace
from typing import Any

import regex

from speechgauge.audio.cells import AUDIO, resembles_audio
from speechgauge.audio.faults import Limits, inspect
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options import Option, number
from speechgauge.core.scorer import Fit, Input, Item, Key, Scorer, fit, ratio
from speechgauge.text.cells import TEXTS
from speechgauge.text.speaker_tags import without_speaker_tags

# A letter of a script without spaces, or a Hangul syllable.
_CHARACTER = r"[\p{L}&&[\p{Line_Break=ID}\p{Line_Break=SA}\p{Line_Break=CJ}\p{Hangul}々]]"
_CHARACTERS = regex.compile(rf"(?V1){_CHARACTER}")
# Beside other modules, the references may be audio.
_SCRIPT = replace(TEXTS, resembles=lambda cell: not resembles_audio(cell))


class AudioFaults(Scorer):
    name = "audio_faults"
    summary = "Which clips are broken: clipped, cut off, noisy or silent, or with a long pause."
    inputs = (
        Input("audio", AUDIO, ("predictions",)),
        Input("text", _SCRIPT, ("predictions", "references"), required=False),
    )
    keys = tuple(
        Key(f"fault_{name}", f"share of clips {which}", "lower", title=title, unit="%")
        for name, title, which in (
            ("any", "Faulty clips", "with any of these faults"),
            ("clipped", "Clipped", "whose peaks are flattened"),
            ("cut_off", "Cut off", "that end in mid-sound"),
            ("noisy", "Noisy", "with much steady noise"),
            ("long_pause", "Long pause", "with a long pause inside"),
            ("silent", "Silent", "with nothing to hear"),
        )
    )
    headlines = ("fault_any",)
    own_options = {
        "clipped_share": Option(0.001, number(0, 1), "the most samples at the ceiling, as a share"),
        "cut_off_level": Option(-25.0, number(-100, 20), "the loudest ending, in dB from speech"),
        "noisy_snr": Option(20.0, number(-20, 100), "the lowest signal-to-noise ratio, in dB"),
        "long_pause": Option(1.8, number(0.2), "the longest pause inside a clip, in seconds"),
        "silent_level": Option(-55.0, number(-120, 0), "the quietest sound that counts, in dBFS"),
    }
    method = 2

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(run="audio" in columns)

    def score(self, totals: Totals) -> dict[str, float]:
        return {key.name: ratio(totals[key.name], totals["items"]) for key in self.keys}

    def row(self, item: Item) -> Row:
        seen = inspect(item["audio"], Limits(**self.signature()))
        values = {key.name: key.name.removeprefix("fault_") in seen.faults for key in self.keys}
        details = {
            "faults": list(seen.faults),
            "fault_times": [
                {"fault": name, "start": _rounded(start), "end": _rounded(end)}
                for name, spans in seen.faults.items()
                for start, end in spans
            ],
            "loudness_lufs": _rounded(seen.loudness),
            "snr_db": _rounded(seen.snr),
        }
        if "text" in item:
            details.update(_speaking_rate(without_speaker_tags(item["text"])[0], seen.spoken))
        return Row({**values, "fault_any": bool(seen.faults), "items": 1}, details)


def _speaking_rate(texts: Sequence[str], seconds: float | None) -> dict[str, Any]:
    """Among characters, a word in another script counts as one."""
    # Of several references, nobody knows which was spoken.
    rest, characters = _CHARACTERS.subn(" ", texts[0] if len(texts) == 1 else "")
    words = sum(any(map(str.isalnum, word)) for word in rest.split())
    if not (seconds and characters + words):
        return {"speaking_rate": None, "speaking_rate_unit": None}
    return {
        "speaking_rate": _rounded((characters + words) / seconds),
        "speaking_rate_unit": "characters/s" if characters >= words else "words/s",
    }


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(float(value), 2)
