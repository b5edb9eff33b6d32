"""Scoring an upload, which the command's own code reads."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from speechgauge.app.bundles import Bundle
from speechgauge.app.confinement import without_folder
from speechgauge.app.demo_models import check_items
from speechgauge.app.overview_boxes import box_of, with_boxes
from speechgauge.app.scoring import for_a_visitor, score, with_notes
from speechgauge.core.corpus import COLUMNS
from speechgauge.core.errors import InputError, messages_for, some, warn
from speechgauge.core.options import Options
from speechgauge.engine.columns import bind_columns
from speechgauge.metrics.registry import list_metrics
from speechgauge.runs.request import Request, as_metrics
from speechgauge.runs.run import Run
from speechgauge.runs.work import Work, work_of

_NEXT_STEP = "Mend the upload, or tick the box “Skip bad items” to score the rest."


def score_bundle(
    bundle: Bundle,
    settings: Mapping[str, Any],
    modules: Sequence[str],
    options: Options,
    model_items: int,
) -> Run:
    with for_a_visitor() as warned:
        work = _read(bundle, settings, modules, options)
        scorers, options = [task.scorer for task in work.tasks], work.tasks[0].options
        check_items(scorers, options, len(work.corpus), model_items)
        _warn_of_unread(work, bundle)
        run = score(scorers, work.corpus, options, _NEXT_STEP, bundle.folder)
    run.name = bundle.title
    return with_notes(run, [with_boxes(without_folder(text, bundle.folder)) for text in warned])


def _read(
    bundle: Bundle, settings: Mapping[str, Any], modules: Sequence[str], options: Options
) -> Work:
    # As a metric's name, the command takes a file of Python too.
    if not set(modules) <= set(list_metrics()):
        raise InputError("Choose the modules in the Modules drop-down.")
    if "keywords" in bundle.paths:
        options = {**options, "keywords": str(bundle.paths["keywords"][0])}
    request = Request(bundle.sources(settings), as_metrics(modules), options)
    bundle.upload.is_one_of_several = "system" in settings
    # Each flag that the readers advise has a box.
    with bundle.upload.being_read(), messages_for("caller"):
        works = work_of(request)
    if len(works) > 1:
        raise InputError(
            f"{bundle.title} holds several systems: {some([work.system for work in works])}. "
            "Name the one to score in the System box."
        )
    bundle.account_for_all()
    return works[0]


def _warn_of_unread(work: Work, bundle: Bundle) -> None:
    columns, scorers = work.corpus.columns, [task.scorer for task in work.tasks]
    absent = [name for name in COLUMNS if name not in columns]
    for header in (name for name in columns if name not in COLUMNS):
        if near := get_close_matches(header, absent, n=1, cutoff=0.75):
            warn(f"No module reads the header {header!r}. If it means {near[0]}, rename it so.")
    read = {column for scorer in scorers for column in bind_columns(scorer, columns).values()}
    read |= {name for scorer in scorers for name in scorer.own_options}
    for box in bundle.paths:
        if box in (*columns, "keywords") and box not in read:
            warn(f"None of these modules reads {box_of(box)}. To use it, choose one that does.")
