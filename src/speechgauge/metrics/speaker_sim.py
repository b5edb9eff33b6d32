"""Whether the output keeps the speaker's voice: the cosine of speaker embeddings."""

from collections.abc import Mapping

from speechgauge.audio.cells import AUDIO
from speechgauge.core.measurements import Floats, Row, Totals
from speechgauge.core.scorer import Input, Item, Key, ratio
from speechgauge.metrics.cosines import baseline, baseline_notes, pair_values
from speechgauge.metrics.listening import ListeningScorer
from speechgauge.models.voice.listener import Listener
from speechgauge.models.voice.speakers import get_speaker_encoder


class SpeakerSimilarity(ListeningScorer[Listener]):
    name = "speaker_sim"
    summary = "Whether the output keeps the speaker's voice: the cosine of speaker embeddings."
    inputs = (
        Input("audio", AUDIO, ("predictions",)),
        Input("reference_audio", AUDIO, ("references",)),
    )
    keys = (
        Key("speaker_sim", "mean cosine of each output with its reference", "higher"),
        Key("speaker_sim_baseline", "mean cosine with the other items' references"),
    )
    option_names = ("speaker_model",)
    # Gives an x-vector head two frames, the fewest that have a standard deviation.
    shortest = 5200

    def find_listener(self) -> Listener:
        return get_speaker_encoder(self.options)

    def judge(self, item: Item, heard: Mapping[str, Floats]) -> Row:
        return Row(pair_values(heard["audio"], heard["reference_audio"], item["reference_audio"]))

    def score(self, totals: Totals) -> dict[str, float]:
        return {
            "speaker_sim": ratio(totals["cosine"], totals["items"]),
            "speaker_sim_baseline": baseline(totals),
        }

    def notes(self, totals: Totals) -> list[str]:
        return super().notes(totals) + baseline_notes(totals)
