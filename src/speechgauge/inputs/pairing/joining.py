"""Joining columns from several files into one corpus: by id where there are ids, else in order."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from speechgauge.core.corpus import AUDIO_COLUMNS, COLUMNS, Corpus
from speechgauge.core.errors import BadItem, InputError, advice, some, warn
from speechgauge.core.wording import natural_key
from speechgauge.inputs.columns.cells import flatten, without_empty_references
from speechgauge.inputs.columns.column import Column, one_of_each
from speechgauge.inputs.formats.table import require_distinct
from speechgauge.inputs.pairing.first_words import settle_first_words
from speechgauge.inputs.pairing.spare_ids import settle_spare_columns
from speechgauge.inputs.paths import is_audio_name, stem, without_audio_suffix
from speechgauge.inputs.upload import note_rows


def pair_columns(
    columns: Iterable[Column], *, in_order: bool = False, order_is_enough: bool = False
) -> Corpus:
    """Columns of one name become one column of lists. A cell with no partner is a BadItem.

    ``in_order`` sets all ids aside. With ``order_is_enough``, only those that match nothing are.
    """
    given = settle_first_words(list(columns) if in_order else settle_spare_columns(list(columns)))
    _check_subfolders(one_of_each(given))
    if in_order:
        return _in_order(given)
    with_ids = [column for column in given if column.ids is not None]
    for column in one_of_each(with_ids):
        require_distinct(column.ids or (), column.label, _or_in_order("If they are no ids"))
    if not with_ids:
        _require_equal_lengths(given)
        return _corpus(given, None)
    anchor = min(with_ids, key=lambda column: column.ids_from != "stated")
    matched = {id(anchor.ids): anchor.ids}
    for column in with_ids:
        if id(column.ids) not in matched:  # A manifest's columns share one list of ids.
            matched[id(column.ids)] = _match(column, anchor)
            if matched[id(column.ids)] is None and not order_is_enough:
                _require_order_is_plain(column, anchor, given)
    ids = list(dict.fromkeys(name for names in matched.values() for name in names or ()))
    given = [replace(column, ids=matched.get(id(column.ids))) for column in given]
    given = _follow_order(given, ids, order_is_enough=order_is_enough)
    return _corpus([_aligned(column, ids) for column in given], ids)


def pair_with_prompt(columns: Sequence[Column], *, in_order: bool) -> Corpus:
    """As ``pair_columns``, but single clips as ``reference_audio`` are every item's prompts."""
    prompts = [column for column in columns if column.name == "reference_audio"]
    rest = [column for column in columns if column.name != "reference_audio"]
    if not (prompts and rest and all(is_audio_name(own.origin) for own in prompts)):
        return pair_columns(columns, in_order=in_order)
    corpus = pair_columns(rest, in_order=in_order)
    cell = [own.cells[0] for own in prompts] if prompts[1:] else prompts[0].cells[0]
    return corpus.with_columns({**corpus.columns, "reference_audio": [cell] * len(corpus)})


def _or_in_order(case: str) -> str:
    return advice(f" {case}, give --in-order to pair the items as they stand.")


def _in_order(columns: Sequence[Column]) -> Corpus:
    _require_equal_lengths(columns)
    named = sorted(columns, key=lambda column: column.ids_from != "stated")
    distinct = (c.ids for c in named if c.ids and len(set(c.ids)) == len(c.ids))
    return _corpus(columns, next(distinct, None))


def _check_subfolders(files: Sequence[Column]) -> None:
    """Another input shows which items are meant. Without one, some may be left out unseen."""
    for folder in (file for file in files if file.unread):
        if all(file.unread for file in files):
            raise InputError(
                f"{folder.label} has files of its own, and more in {some(folder.unread)}. Give a "
                "list of the files to score, or a folder that holds only those."
            )
        warn(f"Only the files directly in {folder.label} were read, not {some(folder.unread)}.")


