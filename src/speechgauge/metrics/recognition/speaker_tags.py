"""An error rate leaves speaker tags out, whatever its normaliser, and says so."""

from collections.abc import Callable

from speechgauge.core.errors import counted
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.scorer import Note
from speechgauge.text.speaker_tags import without_speaker_tags

_FIELD = "speaker_tags"


def untagged_row(row_of: Callable[[str, str], Row], reference: str, prediction: str) -> Row:
    (reference, ours), (prediction, theirs) = map(without_speaker_tags, (reference, prediction))
    row = row_of(reference, prediction)
    return Row({**row.values, _FIELD: 1}, row.details) if ours or theirs else row


def tag_notes(totals: Totals, other_metric: str) -> list[Note]:
    if not totals.get(_FIELD):
        return []
    text = (
        f"Speaker tags, such as [S1], were left out of {counted(totals[_FIELD], 'item')}. To "
        f"score who spoke as well, use {other_metric}."
    )
    return [Note(text)]
