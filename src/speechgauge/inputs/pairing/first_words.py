"""Whether the first words of a line file are ids, given what the other inputs show."""

import re
from collections.abc import Sequence, Set
from dataclasses import replace

from speechgauge.core.errors import InputError, some, warn
from speechgauge.inputs.columns.column import Column, one_of_each
from speechgauge.inputs.columns.line_ids import (
    FEW_LINES,
    HOW_TO_SAY,
    count_up,
    has_id_mark,
    is_kaldi_name,
    is_tabbed,
)
from speechgauge.inputs.paths import stem


def settle_first_words(columns: list[Column]) -> list[Column]:
    """Each line file with its ids, or as plain text. Where that stays in doubt, the run stops."""
    settled = _paired_by_first_words([_ids_or_text(column, columns) for column in columns])
    for column in settled:
        if column.doubt and not _is_said_elsewhere(column, first_words(column), settled):
            raise InputError(column.doubt)
    return settled


def _paired_by_first_words(columns: list[Column]) -> list[Column]:
    if not any(column.keyed for column in columns):
        return columns
    known = {stem(name) for column in one_of_each(columns) for name in column.ids or ()}
    settled = []
    for column in columns:
        words = first_words(column)
        if column.keyed and 2 * sum(stem(word) in known for word in words) > len(words):
            if not _may_be_ids(words, column):
                raise InputError(
                    f"The lines of {column.label} begin with the names of other items "
                    f"({some(words, 3)}). {HOW_TO_SAY}"
                )
            column = _by_first_words(column)
        settled.append(column)
    doubtful = [column for column in settled if column.keyed]
    for column in doubtful[1:]:
        ours, others = first_words(doubtful[0]), first_words(column)
        shared = set(ours) & set(others)
        alike = f"The lines of {doubtful[0].label} and {column.label} begin with the same words"
        if 2 * len(shared) <= max(len(ours), len(others)) or not _may_be_ids(ours, column):
            if words := _reordered_openings(doubtful[0], column):
                raise InputError(f"{alike} ({some(words, 3)}), in another order. {HOW_TO_SAY}")
            continue
        if _surely_ids(doubtful[0], column):
            both = (id(doubtful[0]), id(column))
            return _paired_by_first_words(
                [_by_first_words(c) if id(c) in both else c for c in settled]
            )
        if ours != others and (len(ours) != len(others) or _out_of_step(ours, others)):
            raise InputError(f"{alike} ({some(ours, 3)}), but not line for line. {HOW_TO_SAY}")
    return settled


def settle_document_names(output: Column, documents: Set[str]) -> Column:
    """Of a long output, first words are ids if they name documents, or plainly are ids."""
    if output.keyed and (words := first_words(output)) and documents >= {*map(stem, words)}:
        return _by_first_words(output)
    if output.doubt:
        raise InputError(output.doubt)
    if output.unkeyed:
        _note_first_words(output.label, output.ids or ())
    return output


def _ids_or_text(column: Column, columns: Sequence[Column]) -> Column:
    """Of lines whose first words were taken for ids, given what the other files show."""
    if column.unkeyed is None:
        return column
    words = column.ids or ()
    if column.ids_are_unlikely:
        others = [c for c in columns if c is not column and c.ids]
        known = {stem(name) for other in others for name in other.ids or ()}
        stated = [other for other in others if other.ids_from == "stated"]
        if not stated or 2 * len(known.intersection(map(stem, words))) > len(words):
            return replace(column, unkeyed=None)
        if all(other.ids_are_unlikely for other in stated):
            raise InputError(
                f"The first words of {column.label} ({some(words, 3)}) do not look like ids, and "
                f"are not those of {stated[0].label}. Leave out --column id=1, or mend the lines."
            )
        return column.unkeyed
    if _is_said_elsewhere(column, words, columns):
        return column.unkeyed
    _note_first_words(column.label, words)
    return replace(column, unkeyed=None)


def _is_said_elsewhere(column: Column, words: Sequence[str], columns: Sequence[Column]) -> bool:
    """What looks like ids is text if a file without ids says it too, as G1234次列车 does."""
    if not words:
        return False
    for other in columns:
        # Where the other file has the same first words, they are ids on both sides.
        is_keyed_alike = 2 * len(set(words) & set(first_words(other))) > len(set(words))
        if other is not column and other.ids is None and not other.doubt and not is_keyed_alike:
            texts = (str(cell).replace(" ", "").casefold() for cell in other.cells)
            pairs = zip(words, texts, strict=False)
            said = sum(text.startswith(word.casefold()) for word, text in pairs)
            if said > (len(words) / 2 if words[0].isdecimal() or column.doubt else 0):
                return True
    return False


def _reordered_openings(first: Column, second: Column) -> list[str]:
    """The words that open the lines, if two files have mostly the same ones, in another order."""
    ours, theirs = (
        [
            found[1]
            for line in column.cells
            if (found := re.match(r"\s*([^\s|,:]+)[\s|,:]+\S", line))
        ]
        for column in (first, second)
    )
    most = max(len(first.cells), len(second.cells))
    are_distinct = len(set(ours)) == len(ours) and len(set(theirs)) == len(theirs)
    shared = set(ours) & set(theirs)
    in_order = ([word for word in words if word in shared] for words in (ours, theirs))
    moved = sum(a != b for a, b in zip(*in_order, strict=False))
    # Two translations may begin a few sentences otherwise.
    is_reordered = moved > 0 if len(shared) == most else 2 * moved > len(shared)
    return ours if are_distinct and len(shared) > 0.7 * most and is_reordered else []


def _by_first_words(column: Column) -> Column:
    _note_first_words(column.label, first_words(column))
    return column.keyed or column


def _surely_ids(first: Column, second: Column) -> bool:
    """Whether the first words that two files share are more than a likeness of their sentences."""
    ours, theirs = first_words(first), first_words(second)
    if not any(any(column.keyed.cells) for column in (first, second) if column.keyed):
        return False
    if all(is_tabbed(column.cells) for column in (first, second)):
        has_header = not has_id_mark(ours[0]) and all(map(has_id_mark, ours[1:]))
        return not has_header and (len(ours) > 2 or ours != theirs)
    numbered = all(re.fullmatch(r"\S*[0-9]", word) for word in (*ours, *theirs))
    distinct = len(set(ours)) == len(ours) and len(set(theirs)) == len(theirs)
    in_kaldi_file = any(is_kaldi_name(column.origin) for column in (first, second))
    counting = count_up(ours)
    return numbered and distinct and (len(ours) > FEW_LINES or (in_kaldi_file and counting))


def _out_of_step(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether a name that both have stands at different places."""
    here, there = set(ours), set(theirs)
    return any(a != b and (a in there or b in here) for a, b in zip(ours, theirs, strict=False))


def first_words(column: Column) -> Sequence[str]:
    return (column.keyed.ids or ()) if column.keyed else ()


def _may_be_ids(words: Sequence[str], column: Column) -> bool:
    """Two translations begin with the same plain words as a matter of course."""
    tabs = sum("\t" in line for line in column.cells)
    marked = 2 * tabs > len(words) or is_kaldi_name(column.origin)
    return marked or sum(map(has_id_mark, words)) > 0.8 * len(words)


def _note_first_words(origin: object, words: Sequence[str]) -> None:
    warn(
        f"The first word of each line in {origin} was read as its id, such as {words[0]} "
        "(--column id=none reads it as text)."
    )
