"""What a line begins with: an id to pair it by, a number or a label in doubt, or just its text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from speechgauge.core.errors import advice, some
from speechgauge.core.wording import natural_key
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.formats.kaldi import split_ids
from speechgauge.inputs.headers import NONE
from speechgauge.inputs.paths import is_audio_name

HOW_TO_SAY = "Give --column id=1 if they are ids, or --column id=none if they are text."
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
# What tools put before a text: [0.0s -> 2.5s], Speaker 1 (00:03):, 第1句： or a log's time.
LABEL = re.compile(
    r"(?:(?:[\[(【（][^\])】）]{0,30}\d[^\])】）]{0,30}[\])】）]:?|\( \w+\d(?= \")"
    r"|(?:[0-9:]{4,8} )?(?:Speaker|SPEAKER|说话人|話者|화자|音频)[ _]?\d+(?: -|[:：])?"
    r"|(?:Sentence|Line|Segment|第) ?\d+句?(?: -|[:：])|[０-９]+．|[①-⑳]|[一二三四五六七八九十]+、"
    r"|\d{4}-\d\d-\d\d[ T]\d\d:\d\d:[\d.,]+(?: [A-Z]{4,})?)\s*)+(?=\S)"
)
# A list's number, as in 1. or (1) or 1、, or a name, as in Agent:.
_OPENING = re.compile(
    r"\s*(?:[\[(（#]?([0-9]+)[\])）.．、:,](?![0-9]):?"
    r"|([^\s:：]{1,30}(?: [^\s:：]{1,20})?)(?::(?![!-~])|：))\s*(.*)",
    re.DOTALL,
)
_TIME = re.compile(r"[\[(]?[0-9]+([:.][0-9]+)+[\])]?:?")
_YEARS = range(1500, 2100)
# Each separator, and how many fields and lines it takes to tell it from punctuation.
_SEPARATORS = {
    "a tab": (r"\t", 2),
    "a bar": (r"\|", 2),
    "commas": (r',(?=[A-Za-z,"])', 3),
    "semicolons": (r";\S", 3),
}


def is_kaldi_name(path: str) -> bool:
    return re.search(r"(^|[/\\.])text(\.gz)?$", path) is not None


def has_id_mark(word: str) -> bool:
    return bool(re.search(r"[0-9_]", word)) or is_audio_name(word)


def is_tabbed(lines: Sequence[str]) -> bool:
    """Whether a tab follows each line's first word. Some lines may have only that word."""
    filled = [line for line in lines[:_WORDS_TO_JUDGE_BY] if line.strip()]
    tabs = sum("\t" in line for line in filled)
    return 2 * tabs > len(filled) and all(re.match(r"\S+(\t|\s*$)", line) for line in filled)


def holds_ids_and_columns(text: str) -> bool:
    """Whether each line is an id and the same several cells, as in clip.wav|speaker|text."""
    lines = text.split("\n", _WORDS_TO_JUDGE_BY)
    filled = [line for line in lines[:_WORDS_TO_JUDGE_BY] if line.strip()]
    for mark in "\t|":
        counts = {line.rstrip().count(mark) for line in filled}
        if len(counts) == 1 and counts.pop() > 1:
            return are_ids([line.partition(mark)[0] for line in filled], set_apart=True)
    return False


def _split_at_mark(lines: Sequence[str], *, is_said: bool) -> tuple[list[str], list[str]] | None:
    """The ids and the rest, where a mark stands between them, as in utt1|text."""
    first = next((line for line in lines if line.strip()), "")
    start = re.match(r"[^\s|,:]+([|,:])", first)
    if not start:
        return None
    rows = [line.partition(start[1]) for line in lines if line.strip()]
    ids = [row[0] for row in rows]
    if not all(row[1] for row in rows) or len(set(ids)) < len(ids):
        return None
    if is_said and not any(re.search(r"\s", name) for name in ids):
        return ids, [row[2].strip() for row in rows]
    # Unlike a bar, a comma or a colon after a number is ordinary: 09:30, 007,008.
    if start[1] != "|" and not re.search(r"[A-Za-z]", ids[0]):
        return None
    if not are_ids(ids[:_WORDS_TO_JUDGE_BY], set_apart=start[1] == "|"):
        return None
    return ids, [row[2].strip() for row in rows]


