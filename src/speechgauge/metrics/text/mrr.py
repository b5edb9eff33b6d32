"""Mean reciprocal rank: how near the top of a ranking the first relevant id stands."""

import json
import numbers
from collections.abc import Mapping, Sequence, Set
from typing import Any

from speechgauge.core.errors import BadItem, counted
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options import Option, Options, integer
from speechgauge.core.scorer import Input, Item, Key, Kind, Scorer, ratio


def read_ranking(cell: Any, options: Options) -> list[str]:
    cell = _unpacked(cell)
    if isinstance(cell, str) and not cell.strip():
        return []
    if not _is_list(cell):
        raise BadItem(
            f'is a single {type(cell).__name__}, not a list of ids, best first, such as ["a", "b"]'
        )
    return [_read_id(entry) for entry in cell]


def read_relevant(cell: Any, options: Options) -> frozenset[str]:
    """One id or several. None and empty text stand for an absent one."""
    cell = _unpacked(cell)
    entries = cell if _is_list(cell) or isinstance(cell, Set) else [cell]
    return frozenset(_read_id(entry) for entry in entries if entry is not None) - {""}


def _unpacked(cell: Any) -> Any:
    """Arrays become lists, and so does JSON, which is how a text file holds one."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            raise BadItem('starts with [ and is not a JSON list, such as ["a", "b"]') from None
    return cell.tolist() if hasattr(cell, "tolist") else cell


def _is_list(cell: Any) -> bool:
    return isinstance(cell, Sequence) and not isinstance(cell, str | bytes)


def _read_id(entry: Any) -> str:
    """As text, so that 7 is the same id in a table and in JSON."""
    if isinstance(entry, BadItem):
        raise entry
    entry = entry.tolist() if hasattr(entry, "tolist") else entry
    if isinstance(entry, str):
        return entry.strip()
    if isinstance(entry, numbers.Real) and not isinstance(entry, bool) and entry % 1 == 0:
        return str(int(entry))  # type: ignore[call-overload]
    raise BadItem(f"holds {entry!r:.40}, which is not an id (text or a whole number)")


class MeanReciprocalRank(Scorer):
    name = "mrr"
    summary = "Mean reciprocal rank: how near the top the first relevant id is ranked."
    inputs = (
        Input("predictions", Kind("ranked ids", read_ranking)),
        Input("references", Kind("ids", read_relevant)),
    )
    keys = (
        Key(
            "mrr", "mean of 1 / the rank of the first relevant id", "higher", title="MRR", out_of=1
        ),
    )
    own_options = {
        "cutoff": Option(None, integer(1), "the last rank that counts for MRR; else all do"),
    }

    def signature(self) -> Mapping[str, Any]:
        return {"cutoff": self.options["cutoff"] or "none"}

    def measure(self, items: Sequence[Item]) -> list[Row]:
        rows = []
        for item in items:
            ranking, relevant = item["predictions"][: self.options["cutoff"]], item["references"]
            rank = next((at for at, entry in enumerate(ranking, 1) if entry in relevant), None)
            values = {"reciprocal": 1 / rank if rank else 0, "queries": 1, "void": not relevant}
            rows.append(Row(values, {"rank": rank}))
        return rows

    def score(self, totals: Totals) -> dict[str, float]:
        return {"mrr": ratio(totals["reciprocal"], totals["queries"])}

    def notes(self, totals: Totals) -> list[str]:
        if not totals["void"]:
            return []
        return [f"{counted(totals['void'], 'item')} with no relevant id counted as 0."]
