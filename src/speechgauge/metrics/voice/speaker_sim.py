"""Whether the output keeps the speaker's voice: the cosine of speaker embeddings."""

import math
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

import numpy as np

from speechgauge.audio.cells import AUDIO
from speechgauge.audio.clip import Clip, first_channel
from speechgauge.audio.levels import sounding_seconds
from speechgauge.core.errors import BadItem
from speechgauge.core.measurements import Floats, Row, Totals
from speechgauge.core.options import Option, choice, integer
from speechgauge.core.scorer import Fit, Input, Item, Key, fit, ratio
from speechgauge.metrics.voice.audio_model import (
    ListeningScorer,
    baseline,
    pair_values,
)
from speechgauge.metrics.voice.stretches import RATE, Excerpt, voices_in
from speechgauge.models.devices import PRECISION_OPTION
from speechgauge.models.voice.listener import Listener
from speechgauge.models.voice.sim_o import SIM_O
from speechgauge.models.voice.speakers import SPEAKER_MODEL, WAVLM, get_speaker_encoder

ONE_VOICE, TWO_VOICES = "as alike as one speaker's clips", "as unlike as different speakers"
UNSURE = "unsure"
# Long enough to know a voice by, and short enough that a change of voice fills one.
_WORST_WINDOW_SECONDS = 8
# A window that is mostly a pause would be unlike any voice.
_LEAST_SOUNDING_SECONDS = 2


@dataclass(frozen=True)
class Scale:
    """The usual cosines of the model whose identity starts so. The card has their origin."""

    identity: str
    title: str
    different: tuple[float, float]
    same: tuple[float, float]
    # Between these, one speaker's pairs and two speakers' both occur. A model gets ends only once
    # its errors outside them are measured, as benchmarks/speakers.py does.
    unsure: tuple[float, float] = (-math.inf, math.inf)

    def position(self, cosine: float) -> float:
        """0 in the middle of the range of different speakers, and 1 in the middle of the other."""
        zero, one = sum(self.different) / 2, sum(self.same) / 2
        return (cosine - zero) / (one - zero)

    def verdict(self, cosine: float) -> str:
        low, high = self.unsure
        return TWO_VOICES if cosine < low else ONE_VOICE if cosine > high else UNSURE

    def __str__(self) -> str:
        return "0 for different speakers (cosines {} to {}), 1 for the same ({} to {})".format(
            *(f"{end:.2f}" for end in (*self.different, *self.same))
        )


# By the field that holds a pair's position, so that stored rows name their scale.
SCALES = {
    "on_wavlm_scale": Scale(f"{WAVLM}@", "SIM (WavLM-base)", (0.60, 0.84), (0.89, 0.96)),
    "on_sim_o_scale": Scale(SIM_O.identity, "SIM-o", (-0.17, 0.18), (0.60, 0.69)),
    "on_resemblyzer_scale": Scale(
        "resemblyzer@39373b86598f", "SIM (Resemblyzer)", (0.44, 0.62), (0.78, 0.94), (0.43, 0.80)
    ),
}
_SCALED = Key(
    "speaker_sim_scaled",
    "0 is usual for different speakers, and 1 for the same",
    title="SIM, scaled",
)
_WORST = Key(
    "speaker_sim_worst",
    f"mean cosine of each output's least similar {_WORST_WINDOW_SECONDS} s",
    "higher",
    title="SIM, worst window",
)


def has_verdicts(fields: Collection[str]) -> bool:
    """Whether the rows with these fields are of a model whose errors were measured."""
    return any(SCALES[field].unsure != Scale.unsure for field in fields if field in SCALES)


