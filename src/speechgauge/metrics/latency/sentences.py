"""Long form: a recording's sentences, and the row that its resegmented output makes."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import BadItem, some, worded
from speechgauge.core.measurements import Totals
from speechgauge.core.options import Option, Options, number, string
from speechgauge.core.signature import short_digest, versioned
from speechgauge.inputs.formats.segmentation import Segmentation
from speechgauge.latency.long_form import require_alignable
from speechgauge.latency.trace import (
    Sentence,
    Trace,
    parse_sentences,
    source_of,
    trace_fields,
    two_runs,
)
from speechgauge.metrics.translation.overlap import BleuFormula, ChrfFormula
from speechgauge.text.cells import require_no_codes

# Segments that run to this many times the recording's length are in ms or samples.
_OTHER_UNIT = 10


def _segmentation(value: Any) -> str | list[dict[str, Any]]:
    if isinstance(value, str | os.PathLike):
        return string(value)
    try:
        return [_segment(entry) for entry in value]
    except (TypeError, KeyError, ValueError):
        raise ValueError(
            "must be a file, or a list of dicts with wav, offset and duration"
        ) from None


def _segment(entry: Mapping[str, Any]) -> dict[str, Any]:
    segment = {name: number(0)(entry[name]) for name in ("offset", "duration")}
    return {**segment, "wav": string(entry["wav"]), "reference": entry.get("reference")}


def _sentences(value: Any) -> str | list[str]:
    if isinstance(value, str | os.PathLike):
        return string(value)
    if not isinstance(value, list | tuple) or not all(isinstance(text, str) for text in value):
        raise ValueError("must be a file, or a list of sentences")
    return list(value)


SEGMENTATION_OPTIONS = {
    "segmentation": Option(None, _segmentation, "long form: each sentence's wav, offset, duration"),
    "segment_references": Option(None, _sentences, "long form: the reference of each segment"),
}


def with_missing_talks(corpus: Corpus, options: Options) -> Corpus:
    """A bad item for each recording of the option's segmentation that has no trace."""
    segmentation = Segmentation(options["segmentation"])
    found, cells = set(), corpus.columns.get("traces", corpus.columns.get("predictions", ()))
    for cell in cells:
        with suppress(BadItem):
            fields = trace_fields(cell)
            # The reader of a log has joined it to the segmentation, and marked what it lacks.
            if fields.get("segments") is not None:
                return corpus
            found.add(segmentation.recording(source_of(fields)))
    marked = {cell.args[0] for cell in cells if isinstance(cell, BadItem)}
    causes = {wav: f"of {wav} is not among the traces" for wav in segmentation.recordings}
    missing = [wav for wav, cause in causes.items() if wav not in found and cause not in marked]
    bad = [BadItem(causes[wav]) for wav in missing]
    columns = {
        name: [*cells, *([cells[0]] * len(bad) if name == "lang" else bad)]
        for name, cells in corpus.columns.items()
    }
    is_numbered = corpus.ids == [*map(str, range(len(corpus)))]
    return Corpus(columns, None if is_numbered else [*corpus.ids, *missing], corpus.counted_as)


def segment_references(options: Options) -> list[str]:
    segments = Segmentation(options["segmentation"], options["segment_references"]).segments
    return [segment["reference"] for segment in segments if isinstance(segment["reference"], str)]


