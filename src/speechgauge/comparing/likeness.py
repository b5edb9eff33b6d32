"""Joining two runs item by item, and refusing those that do not measure the same thing."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from speechgauge.comparing.matching import partner_ids
from speechgauge.core.errors import BadItem, InputError, counted, some
from speechgauge.core.measurements import Measurements
from speechgauge.core.options import option_word
from speechgauge.core.signature import method_difference, method_of
from speechgauge.core.version import __version__
from speechgauge.core.wording import natural_key
from speechgauge.engine.measured import Measured
from speechgauge.inputs.headers import meaning
from speechgauge.metrics.registry import is_offered
from speechgauge.runs.folder.layout import entries_of, essence
from speechgauge.runs.run import Run
from speechgauge.text.cells import read_keywords
from speechgauge.text.languages import UNKNOWN
from speechgauge.text.turns import lists_turns, read_turns

# The inputs that a system is measured against, and that it did not make.
_YARDSTICKS = (
    "references",
    "sources",
    "reference_audio",
    "true_audio",
    "labels",
    "traces",
    "text",
    "keywords",
)
_OTHER_YARDSTICKS = ("segmentation",)
_LONGEST_VALUE = 300
OWN_TEXT = "each speak their own text"
_HINT = "--common-items compares the items that both runs scored."


class Unlike(InputError):
    """Two runs cannot be compared. ``cause`` is the message without its evidence."""

    def __init__(self, cause: str, evidence: Sequence[str] = ()) -> None:
        super().__init__("\n  ".join([cause, *evidence]))
        self.cause, self.evidence = cause, evidence


class Pair(NamedTuple):
    """Two runs' rows of the items that both scored. ``ids`` are the second's, as in the first."""

    sides: tuple[Measured, Measured]
    ids: Sequence[str]
    notes: Sequence[str]


def pair_runs(baseline: Run, system: Run, metric: str, common_items: bool, own_text: bool) -> Pair:
    runs = f"{baseline.name} and {system.name}"
    try:
        ids, how = partner_ids(baseline, system)
    except InputError as error:
        raise Unlike(str(error)) from None
    sides = [baseline.metrics[metric], system.metrics[metric]]
    if ids != system.corpus.ids:
        sides[1] = sides[1].renamed(dict(zip(system.corpus.ids, ids, strict=True)))
    notes = [how] if how else []

    def listed(items: Iterable[str]) -> str:
        names = [baseline.corpus.name(item) for item in sorted(items, key=natural_key)]
        return f"{counted(len(names), 'item')} ({some(names)})"

    if unlike := _ids_difference(baseline, system, ids):
        what = "items" if baseline.corpus.counted_as else "ids"
        if not common_items:
            raise Unlike(f"{runs} have different {what}: {unlike}. {_HINT}")
        notes.append(f"{runs} are compared on the {what} that both have: {unlike}.")
    shared = set(baseline.corpus.ids).intersection(ids)
    skipped = [shared.intersection(side.skipped) for side in sides]
    if uneven := skipped[0] ^ skipped[1]:
        cause = f"only one of {runs} skipped {listed(uneven)}"
        if not common_items:
            raise Unlike(f"{metric}: {cause}. {_HINT}")
        notes.append(f"{metric}: {cause}, which the comparison leaves out.")
    if both := skipped[0] & skipped[1]:
        notes.append(f"{metric}: {runs} both skipped {listed(both)}.")
    shared -= skipped[0] | skipped[1]
    if not shared:
        raise Unlike(f"{metric}: no item was scored in both {runs}.")
    ours, theirs = (_by_language(side.only(shared)) for side in sides)
    _require_same_languages(baseline, system, ours, theirs)
    pairs = list(zip(ours.tables.values(), theirs.tables.values(), strict=True))
    for a, b in pairs:
        _require_same_method(baseline, system, (a, b), (a.signature, b.signature))
    for what, unlike_items in _unlike_yardsticks(baseline, system, ids, pairs[0], shared).items():
        message = f"{runs} were scored against different {what} in {listed(unlike_items)}."
        if what != "text":
            raise Unlike(message)
        if not (own_text or _have_one_source(baseline, system, ids, shared)):
            raise Unlike(
                f"{message} If each system speaks its own text, such as its translation, "
                "give --own-text."
            )
        notes.append(f"{runs} {OWN_TEXT}, which differs in {listed(unlike_items)}.")
    for a, b in pairs:
        for name in _OTHER_YARDSTICKS:
            if len({table.other_inputs.get(name) for table in (a, b)} - {None}) > 1:
                raise Unlike(f"{runs} were scored against a different {name}.")
        if a.settings.get("code") != b.settings.get("code"):
            raise Unlike(
                f"{metric}: {runs} were scored by different functions of one name, or by one that "
                "was changed in between. Score both with one function. Functions that are given "
                "one version count as the same."
            )
        _require_same_method(
            baseline, system, (a, b), (ours.signature_of(a), theirs.signature_of(b))
        )
    return Pair((ours, theirs), ids, notes)


def _ids_difference(baseline: Run, system: Run, ids: Sequence[str]) -> str:
    if baseline.corpus.ids == ids:
        return ""
    found = []
    for run, own, other in (
        (baseline, baseline.corpus.ids, ids),
        (system, ids, baseline.corpus.ids),
    ):
        others = set(other)
        alone = [
            item for item, known in zip(run.corpus.ids, own, strict=True) if known not in others
        ]
        if alone:
            found.append(f"only {run.name} has {some([*map(run.corpus.name, alone)])}")
    return "; ".join(found)


def _by_language(measured: Measured) -> Measured:
    tables = sorted(measured.tables.items(), key=lambda entry: entry[1].settings["lang"] or "")
    return replace(measured, tables=dict(tables))


def _require_same_languages(baseline: Run, system: Run, ours: Measured, theirs: Measured) -> None:
    if len(ours.tables) == len(theirs.tables) == 1:
        return
    one, two = (
        {item: table.settings["lang"] for table in side.tables.values() for item in table.ids}
        for side in (ours, theirs)
    )
    name = baseline.corpus.name
    if unlike := [f"{name(i)} ({one[i]} against {two[i]})" for i in one if one[i] != two[i]]:
        raise Unlike(f"{baseline.name} and {system.name} differ in the lang of {some(unlike)}.")


def _require_same_method(
    baseline: Run, system: Run, tables: Sequence[Measurements], signatures: Sequence[str]
) -> None:
    """The release that scored a run plays no part."""
    if len(set(map(method_of, signatures))) == 1:
        return
    # The advice is to follow the baseline, unless the system's method is the better one to keep.
    sides = zip((system, baseline), reversed(tables), strict=True)
    (run, table), (_, model) = sorted(sides, key=lambda side: _worth_keeping(*side))
    scorer = run.metrics[table.metric].scorer_class
    # An option that an earlier release lacked had its default.
    own = scorer.with_defaults(table.settings)
    options = {
        name: model.settings[name]
        for name in ("lang", *scorer.own_options)
        if name in model.settings and model.settings[name] != own.get(name)
    }
    same = "the same code" if scorer.is_own else "this release"
    words = [_setting(name, value) for name, value in options.items()]
    if ("keywords" in model.columns) != ("keywords" in table.columns):
        words.append(f"{'the' if 'keywords' in model.columns else 'no'} column keywords")
    remedy = f"Score {run.name} again with {' and '.join(words) or same}."
    if method_of(table.signature) == method_of(model.signature):
        remedy = scorer.to_make_alike or remedy
    raise Unlike(
        f"{baseline.name} and {system.name} differ in the signature of {table.metric}: "
        f"{method_difference(*signatures)}. {remedy}",
        signatures,
    )


def _setting(name: str, value: Any) -> str:
    if value is None:
        return f"{name} left unset"
    word = option_word(value)
    return f"{name}={word}" if len(word) <= _LONGEST_VALUE else f"the other run's {name}"


def _worth_keeping(run: Run, table: Measurements) -> tuple[bool, ...]:
    """Whether its method can be run again, names a language, and is this release's."""
    scorer = run.metrics[table.metric].scorer(table)
    offered = (
        is_offered(name, table.settings.get(name), type(scorer)) for name in scorer.own_options
    )
    can_be_run = scorer.method == table.method and all(offered)
    is_current = f"|speechgauge:{__version__}|" in table.signature
    return can_be_run, table.settings["lang"] != UNKNOWN, is_current