def _match(column: Column, anchor: Column) -> Sequence[str] | None:
    """The column's ids as the anchor spells them, or None if only order can pair it."""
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
    if not most and (renamed := _match_inside(ids, wanted)):
        warn(
            f"{column.label} and {anchor.label} were paired by the names inside their names: "
            f"{ids[0]} with {renamed[0]}."
        )
        return renamed
    if not most and ("list" in kinds or kinds == {"folder"}):
        return None
    if not most:
        raise InputError(
            f"No id is in both {anchor.label} ({some(wanted, 3)}) and {column.label} "
            f"({some(ids, 3)}), so their items cannot be paired."
            + _or_in_order("If they are in step")
        )
    # Outputs and prompts may share a few names by chance. Texts that go by their clips do not.
    is_audio = column.name in AUDIO_COLUMNS or anchor.name in AUDIO_COLUMNS
    if kinds == {"list"} and is_audio and len(ids) == len(wanted) and 2 * most <= len(ids):
        if most > sum(ours == theirs for ours, theirs in zip(best, wanted, strict=True)):
            raise InputError(
                f"{anchor.label} and {column.label} share a few file names, on other lines."
                + _or_in_order("If that is chance")
            )
        return None
    if kinds == {"list"} and list(best) != list(wanted):
        warn(f"{anchor.label} and {column.label} were paired by file name, not line by line.")
    return best


def _match_inside(ids: Sequence[str], wanted: Sequence[str]) -> list[str] | None:
    """``ids`` as ``wanted`` spells them, where one side adds to each name, as utt1_gen does."""
    if bare := _without_affixes(ids, set(wanted)):
        return bare
    if bare := _without_affixes(wanted, set(ids)):
        spelling = dict(zip(bare, wanted, strict=True))
        return [spelling.get(name, name) for name in ids]
    return None


def _without_affixes(names: Sequence[str], known: set[str]) -> list[str] | None:
    """The names less what they all begin and end with, if in just one way that gives known ones."""
    first, readings = names[0], []
    marks = [mark.start() for mark in re.finditer(r"[-_. ]", first[:200])]
    for start in (0, *(at + 1 for at in marks)):
        for end in (*marks, len(first)):
            if first[start:end] in known:
                bare = [n.removeprefix(first[:start]).removesuffix(first[end:]) for n in names]
                if len(known.intersection(bare)) == len(names):
                    readings.append(bare)
    return readings[0] if len(readings) == 1 else None


def _require_order_is_plain(first: Column, second: Column, columns: Sequence[Column]) -> None:
    """For files whose names do not match. A list of clips is in the order that its maker meant."""
    pair = (first, second)
    folders = [column for column in pair if column.ids_from == "folder"]
    lists = [
        column for column in pair if column not in folders and _is_list_of_clips(column, columns)
    ]
    numbers = [_numbers(column.ids or ()) for column in pair]
    # spk1_1 and spk2_1 are numbered alike, and are two items.
    have_two = all(re.search(r"[0-9]\D+[0-9]", (column.ids or [""])[0]) for column in pair)
    are_numbered_alike = numbers[0] and numbers[0] == numbers[1] and not have_two
    if len(first.cells) == len(second.cells) == 1 or are_numbered_alike:
        return
    if (lists and not folders) or (len(folders) == 1 and _counts_its_files(folders[0])):
        return
    raise InputError(
        f"No file name is in both {second.label} ({some(second.ids or (), 3)}) and {first.label} "
        f"({some(first.ids or (), 3)}). Give partners one name."
        + _or_in_order("If they are in step")
    )


def _is_list_of_clips(file: Column, columns: Sequence[Column]) -> bool:
    own = [column for column in columns if column.label == file.label]
    return len(own) == 1 and any(map(is_audio_name, file.cells[:1]))


def _numbers(names: Sequence[str]) -> list[int]:
    """Each name's number, if the names differ in nothing else, as gen_1 and gen_2 do."""
    found = [re.fullmatch(r"(.*?)([0-9]{1,18})([^0-9]*)", name[-200:]) for name in names]
    parts = [own for own in found if own]
    is_series = len(parts) == len(names) and len({(own[1], own[3]) for own in parts}) == 1
    return [int(own[2]) for own in parts] if is_series else []


def _counts_its_files(folder: Column) -> bool:
    """Then a file's number says which line is its partner."""
    count = len(folder.cells)
    return count == 1 or _numbers(folder.ids or ()) in ([*range(count)], [*range(1, count + 1)])