def line_column(lines: list[str], name: str, path: Path, id_column: str | None = None) -> Column:
    """A line file's column. Its first words are ids only if they could hardly be anything else.

    ``id_column`` is the user's word on that: "1" or "none".
    """
    plain = Column(name, lines, origin=str(path))
    if id_column == NONE:
        return plain
    has_labels = bool(lines and LABEL.match(lines[0]))
    marked = None if has_labels else _split_at_mark(lines, is_said=id_column == "1")
    words, texts = marked or split_ids(lines)
    sample = words[:_WORDS_TO_JUDGE_BY]
    is_sure = len(set(words)) == len(words) and (
        (marked is not None and all(map(has_id_mark, sample)))
        or are_ids(sample, is_expected=is_kaldi_name(str(path)), set_apart=is_tabbed(lines))
    )
    openings = None if is_sure or marked else _split_openings(lines)
    words, texts = openings or (words, texts)
    keyed = Column(name, texts, words, str(path))
    if not any(texts) and id_column != "1":  # A recogniser that heard nothing writes each id alone.
        if is_sure and not words[0].isdecimal():
            return replace(plain, keyed=keyed)
        return replace(plain, doubt=_doubt_of_fields(lines, name, path))
    if is_sure:
        return keyed if id_column == "1" else replace(keyed, unkeyed=plain)
    doubt = ""
    # Lines of nothing but numbers are spoken digits.
    if any(map(str.isalpha, "".join(lines[:_WORDS_TO_JUDGE_BY]))):
        doubt = _doubt_of_ids(lines, words[:_WORDS_TO_JUDGE_BY], path, are_labels=bool(openings))
    if id_column == "1":
        # One flag serves all files, and only some of them may have ids.
        return keyed if doubt else replace(keyed, unkeyed=plain, ids_are_unlikely=True)
    # A list's numbers and labels may be spoken, so no other file can show them to be ids.
    may_be_ids = not (openings and doubt) and 2 * len(set(words)) >= len(words)
    doubt = doubt or _doubt_of_fields(lines, name, path)
    return replace(plain, keyed=keyed if may_be_ids else None, doubt=doubt)


def _split_openings(lines: Sequence[str]) -> tuple[list[str], list[str]] | None:
    """The numbers or labels and the rest, if nearly every line has one. The others get ""."""
    filled = [line.strip() for line in lines if line.strip()]
    sample = filled[:_WORDS_TO_JUDGE_BY]
    if 5 * sum(bool(_split_opening(line)[0]) for line in sample) < 4 * len(sample):
        return None
    split = [*map(_split_opening, filled)]
    return [opening for opening, _ in split], [rest for _, rest in split]


def _split_opening(line: str) -> tuple[str, str]:
    found = _OPENING.match(line)
    if (label := LABEL.match(line)) and not (found and found[1]):
        return label[0].strip(), line[label.end() :]
    return (found[1] or found[2], found[3]) if found else ("", line)


def _doubt_of_ids(
    lines: Sequence[str], words: Sequence[str], path: Path, *, are_labels: bool
) -> str:
    """Why the first words of these lines may be no speech, if they may."""
    ids = id_like(words, are_labels=are_labels)
    if not ids:
        return ""
    begin = (
        f"The lines of {path} begin with ids, numbers or labels ({some([*dict.fromkeys(ids)], 3)})"
    )
    if len(ids) < len(words):
        known = set(ids)
        numbers = (at for at, line in enumerate(lines, 1) if line.strip())
        strays = [
            f"line {at}" for at, word in zip(numbers, words, strict=False) if word not in known
        ]
        return f"{begin}, except {some(strays, 3)}. Mend that. {HOW_TO_SAY}"
    if len(set(ids)) < len(ids):
        return (
            f"{begin}, and some occur more than once. Give --column id=1{advice(' --in-order')} "
            "to leave them out, or --column id=none if they are text."
        )
    return f"{begin}. {HOW_TO_SAY}"


