"""Scoring for a visitor, who sees sentences and never the server's paths."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from speechgauge.app.confinement import confined_tasks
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
from speechgauge.runs.request import Request
from speechgauge.runs.run import Run
from speechgauge.runs.scoring import score_request

# Models are shared, so every page's requests wait in the one queue that has this name.
QUEUE = "scoring"

_LOG = logging.getLogger(__name__)


class Refused(InputError):
    """Bad items, as a list. A page with boxes can word a single one of the ``causes`` better."""

    causes: Sequence[str] = ()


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
) -> Run:
    """``next_step`` is what the page lets a visitor do about bad items.

    Visitors' transcripts stay off the disk, unless the app's owner says otherwise.
    """
    if not len(corpus):
        raise InputError("There are no items to score.")
    if len(corpus) > ITEMS:
        raise InputError(f"There are {len(corpus):,} items, over this demo's limit of {ITEMS:,}.")
    options = {"cache": False, **options, "per_item": True}
    for scorer in scorers:
        corpus = scorer.completed(corpus, options)
    try:
        [run] = score_request(Request(corpus, confined_tasks(scorers, corpus, options, folder)))
    except BadItemsError as error:
        refused = Refused(f"{about_bad_items(error, corpus)}\n{next_step}")
        refused.causes = [*error.problems.values()]
        raise refused from None
    run.errors = {metric: sentence(ModelError(cause)) for metric, cause in run.errors.items()}
    # Here, where they are worded for a visitor.
    run.remarks = list(run.remarks)
    return run


def with_notes(run: Run, texts: Sequence[str]) -> Run:
    run.remarks = [*map(Note, dict.fromkeys(texts)), *run.remarks]
    return run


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
