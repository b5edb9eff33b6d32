"""The latency of simultaneous translation, from traces. The formulas are in ``streaming``."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from speechgauge.core.errors import BadItem, OptionError, counted
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Input, Item, Kind, Scorer, ratio
from speechgauge.metrics.latency_keys import LATENCY_KEYS, MEAN_KEYS
from speechgauge.metrics.latency_sentences import LongForm
from speechgauge.metrics.latency_words import WordTimes
from speechgauge.metrics.overlap import BLEU_OPTION_NAMES, CHRF_OPTION_NAMES
from speechgauge.metrics.transcribed import ASR_OPTION_NAMES
from speechgauge.streaming.long_form import LONG_FORM_NAMES, resegment
from speechgauge.streaming.short_form import TEXT_OUTPUT_NAMES, real_time_factor, short_form_scores
from speechgauge.streaming.trace import Trace, parse_trace
from speechgauge.text.cells import TEXTS
from speechgauge.text.languages import written_with_spaces

TRACE = Kind(
    "trace",
    lambda cell, options: parse_trace(
        cell, options.get("latency_unit"), options.get("source_type")
    ),
)

_UNITS, _SOURCES = ("word", "char", "chunk"), ("speech", "text")
# OmniSTEval's threshold (Polák et al. 2025).
_DEGENERATE_GAP = 0.2


class SimulLatency(Scorer):
    """A row holds a sum and a count for each score that applies, and only such keys are given."""

    name = "simul_latency"
    summary = "The latency of simultaneous translation, from the traces that a simulator logs."
    inputs = (Input("traces", TRACE, ("predictions",)), Input("references", TEXTS, required=False))
    keys = LATENCY_KEYS
    option_names = (
        *("latency_unit", "source_type", "segmentation", "segment_references", "word_times"),
        *ASR_OPTION_NAMES,
        *dict.fromkeys((*BLEU_OPTION_NAMES, *CHRF_OPTION_NAMES)),
    )
    language_from = ("references", "traces")

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        if options["segment_references"] and not options["segmentation"]:
            raise OptionError("segment_references needs the option segmentation.")
        self._words = WordTimes(options) if options["word_times"] else None
        self.uses_model = bool(self._words and self._words.by_asr)  # type: ignore[misc]
        self._is_long = bool(options["segmentation"])
        self._usual_unit = "word" if written_with_spaces(options["lang"]) else "char"

    def check(self, item: Item) -> None:
        trace = item["traces"]
        if self._is_segmented(trace):
            self._long.sentences(trace, item.get("references"))
        if self._words:
            self._words.check(trace)

    def prepare(self, items: Iterable[Item]) -> None:
        traces: list[Trace] = [item["traces"] for item in items]
        # A line whose count of delays fits both units has the unit of the rest of its log.
        sure = Counter(t.unit for t in traces if not (t.unit_is_guess or t.speech_output))
        if sure["word"] != sure["char"]:
            self._usual_unit = sure.most_common(1)[0][0]
        self._is_long = self._is_long or any(trace.sentences for trace in traces)
        if self._is_long:
            self._long.warn_of_missing(traces)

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

    def measure(self, items: Sequence[Item]) -> list[Row | BadItem]:
        rows: list[Row | BadItem] = []
        for item in items:
            try:
                rows.append(self._row(item["traces"], item.get("references")))
            except BadItem as problem:
                rows.append(problem)
        return rows

    def score(self, totals: Totals) -> dict[str, float]:
        scores = {k.name: ratio(*totals[k.name].tolist()) for k in MEAN_KEYS if k.name in totals}
        if "bleu" in totals:
            scores.update(self._long.score(totals))
        return {**scores, "latency_empty": totals["empty"]}

    def promised_keys(self) -> list[str]:
        long = [*LONG_FORM_NAMES, "long_bleu", "long_chrf"]
        return [*(long if self._is_long else TEXT_OUTPUT_NAMES), "latency_empty"]

    def notes(self, totals: Totals) -> list[str]:
        notes = []
        if totals["empty"]:
            notes.append(
                f"{counted(totals['empty'], 'empty output')} left out of the latency scores."
            )
        if totals.get("wordless"):
            outputs = counted(totals["wordless"], "output")
            notes.append(f"{outputs} with no spoken word left out of the aligned scores.")
        if 0 < totals["timed"] < (written := sum(totals.get(kind, 0) for kind in _SOURCES)):
            notes.append(
                f"Only {totals['timed']:,.0f} of {written:,.0f} traces have elapsed times, so the "
                "_ca scores are of those alone."
            )
        for what, kinds in (("units", _UNITS), ("kinds of source", _SOURCES)):
            if len(found := _found(kinds, totals)) > 1:
                shares = ", ".join(f"{totals[kind]:,.0f} {kind}" for kind in found)
                notes.append(f"The traces mix {what} ({shares}), so their means say little.")
        if "expected_early" in totals:
            expected, observed = ratio(*totals["expected_early"]), ratio(*totals["early"])
            if abs(expected - observed) > _DEGENERATE_GAP:
                notes.append(
                    f"The policy looks degenerate: {observed:.1%} of the units were written before "
                    f"the source ended, where its YAAL implies {expected:.1%}. The lagging scores "
                    "do not describe such a system well."
                )
        return notes

    @cached_property
    def _long(self) -> LongForm:
        return LongForm(self.options)

    def _is_segmented(self, trace: Trace) -> bool:
        return bool(trace.sentences or self.options["segmentation"])

    def _row(self, trace: Trace, references: Sequence[str] | None) -> Row:
        if trace.unit_is_guess:
            trace = replace(trace, unit=self._usual_unit)
        if self._is_segmented(trace):
            row = self._long_row(trace, references)
        else:
            row = self._short_row(replace(trace, reference=references[0]) if references else trace)
        counts = {"empty": not trace.delays, "timed": trace.elapsed is not None}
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
