"""How well made and how pleasant audio sounds: the four scores of Audiobox Aesthetics."""

from collections.abc import Mapping, Set

import numpy as np

from speechgauge.audio.cells import AUDIO
from speechgauge.audio.clip import Clip
from speechgauge.audio.sinc import sinc_resampled
from speechgauge.core.measurements import Floats, Row
from speechgauge.core.options import MODEL_HELP, Option, string
from speechgauge.core.scorer import TRUE_PAIRS, Better, Fit, Input, Item, Key, fit
from speechgauge.metrics.voice.audio_model import ListeningScorer
from speechgauge.models.checkpoints import require_package
from speechgauge.models.devices import PRECISION_OPTION
from speechgauge.models.voice.audiobox import AUDIOBOX, AXES, Audiobox, find_audiobox


def _key(axis: str, meaning: str, better: Better | None) -> Key:
    name = f"aesthetics_{axis.lower()}"
    return Key(name, meaning, better, title=f"Aesthetics {axis}", formula=f"{axis} / items")


class Aesthetics(ListeningScorer[Audiobox]):
    name = "aesthetics"
    summary = "How well made and how pleasant audio sounds: the scores of Audiobox Aesthetics."
    inputs = (Input("audio", AUDIO, ("predictions",)),)
    keys = (
        _key("PQ", "predicted production quality, 1 to 10", "higher"),
        _key("CE", "predicted enjoyment of the content", "higher"),
        _key("CU", "predicted usefulness of the content", "higher"),
        _key("PC", "predicted complexity: how many sounds there are", None),
    )
    headlines = ("aesthetics_pq",)
    own_options = {"aesthetics_model": Option(AUDIOBOX, string, MODEL_HELP), **PRECISION_OPTION}
    extra = "speech"
    # A tenth of a second. The model would score less, but nobody could rate it.
    shortest = 1600

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(run=TRUE_PAIRS in columns, suggest="audio" in columns)

    @classmethod
    def require_extra(cls) -> None:
        require_package()

    def find_listener(self) -> Audiobox:
        return Audiobox(find_audiobox(self.options["aesthetics_model"]), self.options)

    def as_heard(self, clip: Clip) -> Clip:
        """Another resampler than upstream's moves a score by up to 0.05."""
        return sinc_resampled(clip, Audiobox.rate)

    def judge(self, item: Item, heard: Mapping[str, Floats]) -> Row:
        windows = heard["audio"]
        scores = np.average(windows[:, :-1], axis=0, weights=windows[:, -1])
        return Row(dict(zip(AXES, scores, strict=True)))
