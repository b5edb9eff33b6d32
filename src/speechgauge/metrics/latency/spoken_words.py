"""When the words of a speech output are spoken, by a recogniser or by TextGrid files."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any
from unicodedata import normalize

from speechgauge.audio.cells import read_clip
from speechgauge.audio.clip import Clip
from speechgauge.core.errors import BadItem, InputError, OptionError, worded
from speechgauge.core.options import Options
from speechgauge.core.signature import short_digest
from speechgauge.inputs.text_files import read_text
from speechgauge.latency.formulas import Span
from speechgauge.latency.short_form import aligned_scores, chunks_in_recording
from speechgauge.latency.textgrid import Word, textgrid_end, textgrid_words
from speechgauge.latency.trace import Trace
from speechgauge.models.asr.backends import get_recogniser
from speechgauge.models.asr.recogniser import Recogniser
from speechgauge.models.checkpoints import file_digest
from speechgauge.text.languages import UNKNOWN

# How late a word's end may be placed, in ms. Whisper runs a word on to the start of the next one.
_ASR_PRECISION, _TEXTGRID_PRECISION = 100.0, 10.0
# In seconds: how far a TextGrid may be from the length of its audio.
_SLACK = 0.1


class WordTimes:
    """Follows the option ``word_times``. Construction touches no file and no model."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self.by_asr = options["word_times"].lower() == "asr"

    def signature(self) -> Mapping[str, Any]:
        if not self.by_asr:
            return {"word_times": "textgrid"}
        self._recogniser.require_word_times(", or word_times to a folder of TextGrid files")
        return {"word_times": "asr", **self._recogniser.signature()}

    def digests(self, traces: Iterable[Trace]) -> dict[str, str]:
        """Of the speech that the traces name, and of its TextGrid files."""
        spoken = [trace.prediction for trace in traces if trace.speech_output and trace.prediction]
        files = {"speech": [Path(name).expanduser() for name in spoken]}
        if not self.by_asr:
            stems = map(_stem, spoken)
            files["word_times"] = [path for s in stems for path in self._textgrids.get(s, ())]
        return {name: short_digest([*map(_content, paths)]) for name, paths in files.items()}

    def check(self, trace: Trace) -> None:
        if not trace.speech_output or trace.text_input:
            raise BadItem("is not a trace from speech to speech, which word_times needs")
        if trace.delays:
            clip = self._clip(trace)
            length = 1000 * clip.facts().duration
            try:
                chunks_in_recording(trace, length)
            except BadItem as problem:
                raise clip.problem(str(problem)) from None
            if not self.by_asr:
                self._words(trace, clip)

    def measure(self, trace: Trace) -> tuple[dict[str, float], list[Word]]:
        """The word-aligned scores, and the words with their seconds in the output's recording."""
        if not trace.delays:
            return aligned_scores(trace, [], 0, 0), []
        clip = self._clip(trace)
        words = self._words(trace, clip)
        spans = [Span(1000 * start, 1000 * end) for _, start, end in words]
        precision = _ASR_PRECISION if self.by_asr else _TEXTGRID_PRECISION
        return aligned_scores(trace, spans, 1000 * clip.facts().duration, precision), words

    @cached_property
    def _recogniser(self) -> Recogniser:
        if self._options["lang"] == UNKNOWN:
            raise OptionError(
                worded(
                    "word_times=asr needs lang, the language spoken, such as lang=en.",
                    on_page="Choose the language that is spoken in the lang drop-down.",
                )
            )
        return get_recogniser(self._options)

    @cached_property
    def _textgrids(self) -> dict[str, list[Path]]:
        folder = Path(self._options["word_times"]).expanduser()
        if not folder.is_dir():
            raise OptionError(f"word_times is asr or a folder of TextGrid files, not {folder}.")
        found: dict[str, list[Path]] = {}
        for path in sorted(folder.rglob("*")):
            if path.suffix.lower() == ".textgrid":
                found.setdefault(_stem(path.name), []).append(path)
        return found

    def _clip(self, trace: Trace) -> Clip:
        if not trace.prediction:
            raise BadItem("has no prediction, the path of its speech, which word_times needs")
        return read_clip(trace.prediction, self._options)

    def _words(self, trace: Trace, clip: Clip) -> list[Word]:
        if self.by_asr:
            [output] = self._recogniser.time_words([clip])
            if isinstance(output, BadItem):
                raise output
            return output["words"]
        name = _stem(trace.prediction)
        paths = self._textgrids.get(name, [])
        if len(paths) != 1:
            folder = self._options["word_times"]
            raise BadItem(f"needs one {name}.TextGrid under {folder}, which has {len(paths)}")
        try:
            text = read_text(paths[0])
            words = textgrid_words(text)
        except BadItem as problem:
            raise BadItem(f"{paths[0]} {problem}") from None
        except InputError as problem:
            raise BadItem(str(problem)) from None
        duration, end = clip.facts().duration, textgrid_end(text)
        last = words[-1][2] if words else 0
        if last > duration + _SLACK:
            raise BadItem(f"{paths[0]} has words after the end of {clip.name}")
        # An aligner's grid spans its audio. One that was made from a list of words ends with them.
        if abs(end - duration) > _SLACK and end != last:
            raise BadItem(
                f"{paths[0]} is of {end:g} s of speech, but {clip.name} lasts {duration:g} s: "
                "align it again"
            )
        return words


def _stem(path: str) -> str:
    return normalize("NFC", PureWindowsPath(path).stem)


def _content(path: Path) -> str | None:
    """None for a file that cannot be read, which makes its item bad."""
    try:
        return file_digest(path)
    except (OSError, ValueError):
        return None
