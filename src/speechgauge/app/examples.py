"""Inputs to try, each under its label. They are chosen by what a scorer takes."""

import atexit
import functools
import json
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from speechgauge.core.measurements import Floats
from speechgauge.core.scorer import Scorer
from speechgauge.demo.damage import RATE, clipped, cut_off, hissing, joined, read, write

# The value of each box, by the name of its input; and the language.
Examples = dict[str, dict[str, Any]]

_GARDEN = "The garden was full of yellow flowers."
_WINDOW = "Please close the window before you leave."


def _texts(source: str, reference: str, prediction: str) -> dict[str, str]:
    """With no language, which would stay behind for the visitor's own text."""
    return {"lang": "auto", "sources": source, "references": reference, "predictions": prediction}


_TRANSLATIONS = {
    "Chinese": _texts(
        "Our train leaves in twenty minutes.",
        "我们的火车二十分钟后出发。",
        "我们的火车二十分钟以后开。",
    ),
    "Japanese": _texts(
        _GARDEN, "庭は黄色い花でいっぱいだった。", "その庭は黄色い花でいっぱいでした。"
    ),
    "Korean": _texts(_WINDOW, "나가기 전에 창문을 닫아 주세요.", "떠나기 전에 창문을 닫아 주세요."),
    "English": _texts("花园里开满了黄色的花。", _GARDEN, "The garden was full of yellow blossoms."),
}
_TRANSCRIPTS = {
    "Chinese": _texts("", "我们在2018年买了两本很好的书。", "我們在二零一八年買了2本好的樹"),
    "Japanese": _texts("", "子供たちは公園で遊んでいます。", "こどもたちは公園で遊んでます"),
    "Korean": _texts("", "사과 3개를 샀어요.", "사과 세 개를 사요"),
    "English": _texts("", "Our train leaves in ten minutes.", "the train leaves ten minutes"),
}
_RANKINGS = {
    "One query": {"predictions": "d3, d1, d2", "references": "d1"},
    "Three queries": {
        "predictions": "d3, d1, d2\nd7, d8\nd4, d5, d6",
        "references": "d1\nd7, d9\nd2",
    },
}
_MEETING = "A 0 2 Shall we begin?\nB 2 5 Yes, I have the figures here.\nA 5 7 Please read them out."
_MEETINGS = {
    "A turn given to the wrong speaker": _texts(
        "", _MEETING, "1 0 2 shall we begin\n2 2 7 yes I have the figure here please read them out"
    )
    | {"lang": "en"},
    "Chinese, with tags": _texts(
        "", "[S1]我们开始吧。[S2]好的，我有三个问题。", "[S2]我们开始吧[S1]好的我有3个问提"
    ),
}
_DIARIES = {
    label: {"references": "A 0 4\nB 4 7\nA 7 10", "predictions": turns}
    for label, turns in {
        "A late change": "1 0 5\n2 5 7\n1 7 10",
        "A speaker missed": "1 0 4\n1 7 10",
    }.items()
}


def examples_for(scorer: type[Scorer], clips: Path) -> Examples:
    kinds = {wanted.kind.name for wanted in scorer.inputs}
    # The Space of any other module has no clips.
    if "audio" in kinds:
        clips = _servable(clips)
    if "script" in kinds:
        return _dialogues(clips)
    if "turns" in kinds:
        return _MEETINGS if scorer.language_from else _DIARIES
    if "asr_model" in scorer.own_options and "audio" in kinds:
        return _speech(clips)
    if "event_model" in scorer.own_options:
        return _laughs(clips)
    if any(wanted.name == "true_audio" for wanted in scorer.inputs):
        return _reconstructions(clips)
    if any(wanted.name == "reference_audio" for wanted in scorer.inputs):
        return _pairs(clips)
    if "audio" in kinds:
        return _damaged(clips, timing="long_pause" in scorer.own_options)
    if "trace" in kinds:
        return {**_logs(), "A whole talk": _talk()}
    if not kinds & {"text", "texts"}:
        return _RANKINGS
    if len(scorer.inputs) == 1:
        return {
            "Fluent": {"predictions": _GARDEN},
            "Scrambled": {"predictions": "Yellow of was flowers the full garden."},
        }
    return _TRANSCRIPTS if "alignment" in scorer.own_options else _TRANSLATIONS


def example_archive(clips: Path) -> Path:
    """The bundled manifest, with the clips that it names."""
    manifest, path = clips / "manifest.tsv", _folder() / "speech.zip"
    named = manifest.read_text(encoding="utf-8").split()
    with zipfile.ZipFile(path, "w") as archive:
        for file in (manifest, *(own for own in sorted(clips.iterdir()) if own.name in named)):
            archive.write(file, file.name)
    return path


def example_manifest() -> Path:
    rows = [("predictions", "references")]
    for texts in (_TRANSLATIONS["Chinese"], _TRANSCRIPTS["Chinese"]):
        rows.append((texts["predictions"], texts["references"]))
    return Path(_file("chinese.tsv", "".join("\t".join(row) + "\n" for row in rows)))


