"""Whether laughs, coughs and sighs carry over from the source, as CLAP hears them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from speechgauge.audio.cells import AUDIO
from speechgauge.core.errors import counted
from speechgauge.core.measurements import Floats, Row, Totals
from speechgauge.core.scorer import Input, Item, Key, ratio
from speechgauge.metrics.cosines import cosine
from speechgauge.metrics.listening import ListeningScorer
from speechgauge.models.checkpoints import find_checkpoint
from speechgauge.models.voice.clap import Clap


class ParaEventF1(ListeningScorer[Clap]):
    name = "para_event_f1"
    summary = "Whether laughs, coughs and sighs carry over from the source."
    inputs = (
        Input("audio", AUDIO, ("predictions",)),
        Input("reference_audio", AUDIO, ("references",)),
    )
    keys = (
        Key("para_event_f1", "mean F1 of each pair's events; no events score 1", "higher"),
        Key("para_event_micro_f1", "F1 over the events of all pairs", "higher"),
        Key("para_event_support", "events heard in the references", count=True),
        Key("para_fidelity", "mean cosine of the two clips' embeddings", "higher"),
    )
    option_names = ("event_model", "events", "event_threshold")
    # A little over one frame of CLAP's spectrogram.
    shortest = 400
    needs_voice = False

    @cached_property
    def events(self) -> list[str]:
        return sorted(set(self.options["events"]))

    @cached_property
    def _descriptions(self) -> Floats:
        return self.listener.describe(self.events)

    def find_listener(self) -> Clap:
        return Clap(find_checkpoint(self.options["event_model"], "event_model"), self.options)

    def signature(self) -> Mapping[str, Any]:
        threshold = self.options["event_threshold"]
        return {**super().signature(), "events": self.events, "event_threshold": threshold}

    def judge(self, item: Item, heard: Mapping[str, Floats]) -> Row:
        found, expected = self._present(heard["audio"]), self._present(heard["reference_audio"])
        kept = len(set(found) & set(expected))
        values = {
            "f1": 2 * kept / (len(found) + len(expected)) if found or expected else 1,
            "kept": kept,
            "found": len(found),
            "expected": len(expected),
            "cosine": cosine(heard["audio"], heard["reference_audio"]),
            "silent": any(item[name].facts().silent for name in self.audio_inputs),
        }
        return Row(values, {"events": found, "reference_events": expected})

    def score(self, totals: Totals) -> dict[str, float]:
        return {
            "para_event_f1": ratio(totals["f1"], totals["items"]),
            "para_event_micro_f1": ratio(2 * totals["kept"], totals["found"] + totals["expected"]),
            "para_event_support": totals["expected"],
            "para_fidelity": ratio(totals["cosine"], totals["items"]),
        }

    def notes(self, totals: Totals) -> list[str]:
        notes = super().notes(totals)
        if not totals["expected"]:
            notes.append(
                "The support is 0: no event was heard in any reference, so para_event_f1 does "
                "not show that events are kept. A pair with no events scores 1."
            )
        if totals["silent"]:
            notes.append(f"{counted(totals['silent'], 'item')} with a silent clip.")
        return notes

    def _present(self, windows: Floats) -> list[str]:
        """The events whose cosine is over the threshold in any window."""
        best = (windows @ self._descriptions.T).max(axis=0)
        over = best > self.options["event_threshold"]
        return [event for event, present in zip(self.events, over, strict=True) if present]
