"""From runs to the table of systems: which scores, on which items, tested how."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from speechgauge.comparing.caption import caption_of
from speechgauge.comparing.comparison import compare_pairings, require_whole, uneven_scores
from speechgauge.comparing.design import Design, System, system_names, systems_by_set
from speechgauge.comparing.differences import Comparison, Difference
from speechgauge.comparing.estimates import MEAN_OF_SETS, means_of_sets
from speechgauge.comparing.headings import asked_scores, shown_keys
from speechgauge.comparing.pairing import Pairing, pair_up
from speechgauge.comparing.systems_table import Ranking, SystemsTable
from speechgauge.core.errors import InputError
from speechgauge.core.score import Score
from speechgauge.core.scorer import Key
from speechgauge.engine.estimating import Reporting, scores_of
from speechgauge.runs.run import Run

# Each system's score, by group and key.
_Scores = dict[tuple[str, str], dict[str, Score]]


def systems_table(
    runs: Sequence[Run],
    design: Design,
    *,
    common_items: bool = False,
    unranked: Collection[str] = (),
) -> SystemsTable:
    """Runs that were given one name share a row.

    An ``unranked`` row, such as the true recordings, is not tested and is never the best. The
    baseline is the first of the others.
    """
    require_whole(runs, common_items=common_items)
    names = system_names(runs, design)
    if unknown := [name for name in unranked if name not in names]:
        raise InputError(f"No row is called {unknown[0]!r}. The rows are {', '.join(names)}.")
    ranked = sorted(names, key=lambda name: name in unranked)
    keys, test_sets = shown_keys(runs), systems_by_set(runs, design)
    wanted = _wanted_scores(keys, design)
    blocks: list[Pairing] = []
    for systems in test_sets.values():
        systems.sort(key=lambda system: ranked.index(system.name))
        for metric in dict.fromkeys(wanted.values()):
            having = (system for system in systems if metric in system.metrics)
            if holders := [own for own in having if own.metrics[metric].items_scored]:
                block = pair_up(holders, metric, design, common_items=common_items)
                blocks += _parts(block, wanted, common_items)
    pairings = [
        block.of(system)
        for block in blocks
        for system in list(block.rows)[1:]
        if block.baseline.name == ranked[0] and system.name not in unranked
    ]
    comparison = compare_pairings(pairings, design)
    scores = _scores(blocks, design)
    untitled = {k.name for own in keys.values() for ks in own.values() for k in ks if not k.title}
    columns = []
    for own in _arranged(_columns(scores, comparison, design), [*wanted], design):
        key = replace(own.key, title="") if own.key.name in untitled else own.key
        columns.append(replace(own, key=key, unranked=unranked))
    scored = {block.sides[0].first.name for block in blocks}
    notes = [
        *(note for block in blocks for note in block.notes),
        *comparison.notes,
        *_absent_scores(scores, names, [key for key in wanted if wanted[key] in scored], design),
        *_omissions([system for systems in test_sets.values() for system in systems]),
    ]
    caption = [
        *caption_of(columns, blocks, comparison, ranked[0]),
        *(f"{name} is not ranked." for name in unranked),
    ]
    signatures = dict.fromkeys(signature for block in blocks for signature in block.signatures)
    return SystemsTable(names, columns, caption, [*signatures], [*dict.fromkeys(notes)], comparison)


def _wanted_scores(keys: Mapping[Run, Mapping[str, list[Key]]], design: Design) -> dict[str, str]:
    """The names of the scores to show, in order, each with its metric."""
    held = [(run.metrics[name], own) for run in keys for name, own in keys[run].items()]
    if not design.keys:
        return {key.name: m.name for m, own in held for key in m.headlines(own)}
    metric_of = {key.name: metric.name for metric, own in held for key in own}
    asked = asked_scores(design.keys, [metric for metric, _ in held])
    return {name: metric_of[name] for name in asked if name in metric_of}


def _parts(block: Pairing, wanted: Collection[str], common_items: bool) -> Iterator[Pairing]:
    """With ``common_items``, a score such as a lag is of the items that have it in every run."""
    keys = [key for key in block.sides[0].first.keys if key.name in wanted]
    uneven = uneven_scores(block.sides, keys) if common_items else {}
    parts = {ids: [key.name for key in own] for ids, own in uneven.items() if ids}
    if rest := set(wanted).difference(*parts.values()):
        yield replace(block, keys=rest)
    for ids, names in parts.items():
        yield replace(block.only(ids), keys=names)


def _scores(blocks: Sequence[Pairing], design: Design) -> _Scores:
    """They come from the rows, as the tests do."""
    reporting = Reporting(confidence=True, resamples=design.resamples, seed=design.seed)
    found: _Scores = {}
    for block in blocks:
        for group, part in {**block.groups(design.by), block.test_set: block}.items():
            for system, rows in part.rows.items():
                for score in scores_of(rows, reporting, part.units):
                    if score.key.name in block.keys:
                        found.setdefault((group, score.key.name), {})[system.name] = score
    for (name, key), estimate in means_of_sets(blocks, design).items():
        found.setdefault((MEAN_OF_SETS, key), {})[name] = estimate.score
    return found


def _columns(scores: _Scores, comparison: Comparison, design: Design) -> list[Ranking]:
    tests: dict[tuple[str, str], dict[str, Difference]] = {}
    for found in comparison.differences:
        tests.setdefault((found.group, found.key), {})[found.system] = found
    columns = [
        Ranking(next(iter(own.values())).key, own, tests.get(place, {}), _label(place[0], design))
        for place, own in scores.items()
    ]
    # One score is written alike in every group.
    needed: dict[str, int] = {}
    for own in columns:
        needed[own.key.name] = max(needed.get(own.key.name, 0), own.places)
    chosen = {name: design.decimals.get("", places) for name, places in needed.items()}
    chosen |= design.decimals
    columns = [replace(own, decimals=chosen[own.key.name]) for own in columns]
    uneven = {own.key.name for own in columns if own.shows_ends}
    return [replace(own, always_ends=own.key.name in uneven) for own in columns]


def _label(group: str, design: Design) -> str:
    """Without the column's name, where that is plain."""
    if group == MEAN_OF_SETS:
        return group.capitalize()
    if not group:
        return "all" if design.by else ""
    column, _, name = group.partition("=")
    return name if column in ("set", "lang") or len(design.by) == 1 else group


