"""How natural speech sounds: UTMOS22's predicted mean opinion score."""

from collections.abc import Mapping

from speechgauge.audio.cells import AUDIO
from speechgauge.core.measurements import Floats, Row, Totals
from speechgauge.core.scorer import Input, Item, Key, ratio
from speechgauge.metrics.listening import ListeningScorer
from speechgauge.models.voice.utmos_strong import UtmosStrong, find_utmos


class Utmos(ListeningScorer[UtmosStrong]):
    name = "utmos"
    summary = "How natural speech sounds: a predicted mean opinion score."
    inputs = (Input("audio", AUDIO, ("predictions",)),)
    keys = (Key("utmos", "predicted naturalness, from about 1 to 5", "higher"),)
    option_names = ("utmos_model",)
    # One frame of wav2vec2.
    shortest = 400

    def find_listener(self) -> UtmosStrong:
        return UtmosStrong(find_utmos(self.options["utmos_model"]), self.options)

    def judge(self, item: Item, heard: Mapping[str, Floats]) -> Row:
        return Row({"utmos": heard["audio"].mean()})

    def score(self, totals: Totals) -> dict[str, float]:
        return {"utmos": ratio(totals["utmos"], totals["items"])}