def _unlike_yardsticks(
    baseline: Run,
    system: Run,
    ids: Sequence[str],
    tables: Sequence[Measurements],
    shared: Collection[str],
) -> Mapping[str, Sequence[str]]:
    """For each input that both runs read, the items in which it differs, if any."""
    found = {}
    for parameter, column in tables[0].columns.items():
        # The user's own metric may call an input by any name that a header can have. Before a
        # bar stands the metric that read it, whose details this one reads.
        name, other = meaning(parameter.rpartition("|")[2]), tables[1].columns.get(parameter)
        if name not in _YARDSTICKS or other is None or "predictions" in (column, other):
            continue
        two = dict(zip(ids, system.corpus.columns[other], strict=True))
        unlike = [
            item
            for item, cell in zip(baseline.corpus.ids, baseline.corpus.columns[column], strict=True)
            if item in shared and cell != two[item] and _gist(name, cell) != _gist(name, two[item])
        ]
        if unlike:
            found["references or source lengths" if name == "traces" else column] = unlike
    return found


def _have_one_source(
    baseline: Run, system: Run, ids: Sequence[str], shared: Collection[str]
) -> bool:
    """Whether the same sources or references show that both systems had the same task."""
    ours, theirs = baseline.corpus.columns, system.corpus.columns
    names = [name for name in ("sources", "references") if name in ours and name in theirs]
    for name in names:
        one = dict(zip(baseline.corpus.ids, ours[name], strict=True))
        two = dict(zip(ids, theirs[name], strict=True))
        if not all(isinstance(one[i], str | list) and one[i] and one[i] == two[i] for i in shared):
            return False
    return bool(names)


def _gist(name: str, cell: Any) -> Any:
    if name == "traces" and isinstance(cell, dict):
        return cell.get("reference"), cell.get("source_length")
    if name == "keywords":
        with suppress(BadItem):
            return set(read_keywords(cell, {}))
    if name == "reference_audio":
        # The order of a dialogue's prompts says whose they are.
        return [*map(essence, entries_of(cell))]
    if lists_turns(cell):
        with suppress(BadItem):
            return Counter(read_turns(cell, {}))
    entries = entries_of(cell)
    return sorted(str(essence(entry)) for entry in entries if entry is not None)
