"""The page that scores a whole test set with several modules."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gradio as gr

from speechgauge.app import limits
from speechgauge.app.bundles import Bundle
from speechgauge.app.choices import AUTO, Choices
from speechgauge.app.confinement import without_folder
from speechgauge.app.demo_models import models_note
from speechgauge.app.downloads import write_downloads, write_report
from speechgauge.app.examples import Examples, example_archive, example_manifest
from speechgauge.app.overview_boxes import (
    FILES,
    STYLE,
    draw_files,
    draw_settings,
    read_settings,
    with_boxes,
    with_directions,
)
from speechgauge.app.overview_scoring import score_bundle
from speechgauge.app.scoring import sentence
from speechgauge.app.snippets import code_box, command_snippet
from speechgauge.app.views import error_html, hint_html, run_html
from speechgauge.app.wiring import connect, draw_examples
from speechgauge.app.worst_items import with_clips_to_play, worst_html
from speechgauge.core.corpus import COLUMNS
from speechgauge.core.errors import InputError, counted
from speechgauge.core.options import Options
from speechgauge.core.scorer import Scorer
from speechgauge.runs.run import Run

_INTRODUCTION = f"""\
# speechgauge
Score a whole test set, and see its worst items. Upload a manifest with its clips, or give each
file in its own box, such as `hyp.txt` in Predictions and `ref.txt` in References. A folder goes in
as its files, or as a zip.
The limits are {limits.UPLOAD_BYTES >> 20} MB a file and {limits.ITEMS:,} items"""
_ABOUT_FILES = f"""\
A **manifest** is a table with one row an item: TSV, CSV, Excel, JSON Lines, NeMo's, or `meta.lst`.
Its columns are among `id`, `{"`, `".join(COLUMNS)}`. The clips that it names, prompts too, go in
the same box, where they are found by their names. Outputs that it does not name go in Audio.

**Predictions** and **References** take lines of text, tables, subtitles, TRN, STM, CTM, SegLST or
RTTM. Several files in References are alternatives, unless they are named as the outputs are.
Elsewhere, several files are a folder, with a file for each item."""


class OverviewPage:
    def __init__(
        self, scorers: Sequence[type[Scorer]], options: Options, clips: Path, model_items: int
    ) -> None:
        self._scorers = {scorer.name: scorer for scorer in scorers}
        self._options, self._clips, self._model_items = options, clips, model_items

    def draw(self) -> None:
        fewer = ""
        if self._model_items < limits.ITEMS:
            fewer = f", or {self._model_items:,} for a module with a model"
        models = models_note([*self._scorers.values()], self._options)
        gr.Markdown(f"{_INTRODUCTION}{fewer}.")
        with gr.Accordion("The files and the models", open=False):
            gr.Markdown(f"{_ABOUT_FILES}\n\n{models}")
        with gr.Row():
            with gr.Column():
                files = draw_files()
                settings = draw_settings()
                metrics = gr.Dropdown(
                    list(self._scorers),
                    value=[],
                    multiselect=True,
                    label="Modules (with none chosen, the columns decide)",
                )
                self._choices = Choices(self._scorers.values(), self._options)
                skip = gr.Checkbox(self._options.get("on_error") == "skip", label="Skip bad items")
                button = gr.Button("Score", variant="primary")
                boxes = {"manifest": files["manifest"], "modules": metrics, "skip": skip}
                boxes |= {**self._choices.components, **files, **settings}
                self._boxes = list(boxes)
                others = [box for name, box in files.items() if name != "manifest"]
                incidental = ["manifest", "modules", "lang"]
                draw_examples(boxes, self._examples(), incidental=incidental, alternatives=others)
                gr.HTML(STYLE, padding=False)
            with gr.Column():
                hint = hint_html("Upload a test set or pick an example, then press Score.")
                result = gr.HTML(hint, elem_classes="result")
                self._downloads = gr.File(
                    label="Results", file_count="multiple", interactive=False, visible=False
                )
                code = code_box("The same as a command", None)
        connect(
            button, self._answer, [*boxes.values()], [result, self._downloads, code], "overview"
        )

    def _examples(self) -> Examples:
        return {
            "Chinese text": {"manifest": [str(example_manifest())], "lang": AUTO},
            "English speech": {
                "manifest": [str(example_archive(self._clips))],
                "modules": ["cer_consistency", "audio_faults", "duration_ratio"],
                "lang": "en",
            },
        }

    def _answer(self, *values: Any) -> tuple[str, Any, Any]:
        with tempfile.TemporaryDirectory(prefix="speechgauge-upload-") as temporary:
            folder = Path(temporary).resolve()
            try:
                return self._scored(dict(zip(self._boxes, values, strict=True)), folder)
            except Exception as error:  # noqa: BLE001
                message = with_directions(with_boxes(without_folder(sentence(error), folder)))
                hidden = gr.update(value=None, visible=False)
                return error_html(message), hidden, {**hidden}

    def _scored(self, values: Mapping[str, Any], folder: Path) -> tuple[str, Any, Any]:
        if not any(values[box] for box in FILES):
            raise InputError("Nothing is uploaded yet. Upload a test set, or pick an example.")
        options = self._choices.options([values[name] for name in self._choices.components])
        options.update(confidence=True, on_error="skip" if values["skip"] else "raise")
        settings, flags = read_settings(values)
        bundle = Bundle({box: [*map(Path, values[box] or ())] for box in FILES}, folder)
        modules = values["modules"] or []
        try:
            run = score_bundle(bundle, settings, modules, options, self._model_items)
        except InputError as error:
            raise InputError(f"{error}{bundle.on_unread_in_archive()}") from None
        shown = run_html(run, title=_title(run, bundle.title))
        scorers = [self._scorers[name] for name in (*run.metrics, *run.errors)]
        command = command_snippet([*bundle.words, *flags], scorers, options)
        written = []
        if run.metrics:
            # In Gradio's own folder, from which old files are deleted.
            Path(self._downloads.GRADIO_CACHE).mkdir(parents=True, exist_ok=True)
            kept = Path(tempfile.mkdtemp(dir=self._downloads.GRADIO_CACHE))
            heard, rows = with_clips_to_play(run, folder), bundle.upload.rows
            written = [*write_downloads(run, kept, folder, rows), write_report(heard, kept, folder)]
            shown += worst_html(heard, rows, folder)
        return (
            shown,
            gr.update(value=list(map(str, written)), visible=bool(written)),
            gr.update(value="\n".join([*bundle.comments, command]), visible=True),
        )


def _title(run: Run, manifest: str) -> str:
    """An item counts as skipped if any module skipped it."""
    items, skipped = len(run), len(run.skipped)
    scored = items - skipped if run.metrics else 0
    title = f"{counted(items, 'item')} in {manifest}: {scored:,} scored, {skipped:,} skipped"
    is_partial = any(len(causes) < len(run.metrics) for causes in run.skipped.values())
    return f"{title} by one module or more" if is_partial else title
