"""Inputs to try, each under its label. They are chosen by what a scorer takes."""

import atexit
import functools
import json
import shutil
import tempfile
from pathlib import Path

from speechgauge.core.scorer import Scorer

# The value of each box, by the name of its input; and the language.
Examples = dict[str, dict[str, str]]

_GARDEN = "The garden was full of yellow flowers."
_WINDOW = "Please close the window before you leave."


def _texts(lang: str, source: str, reference: str, prediction: str) -> dict[str, str]:
    return {"lang": lang, "sources": source, "references": reference, "predictions": prediction}


_TRANSLATIONS = {
    "Chinese": _texts(
        "zh",
        "Our train leaves in twenty minutes.",
        "我们的火车二十分钟后出发。",
        "我们的火车二十分钟以后开。",
    ),
    "Japanese": _texts(
        "ja", _GARDEN, "庭は黄色い花でいっぱいだった。", "その庭は黄色い花でいっぱいでした。"
    ),
    "Korean": _texts(
        "ko", _WINDOW, "나가기 전에 창문을 닫아 주세요.", "떠나기 전에 창문을 닫아 주세요."
    ),
    "English": _texts(
        "en", "花园里开满了黄色的花。", _GARDEN, "The garden was full of yellow blossoms."
    ),
}
_TRANSCRIPTS = {
    "Chinese": _texts("zh", "", "我们在2018年买了两本很好的书。", "我們在二零一八年買了2本好的樹"),
    "Japanese": _texts("ja", "", "子供たちは公園で遊んでいます。", "こどもたちは公園で遊んでます"),
    "Korean": _texts("ko", "", "사과 3개를 샀어요.", "사과 세 개를 사요"),
    "English": _texts(
        "en", "", "Our train leaves in 25 minutes.", "the train leaves twenty five minutes"
    ),
}
_RANKINGS = {
    "One query": {"predictions": "d3, d1, d2", "references": "d1"},
    "Three queries": {
        "predictions": "d3, d1, d2\nd7, d8\nd4, d5, d6",
        "references": "d1\nd7, d9\nd2",
    },
}


def examples_for(scorer: type[Scorer], clips: Path) -> Examples:
    kinds = {wanted.kind.name for wanted in scorer.inputs}
    if "audio" in kinds:
        return _speech(clips, voices=any(i.name == "reference_audio" for i in scorer.inputs))
    if "trace" in kinds:
        return _logs()
    if not kinds & {"text", "texts"}:
        return _RANKINGS
    if len(scorer.inputs) == 1:
        return {
            "Fluent": _texts("en", "", "", _GARDEN),
            "Scrambled": _texts("en", "", "", "Yellow of was flowers the full garden."),
        }
    return _TRANSCRIPTS if "alignment" in scorer.option_names else _TRANSLATIONS


def example_archive(clips: Path) -> Path:
    """The bundled clips with their manifest."""
    return Path(shutil.make_archive(str(_folder() / "speech"), "zip", clips))


def example_manifest() -> Path:
    rows = [("predictions", "references")]
    for texts in (_TRANSLATIONS["Chinese"], _TRANSCRIPTS["Chinese"]):
        rows.append((texts["predictions"], texts["references"]))
    path = _folder() / "chinese.tsv"
    path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    return path


def _speech(clips: Path, *, voices: bool) -> Examples:
    def example(clip: str, prompt: str, text: str) -> dict[str, str]:
        files = {"audio": f"{clip}.flac", "reference_audio": f"prompt_{prompt}.flac"}
        paths = {name: str(clips / file) for name, file in files.items()}
        return {**paths, "text": text, "references": text, "labels": "neutral", "lang": "en"}

    labels = ("The same voice", "Another voice") if voices else ("A good clip", "Wrong words")
    pair = [example("garden", "ljspeech", _GARDEN), example("window", "john", _WINDOW)]
    return dict(zip(labels, pair, strict=True))


def _logs() -> Examples:
    words = {
        "prediction": "Der Garten war voller gelber Blumen.",
        "reference": "Der Garten war voll gelber Blumen.",
        "delays": [960, 960, 1600, 2240, 2560, 3000],
        "elapsed": [1080, 1130, 1890, 2650, 3090, 3640],
    }
    characters = {
        "prediction": "花园里开满了黄花。",
        "reference": "花园里开满了黄色的花。",
        "delays": [960, 960, 1280, 1920, 1920, 1920, 2560, 3000, 3000],
    }
    speech = {
        "prediction": "0_pred.wav",
        "delays": [960, 1600, 3000],
        "durations": [800, 700, 1200],
    }
    examples = {}
    for label, fields in {"Words": words, "Characters": characters, "Speech": speech}.items():
        trace = {"index": 0, "source": "garden.flac", "source_length": 3000, **fields}
        path = _folder() / f"{label.lower()}.log"
        path.write_text(json.dumps(trace, ensure_ascii=False) + "\n", encoding="utf-8")
        examples[label] = {"traces": str(path)}
    return examples


@functools.cache
def _folder() -> Path:
    """Holds the examples that are files, until the process ends."""
    folder = tempfile.mkdtemp(prefix="speechgauge-examples-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