def _follow_order(columns: list[Column], ids: list[str], *, order_is_enough: bool) -> list[Column]:
    """Give each column without ids those of a file that has every item."""
    plain = [column for column in columns if column.ids is None]
    if not plain:
        return columns
    named = one_of_each(column for column in columns if column.ids is not None)
    whole = [column for column in named if len(column.cells) == len(ids)]
    if not whole:
        lacks = [f"{c.label} lacks {some(sorted(set(ids) - set(c.ids or ())))}" for c in named]
        raise InputError(f"{plain[0].label} has no ids to pair by, and {'; '.join(lacks)}.")
    guide = min(whole, key=lambda column: column.ids_from == "folder")
    _require_equal_lengths([guide, *plain])
    others = ", ".join(column.label for column in one_of_each(plain))
    if not order_is_enough and (doubt := _doubt_of_order(guide, whole, columns)):
        raise InputError(
            f"No ids join {others} to {guide.label}, {doubt} ({some(guide.ids or (), 4)}). "
            "Give each item its id." + _or_in_order("If they are in step")
        )
    if len(ids) > 1 and "folder" in {column.ids_from for column in (guide, *plain)}:
        warn(
            f"No ids join {others} to {guide.label}, so files were paired in natural order: "
            f"{some(guide.ids or (), 4)}."
        )
    elif len(ids) > 1 and guide.ids_from == "stated":
        warn(f"No ids join {others} to {guide.label}, so they were paired in order.")
    return [replace(column, ids=guide.ids) if column.ids is None else column for column in columns]


def _doubt_of_order(guide: Column, whole: Sequence[Column], columns: Sequence[Column]) -> str:
    """Why the inputs without ids may not be in the order of ``guide``, if they may not."""
    ids = list(guide.ids or ())
    if guide.ids_from == "folder":
        # Another folder's names have been judged against these already.
        has_lines = any(c.ids is None and c.ids_from != "folder" for c in columns)
        is_plain = _counts_its_files(guide) or not has_lines
        return "" if is_plain else "whose files are not numbered from 0 or 1"
    if any(c.ids_from != "folder" and list(c.ids or ()) != ids for c in whole):
        return "whose order is not that of another input"
    # Outputs are often written as workers finish them.
    is_output = {c.name for c in columns if c.label == guide.label} == {"predictions"}
    if is_output and ids not in (sorted(ids), sorted(ids, key=natural_key)):
        return "whose ids are not in order"
    return ""


def _require_equal_lengths(columns: Sequence[Column]) -> None:
    if len({len(column.cells) for column in columns}) < 2:
        return
    files = one_of_each(columns) if all(column.origin for column in columns) else columns
    sizes = ", ".join(f"{column.label} has {len(column.cells):,}" for column in files)
    longest = max(columns, key=lambda column: len(column.cells))
    hint = ""
    if longest.origin and any(isinstance(c, str) and not c.strip() for c in longest.cells):
        hint = f" Each empty line in {longest.origin} counts as an item."
    if len(min(columns, key=lambda column: len(column.cells)).cells) == 1 and longest.origin:
        hint += advice(" For one text against its sentences, give --resegment.")
    raise InputError(f"The inputs differ in length, and have no ids to pair by: {sizes}.{hint}")


def _aligned(column: Column, ids: list[str]) -> Column:
    if column.ids == ids:
        return column
    cells = dict(zip(column.ids or (), column.cells, strict=True))
    absent: object = ""
    if column.name in COLUMNS:
        what = "file" if column.ids_from == "folder" else "entry"
        absent = BadItem(f"has no {what} in {column.label}")
    numbers = dict(zip(column.ids or (), column.numbers, strict=False))
    return replace(
        column,
        cells=[cells.get(name, absent) for name in ids],
        numbers=[*map(numbers.get, ids)] if numbers else (),
    )


def _corpus(columns: Sequence[Column], ids: Sequence[str] | None) -> Corpus:
    by_name: dict[str, list[Sequence[Any]]] = {}
    for column in columns:
        by_name.setdefault(column.name, []).append(column.cells)
    merged = {
        name: [flatten(row) for row in zip(*several, strict=True)]
        if len(several) > 1
        else several[0]
        for name, several in by_name.items()
    }
    if len(by_name.get("references", [])) > 1:
        files = ", ".join(column.label for column in columns if column.name == "references")
        merged["references"] = without_empty_references(list(merged["references"]), files)
    in_files = any(column.origin for column in columns)
    corpus = Corpus(merged, ids, "line" if ids is None and in_files else None)
    note_rows(corpus.ids, next((column.numbers for column in columns if column.numbers), ()))
    return corpus
