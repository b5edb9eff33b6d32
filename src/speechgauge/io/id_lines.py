"""Lines that begin with an id: Kaldi's ``text`` and ``wav.scp``, and files like them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from speechgauge.core.errors import InputError, warn
from speechgauge.io.names import NONE
from speechgauge.io.pairing import Column, is_kaldi_name, require_distinct

# What a sentence may begin with: 1984, 3.5, 10:30, 2024-05-01, 21st, 5G, 10-year, MP3, COVID-19.
_WORD_WITH_DIGITS = re.compile(
    r"[0-9]+([.,:/-][0-9]{1,4}){0,2}-?[A-Za-z]*\W?|[A-Z][A-Za-z]*-[0-9]{1,2}|[A-Z][A-Z0-9]{1,2}"
)
_WORDS_TO_JUDGE_BY = 10_000
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_./-]*[A-Za-z0-9]")


def split_ids(lines: Sequence[str]) -> tuple[list[str], list[str]]:
    """The first word of each line that is not empty, and the rest."""
    words, rests = [], []
    for line in lines:
        if fields := line.split(maxsplit=1):
            words.append(fields[0])
            rests.append(fields[1].rstrip() if len(fields) > 1 else "")
    return words, rests


def line_column(lines: list[str], name: str, path: Path, id_column: str | None = None) -> Column:
    """A line file's column. Its first words are ids only if they could hardly be anything else.

    ``id_column`` is the user's word on that: "1" or "none".
    """
    plain = Column(name, lines, origin=str(path))
    if id_column == NONE:
        return plain
    words, texts = split_ids(lines)
    keyed = Column(name, texts, words, str(path))
    if id_column != "1":
        if 2 * len(set(words)) < len(words):
            return plain
        are_ids = _are_ids(words[:_WORDS_TO_JUDGE_BY], in_kaldi_file=is_kaldi_name(str(path)))
        if not any(texts):  # A recogniser that heard nothing writes each id alone.
            return replace(plain, keyed=keyed) if are_ids else plain
        if not are_ids:
            return replace(plain, keyed=keyed)
        warn(
            f"The first word of each line in {path} was read as its id, such as {words[0]} "
            "(--column id=none reads it as text)."
        )
    require_distinct(words, path)
    return keyed


def _are_ids(words: Sequence[str], *, in_kaldi_file: bool) -> bool:
    if not words or not all(re.search(r"[0-9_]", word) for word in words):
        return False
    wordlike = sum(bool(_WORD_WITH_DIGITS.fullmatch(word)) for word in words)
    if 2 * wordlike >= len(words) or not all(map(_ID.fullmatch, words)):
        return False
    # Ids come in families, as utt1 and utt2 do. iPhone15 and Win11 do not.
    families = {re.sub(r"[0-9]+", "0", word) for word in words}
    if len(families) < len(words) or len(words) > 20:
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
