"""What a reader of the scores should be told."""

import math
from collections.abc import Iterator
from dataclasses import replace

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import counted, list_problems, some, worded
from speechgauge.core.measurements import Measurements
from speechgauge.core.scorer import Note
from speechgauge.engine.estimating import Reporting
from speechgauge.engine.groups import cluster_names
from speechgauge.engine.measured import Measured

_ENOUGH_CLUSTERS = 10


def notes_of(measured: Measured, corpus: Corpus, reporting: Reporting) -> list[Note]:
    """``corpus`` names the items."""
    parts = {
        measured.tables[name].settings["lang"]: list(_of_table(measured, name, corpus))
        for name in measured.values_by_table
    }
    notes, *others = parts.values()
    if others:
        notes = [Note(f"The overall scores are plain means over {', '.join(parts)}.")]
        notes += [replace(note, lang=lang) for lang, own in parts.items() for note in own]
    notes += _on_partly_defined(measured)
    if reporting.confidence and measured.items_scored < 2:
        ends = worded(", so its ends are NaN", on_page="")
        notes.append(Note(f"An interval needs at least two items{ends}."))
    return [replace(note, metric=measured.name) for note in notes]


def notes_on_units(corpus: Corpus, reporting: Reporting) -> list[Note]:
    clusters = cluster_names(corpus, reporting.resample_by) if reporting.confidence else None
    if not clusters or (units := len(set(clusters.values()))) >= _ENOUGH_CLUSTERS:
        return []
    text = (
        f"The intervals rest on {counted(units, 'value')} of {reporting.resample_by}, "
        f"and are too narrow with fewer than about {_ENOUGH_CLUSTERS}."
    )
    return [Note(text)]


def _of_table(measured: Measured, name: str, corpus: Corpus) -> Iterator[Note]:
    table, values = measured.tables[name], measured.values_by_table[name]
    if scored := table.scored():
        for note in measured.scorer(table).notes(scored.totals()):
            yield _naming_items(note, scored, corpus)
    occasional = {key.name for key in measured.keys if key.occasional}
    if undefined := [key for key in values if math.isnan(values[key]) and key not in occasional]:
        given = worded(", so given as NaN", on_page="")
        yield Note(f"{', '.join(undefined)}: undefined for these items{given}.", undefined)
    if table.skipped:
        heading = f"Skipped {len(table.skipped):,} of {counted(len(table), 'item')}:"
        yield Note(f"{heading}\n{list_problems(table.skipped, corpus.label)}", lists_skipped=True)


def _naming_items(note: str | Note, table: Measurements, corpus: Corpus) -> Note:
    if isinstance(note, str):
        return Note(note)
    if not note.marked_by:
        return note
    marks = zip(table.ids, table.fields[note.marked_by], strict=True)
    marked = [corpus.label(item) for item, mark in marks if mark]
    return replace(note, text=f"{note.text} See {some(marked)}.")


def _on_partly_defined(measured: Measured) -> list[Note]:
    scored = measured.items_scored
    alike: dict[int, list[str]] = {}
    for key in measured.keys:
        ids = measured.partly_defined.get(key.name)
        if ids is not None and key.name in measured.values and not key.occasional:
            alike.setdefault(len(ids), []).append(key.name)
    return [
        Note(f"{some(keys)}: defined for only {items:,} of {counted(scored, 'item')}.", keys)
        for items, keys in alike.items()
    ]