class SpeakerSimilarity(ListeningScorer[Listener]):
    name = "speaker_sim"
    summary = "Whether the output keeps the speaker's voice: the cosine of speaker embeddings."
    inputs = (
        Input("audio", AUDIO, ("predictions",)),
        Input("reference_audio", AUDIO, ("references",)),
    )
    keys = (
        Key("speaker_sim", "mean cosine of each output with its reference", "higher", title="SIM"),
        _SCALED,
        Key(
            "speaker_sim_baseline",
            "mean cosine with the other items' references",
            title="SIM to others",
            occasional=True,
        ),
        _WORST,
    )
    headlines = ("speaker_sim",)
    method = 2
    own_options = {
        **SPEAKER_MODEL,
        "speaker_seconds": Option(None, integer(1), "hear only each clip's first seconds"),
        "speaker_channel": Option(
            "mix", choice("mix", "first"), "hear a clip's channels mixed, or only its first"
        ),
        **PRECISION_OPTION,
    }
    # Gives an x-vector head two frames, the fewest that have a standard deviation.
    shortest = 5200

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(run={"audio", "reference_audio"} <= columns)

    @classmethod
    def keys_of(cls, fields: Collection[str]) -> tuple[Key, ...]:
        scale = next((SCALES[field] for field in fields if field in SCALES), None)
        if scale is None:
            return cls.keys
        cosine, scaled, *others = cls.keys
        return replace(cosine, title=scale.title), replace(scaled, meaning=str(scale)), *others

    def find_listener(self) -> Listener:
        return get_speaker_encoder(self.options)

    def signature(self) -> Mapping[str, Any]:
        channel = self.options["speaker_channel"]
        own = {"channel": None if channel == "mix" else channel}
        return {"worst_of": f"{_WORST_WINDOW_SECONDS}s", **super().signature(), **own}

    def as_heard(self, clip: Clip) -> Clip:
        return first_channel(clip) if self.options["speaker_channel"] == "first" else clip

    def judge(self, item: Item, heard: Mapping[str, Floats]) -> Row:
        values = pair_values(heard["audio"], heard["reference_audio"], item["reference_audio"])
        for field, scale in SCALES.items():
            if self.listener.checkpoint.identity.startswith(scale.identity):
                values[field] = scale.position(values["cosine"])
                return Row(values, {"voices": scale.verdict(values["cosine"])})
        return Row(values)

    def measure(self, items: Sequence[Item]) -> list[Row | BadItem]:
        rows = super().measure(items)
        windows = [
            self._windows(self.as_heard(item["audio"])) if isinstance(row, Row) else []
            for item, row in zip(items, rows, strict=True)
        ]
        voices = iter(voices_in(self.listener, [own for each in windows for own in each]))
        return [
            _with_worst(row, own, [*islice(voices, len(own))]) if isinstance(row, Row) else row
            for row, own in zip(rows, windows, strict=True)
        ]

    def _windows(self, clip: Clip) -> list[Excerpt]:
        """Of equal length. None for a clip that is one window, as it has been heard whole."""
        seconds = min(clip.facts().duration, self.options["speaker_seconds"] or math.inf)
        if seconds <= _WORST_WINDOW_SECONDS:
            return []
        samples, count = clip.samples(RATE), math.ceil(seconds / _WORST_WINDOW_SECONDS)
        cuts = np.linspace(0, seconds * RATE, count + 1).astype(int).tolist()
        parts = (slice(*ends) for ends in pairwise(cuts))
        return [
            Excerpt(clip, [part])
            for part in parts
            if sounding_seconds(samples[part], RATE) >= _LEAST_SOUNDING_SECONDS
        ]

    def score(self, totals: Totals) -> dict[str, float]:
        scores = {"speaker_sim": ratio(totals["cosine"], totals["items"])}
        for field in SCALES.keys() & totals.keys():
            scores[_SCALED.name] = ratio(totals[field], totals["items"])
        # Rows from before it was measured lack it.
        if "worst" in totals:
            scores[_WORST.name] = ratio(totals["worst"], totals["items"])
        return {**scores, "speaker_sim_baseline": baseline(totals)}

    def promised_keys(self) -> list[str]:
        return [key.name for key in self.keys if key is not _SCALED]


def _with_worst(
    row: Row, windows: Sequence[Excerpt], voices: Sequence[Floats | BadItem | None]
) -> Row | BadItem:
    cosines = []
    for window, voice in zip(windows, voices, strict=True):
        if isinstance(voice, BadItem):
            return voice
        if voice is not None:
            cosines.append((float(voice @ row.values["reference"]), window.parts[0]))
    if not cosines:
        return Row({**row.values, "worst": row.values["cosine"]}, row.details)
    worst, part = min(cosines, key=lambda own: own[0])
    times = {"start": round(part.start / RATE, 2), "end": round(part.stop / RATE, 2)}
    details = {**row.details, "worst_window": [{"window": f"cosine {worst:.2f}", **times}]}
    return Row({**row.values, "worst": min(worst, row.values["cosine"])}, details)
