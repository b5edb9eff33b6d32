"""How natural speech sounds: UTMOS22's predicted mean opinion score."""

from collections.abc import Mapping, Set

from speechgauge.audio.cells import AUDIO
from speechgauge.core.measurements import Floats, Row, Totals
from speechgauge.core.options import Option, integer, string
from speechgauge.core.scorer import Fit, Input, Item, Key, fit, ratio
from speechgauge.metrics.voice.audio_model import ListeningScorer
from speechgauge.models.devices import PRECISION_OPTION
from speechgauge.models.voice.utmos_strong import UtmosStrong, find_utmos


class Utmos(ListeningScorer[UtmosStrong]):
    name = "utmos"
    summary = "How natural speech sounds: a predicted mean opinion score."
    inputs = (Input("audio", AUDIO, ("predictions",)),)
    keys = (Key("utmos", "predicted naturalness, from about 1 to 5", "higher", title="UTMOS"),)
    own_options = {
        "utmos_model": Option(None, string, "a Hub id or a local path; else the SpeechMOS release"),
        "utmos_seconds": Option(None, integer(1), "hear only each clip's first seconds"),
        **PRECISION_OPTION,
    }
    trained_on = "en"
    # One frame of wav2vec2.
    shortest = 400

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(run=columns == {"audio"}, suggest="audio" in columns)

    def find_listener(self) -> UtmosStrong:
        checkpoint = find_utmos(self.options["utmos_model"])
        return UtmosStrong(checkpoint, self.options, self.options["utmos_seconds"])

    def judge(self, item: Item, heard: Mapping[str, Floats]) -> Row:
        return Row({"utmos": heard["audio"].mean()})

    def score(self, totals: Totals) -> dict[str, float]:
        return {"utmos": ratio(totals["utmos"], totals["items"])}
