"""Tables of dialogues, whose prompts stand in a column for each speaker, as MOSS-TTSD's do."""

import os
import re
from dataclasses import replace
from typing import Any

from speechgauge.core.errors import BadItem
from speechgauge.inputs.formats.table import Table
from speechgauge.inputs.headers import ColumnMap, fold, meaning, position_of, theirs
from speechgauge.text.cells import LIST_OF_TEXTS, is_missing, printed_list
from speechgauge.text.speaker_tags import begins_with_tag

_PROMPT = re.compile(r"(?:reference_audio|prompt_audio|prompt_wav)_?(?:speaker_?|s)?([1-9][0-9]?)")
_PROMPT_TEXT = re.compile(r"prompt_text_speaker[0-9]+")
_ROWS_TO_JUDGE_BY = 20


def with_prompts_listed(table: Table, column_map: ColumnMap) -> Table:
    """If its texts have speaker tags, each row's prompts become one list in reference_audio."""
    said = [position_of(own, table.headers) for own in theirs(column_map, "text")]
    texts = (
        cells[:_ROWS_TO_JUDGE_BY]
        for at, (header, cells) in enumerate(zip(table.headers, table.columns, strict=True))
        if at in said or meaning(header) in ("text", "references")
    )
    if "reference_audio" in column_map or not any(any(map(begins_with_tag, c)) for c in texts):
        return table
    named = dict(zip(map(fold, table.headers), table.columns, strict=True))
    numbered = {int(found[1]): name for name in named if (found := _PROMPT.fullmatch(name))}
    whole = [name for name in named if meaning(name) == "reference_audio"]
    if len(whole) > 1 or not (numbered or whole):
        return table

    def prompts(row: int) -> Any:
        base = named["base_path"][row] if "base_path" in named else None
        if whole and not (numbered and _is_blank(named[whole[0]][row])):
            cell = _as_list(named[whole[0]][row])
            return [_under(base, c) for c in cell] if isinstance(cell, list) else _under(base, cell)
        names = (numbered.get(number) for number in range(1, max(numbered) + 1))
        cells = [None if n is None or _is_blank(named[n][row]) else named[n][row] for n in names]
        while cells and cells[-1] is None:
            cells.pop()
        return [_under(base, cell) for cell in cells]

    # The words of a prompt with one voice play no part.
    used = {*whole, *numbered.values(), "base_path", *filter(_PROMPT_TEXT.fullmatch, named)}
    kept = [at for at, header in enumerate(table.headers) if fold(header) not in used]
    headers = [table.headers[at] for at in kept]
    if "audio" not in column_map and "audio" not in map(meaning, headers):
        headers = ["audio" if fold(header) == "output_audio" else header for header in headers]
    listed = [*map(prompts, range(len(table.columns[0])))]
    columns = [*(table.columns[at] for at in kept), listed]
    for at in (at for at, header in enumerate(headers) if fold(header) == "prompt_text"):
        columns[at] = ["" if is_missing(cell) else cell for cell in columns[at]]
    return replace(table, headers=[*headers, "reference_audio"], columns=columns)


def _is_blank(cell: Any) -> bool:
    return is_missing(cell) or (isinstance(cell, str) and not cell.strip())


def _as_list(cell: Any) -> Any:
    """A sheet holds a list as JSON or Python prints it."""
    if not (isinstance(cell, str) and LIST_OF_TEXTS.fullmatch(cell.strip())):
        return cell
    try:
        return printed_list(cell)
    except BadItem as problem:
        return problem.with_traceback(None)


def _under(base: Any, cell: Any) -> Any:
    are_paths = isinstance(base, str) and isinstance(cell, str) and cell.strip()
    return os.path.join(base.strip(), cell.strip()) if are_paths else cell  # noqa: PTH118