def _speech(clips: Path) -> Examples:
    spoken = {
        "A good clip": ("garden", _GARDEN, "en"),
        "Wrong words": ("window", _WINDOW, "en"),
        "Japanese": ("japanese", "今日は天気がいいので、公園を散歩します。", "auto"),
    }
    return {
        label: {"audio": f"{clips / clip}.flac", "text": text, "references": text, "lang": lang}
        for label, (clip, text, lang) in spoken.items()
    }


def _dialogues(clips: Path) -> Examples:
    garden, train, window = (read(clips / f"{n}.flac") for n in ("garden", "train", "window_john"))
    lines = f"[S1] {_GARDEN}\n[S2] Our train leaves in twenty five minutes.\n[S{{}}] {_WINDOW}"
    whole = _clip("dialogue", joined(joined(garden, train), window))
    cases = {
        "All right": (whole, 2),
        "A wrong voice": (whole, 1),
        "A line left out": (_clip("line left out", joined(garden, window)), 2),
    }
    prompts = [f"{clips}/prompt_{speaker}.flac" for speaker in ("ljspeech", "john")]
    return {
        label: {"audio": clip, "text": lines.format(last), "reference_audio": prompts, "lang": "en"}
        for label, (clip, last) in cases.items()
    }


def _pairs(clips: Path) -> Examples:
    pairs = {"The same voice": ("garden", "ljspeech"), "Another voice": ("window", "john")}
    return {
        label: {
            "audio": f"{clips / clip}.flac",
            "reference_audio": f"{clips}/prompt_{speaker}.flac",
            "labels": "neutral",
        }
        for label, (clip, speaker) in pairs.items()
    }


def _reconstructions(clips: Path) -> Examples:
    clean = read(clips / "garden.flac")
    outputs = {
        "A little hiss": hissing(clean, 35),
        "The same, but late": joined(clean[:0], hissing(clean, 35), pause=0.05),
        "Clipped": clipped(clean),
    }
    return {
        label: {"audio": _clip(label, samples), "true_audio": str(clips / "garden.flac")}
        for label, samples in outputs.items()
    }


def _laughs(clips: Path) -> Examples:
    garden, train, laugh = (read(clips / f"{name}.flac") for name in ("garden", "train", "laugh"))
    source = _clip("source", joined(garden, laugh))
    outputs = {
        "Laugh kept": joined(train, laugh),
        "Laugh moved": joined(laugh, train),
        "Laugh lost": train,
    }
    return {
        label: {"audio": _clip(label, samples), "reference_audio": source}
        for label, samples in outputs.items()
    }


def _damaged(clips: Path, *, timing: bool) -> Examples:
    """Faults of ``timing`` are for a module that looks for them."""
    clean = read(clips / "garden.flac")
    versions = {"A good clip": clean, "Clipped": clipped(clean), "Noisy": hissing(clean)}
    if timing:
        versions["Cut off"] = cut_off(clean)
        versions["Long pause"] = joined(clean[:RATE], clean[RATE:], pause=2.5)
    return {label: {"audio": _clip(label, own), "text": _GARDEN} for label, own in versions.items()}


def _clip(label: str, samples: Floats) -> str:
    return str(write(_folder() / f"{label.lower().replace(' ', '_')}.wav", samples))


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
    return {
        label: {"traces": _log(label, {"source": "garden.flac", "source_length": 3000, **fields})}
        for label, fields in {"Words": words, "Characters": characters, "Speech": speech}.items()
    }


def _talk() -> dict[str, Any]:
    trace = {
        "source": "talk.wav",
        "source_length": 7000,
        "prediction": "Der Garten war voller gelber Blumen. Unser Zug fährt in zwanzig Minuten.",
        "delays": [960, 960, 1600, 2240, 2560, 3200, 4800, 4800, 5440, 6080, 6720, 7000],
    }
    files = {
        "talk.yaml": "- {wav: talk.wav, offset: 0, duration: 3}\n"
        "- {wav: talk.wav, offset: 3.5, duration: 3.5}\n",
        "talk.de.txt": "Der Garten war voll gelber Blumen.\nUnser Zug geht in zwanzig Minuten.\n",
    }
    return {"traces": _log("talk", trace), "segmentation": [*map(_file, files, files.values())]}


def _log(label: str, trace: dict[str, Any]) -> str:
    line = json.dumps(trace, ensure_ascii=False)
    return _file(f"{label.lower()}.log", f"{line}\n")


def _file(name: str, text: str) -> str:
    (_folder() / name).write_text(text, encoding="utf-8")
    return str(_folder() / name)


@functools.cache
def _servable(clips: Path) -> Path:
    """A copy, as Gradio serves files only from the working folder and the temporary one."""
    copy = _folder() / "clips"
    return shutil.copytree(clips, copy, copy_function=shutil.copyfile, dirs_exist_ok=True)


@functools.cache
def _folder() -> Path:
    """Holds the examples that are files, until the process ends."""
    folder = tempfile.mkdtemp(prefix="speechgauge-examples-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
