"""Whether the output keeps the speaker's voice: the cosine of speaker embeddings."""

from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass, replace
from typing import Any

from speechgauge.audio.cells import AUDIO
from speechgauge.audio.clip import Clip, first_channel
from speechgauge.core.measurements import Floats, Row, Totals
from speechgauge.core.options import Option, choice, integer, string
from speechgauge.core.scorer import Fit, Input, Item, Key, fit, ratio
from speechgauge.metrics.voice.audio_model import (
    ListeningScorer,
    baseline,
    pair_values,
)
from speechgauge.models.devices import PRECISION_OPTION
from speechgauge.models.voice.listener import Listener
from speechgauge.models.voice.sim_o import SIM_O
from speechgauge.models.voice.speakers import WAVLM, get_speaker_encoder

ONE_VOICE, TWO_VOICES = "as alike as one speaker's clips", "as unlike as different speakers"


@dataclass(frozen=True)
class Scale:
    """The usual cosines of the model whose identity starts so. The card has their origin."""

    identity: str
    title: str
    different: tuple[float, float]
    same: tuple[float, float]

    def position(self, cosine: float) -> float:
        """0 in the middle of the range of different speakers, and 1 in the middle of the other."""
        zero, one = sum(self.different) / 2, sum(self.same) / 2
        return (cosine - zero) / (one - zero)

    def verdict(self, cosine: float) -> str:
        if cosine >= self.same[0]:
            return ONE_VOICE
        if cosine <= self.different[1]:
            return TWO_VOICES
        return "between one speaker and different speakers"

    def __str__(self) -> str:
        return "0 for different speakers (cosines {} to {}), 1 for the same ({} to {})".format(
            *(f"{end:.2f}" for end in (*self.different, *self.same))
        )


# By the field that holds a pair's position, so that stored rows name their scale.
SCALES = {
    "on_wavlm_scale": Scale(f"{WAVLM}@", "SIM (WavLM-base)", (0.60, 0.84), (0.89, 0.96)),
    "on_sim_o_scale": Scale(SIM_O.identity, "SIM-o", (-0.17, 0.18), (0.60, 0.69)),
    "on_resemblyzer_scale": Scale(
        "resemblyzer@39373b86598f", "SIM (Resemblyzer)", (0.44, 0.62), (0.78, 0.94)
    ),
}
_SCALED = Key(
    "speaker_sim_scaled",
    "0 is usual for different speakers, and 1 for the same",
    title="SIM, scaled",
)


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
    )
    headlines = ("speaker_sim",)
    own_options = {
        "speaker_model": Option(
            "wavlm", string, "wavlm, sim-o, resemblyzer, an x-vector model, or a weights file"
        ),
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
        cosine, scaled, others = cls.keys
        return replace(cosine, title=scale.title), replace(scaled, meaning=str(scale)), others

    def find_listener(self) -> Listener:
        return get_speaker_encoder(self.options)

    def signature(self) -> Mapping[str, Any]:
        channel = self.options["speaker_channel"]
        return {**super().signature(), "channel": None if channel == "mix" else channel}

    def as_heard(self, clip: Clip) -> Clip:
        return first_channel(clip) if self.options["speaker_channel"] == "first" else clip

    def judge(self, item: Item, heard: Mapping[str, Floats]) -> Row:
        values = pair_values(heard["audio"], heard["reference_audio"], item["reference_audio"])
        for field, scale in SCALES.items():
            if self.listener.checkpoint.identity.startswith(scale.identity):
                values[field] = scale.position(values["cosine"])
                return Row(values, {"voices": scale.verdict(values["cosine"])})
        return Row(values)

    def score(self, totals: Totals) -> dict[str, float]:
        scores = {"speaker_sim": ratio(totals["cosine"], totals["items"])}
        for field in SCALES.keys() & totals.keys():
            scores[_SCALED.name] = ratio(totals[field], totals["items"])
        return {**scores, "speaker_sim_baseline": baseline(totals)}

    def promised_keys(self) -> list[str]:
        return [key.name for key in self.keys if key is not _SCALED]
