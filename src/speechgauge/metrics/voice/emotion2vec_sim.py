"""Whether the output keeps the source's emotion, and whether it has the one asked for."""

import numbers
import unicodedata
from collections.abc import Mapping, Set
from functools import cached_property
from typing import Any

from speechgauge.audio.cells import AUDIO
from speechgauge.core.errors import BadItem, InputError, ModelError, OptionError, worded
from speechgauge.core.measurements import Floats, Row, Totals
from speechgauge.core.options import Option, Options, string, string_map
from speechgauge.core.scorer import Fit, Input, Item, Key, Kind, fit, ratio
from speechgauge.metrics.voice.audio_model import (
    ListeningScorer,
    baseline,
    pair_values,
)
from speechgauge.models.checkpoints import unavailable
from speechgauge.models.devices import PRECISION_OPTION
from speechgauge.models.voice.emotion2vec import Emotion2vec, get_emotion2vec

# Spellings and translations alone. Whether "calm" is neutral or "excited" happy is for label_map.
_SPELLINGS = {
    "angry": "anger ang 生气 生氣 愤怒 憤怒 怒 怒り 분노 화남",
    "disgusted": "disgust dis 厌恶 厭惡 嫌悪 혐오",
    "fearful": "fear fea afraid scared 恐惧 恐懼 害怕 恐怖 恐れ 공포 두려움",
    "happy": "happiness hap joy joyful 开心 開心 高兴 高興 快乐 快樂 喜悦 喜悅 喜び 기쁨 행복",
    "neutral": "neu neutrality 中立 中性 중립",
    "other": "others oth 其他 其它 その他 기타",
    "sad": "sadness 难过 難過 悲伤 悲傷 伤心 傷心 悲しみ 슬픔",
    "surprised": "surprise sur 吃惊 吃驚 惊讶 驚訝 惊喜 驚喜 驚き 놀람",
    "unknown": "<unk> unk 未知",
}
_CANONICAL = {word: name for name, words in _SPELLINGS.items() for word in [name, *words.split()]}

# What emotion2vec+ can output.
EMOTIONS = tuple(_SPELLINGS)


def canonical(label: str) -> str:
    """The name of an emotion in EMOTIONS; any other label is only folded."""
    folded = _fold(label)
    # emotion2vec writes "生气/angry".
    names = {_CANONICAL.get(part.strip()) for part in folded.split("/")}
    return (names.pop() or folded) if len(names) == 1 else folded


class LabelNames:
    """Applies ``label_map`` to the user's labels and the model's alike, so it can join classes."""

    def __init__(self, label_map: Mapping[str, str] | None) -> None:
        self.map: dict[str, str] = {}
        for old, new in (label_map or {}).items():
            if self.map.setdefault(canonical(old), canonical(new)) != canonical(new):
                raise OptionError(f"label_map gives {canonical(old)} two different names.")

    def __call__(self, label: str) -> str:
        name = canonical(label)
        return self.map.get(name, name)

    def of_token(self, token: str) -> str:
        """A model's token ends with its English name."""
        return self.map.get(canonical(token)) or self(token.rpartition("/")[2])


def read_label(cell: Any, options: Options) -> str:
    """A class number becomes text, for ``label_map`` to name."""
    if getattr(cell, "ndim", None) == 0:
        cell = cell.item()
    if isinstance(cell, numbers.Real) and not isinstance(cell, bool) and float(cell).is_integer():
        return str(int(float(cell)))
    if not isinstance(cell, str):
        raise BadItem(f"is {cell!r:.40}, not a label")
    if not cell.strip():
        raise BadItem("is empty")
    return str(cell)


def _fold(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().strip()


LABEL = Kind("label", read_label)


class EmotionSimilarity(ListeningScorer[Emotion2vec]):
    name = "emotion2vec_sim"
    summary = "Whether the output keeps the source's emotion, or has the one asked for."
    inputs = (
        Input("audio", AUDIO, ("predictions",)),
        Input("reference_audio", AUDIO, ("references",), required=False),
        Input("labels", LABEL, required=False),
    )
    keys = (
        Key(
            "emotion2vec_sim",
            "mean cosine of each output with its reference",
            "higher",
            title="Emotion SIM",
        ),
        Key(
            "emotion2vec_sim_baseline",
            "mean cosine with the other items' references",
            title="Emotion SIM to others",
            occasional=True,
        ),
        Key(
            "emotion_accuracy",
            "share of outputs heard as their label",
            "higher",
            title="Emotion accuracy",
            unit="%",
        ),
    )
    headlines = ("emotion2vec_sim", "emotion_accuracy")
    own_options = {
        "emotion_model": Option(
            "emotion2vec/emotion2vec_plus_large", string, "an emotion2vec Hub id or local folder"
        ),
        "label_map": Option(None, string_map, "renames emotion labels, as in calm:neutral"),
        **PRECISION_OPTION,
    }
    # One frame of the encoder.
    shortest = 400

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(
            run={"audio", "labels"} <= columns, suggest={"audio", "reference_audio"} <= columns
        )

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        self._paired, self._labelled = "reference_audio" in columns, "labels" in columns
        if not (self._paired or self._labelled):
            raise InputError(
                f"{self.name} needs "
                + worded(
                    "the column labels, or audio in reference_audio or references.",
                    on_page="labels or reference_audio. Add one of them.",
                )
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
        return [*cosines, "emotion_accuracy"] if self._labelled else cosines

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
                + worded("map it with label_map to", on_page="use")
                + f" one of {', '.join(sorted(possible))}"
            )
        return name
