"""TRN files: one utterance a line, with its id in parentheses at the end."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from speechgauge.core.errors import InputError, some, warn
from speechgauge.text.units import ascii_lower

# How a speaker's name is read from an utterance's id, by the names that sclite's -i takes.
ID_STYLES = ("spu_id", "rm", "swb", "wsj", "atis", "sp")
_COMMENTS = (";;", "**")
_OTHER_SPACE = re.compile(r"[^\S\x00-\x7f]")
_TAG = re.compile(r"(?<!\\);\S")
_ID = re.compile(r"\((?!\s*\))([^()]+)\)\s*")


class NistFile(NamedTuple):
    name: str
    lines: Sequence[str]

    def records(self) -> Iterator[tuple[int, str]]:
        """The lines that are neither empty nor comments, with their numbers."""
        for number, line in enumerate(self.lines, 1):
            if line.strip() and not line.startswith(_COMMENTS):
                yield number, line

    def warn_of_unseen_marks(self) -> None:
        """Text that sclite reads otherwise than it looks."""
        if tagged := [number for number, line in self.records() if _TAG.search(line)]:
            warn(
                f"{self.name} has a semicolon inside a word at line {some(tagged)}. As in sclite, "
                "the rest of that word is a tag and is not scored; write \\; to keep it."
            )
        records = [(number, line) for number, line in self.records() if not line.isascii()]
        if spaced := [number for number, line in records if _OTHER_SPACE.search(line)]:
            warn(
                f"{self.name} has a no-break or wide space at line {some(spaced)}. As in sclite, "
                "it is a character and does not part words."
            )
        if split := [n for n, line in records if not unicodedata.is_normalized("NFC", line)]:
            warn(
                f"{self.name} is not in Unicode's composed form (NFC) at line {some(split)}. "
                "Unless a normaliser is set, such letters differ from their composed forms."
            )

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
    file.warn_of_unseen_marks()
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
