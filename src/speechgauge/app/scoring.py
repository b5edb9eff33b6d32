"""Scoring for a visitor, who sees sentences and never the server's paths."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from speechgauge.app.confinement import confined_job
from speechgauge.app.limits import ITEMS
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import BadItemsError, InputError, ModelError, without_advice
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Scorer
from speechgauge.runner.measuring import check_all, measure_all
from speechgauge.runner.summary import summarise

# Models are shared, so every page's requests wait in the one queue that has this name.
QUEUE = "scoring"

_LOG = logging.getLogger(__name__)


@dataclass
class Outcome:
    """``scores`` is what ``compute`` returns with ``per_item``, for the ``scorers`` that ran."""

    ids: Sequence[str]
    scorers: list[type[Scorer]] = field(default_factory=list)
    scores: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)
    languages: dict[str, Any] = field(default_factory=dict)
    title: str = ""


def score(scorer: type[Scorer], corpus: Corpus, options: Options) -> Outcome:
    """One module, on cells that name no file."""
    check_size(corpus)
    job, positions = confined_job(scorer, corpus, visitors_options(options), {}), range(len(corpus))
    check_all([job], positions)
    try:
        table = measure_all([job], positions)[job]
    except ModelError as error:
        return Outcome(corpus.ids, errors={scorer.name: not_scored(scorer.name, error)})
    summary = summarise(job.scorer, table, job.scorer.options)
    return Outcome(corpus.ids, [scorer], summary.scores, summary.notes)


def check_size(corpus: Corpus) -> None:
    if not len(corpus):
        raise InputError("There are no items to score.")
    if len(corpus) > ITEMS:
        raise InputError(f"There are {len(corpus):,} items, over this demo's limit of {ITEMS:,}.")


def visitors_options(options: Options) -> Options:
    """Visitors' transcripts stay off the disk, unless the app's owner says otherwise."""
    return {"cache": False, **options, "per_item": True}


def not_scored(metric: str, error: ModelError) -> str:
    return f"{metric} was not scored. {sentence(error)}"


def sentence(error: Exception) -> str:
    """What to tell a visitor. What is not about their input goes to the log instead."""
    if isinstance(error, BadItemsError):
        return str(without_advice(error))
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