def id_like(words: Sequence[str], *, are_labels: bool = False) -> Sequence[str]:
    """Those that seem to number or label their lines, if most do."""
    marked = [word for word in words if has_id_mark(word) and word.isascii()]
    shapes = Counter(map(_shape, marked))
    family = [word for word in marked if shapes[_shape(word)] > len(words) / 2]
    distinct = list(dict.fromkeys(family))
    are_of_tools = len(words) > 1 and any(LABEL.match(f"{word} a") for word in words[:2])
    if are_labels and (are_of_tools or len(set(words)) < len(words) > 2):
        return [word for word in words if word]
    if len(family) > 1 and not re.match(r"\W*[0-9]", family[0]):
        is_wordlike = _WORD_WITH_DIGITS.fullmatch(family[0])
        if not is_wordlike or (len(family) > 2 and len(distinct) > 1):
            return family
    if count_up(family) or _are_times(family):
        return family
    named = [word for word in marked if _ID.fullmatch(word)]
    return named if 2 * len(named) > len(words) and are_ids([*dict.fromkeys(named)]) else []


def _shape(word: str) -> str:
    return re.sub(r"[0-9]+", "0", word)


def count_up(words: Sequence[str]) -> bool:
    """Whether these are the numbers of lines or items, rather than numbers that are spoken."""
    if len(words) < 2 or not all(re.fullmatch(r"[0-9]{1,18}", word) for word in words):
        return False
    numbers = [*map(int, words)]
    if all(number in _YEARS for number in numbers) and len(numbers) <= FEW_LINES:
        return False
    if len(numbers) == 2:
        return sorted(numbers) in ([0, 1], [1, 2])
    span, distinct = max(numbers) - min(numbers), len(set(numbers))
    is_dense = span < distinct or (numbers == sorted(numbers) and span < 2 * distinct)
    are_codes = len(set(map(len, words))) == 1 and len(words[0]) > 3
    return distinct > 1 and (is_dense or are_codes or distinct == len(numbers) > FEW_LINES)


def _are_times(words: Sequence[str]) -> bool:
    in_order = list(words) == sorted(words, key=natural_key)
    return len(words) > 2 and in_order and all(map(_TIME.fullmatch, words))


def _doubt_of_fields(lines: Sequence[str], name: str, path: Path) -> str:
    """What to do about a mark that parts nearly every line into as many fields, if one does."""
    filled = [line.strip() for line in lines[:_WORDS_TO_JUDGE_BY] if line.strip()]
    for separator, (pattern, least) in _SEPARATORS.items():
        counts = Counter(len(re.findall(pattern, line)) + 1 for line in filled)
        for fields, rows in counts.most_common(1):
            if min(fields, rows) >= least and 4 * rows > 3 * len(filled):
                return (
                    f"The lines of {path} have fields, parted by {separator}. Name it .tsv or .csv"
                    + advice(f", and say which is the text, as in --column {name}=2")
                    + f". To score each line as it stands, give --column {name}=1."
                )
    return ""


def are_ids(words: Sequence[str], *, is_expected: bool = False, set_apart: bool = False) -> bool:
    """Ids are expected in Kaldi's files. ``set_apart`` says that a tab or a bar follows them."""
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
    families = set(map(_shape, words))
    if len(families) < len(words) or len(words) > FEW_LINES:
        return True
    return is_expected and all(re.search(r"[_-]|[0-9]{3}|^[a-z]+[0-9]+$", word) for word in words)
