"""STM references and CTM predictions, paired by time as sclite pairs them."""

import math
import re
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from speechgauge.core.errors import InputError, some, warn
from speechgauge.io.nist_trn import NistFile, Utterance
from speechgauge.text.nist_markup import NO_WORD, escape_braces
from speechgauge.text.units import ascii_lower

_FIELD = re.compile(r"\S+", re.ASCII)
_IGNORED = re.compile(r"ignore_time_segment_in_scoring|ignoretimesegmentinscoring", re.IGNORECASE)

# A recording's name, and the channel's.
_Channel = tuple[str, str]


class TimedWord(NamedTuple):
    text: str
    start: float
    duration: float
    confidence: float | None = None

    def span(self, part: int, parts: int) -> tuple[float, float]:
        """The start and end of one of the word's equal parts, in seconds."""
        length = self.duration / parts
        return self.start + part * length, self.start + (part + 1) * length


class Segment(NamedTuple):
    """One line of the STM file. ``words`` are those of its prediction, in the order written."""

    utterance: Utterance
    recording: str
    channel: str
    start: float
    end: float
    labels: str
    words: Sequence[TimedWord] = ()


class _Heard(NamedTuple):
    """One word, or the branches of one alternation, from this line of the CTM file on."""

    line: int
    branches: list[list[TimedWord]]

    def middle(self) -> float:
        middles = (word.start + word.duration / 2 for words in self.branches for word in words)
        return max(middles, default=0)

    def words(self) -> list[TimedWord]:
        return [word for words in self.branches for word in words or [TimedWord(NO_WORD, 0, 0)]]

    def markup(self) -> str:
        texts = [" ".join(escape_braces(w.text) for w in ws) or NO_WORD for ws in self.branches]
        return f"{{ {' / '.join(texts)} }}" if texts[1:] else texts[0]


def pair_stm_ctm(references: NistFile, predictions: NistFile, ignore_case: bool) -> list[Segment]:
    """Each word goes to the first segment that ends after its middle, or else to the last.

    Segments that are marked to be ignored are left out, with the words that fall to them.
    """
    for file in (references, predictions):
        file.warn_of_unseen_marks()
    spoken, heard = _read_stm(references, ignore_case), _read_ctm(predictions, ignore_case)
    if unknown := [" ".join(channel) for channel in heard if channel not in spoken]:
        raise InputError(
            f"{predictions.name} has recordings or channels that are not in {references.name}: "
            f"{some(unknown)}."
        )
    if silent := [" ".join(channel) for channel in spoken if channel not in heard]:
        warn(f"{predictions.name} has no words for {some(silent)}, so all there are deletions.")
    paired, numbers = [], Counter[str]()
    for channel, segments in spoken.items():
        waiting = deque(heard.get(channel, ()))
        for segment in segments:
            taken = _take_until(waiting, math.inf if segment is segments[-1] else segment.end)
            _, speaker, reference, _ = segment.utterance
            if _IGNORED.search(reference):
                continue
            name = f"{speaker}-{numbers[speaker]:03d}"
            numbers[speaker] += 1
            utterance = Utterance(name, speaker, reference, " ".join(map(_Heard.markup, taken)))
            words = [word for entry in taken for word in entry.words()]
            paired.append(segment._replace(utterance=utterance, words=words))
    return paired


def _take_until(waiting: deque[_Heard], end: float) -> list[_Heard]:
    # sclite holds the end in single precision, which places a word that is centred on it.
    end = array("f", [end])[0]
    taken = []
    while waiting and waiting[0].middle() < end:
        taken.append(waiting.popleft())
    return taken


def _read_stm(file: NistFile, ignore_case: bool) -> dict[_Channel, list[Segment]]:
    channels: dict[_Channel, list[Segment]] = defaultdict(list)
    early, unknown = [], []
    for number, line in file.records():
        fields = _FIELD.findall(ascii_lower(line) if ignore_case else line)
        if len(fields) < 5:
            raise file.error(number, "an STM line is: recording channel speaker start end words")
        recording, channel, speaker, *words = fields[:3] + fields[5:]
        start, end = (_number(file, number, field, "time in seconds") for field in fields[3:5])
        if end < start:
            raise file.error(number, f"the segment ends at {end:g}, before its start at {start:g}")
        labels = words.pop(0) if words and words[0].startswith("<") else ""
        if labels.lower() == "<unk>":
            unknown.append(number)
        segments = channels[recording, channel]
        if segments and start < segments[-1].start:
            early.append(number)
        utterance = Utterance("", speaker, " ".join(words), None)
        segments.append(Segment(utterance, recording, channel, start, end, labels))
    if unknown:
        warn(
            f"{file.name} has <unk> as the first word at line {some(unknown)}. As in sclite, it is "
            "read as the labels and not scored; put a label such as <o> before it."
        )
    _warn_of_order(file, early)
    return channels


def _read_ctm(file: NistFile, ignore_case: bool) -> dict[_Channel, list[_Heard]]:
    channels: dict[_Channel, list[_Heard]] = defaultdict(list)
    unclosed: dict[_Channel, _Heard] = {}
    latest: dict[_Channel, float] = {}
    early = []
    for number, line in file.records():
        fields = _FIELD.findall(ascii_lower(line) if ignore_case else line)
        if len(fields) < 5:
            raise file.error(number, "a CTM line is: recording channel start duration word")
        channel, tag = (fields[0], fields[1]), fields[4].upper()
        if tag == "<ALT_BEGIN>" and channel not in unclosed:
            unclosed[channel] = _Heard(number, [[]])
        elif tag == "<ALT>" and channel in unclosed:
            unclosed[channel].branches.append([])
        elif tag == "<ALT_END>" and channel in unclosed:
            channels[channel].append(unclosed.pop(channel))
        elif tag in ("<ALT_BEGIN>", "<ALT>", "<ALT_END>"):
            raise file.error(number, f"{tag} is out of place")
        elif channel in unclosed:
            unclosed[channel].branches[-1].append(_word(file, number, fields))
        else:
            word = _word(file, number, fields)
            if word.start < latest.get(channel, -math.inf):
                early.append(number)
            latest[channel] = word.start
            channels[channel].append(_Heard(number, [[word]]))
    for entry in unclosed.values():
        raise file.error(entry.line, "this <ALT_BEGIN> has no <ALT_END>")
    _warn_of_order(file, early)
    return channels


def _word(file: NistFile, number: int, fields: Sequence[str]) -> TimedWord:
    start, duration = (_number(file, number, field, "time in seconds") for field in fields[2:4])
    if len(fields) == 5 or fields[5].upper() == "NA":
        return TimedWord(fields[4], start, duration)
    meaning = "confidence (a line holds one word)"
    return TimedWord(fields[4], start, duration, _number(file, number, fields[5], meaning))


def _number(file: NistFile, number: int, field: str, meaning: str) -> float:
    try:
        value = float(field)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise file.error(number, f"{field!r} is not a {meaning}")
    return value


def _warn_of_order(file: NistFile, lines: Sequence[int]) -> None:
    if lines:
        warn(
            f"{file.name} goes back in time at line {some(lines)}. As in sclite, lines are taken "
            "in the order given: sort them by start time if that is not meant."
        )
