"""Joining columns from several files into one corpus: by id where there are ids, else in order."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from speechgauge.core.corpus import COLUMNS, Corpus
from speechgauge.core.errors import BadItem, InputError, some, warn
from speechgauge.io.paths import stem, without_audio_suffix

_HOW_TO_SAY = "Give --column id=1 if they are ids, or --column id=none if they are text."


@dataclass(frozen=True)
class Column:
    """The cells of one of our columns. ``Column(name, cells)`` wraps a plain list.

    ``ids_from`` says how far the ids bind. Stated ids always do. The names of files, in a folder
    or a list, give way to order where they match nothing. ``keyed`` is the same line file with
    each line's first word as its id, for use if another file bears those ids out.
    """

    name: str
    cells: Sequence[Any]
    ids: Sequence[str] | None = None
    origin: str = ""
    ids_from: Literal["stated", "folder", "list"] = "stated"
    keyed: "Column | None" = None

    @property
    def label(self) -> str:
        return self.origin or self.name


def require_distinct(ids: Sequence[str], origin: object) -> None:
    if len(set(ids)) < len(ids):
        repeated = [name for name, count in Counter(ids).items() if count > 1]
        raise InputError(f"These ids occur more than once in {origin}: {some(repeated)}.")


def pair_columns(columns: Iterable[Column]) -> Corpus:
    """Columns of one name become one column of lists. A cell with no partner is a BadItem."""
    given = _settle_first_words(list(columns))
    with_ids = [column for column in given if column.ids is not None]
    if not with_ids:
        _require_equal_lengths(given)
        return _corpus(given, None)
    anchor = min(with_ids, key=lambda column: column.ids_from != "stated")
    matched = {id(anchor.ids): anchor.ids}
    for column in with_ids:
        if id(column.ids) not in matched:  # A manifest's columns share one list of ids.
            matched[id(column.ids)] = _match(column, anchor)
    ids = list(dict.fromkeys(name for names in matched.values() for name in names or ()))
    given = [replace(column, ids=matched.get(id(column.ids))) for column in given]
    given = _follow_order(given, ids)
    return _corpus([_aligned(column, ids) for column in given], ids)


def _settle_first_words(columns: list[Column]) -> list[Column]:
    if not any(column.keyed for column in columns):
        return columns
    known = {stem(name) for column in _one_of_each(columns) for name in column.ids or ()}
    settled = []
    for column in columns:
        words = _first_words(column)
        if column.keyed and 2 * sum(stem(word) in known for word in words) > len(words):
            if not _may_be_ids(words, column):
                raise InputError(
                    f"The lines of {column.label} begin with the names of other items "
                    f"({some(words, 3)}). {_HOW_TO_SAY}"
                )
            warn(f"The first word of each line in {column.label} was read as its id.")
            require_distinct(words, column.label)
            column = column.keyed
        settled.append(column)
    doubtful = [column for column in settled if column.keyed]
    if len(doubtful) == 1 and _count_lines(words := _first_words(doubtful[0])):
        warn(
            f"The lines of {doubtful[0].label} are numbered ({some(words, 3)}), and the numbers "
            f"were scored as text. {_HOW_TO_SAY}"
        )
    for column in doubtful[1:]:
        ours, others = _first_words(doubtful[0]), _first_words(column)
        shared = set(ours) & set(others)
        if 2 * len(shared) <= max(len(ours), len(others)) or not _may_be_ids(ours, column):
            continue
        alike = f"The lines of {doubtful[0].label} and {column.label} begin with the same words"
        if ours != others and (len(ours) != len(others) or _out_of_step(ours, others)):
            raise InputError(f"{alike} ({some(ours, 3)}), but not line for line. {_HOW_TO_SAY}")
        warn(f"{alike} ({some(ours, 3)}), which were scored as text. {_HOW_TO_SAY}")
    return settled


def _count_lines(words: Sequence[str]) -> bool:
    numbers = [word.lstrip("0") or "0" for word in words[:3]]
    return numbers in (["0", "1", "2"], ["1", "2", "3"])


def _out_of_step(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether a name that both have stands at different places."""
    here, there = set(ours), set(theirs)
    return any(a != b and (a in there or b in here) for a, b in zip(ours, theirs, strict=False))


def is_kaldi_name(path: str) -> bool:
    return re.search(r"(^|[/\\.])text$", path) is not None


def _first_words(column: Column) -> Sequence[str]:
    return (column.keyed.ids or ()) if column.keyed else ()


def _may_be_ids(words: Sequence[str], column: Column) -> bool:
    """Two translations begin with the same plain words as a matter of course."""
    tabs = sum("\t" in line for line in column.cells)
    marked = 2 * tabs > len(words) or is_kaldi_name(column.origin)
    return marked or sum(bool(re.search(r"[0-9_]", word)) for word in words) > 0.8 * len(words)


def _one_of_each(columns: Iterable[Column]) -> list[Column]:
    """One column for each file."""
    firsts: dict[str, Column] = {}
    for column in columns:
        firsts.setdefault(column.label, column)
    return list(firsts.values())


