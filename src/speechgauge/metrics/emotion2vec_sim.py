"""Whether the output keeps the source's emotion, and whether it has the one asked for."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from speechgauge.audio.cells import AUDIO
from speechgauge.core.errors import BadItem, InputError, ModelError
from speechgauge.core.measurements import Floats, Row, Totals
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Input, Item, Key, ratio
from speechgauge.metrics.cosines import baseline, baseline_notes, pair_values
from speechgauge.metrics.emotion_labels import EMOTIONS, LABEL, LabelNames
from speechgauge.metrics.listening import ListeningScorer
from speechgauge.models.checkpoints import unavailable
from speechgauge.models.voice.emotion2vec import Emotion2vec, get_emotion2vec


class EmotionSimilarity(ListeningScorer[Emotion2vec]):
    name = "emotion2vec_sim"
    summary = "Whether the output keeps the source's emotion, or has the one asked for."
    inputs = (
        Input("audio", AUDIO, ("predictions",)),
        Input("reference_audio", AUDIO, ("references",), required=False),
        Input("labels", LABEL, required=False),
    )
    keys = (
        Key("emotion2vec_sim", "mean cosine of each output with its reference", "higher"),
        Key("emotion2vec_sim_baseline", "mean cosine with the other items' references"),
        Key("emotion_accuracy", "share of outputs heard as their label", "higher"),
    )
    option_names = ("emotion_model", "label_map")
    # One frame of the encoder.
    shortest = 400

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        self._paired, self._labelled = "reference_audio" in columns, "labels" in columns
        if not (self._paired or self._labelled):
            raise InputError(
                f"{self.name} needs the column labels, or audio in reference_audio or references."
            )
        self._names = LabelNames(options["label_map"])
        self._usual_labels = set(map(self._names, EMOTIONS))

    def find_listener(self) -> Emotion2vec:
        listener = get_emotion2vec(self.options)
        if self._labelled and not listener.labels:
            cause = "it has no tokens.txt, so it cannot predict labels"
            raise unavailable(listener.checkpoint.label, "emotion_model", cause)
        return listener

    def signature(self) -> Mapping[str, Any]:
        label_map = self._names.map if self._labelled else None
        return {**super().signature(), "label_map": label_map or None}

    def check(self, item: Item) -> None:
        super().check(item)
        # Only an unusual label is worth fetching the model's files for, this early.
        if self._labelled and self._names(item["labels"]) not in self._usual_labels:
            self._label(item)

    def judge(self, item: Item, heard: Mapping[str, Floats]) -> Row:
        values, details = {}, {}
        if self._paired:
            output, reference = (self.listener.embeddings(heard[n]) for n in self.audio_inputs)
            values = pair_values(output, reference, item["reference_audio"])
        if self.listener.labels:
            details["predicted"] = self._names.of_token(self.listener.label(heard["audio"]))
        if self._labelled:
            details["label"] = self._label(item)
            values["correct"] = details["predicted"] == details["label"]
        return Row(values, details)

    def score(self, totals: Totals) -> dict[str, float]:
        scores = {}
        if self._paired:
            scores["emotion2vec_sim"] = ratio(totals["cosine"], totals["items"])
            scores["emotion2vec_sim_baseline"] = baseline(totals)
        if self._labelled:
            scores["emotion_accuracy"] = ratio(totals["correct"], totals["items"])
        return scores

    def promised_keys(self) -> list[str]:
        cosines = ["emotion2vec_sim", "emotion2vec_sim_baseline"] if self._paired else []
        return cosines + ["emotion_accuracy"] * self._labelled

    def notes(self, totals: Totals) -> list[str]:
        return super().notes(totals) + (baseline_notes(totals) if self._paired else [])

    @cached_property
    def _possible_labels(self) -> set[str]:
        try:
            return set(map(self._names.of_token, self.listener.labels.values()))
        except ModelError:
            # The signature raises it again, once the bad items have been listed.
            return self._usual_labels

    def _label(self, item: Item) -> str:
        name, possible = self._names(item["labels"]), self._possible_labels
        if name not in possible:
            raise BadItem(
                f"the model cannot output the label {item['labels']!r:.80}: "
                f"map it with label_map to one of {', '.join(sorted(possible))}"
            )
        return name
