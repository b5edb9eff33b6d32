"""The latency of simultaneous translation, from traces. The formulas are in ``latency``.

Times are in ms, or in source words for text input.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property
from typing import Any

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import OptionError, counted
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options import Option, Options, boolean, choice, string
from speechgauge.core.scorer import Fit, Input, Item, Key, Kind, Note, Scorer, fit, ratio
from speechgauge.latency.long_form import LONG_FORM_NAMES, resegment
from speechgauge.latency.short_form import TEXT_OUTPUT_NAMES, real_time_factor, short_form_scores
from speechgauge.latency.trace import (
    LONGEST_SENTENCE,
    Trace,
    is_longer_than_a_sentence,
    parse_trace,
)
from speechgauge.metrics.latency.keys import LATENCY_KEYS, MEAN_KEYS, SPEECH_HEADLINES
from speechgauge.metrics.latency.one_run import (
    require_one_form,
    require_one_kind,
    require_one_run,
    require_sentences,
)
from speechgauge.metrics.latency.sentences import (
    SEGMENTATION_OPTIONS,
    LongForm,
    segment_references,
    with_missing_talks,
)
from speechgauge.metrics.latency.spoken_words import WordTimes
from speechgauge.metrics.latency.trace_units import (
    require_delays_in_milliseconds,
    require_milliseconds,
    require_spaces,
)
from speechgauge.metrics.translation.overlap import (
    BLEU_OPTIONS,
    CHRF_OPTIONS,
    BleuFormula,
    ChrfFormula,
)
from speechgauge.models.asr.backends import ASR_OPTIONS
from speechgauge.text.cells import TEXTS
from speechgauge.text.languages import written_with_spaces


def _read_trace(cell: Any, options: Options) -> Trace:
    if isinstance(cell, Trace):
        return cell
    return parse_trace(cell, options.get("latency_unit"), options.get("source_type"))


TRACE = Kind("trace", _read_trace, options=("latency_unit", "source_type"))

_UNITS, _SOURCES = ("word", "char", "chunk"), ("speech", "text")
# OmniSTEval's threshold (Polák et al. 2025).
_DEGENERATE_GAP = 0.2


class SimulLatency(Scorer):
    """A row holds a sum and a count for each score that applies, and only such keys are given."""

    name = "simul_latency"
    summary = "The latency of simultaneous translation, from the traces that a simulator logs."
    inputs = (Input("traces", TRACE, ("predictions",)), Input("references", TEXTS, required=False))
    keys = LATENCY_KEYS
    headlines = ("long_yaal", "yaal", "laal", "stream_laal", "al", "start_offset", "long_bleu")
    own_options = {
        "latency_unit": Option(
            None, choice("word", "char"), "what has a delay; else it is inferred"
        ),
        "source_type": Option(
            None, choice("speech", "text"), "the input's kind; else it is inferred"
        ),
        **SEGMENTATION_OPTIONS,
        "single_segments": Option(
            False, boolean, "each trace is a sentence of its own, however long or alike"
        ),
        "word_times": Option(
            None, string, "asr, or a folder of TextGrids: adds word-aligned scores"
        ),
        **ASR_OPTIONS,
        **BLEU_OPTIONS,
        **CHRF_OPTIONS,
    }
    language_from = ("references", "traces")

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(run="traces" in columns)

    @classmethod
    def headlines_among(cls, names: Collection[str]) -> Sequence[str]:
        is_speech_output = "end_offset" in names and "al" not in names
        return SPEECH_HEADLINES if is_speech_output else cls.headlines

    @classmethod
    def completed(cls, corpus: Corpus, options: Options) -> Corpus:
        return with_missing_talks(corpus, options) if options.get("segmentation") else corpus

    @classmethod
    def has_language_rules(cls, options: Options, values: Mapping[str, Sequence[Any]]) -> bool:
        """Long form cuts words by Moses's rules for the language, and a recogniser is told it."""
        if options["segmentation"] or (options["word_times"] and WordTimes(options).by_asr):
            return True
        return any(isinstance(trace, Trace) and trace.sentences for trace in values["traces"])

    @classmethod
    def references_in(cls, options: Options) -> Sequence[str]:
        return segment_references(options) if options["segmentation"] else ()

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        if options["segment_references"] and not options["segmentation"]:
            raise OptionError("segment_references needs the option segmentation.")
        self._words = WordTimes(options) if options["word_times"] else None
        self.uses_model = bool(self._words and self._words.by_asr)
        self._is_long = bool(options["segmentation"])
        self._usual_unit = "word" if written_with_spaces(options["lang"]) else "char"
        self._all_are_timed = True
        self._other_inputs: dict[str, str] = {}

    def check(self, item: Item) -> None:
        trace = item["traces"]
        if not (trace.text_input or self.options["source_type"]):
            require_milliseconds(trace)
        if trace.delays and not trace.text_input:
            require_delays_in_milliseconds(trace)
        if self._is_segmented(trace):
            references = [s.reference for s in self._long.sentences(trace, item.get("references"))]
        else:
            references = item.get("references", [trace.reference or ""])[:1]
        if trace.unit == "word" and trace.delays:
            require_spaces(references)
        if self._words:
            self._words.check(trace)

    def prepare(self, items: Iterable[Item]) -> None:
        traces: dict[str, Trace] = {item["id"]: item["traces"] for item in items}
        require_one_kind(traces)
        require_one_run(traces, are_segments=self.options["single_segments"])
        if self.options["segmentation"]:
            self._long.require_no_recording_twice(traces)
            self._other_inputs.update(self._long.digests(traces.values()))
        else:
            require_one_form(traces)
        self._is_long = self._is_long or any(trace.sentences for trace in traces.values())
        if not (self._is_long or self.options["single_segments"]):
            require_sentences(traces)
        written = [trace for trace in traces.values() if trace.delays]
        # A line whose count of delays fits both units has the unit of the rest of its log.
        sure = (trace.unit for trace in written if not trace.unit_is_guess)
        self._usual_unit = next(sure, self._usual_unit)
        self._all_are_timed = all(trace.elapsed is not None for trace in written)
        if self._words:
            self._other_inputs.update(self._words.digests(traces.values()))

    def other_inputs(self) -> Mapping[str, str]:
        return self._other_inputs

    def title_of(self, key: Key) -> str:
        return ChrfFormula(self.options).title_of(key) if key.name == "long_chrf" else key.title

    def lag_unit(self, totals: Totals) -> str:
        return "source words" if _found(_SOURCES, totals) == ["text"] else "ms"

    def signature(self) -> Mapping[str, Any]:
        return {
            "source": "?",
            "unit": "?",
            "form": "long" if self._is_long else "short",
            **(self._long.signature() if self._is_long else {}),
            **(self._words.signature() if self._words else {}),
        }

    def complete_signature(self, signature: str, totals: Totals) -> str:
        for part, kinds in (("source", _SOURCES), ("unit", _UNITS)):
            found = "+".join(_found(kinds, totals)) or "none"
            signature = signature.replace(f"|{part}:?", f"|{part}:{found}")
        return signature

    def row(self, item: Item) -> Row:
        return self._row(item["traces"], item.get("references"))

    def score(self, totals: Totals) -> dict[str, float]:
        scores = {k.name: ratio(*totals[k.name].tolist()) for k in MEAN_KEYS if k.name in totals}
        if "bleu" in totals:
            scores.update(self._long.score(totals))
        return {**scores, "latency_empty": totals["empty"]}

    def promised_keys(self) -> list[str]:
        long = [*LONG_FORM_NAMES, "long_bleu", "long_chrf"]
        return [*(long if self._is_long else TEXT_OUTPUT_NAMES), "latency_empty"]

    def notes(self, totals: Totals) -> list[str | Note]:
        notes: list[str | Note] = []
        if totals.get("whole_talks"):
            notes.append(
                f"{counted(totals['whole_talks'], 'source')} of over {LONGEST_SENTENCE // 1000} s "
                "scored in short form, each as one sentence."
            )
        if "bleu" in totals:
            notes += BleuFormula(self.options).notes(totals["bleu"])
        if totals["empty"]:
            notes.append(
                f"{counted(totals['empty'], 'empty output')} left out of the latency scores."
            )
        if totals.get("wordless"):
            outputs = counted(totals["wordless"], "output")
            notes.append(f"{outputs} with no spoken word left out of the aligned scores.")
        if 0 < totals["timed"] < (written := sum(totals.get(kind, 0) for kind in _SOURCES)):
            notes.append(
                f"Only {totals['timed']:,.0f} of {written:,.0f} traces have elapsed times, and "
                "rtf and the _ca scores need them in all."
            )
        # prepare refuses a mix, but sees neither a stored run nor another process's traces.
        for what, kinds in (("units", _UNITS), ("kinds of source", _SOURCES)):
            if len(found := _found(kinds, totals)) > 1:
                shares = ", ".join(f"{totals[kind]:,.0f} {kind}" for kind in found)
                notes.append(f"The traces mix {what} ({shares}), so their means say little.")
        if "expected_early" in totals:
            expected, observed = ratio(*totals["expected_early"]), ratio(*totals["early"])
            if abs(expected - observed) > _DEGENERATE_GAP:
                text = (
                    f"The policy looks degenerate: {observed:.1%} of the units were written before "
                    f"the source ended, where its YAAL implies {expected:.1%}. The lagging scores "
                    "do not describe such a system well."
                )
                notes.append(Note(text, keys=["yaal"]))
        return notes

    @cached_property
    def _long(self) -> LongForm:
        return LongForm(self.options)

    def _is_segmented(self, trace: Trace) -> bool:
        return bool(trace.sentences or self.options["segmentation"])

    def _row(self, trace: Trace, references: Sequence[str] | None) -> Row:
        is_timed = trace.elapsed is not None
        if trace.unit_is_guess:
            trace = replace(trace, unit=self._usual_unit)
        if not self._all_are_timed:
            trace = replace(trace, elapsed=None, emitted=())
        if self._is_segmented(trace):
            row = self._long_row(trace, references)
        else:
            row = self._short_row(replace(trace, reference=references[0]) if references else trace)
        counts = {"empty": not trace.delays, "timed": is_timed}
        if trace.delays:
            counts.update({trace.unit: True, "text" if trace.text_input else "speech": True})
        return Row({**row.values, **counts}, row.details)

    def _short_row(self, trace: Trace) -> Row:
        scores = short_form_scores(trace)
        values: dict[str, Any] = {}
        details = {}
        if trace.delays and not trace.speech_output:
            length, yaal = trace.source_length, scores["yaal"]
            values["early"] = (sum(delay < length for delay in trace.delays), len(trace.delays))
            values["expected_early"] = (
                (0, 0) if math.isnan(yaal) else (max(0, length - yaal), length)
            )
            if is_longer_than_a_sentence(trace):
                values["whole_talks"] = 1
        if self._words:
            aligned, words = self._words.measure(trace)
            scores.update(aligned)
            values["wordless"] = bool(trace.delays and not words)
            details["words"] = [list(word) for word in words]
        return Row({**values, **{name: _tally([v]) for name, v in scores.items()}}, details)

    def _long_row(self, trace: Trace, references: Sequence[str] | None) -> Row:
        sentences = self._long.sentences(trace, references)
        cut = resegment(trace, sentences, self.options["lang"])
        scores = {**cut.scores, **{name: [v] for name, v in real_time_factor(trace).items()}}
        values = {name: _tally(found) for name, found in scores.items()}
        return Row({**values, **self._long.overlap(cut.texts, sentences)}, {"sentences": cut.texts})


def _tally(values: Sequence[float]) -> tuple[float, int]:
    defined = [value for value in values if not math.isnan(value)]
    return sum(defined), len(defined)


def _found(kinds: Sequence[str], totals: Totals) -> list[str]:
    return [kind for kind in kinds if totals.get(kind)]
