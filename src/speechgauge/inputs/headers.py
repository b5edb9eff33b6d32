"""Which of a table's own column names stands for which of ours."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from speechgauge.core.errors import InputError, advice, did_you_mean, some

# Our name -> the user's: a header, a position from 1, or NONE. References may have several.
ColumnMap = Mapping[str, str | Sequence[str]]
NONE = "none"
# pandas saves its index with no header, and in Parquet under this one.
INDEX = "__index_level_0__"

_ALIASES = {
    "id": "utt utt_id uttid utterance_id audio_id uid",
    "predictions": "prediction pred pred_text hypothesis hypotheses hyp hyps mt target_text",
    "references": "reference ref refs reference_text",
    "sources": "source src source_text src_text",
    "audio": "path file file_name filename wav wav_path audio_path audio_file audio_filepath "
    "target_audio",
    "text": "sentence transcript transcription",
    "reference_audio": "reference_audio_path ref_audio ref_wav source_audio source_speech_path "
    "prompt_audio prompt_wav",
    "true_audio": "true_audio_path true_wav gt_audio gt_wav",
    "labels": "label emotion reference_labels",
    "traces": "trace",
    "keywords": "keyword key_words hotwords hot_words",
}
# Columns that no metric reads, but that say how the others are to be read.
_ABOUT_ITEMS = ("lang", "start", "end", "offset", "duration", "document")
_MEANINGS = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}
_ID_LIKE = re.compile(
    r"([a-z]+_)?(id|key|name|idx|index|no|num|number)|clip|item|sample|seg|segment|stem"
    r"|utterance|recording"
    r"|编号|編號|序号|序號|文件名|檔名|番号|ファイル名|번호|파일명"
)
# What people call a column of texts. Unlike an alias, it does not say which of ours that is.
_TEXT_LIKE = re.compile(
    r"((system|sys|model|asr|gold|human|expected|predicted|true|correct)_?)?"
    r"(output|outputs|translation|transcript|text|standard|result)"
    r"|(system|sys|model)(_?[a-z0-9])?|gold|(ground_?)?truth|gt|target|tgt|baseline|asr"
    r"|译文|參考|参考(答案|译文|文本)?|原文|文本|识别结果|模型输出|正解|参照訳|認識結果|정답|번역문"
)
_NUMBERED_REFERENCE = re.compile(r"ref(erences?)?(_?\d{1,2}|_[a-d])")


def fold(header: str) -> str:
    """``reference_audio`` for " Reference Audio", "reference-audio" and "ReferenceAudio"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", header))
    return "_".join(re.findall(r"[^\s\-_.\ufeff\u200b]+", spaced.lower().lstrip("# ")))


def meaning(header: str) -> str | None:
    name = fold(header)
    if name in _ALIASES:
        return name
    return "references" if _NUMBERED_REFERENCE.fullmatch(name) else _MEANINGS.get(name)


def usual_name(header: str) -> str:
    """The name of the column that holds just what ``header`` does. ``ref2`` is one of several."""
    name = fold(header)
    return name if _NUMBERED_REFERENCE.fullmatch(name) else meaning(header) or name


def our_name(header: str, columns: Collection[str]) -> str:
    """The name under which a corpus has the column that the user knows as ``header``."""
    names = (header, meaning(header), fold(header))
    return next((name for name in names if name and name in ("id", *columns)), header)