def _match(column: Column, anchor: Column) -> Sequence[str] | None:
    """The column's ids as the anchor spells them, or None if it is to be paired in order."""
    ids, wanted = column.ids or (), anchor.ids or ()
    best, most = ids, len(set(ids) & set(wanted))
    for simplify in (without_audio_suffix, stem):
        if most == min(len(ids), len(wanted)):
            break
        spelling = {simplify(name): name for name in wanted}
        respelt = [spelling.get(simplify(name), name) for name in ids]
        shared = len(set(respelt) & set(wanted))
        if shared > most and len(spelling) == len(wanted) and len(set(respelt)) == len(ids):
            best, most = respelt, shared
    kinds = {column.ids_from, anchor.ids_from}
    if not ids or not wanted:
        return ids
    if not most and kinds == {"folder"}:
        _require_numbers_in_step(anchor, column)
    if not most and ("list" in kinds or kinds == {"folder"}):
        return None
    if not most:
        raise InputError(
            f"No id is in both {anchor.label} ({some(wanted, 3)}) and {column.label} "
            f"({some(ids, 3)}), so their items cannot be paired."
        )
    if kinds == {"list"} and len(ids) == len(wanted) and 2 * most <= len(ids):
        return None
    if kinds == {"list"} and list(best) != list(wanted):
        warn(f"{anchor.label} and {column.label} were paired by file name, not line by line.")
    return best


def _require_numbers_in_step(first: Column, second: Column) -> None:
    """gen1, gen3, gen4 against src1, src2, src3 is a gap, where counting from 0 is not."""
    pairs = list(zip(first.ids or (), second.ids or (), strict=False))
    found = [[re.findall(r"[0-9]{1,18}", name) for name in pair] for pair in pairs]
    if not all(ours and theirs for ours, theirs in found):
        return
    offsets = [int(ours[-1]) - int(theirs[-1]) for ours, theirs in found]
    at = next((at for at, offset in enumerate(offsets) if offset != offsets[0]), None)
    shared = {int(ours[-1]) for ours, _ in found} & {int(theirs[-1]) for _, theirs in found}
    if at is not None and 2 * len(shared) > len(pairs):
        raise InputError(
            f"In order, {pairs[at][0]} in {first.label} would pair with {pairs[at][1]} in "
            f"{second.label}. Is a file missing? Give partners one name, or use a manifest."
        )


def _follow_order(columns: list[Column], ids: list[str]) -> list[Column]:
    """Give each column without ids those of a file that has every item."""
    plain = [column for column in columns if column.ids is None]
    if not plain:
        return columns
    named = _one_of_each(column for column in columns if column.ids is not None)
    whole = [column for column in named if len(column.cells) == len(ids)]
    if not whole:
        lacks = [f"{c.label} lacks {some(sorted(set(ids) - set(c.ids or ())))}" for c in named]
        raise InputError(f"{plain[0].label} has no ids to pair by, and {'; '.join(lacks)}.")
    guide = min(whole, key=lambda column: column.ids_from == "folder")
    _require_equal_lengths([guide, *plain])
    others = ", ".join(column.label for column in _one_of_each(plain))
    if len(ids) > 1 and "folder" in {column.ids_from for column in (guide, *plain)}:
        warn(
            f"No ids join {others} to {guide.label}, so files were paired in natural order: "
            f"{some(guide.ids or (), 4)}."
        )
    elif len(ids) > 1 and guide.ids_from == "stated":
        warn(f"No ids join {others} to {guide.label}, so they were paired in order.")
    return [replace(column, ids=guide.ids) if column.ids is None else column for column in columns]


def _require_equal_lengths(columns: Sequence[Column]) -> None:
    if len({len(column.cells) for column in columns}) < 2:
        return
    files = _one_of_each(columns) if all(column.origin for column in columns) else columns
    sizes = ", ".join(f"{column.label} has {len(column.cells):,}" for column in files)
    longest = max(columns, key=lambda column: len(column.cells))
    hint = ""
    if longest.origin and any(isinstance(c, str) and not c.strip() for c in longest.cells):
        hint = f" Each empty line in {longest.origin} counts as an item."
    raise InputError(f"The inputs differ in length, and have no ids to pair by: {sizes}.{hint}")


def _aligned(column: Column, ids: list[str]) -> Column:
    if column.ids == ids:
        return column
    cells = dict(zip(column.ids or (), column.cells, strict=True))
    absent: object = ""
    if column.name in COLUMNS:
        what = "file" if column.ids_from == "folder" else "entry"
        absent = BadItem(f"has no {what} in {column.label}")
    return replace(column, cells=[cells.get(name, absent) for name in ids])


def _corpus(columns: Sequence[Column], ids: Sequence[str] | None) -> Corpus:
    by_name: dict[str, list[Sequence[Any]]] = {}
    for column in columns:
        by_name.setdefault(column.name, []).append(column.cells)
    merged = {
        name: [flatten(row) for row in zip(*several, strict=True)] if several[1:] else several[0]
        for name, several in by_name.items()
    }
    return Corpus(merged, ids)


def flatten(cells: Iterable[Any]) -> list[Any]:
    """One item's references, from cells that each hold one or several."""
    return [one for cell in cells for one in (cell if isinstance(cell, list | tuple) else [cell])]
