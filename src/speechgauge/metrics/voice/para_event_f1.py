"""Whether laughs, coughs and sighs carry over from the source, as CLAP hears them."""

import re
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import asdict
from functools import cached_property
from typing import Any

from speechgauge.audio.cells import AUDIO
from speechgauge.core.errors import BadItem, OptionError, counted
from speechgauge.core.measurements import Floats, Row, Totals
from speechgauge.core.options import Option, Options, choice, list_of, number, string
from speechgauge.core.progress import part_of_step
from speechgauge.core.scorer import Fit, Input, Item, Key, fit, ratio
from speechgauge.metrics.voice.audio_model import ListeningScorer, cosine
from speechgauge.metrics.voice.event_detection import Event, EventDetector, sounds_loop
from speechgauge.models.checkpoints import find_checkpoint
from speechgauge.models.devices import PRECISION_OPTION
from speechgauge.models.voice.clap import Clap

_EVENTS = ["laughter", "coughing", "sighing", "breathing heavily", "throat clearing"]
_THRESHOLD = 0.2
# Of the time. The rest goes to hearing each clip whole.
_SHARE_OF_SOUNDS = 0.85
# Each score by event, with the field that it divides the kept events by, and its meaning.
_BY_EVENT = {
    "precision": ("found", "share of outputs with {} whose reference has it"),
    "recall": ("expected", "share of references with {} whose output keeps it"),
}


def _key_name(score: str, event: str) -> str:
    return re.sub(r"\W+", "_", f"para_event_{score}_{event}")


def _event_keys(events: Collection[str]) -> tuple[Key, ...]:
    return tuple(
        Key(
            _key_name(score, event),
            meaning.format(event),
            "higher",
            title=f"{score.capitalize()} of {event}",
            unit="%",
            occasional=True,
        )
        for event in events
        for score, (_, meaning) in _BY_EVENT.items()
    )


def _events_in(fields: Collection[str]) -> list[str]:
    """Rows have fields for an event only where one of the clips has it."""
    return sorted(field.removeprefix("kept:") for field in fields if field.startswith("kept:"))


