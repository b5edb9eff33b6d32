"""What a reader of the scores should be told."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import counted, list_problems, some, worded
from speechgauge.core.measurements import Measurements
from speechgauge.core.score import Score, in_words
from speechgauge.core.scorer import Note
from speechgauge.engine.measured import Measured
from speechgauge.engine.units import Units


def notes_of(measured: Measured, scores: Sequence[Score], corpus: Corpus) -> list[Note]:
    """``corpus`` names the items."""
    parts = {
        measured.tables[name].settings["lang"]: list(_of_table(measured, name, corpus))
        for name in measured.values_by_table
    }
    notes, *others = parts.values()
    if others:
        notes = [Note(f"The overall scores are plain means over {', '.join(parts)}.")]
        notes += [replace(note, lang=lang) for lang, own in parts.items() for note in own]
    notes += [*_on_partly_defined(measured), *_on_missing_intervals(scores)]
    return [replace(note, metric=measured.name) for note in notes]


def notes_on_units(scores: Sequence[Score], units: Units, items: int) -> Iterator[Note]:
    drawn = {kind for score in scores for kind in score.drawn}
    for column, names in units.columns.items():
        if column in drawn and (lacking := items - len(names)):
            yield Note(f"No {column} is given for {counted(lacking, 'item')}. Each is drawn alone.")


def on_takes(takes: Iterable[tuple[str, int]]) -> list[str]:
    """From systems' names, each with its number of takes on some test set."""
    counts: dict[str, set[int]] = {}
    for name, count in takes:
        counts.setdefault(name, set()).add(count)
    each = [
        " or ".join(map(str, sorted(own))) + (f" for {name}" if name else "")
        for name, own in counts.items()
        if max(own) > 1
    ]
    told = (
        f"A score is the mean over takes ({', '.join(each)}), and SD is their standard deviation. "
        "Intervals and tests leave out how whole takes differ."
    )
    return [told] if each else []


def how_made(scores: Sequence[Score]) -> list[str]:
    """What the scores are means of, and what their intervals draw."""
    told = on_takes(("", score.takes) for score in scores if not score.key.count)
    drawn = dict.fromkeys(in_words(score.drawn) for score in scores if not math.isnan(score.low))
    if drawn:
        told.append(f"The 95% intervals draw {', or '.join(drawn)}.")
    return told


def _on_missing_intervals(scores: Sequence[Score]) -> list[Note]:
    alike: dict[str, list[str]] = {}
    for score in scores:
        if score.no_interval and not (score.key.occasional or score.key.count):
            alike.setdefault(score.no_interval, []).append(score.key.name)
    return [
        Note(f"{some(keys)}: no interval, as it {why}.", keys, in_table=True)
        for why, keys in alike.items()
    ]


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
