"""What is not speech is never scored as words: another format, a header, ids or labels."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import EITHER_KIND, Verbatim
from speechgauge.core.errors import BadItem, InputError, advice, warn
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.columns.line_ids import LABEL, are_ids, has_id_mark, id_like
from speechgauge.inputs.formats.json_files import is_json
from speechgauge.inputs.formats.subtitles import has_inline_times, resembles_subtitles
from speechgauge.inputs.formats.table import Table
from speechgauge.inputs.headers import ColumnMap, is_position, listed, resembles_header, theirs
from speechgauge.inputs.text_files import suffix_of
from speechgauge.text.speaker_tags import begins_with_tag, is_conversation

# Line files go by any suffix, as in test.de or hyp.beam5, so it is the others that are listed.
_OTHER_FORMATS = re.compile(
    r"\.(ass|ssa|lrc|sbv|sub|smi|scc|ttml|dfxp|textgrid|eaf|trs|cha|mlf|nlp|rttm|ctm|stm|conllu?"
    r"|sgml?|xml|tmx|xlf|xliff|pot?|html?|md|rtf|tex|pdf|docx?|xls|ods|ya?ml|toml|ini|ipynb)"
)
_OTHER_OPENINGS = re.compile(
    r"<\?xml|<!doctype|<(html|srcset|refset|tstset|doc|seg|tt|sami)[ >]|\{\\rtf|%PDF|#!MLF!#"
    r'|\[Script Info\]|File type = "|@(UTF8|Begin)|# (sent_id|newdoc|text =)',
    re.IGNORECASE,
)
_FIELDS = re.compile(
    # Times among the words, as in CTM, STM, RTTM, LRC and HTK's labels.
    r"(^|\s)[0-9]+\.[0-9]+\s+[0-9]+\.[0-9]+\s|^[0-9]+ [0-9]{4,} |^\[[0-9]+:[0-9:.]+\]"
    # An element with attributes, and settings as in YAML's lists or a log.
    r'|<\w+ \w+="|^- \w+: |\b\w+=\S+ +\w+=\S'
)
# Its files have one line, which begins with the first and the last sample.
_TIMIT = re.compile(r"0 [0-9]{4,} [A-Za-z]")
_SENTENCE_END = re.compile(r"""\w.*[.!?。！？…]["'”’」』]?\s*$""")
_MOST_WORDS_IN_A_HEADER = 6
_LINES_TO_JUDGE_BY = 200
WHO_SPOKE = " To score who spoke, name the metric speaker_error_rate."


def require_plain_text(lines: Sequence[str], path: Path, name: str) -> None:
    as_it_is = advice(f" To score the text as it stands, give --column {name}=1.")
    filled = [line for line in lines[:_LINES_TO_JUDGE_BY] if line.strip()]
    if not filled:
        return
    if resembles_subtitles(lines):
        raise InputError(f"{path} holds subtitles: name it .srt or .vtt.{as_it_is}")
    if all(map(_holds_json, filled)) or _holds_json("\n".join(lines)):
        raise InputError(f"{path} holds JSON: name it .jsonl or .json.{as_it_is}")
    if (
        _OTHER_FORMATS.fullmatch(suffix_of(path))
        or _OTHER_OPENINGS.match(filled[0].lstrip())
        or has_inline_times(filled)
        or 2 * sum(bool(_FIELDS.search(line[:500])) for line in filled) > max(len(filled), 2)
        or _TIMIT.match(filled[0])
    ):
        raise InputError(
            f"{path} has times or markup among its words: it is a kind of file that is not read. "
            f"Save it as .srt, or as .txt with an item on each line.{as_it_is}"
        )


def _holds_json(text: str) -> bool:
    """An object or a list that holds text. A number or a quotation is JSON only by chance."""
    return bool(re.match(r'\s*([\[{]\s*){1,2}"', text)) and is_json(text)


