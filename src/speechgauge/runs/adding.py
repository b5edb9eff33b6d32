"""Adding metrics to a finished run, from the inputs that it stores."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from speechgauge.audio.cells import stretch_of
from speechgauge.core.corpus import Corpus, FileName
from speechgauge.core.errors import BadItem, InputError, OptionError, some
from speechgauge.core.options import COMMON_OPTIONS, Options
from speechgauge.core.scorer import Scorer
from speechgauge.core.signature import protocol_of
from speechgauge.engine.plan import Plan
from speechgauge.engine.result import Scored
from speechgauge.inputs.columns.cells import typed
from speechgauge.inputs.columns.stretches import require_times_used
from speechgauge.inputs.headers import meaning
from speechgauge.inputs.sources import Reading, is_path
from speechgauge.metrics.own import OwnMetric
from speechgauge.metrics.protocols import protocol_for
from speechgauge.runs.folder.identity import digest
from speechgauge.runs.folder.keeping import Conclusion, Keeper
from speechgauge.runs.folder.layout import (
    DESCRIPTION,
    WHOLE,
    Description,
    is_audio_cell,
    item_lines,
)
from speechgauge.runs.guarding import files_of_run, guard_error_report
from speechgauge.runs.request import Request, score_systems
from speechgauge.runs.run import Run, is_offered
from speechgauge.text.languages import UNKNOWN


def is_run_folder(data: Any) -> bool:
    return is_path(data) and Path(data, DESCRIPTION).expanduser().is_file()


def add_metrics(run: Run, request: Request) -> Conclusion:
    """The earlier run's options and way of reporting hold, unless the request has others."""
    if request.sharing or request.shard != WHOLE:
        raise OptionError("A metric is added to a run in one process, and not in shards.")
    earlier = run.description.reporting
    options = {name: value for name, value in vars(earlier).items() if name in COMMON_OPTIONS}
    options.update(_stored_options(run, request))
    if request.to.error_report:
        named = [*request.to.inputs, *run.description.read_from, *files_of_run(run)]
        guard_error_report(request.to.error_report, request.to.folder, named, run.corpus)
    request = replace(
        request,
        scorers=_missing_from(run, request.scorers, request.to.folder),
        options={**options, **request.options},
        by=request.by or earlier.by,
        resample_by=request.resample_by or earlier.resample_by,
        to=replace(request.to, details=True, error_report=None),
        keeper=partial(_Adder, run.in_memory()),
    )
    corpus = _corpus_again(run, request.scorers)
    reads_audio = any(i.name == "audio" for scorer in request.scorers for i in scorer.inputs)
    if reads_audio and "audio" not in run.description.scored_columns:
        require_times_used(corpus.columns, corpus.columns.get("audio", ()), f"{run.name}'s data")
    [(_, whole)] = score_systems({"": Reading(corpus)}, request)
    return whole


