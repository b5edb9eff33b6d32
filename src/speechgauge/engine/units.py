"""What an interval draws: the speakers or documents that were sampled, or else single items."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, OptionError, some
from speechgauge.core.score import ITEM, Counts
from speechgauge.engine.groups import NO_VALUE, group_name, group_names
from speechgauge.engine.takes import DIFFERS

# Either one asks for single items.
_SINGLE_ITEMS = {"none", "id"}
_SAMPLED = re.compile(
    r"(speaker|spk|spkr|talker|document|doc)(_?(id|name))?|client_id"
    r"|说话人|說話人|発話者|話者|화자|文档|文檔|文書|문서"
)
_FEWEST_UNASKED = 5
# Begins the name of a unit that is one item.
_ALONE = "\0"

# Each kind of unit that is drawn, with each id's unit.
Kinds = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Units:
    """For each column that may be drawn by, each id's value. One that has none is left out."""

    columns: Mapping[str, Mapping[str, str]]
    are_asked: bool

    @classmethod
    def of(cls, corpus: Corpus, asked: Sequence[str]) -> "Units":
        """With nothing ``asked``, the columns of speakers and documents."""
        if not asked:
            columns = filter(_SAMPLED.fullmatch, corpus.columns)
            return cls({column: _known(corpus, column) for column in columns}, are_asked=False)
        if len(asked) > 1 and _SINGLE_ITEMS.intersection(asked):
            raise OptionError(f"Resample by single items or by columns, not by {some(asked)}.")
        return cls(
            {column: _complete(corpus, column) for column in named_columns(asked)}, are_asked=True
        )

    def among(
        self, languages: Sequence[Sequence[str]], items: Mapping[str, str] | None = None
    ) -> Kinds:
        """From the ids in each language. Single items go by their ids, or as ``items`` says."""
        single = {item: items[item] if items else item for own in languages for item in own}
        kinds: dict[str, dict[str, str]] = {}
        for column, names in self.columns.items():
            own = self._by(names, languages, single)
            if own is None:
                continue
            # Whoever draws speakers draws each one's documents with them.
            if not any(_lies_within(own, other) for other in kinds.values()):
                kinds = {n: other for n, other in kinds.items() if not _lies_within(other, own)}
                kinds[f"column {column}" if column == ITEM else column] = own
        return kinds or {ITEM: single}

    def within(self, column: str) -> "Units":
        """For a group by that column. Inside one speaker there are no speakers to draw."""
        return replace(self, columns={n: own for n, own in self.columns.items() if n != column})

    def _by(
        self,
        names: Mapping[str, str],
        languages: Sequence[Sequence[str]],
        single: Mapping[str, str],
    ) -> dict[str, str] | None:
        """Each id's unit by one column. One that was asked for is drawn, however few it has."""
        if self.are_asked:
            return {item: names[item] for item in single}
        values = [{names[item] for item in ids if item in names} for ids in languages]
        if len(set().union(*values)) < _FEWEST_UNASKED or max(map(len, values)) < 2:
            return None
        return {
            # Where a language has one speaker, only its items show a spread.
            item: names[item] if item in names and len(known) > 1 else _ALONE + single[item]
            for ids, known in zip(languages, values, strict=True)
            for item in ids
        }


def counts_of(test_sets: Sequence[Kinds]) -> Counts:
    found: dict[str, set[str]] = {}
    for kind, units in (entry for kinds in test_sets for entry in kinds.items()):
        for name in set(units.values()):
            found.setdefault(ITEM if name.startswith(_ALONE) else kind, set()).add(name)
    kinds = dict.fromkeys([*(kind for own in test_sets for kind in own), ITEM])
    return {kind: len(found[kind]) for kind in kinds if kind in found}


def named_columns(asked: Sequence[str]) -> list[str]:
    return [column for column in asked if column not in _SINGLE_ITEMS]


def _known(corpus: Corpus, column: str) -> dict[str, str]:
    cells = dict(zip(corpus.ids, corpus.columns[column], strict=True))
    if mixed := [item for item, cell in cells.items() if cell is DIFFERS]:
        raise InputError(
            f"The takes of {some(mixed)} differ in {column}, so it cannot be drawn. "
            "--resample-by none draws single items."
        )
    names = {item: group_name(cell) for item, cell in cells.items()}
    return {item: name for item, name in names.items() if name != NO_VALUE}


def _complete(corpus: Corpus, column: str) -> dict[str, str]:
    names = group_names(corpus, column)
    if missing := [corpus.name(item) for item, name in names.items() if name == NO_VALUE]:
        raise InputError(f"Resampling by {column} needs it for every item: see {some(missing)}.")
    return names


def _lies_within(inner: Mapping[str, str], outer: Mapping[str, str]) -> bool:
    return len({(unit, outer[item]) for item, unit in inner.items()}) == len(set(inner.values()))
