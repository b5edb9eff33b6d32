"""Emotion labels: reading them, and matching their usual spellings."""

import numbers
import unicodedata
from collections.abc import Mapping
from typing import Any

from speechgauge.core.errors import BadItem, OptionError
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Kind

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
