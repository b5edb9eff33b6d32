"""The table of additive rows, from which every score, interval and comparison is made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from speechgauge.core.corpus import require_unique
from speechgauge.core.errors import InputError
from speechgauge.core.signature import method_of

Floats = NDArray[np.float64]
# Each field summed over some items: a float, or an array where the field is a vector.
Totals = Mapping[str, Any]

# The fields that hold an item paired with itself, each with the two whose dot product it is.
SELF_PRODUCTS = {"self_pairs": ("items", "items"), "self_cosine": ("output", "reference")}
# The field that is 0 for an item that a user's metric leaves out, and 1 for the others.
COUNTED = "(counted)"


@dataclass(frozen=True)
class Row:
    """One item. ``values`` are numbers or vectors that add up; a field left out counts as 0.

    A score over all pairs of items multiplies two sums, and subtracts a field of ``SELF_PRODUCTS``.
    The bootstrap adds to that field the pairs between copies of a unit that weighs more.

    Runs store the fields, so a later release must still score them: see docs/reference/runs.md.
    ``details``, such as a transcript, are for people, and hold only what JSON can.
    """

    values: Mapping[str, Any]
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Measurements:
    """One metric's rows for some items. Skipped items keep their place, with zeros.

    ``settings`` and ``columns`` are the arguments that rebuild the scorer. ``method`` and
    ``other_inputs`` are what the scorer gave for them. ``metric`` begins with any ``label``.
    """

    metric: str
    signature: str
    settings: Mapping[str, Any]
    columns: Mapping[str, str]
    ids: Sequence[str] = ()
    fields: Mapping[str, Floats] = field(default_factory=dict)
    details: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    skipped: Mapping[str, str] = field(default_factory=dict)
    method: int = 1
    other_inputs: Mapping[str, str] = field(default_factory=dict)
    label: str = ""

    def __len__(self) -> int:
        return len(self.ids)

    def with_rows(self, ids: Sequence[str], rows: Sequence[Row | str]) -> "Measurements":
        """A table like this one that holds ``rows``; a string is why an item was skipped."""
        fields: dict[str, Floats] = {}
        details: dict[str, list[Any]] = {}
        skipped = {}
        for position, (item, row) in enumerate(zip(ids, rows, strict=True)):
            if isinstance(row, str):
                skipped[item] = row
                continue
            for name, value in row.values.items():
                if name not in fields:
                    fields[name] = np.zeros((len(ids), *np.shape(value)))
                fields[name][position] = value
            for name, detail in row.details.items():
                if name not in details:
                    details[name] = [None] * len(ids)
                details[name][position] = detail
        return replace(self, ids=list(ids), fields=fields, details=details, skipped=skipped)

    def take(self, positions: Sequence[int]) -> "Measurements":
        ids = [self.ids[at] for at in positions]
        index = np.asarray(positions, dtype=np.intp)
        return replace(
            self,
            ids=ids,
            fields={name: column[index] for name, column in self.fields.items()},
            details={name: [cells[at] for at in positions] for name, cells in self.details.items()},
            skipped={item: self.skipped[item] for item in ids if item in self.skipped},
        )

    def scored(self) -> "Measurements":
        """The table without its skipped items."""
        if not self.skipped:
            return self
        return self.take([at for at, item in enumerate(self.ids) if item not in self.skipped])

    def row(self, position: int) -> Totals:
        return {name: _plain(column[position]) for name, column in self.fields.items()}

    def totals(self) -> Totals:
        # Sorted, so that rounding does not depend on the order of items or shards.
        return {
            name: _plain(np.sort(column, axis=0).sum(axis=0))
            for name, column in self.fields.items()
        }

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "fields": {name: rows.tolist() for name, rows in self.fields.items()}}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Measurements":
        fields = {name: np.array(rows, dtype=float) for name, rows in stored["fields"].items()}
        return cls(**{**stored, "fields": fields})


def concatenate(tables: Sequence[Measurements]) -> Measurements:
    """Join chunks, shards or ranks. Differing methods and repeated ids are refused."""
    signatures = list(dict.fromkeys(table.signature for table in tables))
    if len(set(map(method_of, signatures))) > 1:
        listed = "\n".join(f"  {signature}" for signature in signatures)
        raise InputError(f"The parts of {tables[0].metric} were not scored alike:\n{listed}")
    ids = [item for table in tables for item in table.ids]
    require_unique(ids)
    shapes = {name: rows.shape[1:] for table in tables for name, rows in table.fields.items()}
    fields = {
        name: np.concatenate(
            [table.fields.get(name, np.zeros((len(table), *shape))) for table in tables]
        )
        for name, shape in shapes.items()
    }
    details = {
        name: [cell for table in tables for cell in table.details.get(name, [None] * len(table))]
        for name in dict.fromkeys(name for table in tables for name in table.details)
    }
    skipped = {item: cause for table in tables for item, cause in table.skipped.items()}
    return replace(tables[0], ids=ids, fields=fields, details=details, skipped=skipped)


def in_order(parts: Sequence[Measurements], ids: Sequence[str]) -> Measurements:
    """One table, in the order of the corpus however the work was shared or interrupted."""
    table = concatenate(parts)
    if table.ids == ids:
        return table
    places = {item: place for place, item in enumerate(table.ids)}
    return table.take([places[item] for item in ids if item in places])


def _plain(value: Any) -> Any:
    return value if value.ndim else float(value)
