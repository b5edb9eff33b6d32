"""A run's keywords, whose file may hold a list for each item. That is paired with the corpus."""

from dataclasses import replace
from typing import Any

from speechgauge.core.corpus import Corpus, item_of
from speechgauge.core.errors import warn
from speechgauge.core.options import Options
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.columns.keyword_files import names_a_file, read_keyword_file
from speechgauge.inputs.pairing.joining import pair_columns
from speechgauge.inputs.sources import Sources


def with_keywords_read(
    options: Options, encoding: str | None
) -> tuple[dict[str, Any], Column | None]:
    """A file's list for all stays an option, and its lists for each item become a column."""
    if not names_a_file(options.get("keywords")):
        return dict(options), None
    found = read_keyword_file(options["keywords"], encoding)
    if isinstance(found, Column):
        return {**options, "keywords": None}, found
    return {**options, "keywords": found}, None


def with_keyword_column(corpus: Corpus, sources: Sources) -> Corpus:
    """The file may have more items than are scored, as one file serves a test set's parts."""
    if (keywords := sources.keywords) is None:
        return corpus
    if "keywords" in corpus.columns:
        warn(f"{keywords.label} takes the place of the table's keywords.")
    names = [*map(item_of, corpus.ids)] if sources.takes else corpus.ids
    distinct = list(dict.fromkeys(names))
    ids = None if corpus.counted_as else distinct
    items = Column("items", distinct, ids, "the items")
    if ids is None and len({f.stem for f in corpus.audio_files.values()}) == len(corpus):
        items = replace(items, ids=[file.stem for file in corpus.audio_files.values()])
    paired = pair_columns([items, keywords], in_order=sources.in_order).columns
    cells = dict(zip(paired["items"], paired["keywords"], strict=True))
    return corpus.with_columns({**corpus.columns, "keywords": [cells[i] for i in names]})
