"""Which of a table's own column names stands for which of ours."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from speechgauge.core.errors import InputError, did_you_mean, some

# Our name -> the user's: a header, a position from 1, or NONE. References may have several.
ColumnMap = Mapping[str, str | Sequence[str]]
NONE = "none"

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
    "labels": "label emotion reference_labels",
    "traces": "trace",
}
_MEANINGS = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}
_ID_LIKE = re.compile(
    r"([a-z]+_)?(id|key|name|idx|index|no|num|number)|clip|item|sample|seg|segment|stem"
    r"|编号|編號|序号|序號|文件名|檔名|番号|ファイル名|번호|파일명"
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


def suggests_id(header: str) -> bool:
    """Whether the column may well hold ids. Unlike ``utt_id``, such a name does not settle it."""
    return bool(_ID_LIKE.fullmatch(fold(header)))


def theirs(column_map: ColumnMap | None, name: str) -> list[str]:
    given = (column_map or {}).get(name, ())
    return [given] if isinstance(given, str) else list(given)


def position_of(name: str, headers: Sequence[str]) -> int | None:
    """Where the user's column is: by its header as typed, then folded, then by number."""
    if name in headers:
        return headers.index(name)
    folded = [fold(header) for header in headers]
    if fold(name) and fold(name) in folded:
        return folded.index(fold(name))
    if re.fullmatch(r"[0-9]{1,4}", name) and 1 <= int(name) <= len(headers):
        return int(name) - 1
    return None


def candidates(name: str, headers: Sequence[str], origin: object) -> list[int]:
    """The columns that go by ``name``, or else by another usual name for it."""
    found = [at for at, header in enumerate(headers) if meaning(header) == name]
    if name != "references":
        found = [at for at in found if fold(headers[at]) == name] or found
    if len(found) > 1 and name != "references":
        rivals = some([f"{headers[at]!r} (column {at + 1})" for at in found])
        raise InputError(
            f"{origin} has more than one column that could be {name}: {rivals}. "
            f"Choose with --column {name}=NAME or --column {name}=NUMBER."
        )
    return found


def assign(
    headers: Sequence[str], column_map: ColumnMap | None, origin: object
) -> dict[str, list[int]]:
    """Our name for each column. Those that we have no name for keep their own."""
    assigned: dict[str, list[int]] = {}
    for name in column_map or ():
        wanted = [given for given in theirs(column_map, name) if given != NONE]
        if len(wanted) > 1 and name != "references":
            raise InputError(f"Only references can have several columns, not {name}.")
        assigned[name] = [require_position(given, headers, origin) for given in wanted]
    taken = {at for found in assigned.values() for at in found}
    free = ["" if at in taken else header for at, header in enumerate(headers)]
    for name in _ALIASES:
        if name not in assigned:
            assigned[name] = candidates(name, free, origin)
    taken = {at for found in assigned.values() for at in found}
    for at, header in enumerate(headers):
        if fold(header) and at not in taken:
            assigned.setdefault(fold(header), [at])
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
