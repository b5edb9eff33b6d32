"""NIST files, paired as sclite pairs them: TRN against TRN by id, and STM against CTM by time."""

import math
import re
import unicodedata
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from speechgauge.core.errors import InputError, some, warn
from speechgauge.text.alignment import ascii_lower
from speechgauge.text.sclite.markup import NO_WORD, escape_braces

_COMMENTS = (";;", "**")
_OTHER_SPACE = re.compile(r"[^\S\x00-\x7f]")
_TAG = re.compile(r"(?<!\\);\S")
_ID = re.compile(r"\((?!\s*\))([^()]+)\)\s*")

_FIELD = re.compile(r"\S+", re.ASCII)
IGNORED = re.compile(r"ignore_time_segment_in_scoring|ignoretimesegmentinscoring", re.IGNORECASE)

# A recording's name, and the channel's.
_Channel = tuple[str, str]


class NistFile(NamedTuple):
    name: str
    lines: Sequence[str]
    # Whether lines that go back in time are taken as they stand, as by sclite.
    in_order: bool = True

    def records(self) -> Iterator[tuple[int, str]]:
        """The lines that are neither empty nor comments, with their numbers."""
        for number, line in enumerate(self.lines, 1):
            if line.strip() and not line.startswith(_COMMENTS):
                yield number, line

    def warn_of_tags(self) -> None:
        if tagged := [number for number, line in self.records() if _TAG.search(line)]:
            warn(
                f"{self.name} has a semicolon inside a word at line {some(tagged)}. As in sclite, "
                "the rest of that word is a tag and is not scored; write \\; to keep it."
            )

    def unseen_differences(self) -> dict[str, list[int]]:
        """The lines with text that looks like other text, and that sclite tells from it."""
        records = [(number, line) for number, line in self.records() if not line.isascii()]
        return {
            "a no-break or wide space": [n for n, line in records if _OTHER_SPACE.search(line)],
            "letters that are not in Unicode's composed form (NFC)": [
                n for n, line in records if not unicodedata.is_normalized("NFC", line)
            ],
        }

    def error(self, number: int, problem: str) -> InputError:
        return InputError(f"{self.name}, line {number}: {problem}.")


class Utterance(NamedTuple):
    """The texts hold NIST's markup. ``prediction`` is None where the system's file lacks the id."""

    id: str
    speaker: str
    reference: str
    prediction: str | None


def resembles_trn(file: NistFile) -> bool:
    """Whether most lines end in an id, so that one broken line is reported and not scored."""
    found = [_split_id(line) is not None for _, line in file.records()]
    return 2 * sum(found) > len(found)


def pair_trn(
    references: NistFile, predictions: NistFile, id_style: str, ignore_case: bool
) -> list[Utterance]:
    """The utterances in the order of the predictions, then those that have no prediction."""
    wanted, heard = _read(references, ignore_case), _read(predictions, ignore_case)
    if unknown := [name for name in heard if name not in wanted]:
        raise InputError(
            f"{predictions.name} has ids that are not in {references.name}: {some(unknown)}."
        )
    return [
        Utterance(name, _speaker(name, id_style), wanted[name], heard.get(name))
        for name in {**heard, **wanted}
    ]


def _read(file: NistFile, ignore_case: bool) -> dict[str, str]:
    file.warn_of_tags()
    texts: dict[str, str] = {}
    for number, line in file.records():
        if (parts := _split_id(line)) is None:
            raise file.error(number, "a TRN line must end with its id, as in: a word (spk1_001)")
        text, name = parts
        name = ascii_lower(name) if ignore_case else name
        if name in texts:
            raise file.error(number, f"the id {name} occurs a second time")
        texts[name] = text
    return texts


def _split_id(line: str) -> tuple[str, str] | None:
    start = line.rfind("(")
    found = _ID.fullmatch(line, start) if start >= 0 else None
    return (line[:start].strip(" \t"), found[1]) if found else None


def _speaker(name: str, id_style: str) -> str:
    if id_style == "sp":
        return name
    if id_style in ("wsj", "atis"):
        return name[:3]
    mark = "-" if "-" in name else "_"
    return name.partition(mark)[0] if mark in name else ""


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
        file.warn_of_tags()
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
            if IGNORED.search(reference):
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
    _check_order(file, early)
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
    if unclosed:
        raise file.error(next(iter(unclosed.values())).line, "this <ALT_BEGIN> has no <ALT_END>")
    _check_order(file, early)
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


def _check_order(file: NistFile, lines: Sequence[int]) -> None:
    problem = f"{file.name} goes back in time at line {some(lines)}."
    if lines and not file.in_order:
        raise InputError(
            f"{problem} Sort it by start time, or give --in-order to take its lines as they "
            "stand, as sclite does."
        )
    if lines:
        warn(f"{problem} As in sclite, lines are taken in the order given.")