class LongForm:
    """Construction reads no file."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._bleu, self._chrf = BleuFormula(options), ChrfFormula(options)

    def signature(self) -> Mapping[str, Any]:
        parts = {
            "moses": versioned("sacremoses"),
            **self._bleu.signature(),
            **self._chrf.signature(),
        }
        return {
            name: part.replace("nrefs:?", "nrefs:1") if isinstance(part, str) else part
            for name, part in parts.items()
        }

    def sentences(self, trace: Trace, references: Sequence[str] | None) -> Sequence[Sentence]:
        """The trace's own, else the option's. ``references`` fills in segments that have none."""
        if trace.speech_output or trace.text_input:
            raise BadItem("is not a trace from speech to text, which a segmentation needs")
        if trace.delays and not trace.units:
            raise BadItem("has no prediction to cut into sentences")
        sentences = trace.sentences or self._from_option(trace, references)
        end = max(sentence.offset + sentence.duration for sentence in sentences)
        if trace.delays and end > _OTHER_UNIT * trace.source_length:
            raise BadItem(
                f"has a source of {trace.source_length / 1000:,.10g} s, but segments up to "
                f"{end / 1000:,.10g} s: offset and duration are in seconds, source_length in ms"
            )
        if trace.delays and sentences[-1].offset >= trace.source_length:
            raise BadItem(
                f"has a source that ends at {trace.source_length / 1000:,.10g} s, before the "
                f"segment at {sentences[-1].offset / 1000:,.10g} s: the log is cut short, or the "
                "segments are another recording's"
            )
        if blank := [f"{s.offset / 1000:,.10g} s" for s in sentences if not s.reference]:
            raise BadItem(
                f"has a blank reference for the segment at {some(blank)} of "
                f"{(trace.source or 'its recording')[:200]}: fill it in, or take the segment out"
            )
        for text in (trace.prediction, *(s.reference for s in sentences)):
            require_no_codes(text)
        size = sum(
            len(s.reference if trace.unit == "char" else s.reference.split()) for s in sentences
        )
        require_alignable(size, len(trace.units))
        return sentences

    def require_no_recording_twice(self, traces: Mapping[str, Trace]) -> None:
        """``traces`` are by their items' ids."""
        found: dict[str | None, str] = {}
        for name, trace in traces.items():
            wav = self._recording(trace)
            if found.setdefault(wav, name) != name and wav is not None:
                raise two_runs(f"Items {found[wav]} and {name} are both of {wav}")

    def digests(self, traces: Iterable[Trace]) -> dict[str, str]:
        """Of the option's segments, and of which recording each trace is."""
        segments = [
            [segment[name] for name in ("offset", "duration", "reference")]
            for recording in self._segmentation.recordings.values()
            for segment in recording
        ]
        places = {wav: place for place, wav in enumerate(self._segmentation.recordings)}
        recordings = [places.get(self._recording(trace) or "") for trace in traces]
        return {"segmentation": short_digest(segments), "recordings": short_digest(recordings)}

    def overlap(self, texts: Sequence[str], sentences: Sequence[Sentence]) -> dict[str, Any]:
        pairs = [
            (normalize("NFC", text), [normalize("NFC", sentence.reference)])
            for text, sentence in zip(texts, sentences, strict=True)
        ]
        return {
            "bleu": np.sum([self._bleu.statistics(*pair) for pair in pairs], axis=0),
            "chrf": np.sum([self._chrf.statistics(*pair) for pair in pairs], axis=0),
            "empty_sentences": texts.count(""),
        }

    def score(self, totals: Totals) -> dict[str, float]:
        return {
            "long_bleu": self._bleu.score(totals["bleu"]),
            "long_chrf": self._chrf.score(totals["chrf"]),
            "long_empty": totals["empty_sentences"],
        }

    @cached_property
    def _segmentation(self) -> Segmentation:
        options = self._options
        return Segmentation(options["segmentation"], options["segment_references"])

    def _recording(self, trace: Trace) -> str | None:
        try:
            return self._segmentation.recording(trace.source)
        except BadItem:
            return None

    def _from_option(self, trace: Trace, references: Sequence[str] | None) -> Sequence[Sentence]:
        segments = self._segmentation.recordings[self._segmentation.recording(trace.source)]
        if all(segment["reference"] is None for segment in segments):
            if len(references or ()) != len(segments):
                raise BadItem(
                    f"needs a reference for each of its {len(segments):,} segments: "
                    + worded(
                        "set segment_references, or give the recording's list of sentences as "
                        "references",
                        on_page="add a text file of them to the segmentation box",
                    )
                )
            pairs = zip(segments, references or (), strict=True)
            segments = [{**segment, "reference": text} for segment, text in pairs]
        return parse_sentences(segments)