class _Adder(Keeper):
    """Keeps the earlier run's rows beside the new. Where both have a metric, the new one counts."""

    def __init__(self, earlier: Run, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._earlier = earlier

    def conclude(self, scored: Scored) -> Conclusion:
        if self._stored is None or not scored.metrics:
            return Conclusion(scored, scored.result(self._reporting))
        added = {*scored.errors, *(metric.name for metric in scored.metrics)}
        kept = [metric for name, metric in self._earlier.metrics.items() if name not in added]
        failed = {name: cause for name, cause in self._earlier.errors.items() if name not in added}
        whole = Scored(self._stored[1], [*kept, *scored.metrics], {**failed, **scored.errors})
        return self._concluded(whole, item_lines(kept))

    def _described(self, plan: Plan) -> tuple[Description, Corpus]:
        new, read = super()._described(plan)
        old, stored = self._earlier.description, self._earlier.contents.corpus
        _require_same_audio(stored, read, self._earlier.name)
        first_read = set(new.scored_columns) - set(old.scored_columns)
        corpus = stored.with_columns({**stored.columns, **{n: read.columns[n] for n in first_read}})
        added = {table.metric for table in new.tables.values()}
        kept = {name: table for name, table in old.tables.items() if table.metric not in added}
        scored_columns = sorted({*old.scored_columns, *new.scored_columns})
        description = replace(
            new,
            metrics=list(dict.fromkeys([*old.metrics, *new.metrics])),
            tables={**kept, **new.tables},
            scored_columns=scored_columns,
            inputs=digest(corpus, scored_columns),
            counted_as=old.counted_as,
            read_from=[*old.read_from, *(p for p in new.read_from if not is_run_folder(p))],
        )
        return description, corpus


def _as_given(settings: Options) -> Options:
    """Without a language that the user did not name, so that an added metric looks for itself."""
    is_named = settings["lang"] != UNKNOWN and not settings.get("lang_found")
    return settings if is_named else {**settings, "lang": None}


def _stored_options(run: Run, request: Request) -> dict[str, Any]:
    """Those that the run's metrics agree on. One that it has cannot be asked for differently."""
    tables = [
        (table.metric, {**_as_given(table.settings), "protocol": protocol_of(table.signature)})
        for table in run.contents.tables.values()
    ]
    covered = [scorer for scorer in request.scorers if protocol_for(scorer, request.options)]
    for scorer in (scorer for scorer in request.scorers if scorer.name in run.metrics):
        stored = next(settings for metric, settings in tables if metric == scorer.name)
        if issubclass(scorer, OwnMetric) != ("own" in stored):
            raise OptionError(f"{run.name} has another metric called {scorer.name}. Rename yours.")
        read = {*scorer.own_options, *["protocol"] * (scorer in covered)}
        for name in request.options.keys() & read:
            if str(request.options[name]) != str(stored.get(name)):
                raise OptionError(
                    f"{run.name} has {scorer.name} with {name}={stored.get(name)!s:.200}. Leave "
                    "that metric out, or score the data again."
                )
    found = {}
    wanted = {"lang", "protocol", *(name for s in request.scorers for name in s.own_options)}
    # What was scored outside the protocol that is asked for must not displace its options.
    preset = {name for scorer in covered for name in scorer.own_options}
    for name in wanted - request.options.keys() - ({"lang"} & run.corpus.columns.keys()):
        values = [
            own[name]
            for _, own in tables
            if _is_set(name, own.get(name))
            and (name not in preset or own["protocol"] == request.options["protocol"])
        ]
        if values and all(value == values[0] for value in values):
            if str(values[0]).startswith("function:"):
                raise OptionError(f"{run.name} was scored with {name}={values[0]}. Give {name}.")
            if is_offered(name, values[0]):
                found[name] = values[0]
            else:
                request.say(
                    f"{run.name} was scored with {name}={values[0]}, which this release does not "
                    f"have. What is added has the default {name}."
                )
    return found


def _is_set(option: str, value: Any) -> bool:
    # A run stores ignore_case as false where it was unset, which a folding normaliser would refuse.
    return value is not None and (option, value) != ("ignore_case", False)


def _missing_from(
    run: Run, scorers: Sequence[type[Scorer]], output: Path | None
) -> list[type[Scorer]]:
    """The metrics still to score. The user's own are scored again, as they may have changed."""
    if run.description.shard != WHOLE:
        raise InputError(f"{run.name} is one shard of a run. Merge the shards first.")
    missing = [s for s in scorers if s.name not in run.metrics or issubclass(s, OwnMetric)]
    if not missing and output and run.folder and output.resolve() == run.folder.resolve():
        # The same command may have been stopped at its very end. It finds its rows there.
        missing = list(scorers)
    if not missing:
        raise OptionError(
            f"Name a metric to add to {run.name}, which has {', '.join(run.metrics)}."
        )
    return missing


def _corpus_again(run: Run, scorers: Sequence[type[Scorer]]) -> Corpus:
    stored = run.contents.corpus
    columns = {name: [*map(_given, cells)] for name, cells in stored.columns.items()}
    wanted = {name for s in scorers for i in s.inputs for name in (i.name, *i.fallbacks)}
    # A sheet's numbers are stored as text until a metric reads them.
    for name in wanted & columns.keys() - set(run.description.scored_columns):
        if not meaning(name):
            columns[name] = typed(columns[name])
    return stored.with_columns(columns)


def _given(cell: Any) -> Any:
    if not is_audio_cell(cell):
        return cell
    if "start" in cell:
        return stretch_of(
            FileName(cell["path"]), cell["start"], cell.get("end"), cell.get("channel")
        )
    if "path" in cell:
        return FileName(cell["path"])
    if (audio := getattr(cell, "audio", None)) is not None:
        return audio
    return BadItem(cell.get("problem", "was no file, so the run does not hold it: give the data"))


def _require_same_audio(old: Corpus, new: Corpus, run: str) -> None:
    changed = [
        old.name(item)
        for name, cells in old.columns.items()
        for item, before, now in zip(old.ids, cells, new.columns[name], strict=True)
        if is_audio_cell(before) and is_audio_cell(now)
        if len({before.get("sha256"), now.get("sha256")} - {None}) > 1
    ]
    if changed:
        raise InputError(f"The audio of {some(changed)} has changed since {run} was scored.")
