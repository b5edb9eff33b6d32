"""How clean speech sounds: DNSMOS's predicted opinion scores."""

from collections.abc import Mapping, Set

from speechgauge.audio.cells import AUDIO
from speechgauge.core.errors import advice, counted
from speechgauge.core.measurements import Floats, Row, Totals
from speechgauge.core.options import Option, Options, choice
from speechgauge.core.scorer import Fit, Input, Item, Key, fit, ratio
from speechgauge.metrics.voice.audio_model import ListeningScorer
from speechgauge.models.voice.dnsmos_onnx import (
    SCALES,
    DnsmosRater,
    is_too_loud,
    upstream_misses_a_stretch,
)


class Dnsmos(ListeningScorer[DnsmosRater]):
    name = "dnsmos"
    summary = "How clean speech sounds: predicted opinion scores of the voice and its background."
    inputs = (Input("audio", AUDIO, ("predictions",)),)
    keys = (
        Key("dnsmos_ovrl", "predicted overall quality, 1 to 5", "higher", title="DNSMOS OVRL"),
        Key("dnsmos_sig", "predicted quality of the speech itself", "higher", title="DNSMOS SIG"),
        Key("dnsmos_bak", "predicted quietness of the background", "higher", title="DNSMOS BAK"),
        Key("dnsmos_p808", "overall quality by the older model", "higher", title="DNSMOS P.808"),
    )
    headlines = ("dnsmos_ovrl", "dnsmos_p808")
    own_options = {
        "dnsmos_level": Option(
            "original", choice("original", "peak"), "peak scales each clip to 1, as VERSA does"
        ),
        "dnsmos_windows": Option(
            "all", choice("all", "upstream"), "upstream skips those that Microsoft's script does"
        ),
    }
    # A tenth of a second. It is repeated to fill a window, and less would be heard as a buzz.
    shortest = 1600
    method = 2

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        if options["dnsmos_windows"] == "upstream":
            self.method = 1

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(suggest="audio" in columns)

    def find_listener(self) -> DnsmosRater:
        return DnsmosRater(self.options)

    def judge(self, item: Item, heard: Mapping[str, Floats]) -> Row:
        names = (f"dnsmos_{scale}" for scale in SCALES)
        values = dict(zip(names, heard["audio"].mean(axis=0), strict=True))
        if self.options["dnsmos_windows"] == "upstream":
            values["unheard"] = upstream_misses_a_stretch(item["audio"])
        if self.options["dnsmos_level"] == "original":
            values["too_loud"] = is_too_loud(item["audio"])
        return Row(values)

    def score(self, totals: Totals) -> dict[str, float]:
        return {key.name: ratio(totals[key.name], totals["items"]) for key in self.keys}

    def notes(self, totals: Totals) -> list[str]:
        notes = super().notes(totals)
        if totals.get("unheard"):
            notes.append(
                f"{counted(totals['unheard'], 'item')} with a stretch that was not heard, as "
                "Microsoft's script skips the windows that start at 7 to 23 s."
                + advice(" Set dnsmos_windows to all to hear it.")
            )
        if totals.get("too_loud"):
            notes.append(
                f"{counted(totals['too_loud'], 'item')} with samples beyond full scale, "
                "scaled down to a peak of 1."
            )
        return notes
