"""The items' languages: as stated, or else as found, and whether a doubt can move the scores."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import BadItem, InputError, OptionError, advice, some, warn, worded
from speechgauge.core.measurements import Measurements, concatenate
from speechgauge.core.options import Options
from speechgauge.core.scorer import Item, Scorer
from speechgauge.engine.groups import NO_VALUE, group_names
from speechgauge.text.identification import language_by_script, possible_languages
from speechgauge.text.languages import UNKNOWN, language_code
from speechgauge.text.speaker_tags import without_speaker_tags

# The texts of each input that shows the language, by the input's name.
Texts = Mapping[str, Sequence[str]]

# Among the inputs' names, it stands for the references that the options hold.
_OPTIONS = "(options)"
# Few, as the first difference settles it.
_ITEMS_AT_ONCE = 20


def with_language_codes(corpus: Corpus, given: str | None) -> Corpus:
    """As a plan needs it: with a code in every cell of its ``lang`` column, or no such column."""
    if "lang" not in corpus.columns:
        return corpus
    spellings = group_names(corpus, "lang")
    columns = {name: cells for name, cells in corpus.columns.items() if name != "lang"}
    if set(spellings.values()) <= {NO_VALUE}:
        return corpus.with_columns(columns)
    blank = [corpus.name(item) for item, lang in spellings.items() if lang == NO_VALUE]
    if blank and not given:
        raise InputError(
            f"The lang column is empty for {some(blank)}. Fill it, or "
            + worded("set lang.", on_page="choose a language in the lang drop-down.")
        )
    codes = []
    for item, spelling in spellings.items():
        try:
            codes.append(language_code(given if given and spelling == NO_VALUE else spelling))
        except OptionError as error:
            raise InputError(f"{corpus.label(item)}: {error}") from None
    if given and language_code(given) not in codes:
        chosen = worded(f"lang={given}", on_page="the lang drop-down")
        raise InputError(
            f"The lang column says {some(sorted(set(codes)))}, which {chosen} contradicts."
            + advice(
                " Leave lang out to follow the column, or give --column lang=none.",
                on_page=" Choose auto to follow the column.",
            )
        )
    return corpus.with_columns({**columns, "lang": codes})


def spoken_languages(corpus: Corpus, given: str | None) -> set[str]:
    """As stated, or else as the text shows for sure. The corpus has its language codes."""
    if "lang" in corpus.columns:
        return set(corpus.columns["lang"])
    if given:
        return {language_code(given)}
    return {possible_languages(texts_in(corpus.columns.get("text", ())))[0]}


def warn_of_other_languages(scorer: type[Scorer], corpus: Corpus, given: str | None) -> None:
    if not (known := scorer.trained_on):
        return
    spoken = spoken_languages(corpus, given)
    if others := sorted(spoken - {known, UNKNOWN}):
        warn(
            f"{scorer.name} was trained on {known} alone. For {some(others)}, use it to rank "
            "systems on the same texts, and do not read it as a listeners' score."
        )


def texts_of(scorer: type[Scorer], options: Options, values: Mapping[str, Sequence[Any]]) -> Texts:
    texts = {name: [*texts_in(values[name])] for name in scorer.language_from if name in values}
    references = scorer.references_in(options)
    return {_OPTIONS: references, **texts} if references else texts


def texts_in(values: Iterable[Any]) -> Iterator[str]:
    """The text in cells that hold one text, several, or an object with ``texts``."""
    for value in values:
        if isinstance(value, str):
            yield without_speaker_tags(value)[0]
        elif isinstance(value, list):
            yield from texts_in(value)
        elif hasattr(value, "texts"):
            yield from value.texts


def find_languages(
    scorer: type[Scorer], options: Options, texts: Texts, values: Mapping[str, Sequence[Any]]
) -> list[str]:
    """The language to score in, and then any others that must give the same scores."""
    sources = [texts[name] for name in (_OPTIONS, *scorer.language_from) if name in texts]
    shown = language_by_script(next((own for own in sources if any(map(str.strip, own))), ()))
    if shown != UNKNOWN or not scorer.has_language_rules(options, values):
        return [shown]
    # Beside blank references, the outputs may show a script, but do not choose their own rules.
    return possible_languages(sources[0])


def unsure_of_language(metric: str, candidates: Sequence[str], *, listens: bool) -> OptionError:
    stake = "the recogniser must be told" if listens else "the score depends on it"
    ways = "." if listens else ", or set lang=und for no language's rules."
    example = "en" if "en" in candidates else candidates[0]
    return OptionError(
        f"{metric} needs lang: the text is too short, mixed or unusual to show its language, and "
        f"{stake}. Candidates: {', '.join(candidates)}."
        + advice(
            f" Set lang, such as lang={example}, or give each item's language in a column "
            f"lang{ways}",
            on_page=" Choose the language in the lang drop-down.",
        )
    )


def score_alike(scorers: Sequence[Scorer], items: Iterable[Item], *, with_counts: bool) -> bool:
    """Whether every item, and all of them together, get the same scores from each scorer."""
    counts = set() if with_counts else {key.name for key in scorers[0].keys if key.count}

    def are_same(results: Iterable[Mapping[str, float]]) -> bool:
        first, *others = (_comparable(scores, counts) for scores in results)
        return all(other == first for other in others)

    parts: dict[Scorer, list[Measurements]] = {scorer: [] for scorer in scorers}
    left = iter(items)
    while chunk := list(islice(left, _ITEMS_AT_ONCE)):
        tables = {scorer: _table(scorer, chunk) for scorer in scorers}
        if len({tuple(table.ids) for table in tables.values()}) > 1:
            return False
        for at in range(len(tables[scorers[0]])):
            if not are_same(scorer.score_item(table.row(at)) for scorer, table in tables.items()):
                return False
        for scorer, table in tables.items():
            parts[scorer].append(table)
    if not any(parts[scorers[0]]):
        return True
    return are_same(scorer.score(concatenate(own).totals()) for scorer, own in parts.items())


def _table(scorer: Scorer, items: Sequence[Item]) -> Measurements:
    """Of the items that can be scored."""
    rows = [str(row) if isinstance(row, BadItem) else row for row in scorer.measure(items)]
    empty = Measurements(scorer.name, "", {}, {})
    return empty.with_rows([item["id"] for item in items], rows).scored()


def _comparable(scores: Mapping[str, float], left_out: set[str]) -> dict[str, float]:
    return {key: s for key, s in scores.items() if key not in left_out and not math.isnan(s)}