def our_names(headers: Iterable[str], columns: Collection[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(our_name(header, columns) for header in headers))


def read_column_map(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """From pairs of our name and the user's."""
    column_map: dict[str, list[str]] = {}
    for ours, yours in pairs:
        # The two orders are easily confused, and only one of them can be meant.
        if meaning(yours) == yours and fold(ours) not in (*_ALIASES, *_ABOUT_ITEMS):
            ours, yours = yours, ours
        yours = NONE if yours.lower() == NONE else yours
        column_map.setdefault(meaning(ours) or fold(ours), []).append(yours)
    return column_map


def suggests_id(header: str) -> bool:
    """Whether the column may well hold ids. Unlike ``utt_id``, such a name does not settle it."""
    return bool(_ID_LIKE.fullmatch(fold(header)))


def resembles_header(cell: str) -> bool:
    """Whether a first line or cell is more likely the name of a column of texts than an item."""
    is_ours = meaning(cell[:50]) in ("predictions", "references", "sources", "text")
    return is_ours or bool(_TEXT_LIKE.fullmatch(fold(cell[:50])))


def is_position(name: str) -> bool:
    """Columns count from 1, so 0 is a header: that of pandas' first column."""
    return name.isdecimal() and name != "0"


def is_index(header: str) -> bool:
    """pandas' index has no header, and gets this one when its file is read and saved again."""
    return header in ("", INDEX, "Unnamed: 0")


def theirs(column_map: ColumnMap, name: str) -> list[str]:
    given = column_map.get(name, ())
    return [given] if isinstance(given, str) else list(given)


def named_in(column_map: ColumnMap) -> list[str]:
    """Every header and number that the user gave."""
    return [given for name in column_map for given in theirs(column_map, name)]


def position_of(name: str, headers: Sequence[str]) -> int | None:
    """Where the user's column is: by its header as typed, then folded, then by number."""
    if name in headers:
        return headers.index(name)
    folded = [fold(header) for header in headers]
    if fold(name) and fold(name) in folded:
        return folded.index(fold(name))
    if re.fullmatch(r"[0-9]{1,4}", name) and 1 <= int(name) <= len(headers):
        return int(name) - 1
    if name == "index":
        return next((at for at, header in enumerate(headers) if is_index(header)), None)
    return None


def candidates(name: str, headers: Sequence[str], origin: object) -> list[int]:
    """The columns that go by ``name``, or else by another usual name for it."""
    found = [at for at, header in enumerate(headers) if meaning(header) == name]
    if name != "references":
        found = [at for at in found if fold(headers[at]) == name] or found
    if len(found) > 1 and name != "references":
        rivals = some([f"{headers[at]!r} (column {at + 1})" for at in found])
        raise InputError(
            f"{origin} has more than one column that could be {name}: {rivals}."
            + advice(f" Choose with --column {name}=NAME or --column {name}=NUMBER.")
        )
    return found


def assign(
    headers: Sequence[str],
    column_map: ColumnMap,
    origin: object,
    wanted: Collection[str] = (),
) -> dict[str, list[int]]:
    """Our name for each column. Those that we have no name for keep their own.

    So does one that a metric has ``wanted`` by its header, if our name would give it another.
    """
    assigned: dict[str, list[int]] = {}
    for name in column_map:
        said = [given for given in theirs(column_map, name) if given != NONE]
        if len(said) > 1 and name != "references":
            raise InputError(f"Only references can have several columns, not {name}.")
        assigned[name] = [require_position(given, headers, origin) for given in said]
    taken = {at for found in assigned.values() for at in found}
    free = ["" if at in taken else header for at, header in enumerate(headers)]
    for name in _ALIASES:
        if name not in assigned:
            assigned[name] = candidates(name, free, origin)
    taken = {at for found in assigned.values() for at in found}
    folded = Counter(map(fold, headers))
    for at, header in enumerate(headers):
        if fold(header) and at not in taken:
            # MOS beside mos is told apart only by its spelling.
            assigned.setdefault(fold(header) if folded[fold(header)] == 1 else header, [at])
    for name in sorted(name for name in wanted if fold(name) in folded):
        place = require_position(name, headers, origin)
        if place in taken and assigned.get(usual_name(name)) != [place]:
            assigned.setdefault(name, [place])
    return {name: found for name, found in assigned.items() if found}


def require_position(name: str, headers: Sequence[str], origin: object) -> int:
    at = position_of(name, headers)
    if at is None:
        raise InputError(
            f"{origin} has no column {name!r}. It has {listed(headers)}. "
            f"{did_you_mean(name, filter(None, headers))}".strip()
        )
    return at


def listed(headers: Sequence[str]) -> str:
    return some([repr(header[:40]) for header in headers], 12) or "none"
