"""What a reader must know beside a verdict, and why one run's score is not the same everywhere."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from speechgauge.comparing.design import System
from speechgauge.comparing.likeness import OWN_TEXT
from speechgauge.comparing.pairing import Pairing
from speechgauge.core.errors import counted
from speechgauge.core.scorer import Key, labelled
from speechgauge.report.verdicts import Compared
from speechgauge.report.views import View

# Each text, with the runs that it is about.
Notes = dict[str, list[View]]


def cautions(
    compared: Compared, names: Sequence[str], keys: Collection[str], pairings: Sequence[Pairing]
) -> Notes:
    """On these scores of two systems, which were tested in some of the ``pairings``."""
    notes: Notes = {}
    on_items: dict[str, list[Key]] = {}
    members = [view for name in names for view in compared.runs[name]]
    for pairing in pairings:
        systems = [system for system in pairing.rows if system.name in names]
        shown = _keys_of(members, pairing, keys) if len(systems) == len(names) else []
        if shown and any(_has_more_items(pairing, system) for system in systems):
            where = "Under Scores" if compared.is_joined else "In the table and under Scores"
            text = f"Compared on {_shared(pairing)}. {where}, each run has all of its own items."
            on_items.setdefault(text, []).extend(shown)
        notes.update({note: [] for note in pairing.notes if shown and OWN_TEXT in note})
    notes.update({_about(own, text, keys): [] for text, own in on_items.items()})
    for view in members:
        concerned: dict[str, list[Key]] = {}
        for text, own in _warnings(view, keys):
            concerned.setdefault(text, []).extend(own)
        for text, own in concerned.items():
            notes.setdefault(_about(own, text, keys), []).append(view)
        if (shard := view.run.shard).count > 1:
            notes.setdefault(f"This is only shard {shard} of a run.", []).append(view)
    return notes


def unlike_the_summary(compared: Compared) -> Iterator[tuple[str, str, View]]:
    """Why the table of joined runs has another score than a run has alone; by metric."""
    for block in compared.blocks if compared.is_joined else ():
        metric = block.sides[0].first.name
        for system in block.rows:
            reasons = []
            if system.runs[1:]:
                reasons.append(f"as the mean of {len(system.takes)} takes")
            if _has_more_items(block, system):
                reasons.append(f"on {_shared(block)}")
            for view in compared.runs[system.name] if reasons else ():
                if view.run in system.runs and (keys := _keys_of([view], block, block.keys)):
                    text = "Here each run stands alone, with all of its items. The summary has it"
                    yield metric, _about(keys, f"{text} {', '.join(reasons)}."), view


def _warnings(view: View, names: Collection[str]) -> Iterator[tuple[str, list[Key]]]:
    """The run's notes that concern any of these scores, each with those that it does not name."""
    for note in view.run.remarks:
        own = view.keys.get(note.metric, ())
        keys = [key for key in own if key.name in names]
        # That a run has no interval of its own does not bear on a test.
        if (note.metric and not keys) or note.in_table:
            continue
        # The skipped items are listed in their own place.
        text = note.text.partition(":\n")[0] + "." if note.lists_skipped else note.text
        text = str(replace(note, metric="", text=text))
        if not note.keys:
            yield text, keys
            continue
        label = view.metrics[note.metric].label
        named = {*note.keys, *(labelled(label, name) for name in note.keys)}
        # What is wrong with one lag, such as a degenerate policy, bears on the others too.
        of_lags = any(key.lag and key.name in named for key in own)
        if any(key.name in named or (of_lags and key.lag) for key in keys):
            yield text, []


def _keys_of(views: Sequence[View], pairing: Pairing, names: Collection[str]) -> list[Key]:
    keys = (key for view in views for key in view.keys.get(pairing.sides[0].first.name, ()))
    return [k for k in keys if k.name in names and (not pairing.keys or k.name in pairing.keys)]


def _has_more_items(pairing: Pairing, system: System) -> bool:
    rows = pairing.rows[system]
    return any(take.metrics[rows.first.name].items_scored > len(rows.ids) for take in system.takes)


def _shared(pairing: Pairing) -> str:
    takes = sum(len(rows.each) for rows in pairing.sides)
    runs = "every take" if takes > len(pairing.rows) else "both runs" if takes == 2 else "every run"
    where = f" of {pairing.test_set.partition('=')[2]}" if pairing.test_set else ""
    return f"the {counted(len(pairing.sides[0].ids), 'item')}{where} with a score in {runs}"


def _about(keys: Sequence[Key], text: str, every: Collection[str] = ()) -> str:
    """It names the scores, unless they are ``every`` one that it stands beside."""
    if not keys or {key.name for key in keys} == set(every):
        return text
    return f"{', '.join(dict.fromkeys(key.title or key.name for key in keys))}: {text}"