def require_no_header(lines: Sequence[str], path: Path, name: str) -> None:
    """A table is expected to have a header, and a line file to have none."""
    first = lines[0].strip() if len(lines) > 1 else ""
    is_table = suffix_of(path) == ".tsv"
    if first and (resembles_header(first) or (is_table and not _is_a_sentence(first))):
        raise _header_in_doubt(path, name, first)


def require_first_row_is_item(table: Table, path: Path, name: str, *, has_ids: bool) -> None:
    """Of a sheet with no known header, whose texts are in its last column."""
    row = first_row(table)
    if len(table.columns[0]) < 2 or not row or _is_a_sentence(row[-1]):
        return
    marked = Counter(has_id_mark(str(cell)) for cell in table.columns[0][1:_LINES_TO_JUDGE_BY])
    is_like_the_rest = has_ids and (has_id_mark(row[0]) or marked[False] > marked[True])
    if not is_like_the_rest:
        raise _header_in_doubt(path, name, row[-1], column=len(row))


def require_header_settled(table: Table, path: object) -> None:
    """Columns that are given by number may still have a header, in the user's own words."""
    if not table.is_bare_sheet or len(table.headers) < 2:
        return
    row = first_row(table)
    if any(map(resembles_header, row)) and not has_id_mark(row[0]):
        raise InputError(
            f"The first row of {path} seems to be a header: {listed(row)}. Give its columns by "
            "name, as in --column predictions=NAME. If it is an item, put a header above it."
        )
    warn(f"{path} has no header that is known, so its first row is an item: {listed(row)}.")


def first_row(table: Table) -> list[str]:
    return [str(cells[0]) for cells in table.columns if not isinstance(cells[0], BadItem)]


def _is_a_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-99:])) or len(text.split()) > _MOST_WORDS_IN_A_HEADER


def _header_in_doubt(path: Path, name: str, first: str, column: int = 1) -> InputError:
    return InputError(
        f"{path} begins with {listed([first])}, which may be a header or an item."
        + advice(
            f" If that is a header, give --column '{name}={first[:80]}'. If it is an item, give "
            f"--column {name}={column}."
        )
    )


def require_no_trn_ids(column: Column) -> None:
    """Of lines that end as those of NIST's TRN files do."""
    sample = column.cells[:_LINES_TO_JUDGE_BY] if column.ids is None else ()
    lines = [c for c in sample if isinstance(c, str) and c.strip() and not isinstance(c, Verbatim)]
    ends = (re.search(r"\(([!-'*-~]+)( -?[0-9.]+)?\)\s*$", line[-200:]) for line in lines)
    ids = [end[1] for end in ends if end]
    if 2 * len(ids) > len(lines) and (are_ids(ids, is_expected=True) or id_like(ids)):
        raise InputError(
            f"The lines of {column.label} end with ids, such as ({ids[0]}). Give --nist-format trn "
            "to pair the lines by them, or --nist-format none to score them as text."
        )


def doubt_of_labels(cells: Sequence[Any], origin: object, name: str, column: int = 1) -> str:
    """Why these texts may begin with more than speech, if they may."""
    texts = [cell for cell in cells[:_LINES_TO_JUDGE_BY] if isinstance(cell, str) and cell.strip()]
    labels = [found[0].strip() for text in texts if (found := LABEL.match(text))]
    if name not in EITHER_KIND or len(labels) < 2 or 5 * len(labels) < 4 * len(texts):
        return ""
    if any(map(is_conversation, texts)):
        return ""
    return (
        f"The {name} in {origin} begin with labels or times, such as {labels[0]!r}. Take them out."
        + advice(f" To score the texts as they stand, give --column {name}={column}.")
        + (WHO_SPOKE if begins_with_tag(texts[0]) else "")
    )


def require_no_labels(
    table: Table, name: str, positions: Sequence[int], path: object, column_map: ColumnMap
) -> None:
    """A column that is given by its number is scored as it stands."""
    if any(map(is_position, theirs(column_map, name))):
        return
    for at in positions:
        if doubt := doubt_of_labels(table.columns[at], path, name, at + 1):
            raise InputError(doubt)
