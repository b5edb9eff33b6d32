"""The page that scores a whole manifest with several modules."""

import os
import re
import tempfile
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from speechgauge.app import limits
from speechgauge.app.bundles import gather, read_bundle
from speechgauge.app.choices import AUTO, Choices
from speechgauge.app.confinement import confined_job, without_text
from speechgauge.app.downloads import write_downloads
from speechgauge.app.examples import example_archive, example_manifest
from speechgauge.app.scoring import (
    QUEUE,
    Outcome,
    check_size,
    not_scored,
    sentence,
    visitors_options,
)
from speechgauge.app.snippets import code_box, command_snippet
from speechgauge.app.uploads import only_uploads
from speechgauge.app.views import error_html, hint_html, outcome_html
from speechgauge.core.corpus import COLUMNS, Corpus
from speechgauge.core.errors import InputError, ModelError, SpeechgaugeWarning, counted
from speechgauge.core.options.spec import Options
from speechgauge.core.options.table import with_defaults
from speechgauge.core.scorer import Scorer
from speechgauge.io.run_shard import WHOLE
from speechgauge.runner.plan import Plan
from speechgauge.runner.scoring import measure, reporting_of

# The metrics that suit a corpus, and others that would also fit.
Chooser = Callable[[Corpus], tuple[list[str], list[str]]]

_INTRODUCTION = f"""\
# speechgauge
Score a whole test set. Upload a manifest (TSV, CSV or JSON Lines), with its audio beside it or
all in one zip. It has one row an item, and columns among `id`, `{"`, `".join(COLUMNS)}`.
The limits are {limits.UPLOAD_BYTES >> 20} MB a file and {limits.ITEMS:,} items.
"""


class OverviewPage:
    def __init__(
        self, scorers: Sequence[type[Scorer]], options: Options, clips: Path, choose: Chooser
    ) -> None:
        self._scorers = {scorer.name: scorer for scorer in scorers}
        self._options, self._clips, self._choose = options, clips, choose

    def draw(self) -> None:
        gr.Markdown(_INTRODUCTION)
        with gr.Row():
            with gr.Column():
                files = gr.File(label="Manifest, audio or zip", file_count="multiple", height=190)
                metrics = gr.Dropdown(
                    list(self._scorers),
                    value=[],
                    multiselect=True,
                    label="Modules (with none chosen, the columns decide)",
                )
                self._choices = Choices(self._scorers.values(), self._options)
                skip = gr.Checkbox(self._options.get("on_error") == "skip", label="Skip bad items")
                button = gr.Button("Score", variant="primary")
                self._draw_examples([only_uploads(files), metrics])
            with gr.Column():
                hint = hint_html("Upload a test set or pick an example, then press Score.")
                result = gr.HTML(hint, elem_classes="result")
                self._downloads = gr.File(
                    label="Results", file_count="multiple", interactive=False, visible=False
                )
                code = code_box("The same as a command", None)
        button.click(
            self._answer,
            [files, metrics, skip, *self._choices.components.values()],
            [result, self._downloads, code],
            api_name="overview",
            concurrency_id=QUEUE,
            show_progress_on=result,
        )

    def _draw_examples(self, boxes: list[Any]) -> None:
        gr.Examples(
            [
                [[str(example_manifest())], ["cjk_bleu", "cjk_chrf", "error_rate"], AUTO],
                [[str(example_archive(self._clips))], ["cer_consistency", "duration_ratio"], "en"],
            ],
            [*boxes, self._choices.components["lang"]],
            example_labels=["Chinese text", "English speech"],
            cache_examples=False,
            api_name="overview_example",
        )

    def _answer(self, files: Any, names: Any, skip: bool, *choices: Any) -> tuple[str, Any, Any]:
        with tempfile.TemporaryDirectory(prefix="speechgauge-upload-") as temporary:
            folder = Path(temporary).resolve()
            try:
                options = self._choices.options(choices)
                options.update(confidence=True, on_error="skip" if skip else "raise")
                outcome, command = self._score(files or [], names or [], options, folder)
            except Exception as error:  # noqa: BLE001
                hidden = gr.update(value=None, visible=False)
                return error_html(_for_visitor(sentence(error), folder)), hidden, {**hidden}
        # In Gradio's own folder, from which old files are deleted.
        kept = Path(self._downloads.GRADIO_CACHE)
        kept.mkdir(parents=True, exist_ok=True)
        written = write_downloads(outcome, Path(tempfile.mkdtemp(dir=kept)))
        return (
            outcome_html(outcome, details=False),
            gr.update(value=list(map(str, written)), visible=bool(outcome.scorers)),
            gr.update(value=command, visible=True),
        )

    def _score(
        self, files: Sequence[str], names: Sequence[str], options: Options, folder: Path
    ) -> tuple[Outcome, str]:
        if not files:
            raise InputError("Upload a manifest or a zip first, or pick an example.")
        # Requests are scored one at a time, so these warnings are this visitor's.
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", SpeechgaugeWarning)
            manifest = gather(list(map(Path, files)), folder)
            corpus = read_bundle(manifest, folder, options.get("lang"))
            names = names or self._suited(corpus)
            scorers = [self._scorers[name] for name in dict.fromkeys(names)]
            check_size(corpus)
            own = with_defaults(visitors_options(options))
            make_job = partial(confined_job, folder=folder)
            plan = Plan(corpus, [scorer.name for scorer in scorers], own, make_job)
        outcome = _outcome(plan, scorers, own)
        read = [str(w.message) for w in caught if issubclass(w.category, SpeechgaugeWarning)]
        outcome.notes = [_for_visitor(note, folder) for note in dict.fromkeys(read + outcome.notes)]
        for scores in (outcome.scores, *(each["scores"] for each in outcome.languages.values())):
            texts = {key: value for key, value in scores.items() if isinstance(value, str)}
            scores.update({key: _for_visitor(text, folder) for key, text in texts.items()})
        outcome.title = f"{counted(len(corpus), 'item')} in {manifest.name}"
        return outcome, command_snippet(manifest.relative_to(folder), scorers, options)

    def _suited(self, corpus: Corpus) -> list[str]:
        columns = {name: list(map(without_text, cells)) for name, cells in corpus.columns.items()}
        try:
            return self._choose(Corpus(columns))[0]
        except InputError:
            raise InputError(
                f"No module follows from the columns {', '.join(columns)}. Choose the ones to run."
            ) from None


def _outcome(plan: Plan, scorers: Sequence[type[Scorer]], options: Options) -> Outcome:
    plan.check(WHOLE)
    result = measure(plan, WHOLE, {}, None, lambda done: None).result(reporting_of(options))
    return Outcome(
        plan.corpus.ids,
        [scorer for scorer in scorers if scorer.name not in plan.errors],
        result["scores"],
        result["notes"],
        {name: not_scored(name, ModelError(cause)) for name, cause in plan.errors.items()},
        result.get("languages", {}),
    )


def _for_visitor(message: str, folder: Path) -> str:
    """Without the server's folder, or advice that only the command's user can follow."""
    message = re.sub(r" \(--column [^)]*\)| [A-Z][a-z ,]* --column [^.]*\.", "", message)
    message = message.replace("give --lang", "choose lang")
    return message.replace(f"{folder}{os.sep}", "").replace(str(folder), "the upload")