def _arranged(columns: Sequence[Ranking], wanted: Sequence[str], design: Design) -> list[Ranking]:
    if not columns:
        hint = " --by lang shows the scores that only some languages have."
        raise InputError(
            f"The runs have no overall score for {', '.join(design.keys) or 'any metric'}."
            + ("" if "lang" in design.by else hint)
        )
    groups = {group: at for at, group in enumerate(dict.fromkeys(own.group for own in columns))}
    return sorted(columns, key=lambda own: (groups[own.group], wanted.index(own.key.name)))


def _absent_scores(
    scores: _Scores, names: Sequence[str], wanted: Collection[str], design: Design
) -> Iterator[str]:
    shown = {key for _, key in scores}
    if (absent := [key for key in wanted if key not in shown]) and "lang" not in design.by:
        yield f"Only some languages have {', '.join(absent)}. --by lang shows them."
    for name in names if len(set(design.sets)) > 1 else ():
        keys = (key for key in wanted if key in shown)
        if lacking := [key for key in keys if name not in scores.get((MEAN_OF_SETS, key), ())]:
            yield f"{name} has no mean for {', '.join(lacking)}, which it lacks on some test set."


def _omissions(systems: Sequence[System]) -> Iterator[str]:
    for system in systems:
        for run in system.runs:
            yield from (f"{metric} was not scored in {run.name}." for metric in run.errors)
            for metric, rows in run.metrics.items():
                if metric not in system.metrics:
                    yield f"{metric} is not in every take of {system.name}, and is left out."
                elif not rows.items_scored:
                    yield f"{metric} skipped every item of {run.name}."
            if (shard := run.shard).count > 1:
                yield f"{run.name} is only shard {shard} of a run."
