"""What an interval draws: the speakers or documents that were sampled, or else single items."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, OptionError, some
from speechgauge.core.score import ITEM, Counts
from speechgauge.engine.groups import NO_VALUE, group_name, group_names

# Either one asks for single items.
_SINGLE_ITEMS = {"none", "id"}
_SAMPLED = re.compile(
    r"(speaker|spk|spkr|talker|document|doc)(_?(id|name))?|client_id"
    r"|说话人|說話人|発話者|話者|화자|文档|文檔|文書|문서"
)
_FEWEST_UNASKED = 5
# Begins the name of a unit that is one item.
_ALONE = "\0"


@dataclass(frozen=True)
class Units:
    """For each column that may be drawn by, each id's value. One that has none is left out."""

    columns: Mapping[str, Mapping[str, str]]
    # A column that has fewer values is passed over.
    fewest: int

    @classmethod
    def of(cls, corpus: Corpus, asked: Sequence[str]) -> "Units":
        """With nothing ``asked``, the columns of speakers and documents."""
        if not asked:
            columns = filter(_SAMPLED.fullmatch, corpus.columns)
            return cls({column: _known(corpus, column) for column in columns}, _FEWEST_UNASKED)
        if len(asked) > 1 and _SINGLE_ITEMS.intersection(asked):
            raise OptionError(f"Resample by single items or by columns, not by {some(asked)}.")
        return cls({column: _complete(corpus, column) for column in named_columns(asked)}, 2)

    def among(self, languages: Sequence[Sequence[str]]) -> dict[str, dict[str, str]]:
        """From the ids in each language: each kind of unit that is drawn, with each id's unit."""
        ids = [item for own in languages for item in own]
        kinds: dict[str, dict[str, str]] = {}
        for column, names in self.columns.items():
            values = [{names[item] for item in own if item in names} for own in languages]
            if len(set().union(*values)) < self.fewest or max(map(len, values)) < 2:
                continue
            own = {
                # Where a language has one speaker, only its items show a spread.
                item: names[item] if item in names and len(known) > 1 else _ALONE + item
                for items, known in zip(languages, values, strict=True)
                for item in items
            }
            # Whoever draws speakers draws each one's documents with them.
            if not any(_lies_within(own, other) for other in kinds.values()):
                kinds = {n: other for n, other in kinds.items() if not _lies_within(other, own)}
                kinds[column] = own
        return kinds or {ITEM: {item: item for item in ids}}


def counts_of(kinds: Mapping[str, Mapping[str, str]]) -> Counts:
    counts, alone = {}, set[str]()
    for kind, units in kinds.items():
        names = set(units.values())
        own = {name for name in names if name.startswith(_ALONE)}
        counts[kind] = len(names - own)
        alone |= own
    return {**counts, ITEM: len(alone)} if alone else counts


def named_columns(asked: Sequence[str]) -> list[str]:
    return [column for column in asked if column not in _SINGLE_ITEMS]


def _known(corpus: Corpus, column: str) -> dict[str, str]:
    names = zip(corpus.ids, map(group_name, corpus.columns[column]), strict=True)
    return {item: name for item, name in names if name != NO_VALUE}


def _complete(corpus: Corpus, column: str) -> dict[str, str]:
    names = group_names(corpus, column)
    if missing := [corpus.name(item) for item, name in names.items() if name == NO_VALUE]:
        raise InputError(f"Resampling by {column} needs it for every item: see {some(missing)}.")
    return names


def _lies_within(inner: Mapping[str, str], outer: Mapping[str, str]) -> bool:
    return len({(unit, outer[item]) for item, unit in inner.items()}) == len(set(inner.values()))
