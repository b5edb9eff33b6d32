"""What a metric says of its first items, beside their scores, as HTML."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

from speechgauge.core.errors import some
from speechgauge.engine.measured import Measured
from speechgauge.metrics.voice.speaker_sim import ONE_VOICE, TWO_VOICES, has_verdicts
from speechgauge.report.alignment import alignment_html
from speechgauge.report.missed_keywords import keyword_facts
from speechgauge.report.speakers import matches_told, turn_told
from speechgauge.runs.flat import Lists

_ALIGNMENTS = {"cer": ("characters", ""), "wer": ("words", " ")}
_LABELS = {
    "transcript": "what was heard",
    "predicted": "the emotion that was heard",
    "loudness_lufs": "loudness, in LUFS",
    "snr_db": "signal-to-noise ratio, in dB",
    "speakers": "each speaker of the reference, and the output's who was matched",
    "mapping": "each speaker of the reference, and the output's who was matched",
    "sentences": "the output, cut into the reference's sentences",
}
# The verdict or another detail tells these.
_TOLD = (
    "voices",
    "label",
    "turns",
    "faults",
    "fault_times",
    "times",
    "reference_times",
    "events",
    "reference_events",
)
_VOICES = {
    ONE_VOICE: "The two clips sound like one voice.",
    TWO_VOICES: "The two clips sound like different voices.",
}
_UNSURE = "Unsure: one speaker's clips and two speakers' both get such scores."
_UNMEASURED = (
    "Unsure: how often this model errs has not been measured, so compare the score with that of "
    "other pairs."
)


def verdict_html(metric: Measured, details: Lists) -> str:
    """For a single item: the answer in words, where the metric has one."""
    own = {name: cells[0] for name, cells in details.items() if cells[0] is not None}
    lines, aside = [], ""
    if "voices" in own:
        is_measured = any(has_verdicts(table.fields) for table in metric.tables.values())
        lines = [_VOICES.get(own["voices"], _UNSURE) if is_measured else _UNMEASURED]
    elif "speaker_sim" in metric.values and not metric.skipped:
        lines = ["This model has no known scale, so compare the score with that of other pairs."]
    elif "turns" in own:
        faults = [turn for turn in own["turns"] if turn["voice"] != turn["speaker"]]
        lines = [f"{turn_told(turn)}." for turn in faults] or ["Every turn is in the right voice."]
    elif "faults" in own:
        lines = [f"Faults: {_moments(own['faults'], own['fault_times'])}."]
        sought = [k.title.lower() for k in metric.keys if k.name != "fault_any"]
        absent = [name for name in sought if name.replace(" ", "_") not in own["faults"]]
        aside = f"Checked, and not found: {', '.join(absent)}."
    elif "events" in own:
        lines, aside = _events(own)
    elif "label" in own:
        relation = "as intended" if own["predicted"] == own["label"] else f"not {own['label']}"
        lines = [f"It sounds {own['predicted']}, {relation}."]
    told = "".join(f'<p class="sg-verdict">{escape(line)}</p>' for line in lines)
    return f'{told}<p class="sg-counts">{escape(aside)}</p>' if aside else told


def _events(own: Mapping[str, Any]) -> tuple[list[str], str]:
    """Which kinds of event were kept, lost and added; and when each clip has them."""
    found, expected = own["events"], own["reference_events"]
    if not (found or expected):
        return ["No event was heard in either clip, so none was kept or lost."], ""
    fates = {
        "Kept": [event for event in expected if event in found],
        "Lost": [event for event in expected if event not in found],
        "Added": [event for event in found if event not in expected],
    }
    heard = (
        f"Events in {prefix}audio: "
        f"{_moments(own[f'{prefix}events'], own.get(f'{prefix}times', ()))}."
        for prefix in ("reference_", "")
    )
    lines = [f"{fate}: {', '.join(events) or 'none'}." for fate, events in fates.items()]
    return lines, " ".join(heard)


def details_html(details: Lists, items: int) -> Iterator[str]:
    """The alignments of the first ``items``, and all else of a single one."""
    for position in range(items):
        own = {n: c[position] for n, c in details.items() if c[position] is not None}
        if unit := own.pop("speaking_rate_unit", None):
            own["speaking_rate"] = f"{own['speaking_rate']:g} {unit}"
        own.update(keyword_facts(own.pop("keywords", None)))
        # Where there are words, their alignment is the one that can be read.
        if "wer_alignment" in own:
            own.pop("cer_alignment", None)
        for name, value in own.items():
            if name.endswith("_alignment"):
                unit, joint = _ALIGNMENTS.get(name.removesuffix("_alignment"), (name, " "))
                legend = f"alignment of {unit}: red is missing, blue is extra, amber is replaced"
                label, shown = "" if position else legend, alignment_html(value, joint)
            elif items == 1 and name not in _TOLD:
                label = _LABELS.get(name, name)
                shown = f'<span dir="auto">{escape(matches_told(value) or _spelled(value))}</span>'
            else:
                continue
            label = escape(label.replace("_", " "))
            yield f'<p class="sg-detail"><small>{label}</small>{shown}</p>'


def _moments(names: Sequence[str], times: Sequence[Mapping[str, Any]]) -> str:
    """Such as: laughter at 2.4 to 3.9 s; coughing at 5.0 to 5.3 s, 7.1 to 7.4 s."""
    spans: dict[str, list[str]] = {name: [] for name in names}
    for name, start, end in (moment.values() for moment in times):
        spans[name].append(" to ".join(dict.fromkeys([f"{start:.1f}", f"{end:.1f}"])) + " s")
    told = (f"{name} at {some(own)}" if own else name for name, own in spans.items())
    return "; ".join(told).replace("_", " ") or "none found"


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_spelled(entry)}" for name, entry in value.items()) or "none"
    if isinstance(value, list | tuple):
        return " | ".join(map(_spelled, value)) or "none"
    return f"{value:.4g}" if isinstance(value, float) else str(value) or "none"