class ParaEventF1(ListeningScorer[Clap]):
    name = "para_event_f1"
    summary = "Whether laughs, coughs and sighs carry over from the source."
    inputs = (
        Input("audio", AUDIO, ("predictions",)),
        Input("reference_audio", AUDIO, ("references",)),
    )
    keys = (
        Key(
            "para_event_f1",
            "mean F1 of each pair's events",
            "higher",
            title="Event F1",
            out_of=1,
        ),
        Key(
            "para_event_micro_f1",
            "F1 over the events of all pairs",
            "higher",
            title="Event micro-F1",
            out_of=1,
        ),
        Key("para_event_support", "events heard in the references", count=True),
        Key(
            "para_fidelity",
            "mean cosine of the two clips' embeddings",
            "higher",
            title="CLAP similarity",
        ),
        Key(
            "para_event_placement",
            "share of kept events that stay in their place",
            "higher",
            title="Events in place",
            unit="%",
            occasional=True,
        ),
    )
    headlines = ("para_event_f1", "para_event_micro_f1")
    own_options = {
        "event_model": Option("laion/clap-htsat-fused", string, "a CLAP Hub id or local folder"),
        "events": Option(_EVENTS, list_of(string), "the sounds to listen for, in English"),
        "event_detector": Option(
            "windows", choice("windows", "threshold"), "threshold is multimetriceval's method"
        ),
        "event_threshold": Option(
            _THRESHOLD, number(-1, 1), "selects that method: the cosine that makes an event"
        ),
        "event_tolerance": Option(
            0.15, number(0, 1), "how far an event may move, as a share of its clip"
        ),
        **PRECISION_OPTION,
    }
    method = 3
    # A little over one frame of CLAP's spectrogram.
    shortest = 400
    needs_voice = False

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        self._by_windows = options["event_detector"] == "windows"
        if not self._by_windows:
            self.method = 1
        elif options["event_threshold"] != _THRESHOLD:
            raise OptionError("event_threshold is for event_detector=threshold. Leave one out.")
        elif len({_key_name("", event) for event in self.events}) < len(self.events):
            raise OptionError("Two of the events differ only in spaces or marks. Leave one out.")

    @classmethod
    def with_defaults(cls, given: Options) -> dict[str, Any]:
        implied = {"event_detector": "threshold"} if "event_threshold" in given else {}
        return super().with_defaults({**implied, **given})

    @classmethod
    def keys_of(cls, fields: Collection[str]) -> tuple[Key, ...]:
        return cls.keys + _event_keys(_events_in(fields))

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(suggest={"audio", "reference_audio"} <= columns)

    @cached_property
    def events(self) -> list[str]:
        return sorted(set(self.options["events"]))

    @cached_property
    def _descriptions(self) -> Floats:
        return self.listener.describe(self.events)

    @cached_property
    def _detector(self) -> EventDetector:
        return EventDetector(self.listener, self.events)

    def find_listener(self) -> Clap:
        return Clap(find_checkpoint(self.options["event_model"], "event_model"), self.options)

    def signature(self) -> Mapping[str, Any]:
        own = ["event_detector", "event_tolerance"] if self._by_windows else ["event_threshold"]
        settings = {name: self.options[name] for name in own}
        return {**super().signature(), "events": self.events, **settings}

    def read_ahead(self, items: Sequence[Item]) -> None:
        super().read_ahead(items)
        if self._by_windows:
            sounds_loop(self.listener).read_ahead(self.clips_in(items))

    def measure(self, items: Sequence[Item]) -> list[Row | BadItem]:
        if not self._by_windows:
            return super().measure(items)
        with part_of_step(_SHARE_OF_SOUNDS):
            sounds = iter(sounds_loop(self.listener).outputs(self.clips_in(items)))
        items = [{**i, "sounds": {n: next(sounds) for n in self.audio_inputs}} for i in items]
        with part_of_step(1 - _SHARE_OF_SOUNDS):
            return super().measure(items)

    def judge(self, item: Item, heard: Mapping[str, Floats]) -> Row:
        if not self._by_windows:
            return self._row(item, heard, *(self._present(heard[n]) for n in self.audio_inputs))
        clips = [item[name] for name in self.audio_inputs]
        self._refuse({n: own for n, own in item["sounds"].items() if isinstance(own, BadItem)})
        timed = [self._detector.find(sounds) for sounds in item["sounds"].values()]
        found, expected = (sorted({event.event for event in own}) for own in timed)
        row = self._row(item, heard, found, expected)
        ours, theirs = map(_places, timed, (clip.facts().duration for clip in clips))
        values = {**row.values, "placed": _placed(ours, theirs, self.options["event_tolerance"])}
        if not (found or expected):
            values.update(f1=0, left_out=1)
        for event in {*found, *expected}:
            values[f"found:{event}"], values[f"expected:{event}"] = (
                event in found,
                event in expected,
            )
            values[f"kept:{event}"] = event in found and event in expected
        times, reference_times = (list(map(asdict, own)) for own in timed)
        return Row(values, {**row.details, "times": times, "reference_times": reference_times})

    def _row(
        self, item: Item, heard: Mapping[str, Floats], found: list[str], expected: list[str]
    ) -> Row:
        """As in multimetriceval, a pair with no event has an F1 of 1."""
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
        scores = {
            "para_event_f1": ratio(totals["f1"], totals["items"] - totals.get("left_out", 0)),
            "para_event_micro_f1": ratio(2 * totals["kept"], totals["found"] + totals["expected"]),
            "para_event_support": totals["expected"],
            "para_fidelity": ratio(totals["cosine"], totals["items"]),
        }
        if self._by_windows:
            scores["para_event_placement"] = ratio(totals["placed"], totals["kept"])
        for event in _events_in(totals):
            for score, (field, _) in _BY_EVENT.items():
                kept, among = totals[f"kept:{event}"], totals[f"{field}:{event}"]
                scores[_key_name(score, event)] = ratio(kept, among)
        return scores

    def promised_keys(self) -> list[str]:
        names = super().promised_keys()
        return [name for name in names if self._by_windows or name != "para_event_placement"]

    def notes(self, totals: Totals) -> list[str]:
        notes = super().notes(totals)
        if not totals["expected"]:
            # With no event to keep, any credit is that of pairs which were not left out.
            credit = " A pair with no events scores 1, as in multimetriceval."
            notes.append(
                "The support is 0: no event was heard in any reference."
                + (credit if totals["f1"] else "")
            )
        if totals["silent"]:
            notes.append(
                f"{counted(totals['silent'], 'item')} with a silent clip, scored as it is."
            )
        return notes

    def _present(self, windows: Floats) -> list[str]:
        """The events whose cosine is over the threshold in any window."""
        best = (windows @ self._descriptions.T).max(axis=0)
        over = best > self.options["event_threshold"]
        return [event for event, present in zip(self.events, over, strict=True) if present]


def _places(events: Sequence[Event], duration: float) -> dict[str, list[float]]:
    """The middle of each event, as a share of the clip."""
    places: dict[str, list[float]] = {}
    for event in events:
        places.setdefault(event.event, []).append((event.start + event.end) / 2 / duration)
    return places


def _placed(
    output: Mapping[str, list[float]], reference: Mapping[str, list[float]], tolerance: float
) -> float:
    """A kept event counts by the share of its places in the reference that the output has too."""
    return sum(
        sum(any(abs(place - own) <= tolerance for own in output[event]) for place in places)
        / len(places)
        for event, places in reference.items()
        if event in output
    )
