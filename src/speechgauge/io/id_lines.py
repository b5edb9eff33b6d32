"""Lines that begin with an id: Kaldi's ``text`` and ``wav.scp``, and files like them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from speechgauge.core.errors import InputError, warn
from speechgauge.io.given import Column, require_distinct
from speechgauge.io.names import NONE
from speechgauge.io.paths import is_audio_name

# What a sentence may begin with: 1984, 3.5, 10:30, 2024-05-01, 21st, 5G, 10-year, MP3, COVID-19.
_WORD_WITH_DIGITS = re.compile(
    r"[0-9]+([.,][0-9]{3}|[.:/-][0-9]{1,2})?([.,:/-][0-9]{1,4})?-?[A-Za-z]*\W?"
    r"|[A-Z][A-Za-z]*-[0-9]{1,2}|[A-Z][A-Z0-9]{1,2}(-[A-Za-z]{3,})?"
)
_WORDS_TO_JUDGE_BY = 10_000
# So many sentences may all begin with a number or a code by chance.
FEW_LINES = 20
_PADDED = re.compile(r"[A-Za-z-]*0[0-9]+")
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_./-]*[A-Za-z0-9]")


def split_ids(lines: Sequence[str]) -> tuple[list[str], list[str]]:
    """The first word of each line that is not empty, and the rest."""
    words, rests = [], []
    for line in lines:
        if fields := line.split(maxsplit=1):
            words.append(fields[0])
            rests.append(fields[1].rstrip() if len(fields) > 1 else "")
    return words, rests


def is_kaldi_name(path: str) -> bool:
    return re.search(r"(^|[/\\.])text$", path) is not None


def has_id_mark(word: str) -> bool:
    return bool(re.search(r"[0-9_]", word)) or is_audio_name(word)


def is_tabbed(lines: Sequence[str]) -> bool:
    """Whether a tab follows each line's first word. Some lines may have only that word."""
    filled = [line for line in lines[:_WORDS_TO_JUDGE_BY] if line.strip()]
    tabs = sum("\t" in line for line in filled)
    return 2 * tabs > len(filled) and all(re.match(r"\S+(\t|\s*$)", line) for line in filled)


def holds_ids_and_columns(lines: Sequence[str]) -> bool:
    """Whether each line is an id and the same several cells, as in clip.wav|speaker|text."""
    filled = [line for line in lines[:_WORDS_TO_JUDGE_BY] if line.strip()]
    for mark in "\t|":
        counts = {line.rstrip().count(mark) for line in filled}
        if len(counts) == 1 and counts.pop() > 1:
            return _are_ids([line.partition(mark)[0] for line in filled], in_kaldi_file=False)
    return False


def _split_at_mark(lines: Sequence[str]) -> tuple[list[str], list[str]] | None:
    """The ids and the rest, where a mark stands between them, as in utt1|text."""
    first = next((line for line in lines if line.strip()), "")
    start = re.match(r"[^\s|,:]+([|,:])", first)
    if not start:
        return None
    rows = [line.partition(start[1]) for line in lines if line.strip()]
    ids = [row[0] for row in rows]
    if not all(row[1] for row in rows) or len(set(ids)) < len(ids):
        return None
    # Unlike a bar, a comma or a colon after a number is ordinary: 09:30, 007,008.
    if start[1] != "|" and not re.search(r"[A-Za-z]", ids[0]):
        return None
    if not _are_ids(ids[:_WORDS_TO_JUDGE_BY], in_kaldi_file=False, set_apart=start[1] == "|"):
        return None
    return ids, [row[2].strip() for row in rows]


def line_column(lines: list[str], name: str, path: Path, id_column: str | None = None) -> Column:
    """A line file's column. Its first words are ids only if they could hardly be anything else.

    ``id_column`` is the user's word on that: "1" or "none".
    """
    plain = Column(name, lines, origin=str(path))
    if id_column == NONE:
        return plain
    marked = _split_at_mark(lines)
    words, texts = marked or split_ids(lines)
    keyed = Column(name, texts, words, str(path))
    if id_column != "1":
        if 2 * len(set(words)) < len(words):
            return plain
        are_ids = bool(marked) or _are_ids(
            words[:_WORDS_TO_JUDGE_BY],
            in_kaldi_file=is_kaldi_name(str(path)),
            set_apart=is_tabbed(lines),
        )
        if not any(texts):  # A recogniser that heard nothing writes each id alone.
            return replace(plain, keyed=keyed) if are_ids and not words[0].isdecimal() else plain
        if not are_ids:
            return replace(plain, keyed=keyed)
        note_first_words(path, words)
    require_distinct(words, path)
    return keyed


def note_first_words(origin: object, words: Sequence[str]) -> None:
    warn(
        f"The first word of each line in {origin} was read as its id, such as {words[0]} "
        "(--column id=none reads it as text)."
    )


def _are_ids(words: Sequence[str], *, in_kaldi_file: bool, set_apart: bool = False) -> bool:
    """``set_apart`` says that a tab or a bar follows them, where a sentence would have a space."""
    if not words or not all(map(has_id_mark, words)):
        return False
    if len(words) > 1 and all(map(is_audio_name, words)):
        return True
    if len(words) > 1 and set_apart and all(re.fullmatch(r"[\w./-]+", word) for word in words):
        return True
    padded = sum(bool(_PADDED.fullmatch(word)) for word in words[:9])
    if padded > 1 and len(set(map(len, words))) == 1 and all(map(_ID.fullmatch, words)):
        return True
    wordlike = sum(bool(_WORD_WITH_DIGITS.fullmatch(word)) for word in words)
    if 2 * wordlike >= len(words) or not all(map(_ID.fullmatch, words)):
        return False
    # Ids come in families, as utt1 and utt2 do. iPhone15 and Win11 do not.
    families = {re.sub(r"[0-9]+", "0", word) for word in words}
    if len(families) < len(words) or len(words) > FEW_LINES:
        return True
    return in_kaldi_file and all(re.search(r"[_-]|[0-9]{3}|^[a-z]+[0-9]+$", word) for word in words)


def split_wav_scp(lines: Sequence[str], path: Path) -> tuple[list[str], list[str]]:
    ids, files = split_ids(lines)
    for name, file in zip(ids, files, strict=True):
        refuse_command(file, f"{path}: the entry {name}")
        if re.search(r"\.ark:[0-9]+", file):
            raise InputError(f"{path}: the entry {name} is inside a Kaldi archive. Give files.")
    require_distinct(ids, path)
    return ids, files


def refuse_command(entry: str, where: str) -> None:
    if entry.strip().endswith("|") or entry.strip().startswith("|"):
        raise InputError(
            f"{where} is a command, and commands are never run. "
            "Write its output to an audio file, and list that."
        )
