"""Long form: a recording's sentences, and the row that its resegmented output makes."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from speechgauge.core.errors import BadItem, some, warn
from speechgauge.core.measurements import Totals
from speechgauge.core.options.spec import Options
from speechgauge.core.signature import versioned
from speechgauge.io.segmentation import Segmentation
from speechgauge.metrics.overlap import BleuFormula, ChrfFormula
from speechgauge.streaming.trace import Sentence, Trace, parse_sentences

# The alignment's time and memory grow with the product of the two lengths: here to about 1.3 GB.
_MOST_PAIRS = 5_000_000_000
# Segments that run to this many times the recording's length are in ms or samples.
_OTHER_UNIT = 10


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
        size = sum(
            len(s.reference if trace.unit == "char" else s.reference.split()) for s in sentences
        )
        if size * len(trace.units) > _MOST_PAIRS:
            raise BadItem(f"has {len(trace.units):,} units, too many to align: cut the recording")
        return sentences

    def warn_of_missing(self, traces: Iterable[Trace]) -> None:
        if self._options["segmentation"]:
            found = {self._segmentation.recording(t.source) for t in traces if self._is_known(t)}
            if missing := [wav for wav in self._segmentation.recordings if wav not in found]:
                warn(f"These recordings have no trace here, and are not scored: {some(missing)}.")

    def overlap(self, texts: Sequence[str], sentences: Sequence[Sentence]) -> dict[str, Any]:
        pairs = [(text, [s.reference]) for text, s in zip(texts, sentences, strict=True)]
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
        return Segmentation(options["segmentation"], options["segment_references"], options["lang"])

    def _is_known(self, trace: Trace) -> bool:
        try:
            self._segmentation.recording(trace.source)
        except BadItem:
            return False
        return True

    def _from_option(self, trace: Trace, references: Sequence[str] | None) -> Sequence[Sentence]:
        segments = self._segmentation.recordings[self._segmentation.recording(trace.source)]
        if all(segment["reference"] is None for segment in segments):
            if len(references or ()) != len(segments):
                raise BadItem(
                    f"needs a reference for each of its {len(segments):,} segments: set "
                    "segment_references, or give the recording's list of sentences as references"
                )
            pairs = zip(segments, references or (), strict=True)
            segments = [{**segment, "reference": text} for segment, text in pairs]
        return parse_sentences(segments)
