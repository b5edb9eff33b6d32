"""Scoring for a visitor, who sees sentences and never the server's paths."""

import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from speechgauge.app.confinement import confined_tasks, without_folder
from speechgauge.app.limits import ITEMS
from speechgauge.app.messages import about_bad_items
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import (
    BadItemsError,
    InputError,
    ModelError,
    SpeechgaugeWarning,
    messages_for,
)
from speechgauge.core.options import Options
from speechgauge.core.scorer import Note, Scorer
from speechgauge.engine.measuring import score_corpus
from speechgauge.engine.plan import with_language_codes
from speechgauge.engine.result import Group, Result, Scored
from speechgauge.engine.summary import Reporting, Summary

# Models are shared, so every page's requests wait in the one queue that has this name.
QUEUE = "scoring"

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """``names`` are what a person calls the items. The result has each item's scores.

    ``about`` has each item's file, language and cause of skipping.
    """

    names: Sequence[str]
    result: Result = field(default_factory=lambda: Result(Group(0, []), {}, {}, [], {}))
    about: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def summaries(self) -> Sequence[Summary]:
        return self.result.overall.summaries

    def with_notes(self, texts: Sequence[str]) -> "Outcome":
        notes = [*map(Note, dict.fromkeys(texts)), *self.result.notes]
        return replace(self, result=replace(self.result, notes=notes))


@contextmanager
def for_a_visitor() -> Iterator[list[str]]:
    """Messages name no flags. When the block ends, the list has its warnings.

    Requests are scored one at a time, so those are this visitor's.
    """
    texts: list[str] = []
    with warnings.catch_warnings(record=True) as caught, messages_for("visitor"):
        warnings.simplefilter("always", SpeechgaugeWarning)
        yield texts
    texts += (str(own.message) for own in caught if issubclass(own.category, SpeechgaugeWarning))


def score(
    scorers: Sequence[type[Scorer]],
    corpus: Corpus,
    options: Options,
    next_step: str,
    folder: Path | None = None,
) -> Outcome:
    """``next_step`` is what the page lets a visitor do about bad items.

    Visitors' transcripts stay off the disk, unless the app's owner says otherwise.
    """
    if not len(corpus):
        raise InputError("There are no items to score.")
    if len(corpus) > ITEMS:
        raise InputError(f"There are {len(corpus):,} items, over this demo's limit of {ITEMS:,}.")
    options = {"cache": False, **options, "per_item": True}
    corpus = with_language_codes(corpus, options.get("lang"))
    try:
        scored = score_corpus(corpus, confined_tasks(scorers, corpus, options, folder))
    except BadItemsError as error:
        raise InputError(f"{about_bad_items(error, corpus)}\n{next_step}") from None
    errors = {
        metric: f"{metric} was not scored. {sentence(ModelError(cause))}"
        for metric, cause in scored.errors.items()
    }
    result = replace(scored, errors=errors).result(Reporting.of(options))
    return Outcome([*map(corpus.name, corpus.ids)], result, _about(scored, folder))


def _about(scored: Scored, folder: Path | None) -> dict[str, list[str]]:
    corpus = scored.corpus
    tables = [table for table in scored.tables.values() if table.settings["lang"]]
    languages = {item: table.settings["lang"] for table in tables for item in table.ids}
    languages.update(zip(corpus.ids, corpus.columns.get("lang", ()), strict=False))
    files = {i: without_folder(file.as_posix(), folder) for i, file in corpus.audio_files.items()}
    causes: dict[str, list[str]] = {}
    for metric in scored.metrics:
        for item, cause in metric.skipped.items():
            causes.setdefault(item, []).append(f"{metric.name}: {cause}")
    columns = {
        "file": files,
        "lang": languages,
        "skipped": {i: "; ".join(c) for i, c in causes.items()},
    }
    return {name: [own.get(item, "") for item in corpus.ids] for name, own in columns.items()}


def sentence(error: Exception) -> str:
    """What to tell a visitor. What is not about their input goes to the log instead."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, ModelError):
        _LOG.error("%s", error)
        return (
            "Its model could not be loaded or run here. Whoever started this app can see why in "
            "its log, and can choose another model."
        )
    _LOG.error("A request failed.", exc_info=error)
    return "This could not be scored because of a fault in the app. Its log has the details."
