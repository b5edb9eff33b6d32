"""Scoring for a visitor, who sees sentences and never the server's paths."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from speechgauge.app.confinement import confined_job
from speechgauge.app.limits import ITEMS
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import BadItemsError, InputError, ModelError, counted, list_problems
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Scorer
from speechgauge.runner.job import Job, ReadColumns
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
    title: str = ""


def score(
    scorers: Sequence[type[Scorer]], corpus: Corpus, options: Options, folder: Path | None = None
) -> Outcome:
    """Cells may name the files under ``folder``, and no others."""
    if not len(corpus):
        raise InputError("There are no items to score.")
    if len(corpus) > ITEMS:
        raise InputError(f"There are {len(corpus):,} items, over this demo's limit of {ITEMS:,}.")
    # Visitors' transcripts stay off the disk, unless the app's owner says otherwise.
    options = {"cache": False, **options, "per_item": True}
    read: ReadColumns = {}
    jobs = [confined_job(scorer, corpus, options, read, folder) for scorer in scorers]
    positions = range(len(corpus))
    check_all(jobs, positions)
    failures: dict[Job, ModelError] = {}
    outcome = Outcome(corpus.ids)
    for job, table in measure_all(jobs, positions, failures=failures).items():
        summary = summarise(job.scorer, table, job.scorer.options)
        outcome.scorers.append(type(job.scorer))
        outcome.scores.update(summary.scores)
        outcome.notes += summary.notes
    for job, error in failures.items():
        outcome.errors[job.scorer.name] = f"{job.scorer.name} was not scored. {sentence(error)}"
    return outcome


def sentence(error: Exception) -> str:
    """What to tell a visitor. What is not about their input goes to the log instead."""
    if isinstance(error, BadItemsError):
        # Without the library's advice, which names an option that a visitor cannot type.
        items = counted(len(error.problems), "item")
        return f"{error.metric} cannot score {items}:\n{list_problems(error.problems)}"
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
