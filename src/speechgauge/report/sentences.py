"""The verdicts in words and in rows, each with the cautions that bear on it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from speechgauge.comparing.differences import Difference
from speechgauge.comparing.estimates import MEAN_OF_SETS
from speechgauge.comparing.leaders import Lead, corrected, leads_of, ranked
from speechgauge.comparing.systems_table import Ranking
from speechgauge.core.errors import some
from speechgauge.core.score import in_unit, paper_decimals, with_unit
from speechgauge.core.scorer import Key
from speechgauge.core.wording import format_p, is_defined
from speechgauge.listeners.panel import Panel
from speechgauge.report.cautions import Notes, cautions
from speechgauge.report.charts import Axis, mark
from speechgauge.report.verdicts import Compared, leading_keys
from speechgauge.stats.significance import LEVEL

_WHOLE = ("", MEAN_OF_SETS)
_VERDICTS = {
    **{verdict: verdict for verdict in ("better", "worse", "higher", "lower")},
    "no clear difference": "not clearly different",
    "not tested": "not tested",
}
_LEADS = ("better", "not clearly better", "level", "not tested")


def sentences(compared: Compared) -> list[dict[str, Any]]:
    """For each run and baseline, the leading scores under each verdict."""
    said, design = [], compared.comparison.design
    for names, differences in _by_pair(compared).items():
        baseline, system = (compared.systems[name] for name in names)
        phrases: dict[str, list[str]] = {verdict: [] for verdict in _VERDICTS}
        first_keys: dict[str, str] = {}
        told: list[Difference] = []
        for key in (k for metric in system.metrics for k in leading_keys(system, metric, design)):
            own = [found for found in differences if found.key == key.name]
            overall = next((found.verdict for found in own if found.group in _WHOLE), None)
            # A language or a test set is named where it tells something that the whole does not.
            telling = [
                d for d in own if d.group in _WHOLE or (d.significant and d.verdict != overall)
            ]
            for found in telling or own:
                phrases[found.verdict].append(_phrase(key, found))
                first_keys.setdefault(found.verdict, key.name)
                told.append(found)
        if clauses := [(_VERDICTS[verdict], own) for verdict, own in phrases.items() if own]:
            pair = {"baseline": baseline, "system": system, "notes": _cautions(compared, told)}
            said.append({**pair, "clauses": clauses, "first": first_keys})
    return said


def lead_sentences(
    compared: Compared, rated: Sequence[tuple[Panel, Ranking]]
) -> list[dict[str, Any]]:
    """For each best system and its second, the scores under each verdict."""
    titled = {k.name: k for own in compared.systems.values() for m in own.keys.values() for k in m}
    leads = leads_of(compared.blocks, compared.comparison)
    leads = [replace(lead, key=titled.get(lead.key.name, lead.key)) for lead in leads]
    leads += [lead for panel, column in rated for lead in _listeners_lead(panel, column)]
    alike: dict[tuple[str, str, int], list[Lead]] = {}
    for lead in leads:
        alike.setdefault((lead.systems[0], lead.systems[1], len(lead.systems)), []).append(lead)
    said = []
    for (best, second, count), own in alike.items():
        phrases: dict[str, list[str]] = {verdict: [] for verdict in _LEADS}
        found = cautions(compared, (best, second), {x.key.name for x in own}, compared.blocks)
        for lead in own:
            p = f" (p\xa0{format_p(lead.p)})" if is_defined(lead.p) and not lead.is_tie else ""
            phrases[lead.verdict].append(_named(lead.key, lead.group) + p)
            found |= {f"{_named(lead.key, lead.group)}: {note}": [] for note in lead.notes}
        said.append(
            {
                "best": compared.systems[best],
                "second": compared.systems[second],
                "count": count,
                "clauses": [(verdict, own) for verdict, own in phrases.items() if own],
                "notes": found,
            }
        )
    return said


def difference_tables(compared: Compared) -> list[dict[str, Any]]:
    """For each run and baseline, every test. A score has one axis in all of them."""
    comparison = compared.comparison
    reach: dict[str, float] = {}
    for found in comparison.differences:
        sizes = map(abs, filter(is_defined, (found.difference, found.low, found.high)))
        reach[found.key] = max([reach.get(found.key, 0), *sizes])

    def row(found: Difference) -> dict[str, Any]:
        key, axis = comparison.key_of(found), Axis.around([-reach[found.key], reach[found.key]])
        place = mark(axis, found.difference, found.low, found.high)
        return {**found.texts(key, for_paper=False), "key": key, "mark": place}

    return [
        {
            "baseline": compared.systems[baseline],
            "system": compared.systems[system],
            "has_groups": any(found.group for found in own),
            "rows": [*map(row, own)],
            "notes": _cautions(compared, own),
        }
        for (baseline, system), own in _by_pair(compared).items()
    ]


def _by_pair(compared: Compared) -> dict[tuple[str, str], list[Difference]]:
    pairs: dict[tuple[str, str], list[Difference]] = {}
    for found in compared.comparison.differences:
        pairs.setdefault((found.baseline, found.system), []).append(found)
    return pairs


def _cautions(compared: Compared, tests: Sequence[Difference]) -> Notes:
    """Of one pair's tests."""
    names = tests[0].baseline, tests[0].system
    notes = cautions(compared, names, {own.key for own in tests}, compared.pairings)
    reasons: dict[str, list[str]] = {}
    for own in tests:
        name = _named(compared.comparison.key_of(own), own.group)
        if own.is_uneven:
            reasons.setdefault("not tested, as the runs have it for other items.", []).append(name)
        elif not is_defined(own.p):
            reasons.setdefault("not tested, as too few items or speakers have it.", []).append(name)
        elif own.p <= LEVEL and not own.significant:
            tests_made = compared.comparison.tests
            text = f"p is under {LEVEL} only before the correction for {tests_made} tests."
            reasons.setdefault(text, []).append(name)
    return {**notes, **{f"{some(own)}: {text}": [] for text, own in reasons.items()}}


def _listeners_lead(panel: Panel, column: Ranking) -> Iterator[Lead]:
    scores = {name: score.value for name, score in column.scores.items()}
    if systems := ranked(column.key, scores):
        panel = panel.led_by([*scores])
        first, second = sorted(systems[:2], key=panel.systems.index)
        tests = panel.differences([(first, second)])
        test = next((t for t in tests if (t.difference >= 0) == (t.system == systems[0])), None)
        notes = panel.notes
        if not (test or scores[first] == scores[second]):
            notes.append("The two were not heard side by side, or came out the other way there.")
        lead = Lead(column.key, systems, scores[first] == scores[second], test, notes=notes)
        yield from corrected([lead], column.tests.values())


def _named(key: Key, group: str) -> str:
    where = f" for {group.partition('=')[2] or f'the {group}'}" if group else ""
    return (key.title or key.name) + where


def _phrase(key: Key, found: Difference) -> str:
    name = _named(key, found.group)
    if not found.significant:
        return name
    scores = [in_unit(key, score) for score in (found.system_score, found.baseline_score)]
    places = paper_decimals(key, scores, [abs(scores[0] - scores[1])])
    return f"{name} ({' against '.join(with_unit(key, f'{own:.{places}f}') for own in scores)})"
