"""The page that scores a whole manifest with several modules."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gradio as gr

from speechgauge.app import limits
from speechgauge.app.bundles import gather, read_bundle
from speechgauge.app.confinement import without_folder
from speechgauge.app.demo_models import check_items, models_note
from speechgauge.app.downloads import write_downloads
from speechgauge.app.examples import Examples, example_archive, example_manifest
from speechgauge.app.form import AUTO, Choices
from speechgauge.app.scoring import for_a_visitor, score, sentence, with_notes
from speechgauge.app.snippets import code_box, command_snippet
from speechgauge.app.uploads import only_uploads
from speechgauge.app.views import error_html, hint_html, run_html
from speechgauge.app.wiring import connect, draw_examples
from speechgauge.core.corpus import COLUMNS, Corpus
from speechgauge.core.errors import InputError, counted
from speechgauge.core.options import Options
from speechgauge.core.scorer import Scorer
from speechgauge.engine.default_metrics import is_installed, suited
from speechgauge.engine.several_speakers import require_tags_unscored
from speechgauge.runs.run import Run

_INTRODUCTION = f"""\
# speechgauge
Score a whole test set. Upload a manifest (TSV, CSV or JSON Lines), with its audio beside it or
all in one zip. It has one row an item, and columns among `id`, `{"`, `".join(COLUMNS)}`.
The limits are {limits.UPLOAD_BYTES >> 20} MB a file and {limits.ITEMS:,} items"""
_NEXT_STEP = "Mend the upload, or tick the box “Skip bad items” to score the rest."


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
        with gr.Accordion("The models", open=False):
            gr.Markdown(models)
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
                boxes = {"files": only_uploads(files), "modules": metrics, "skip": skip}
                boxes.update(self._choices.components)
                draw_examples(boxes, self._examples(), incidental=["modules", "lang"])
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
            "Chinese text": {"files": [str(example_manifest())], "lang": AUTO},
            "English speech": {
                "files": [str(example_archive(self._clips))],
                "modules": ["cer_consistency", "audio_faults", "duration_ratio"],
                "lang": "en",
            },
        }

    def _answer(self, files: Any, names: Any, skip: bool, *choices: Any) -> tuple[str, Any, Any]:
        with tempfile.TemporaryDirectory(prefix="speechgauge-upload-") as temporary:
            folder = Path(temporary).resolve()
            try:
                options = self._choices.options(choices)
                options.update(confidence=True, on_error="skip" if skip else "raise")
                run, title, command = self._score(files or [], names or [], options, folder)
            except Exception as error:  # noqa: BLE001
                hidden = gr.update(value=None, visible=False)
                return error_html(without_folder(sentence(error), folder)), hidden, {**hidden}
        # In Gradio's own folder, from which old files are deleted.
        kept = Path(self._downloads.GRADIO_CACHE)
        kept.mkdir(parents=True, exist_ok=True)
        written = write_downloads(run, Path(tempfile.mkdtemp(dir=kept)), folder)
        return (
            run_html(run, title=title),
            gr.update(value=list(map(str, written)), visible=bool(run.metrics)),
            gr.update(value=command, visible=True),
        )

    def _score(
        self, files: Sequence[str], names: Sequence[str], options: Options, folder: Path
    ) -> tuple[Run, str, str]:
        if not files:
            raise InputError("Upload a manifest or a zip first, or pick an example.")
        with for_a_visitor() as warned:
            manifest = gather(list(map(Path, files)), folder)
            corpus = read_bundle(manifest, folder)
            scorers = [self._scorers[name] for name in dict.fromkeys(names)] or self._suited(corpus)
            require_tags_unscored(corpus, scorers)
            check_items(scorers, options, len(corpus), self._model_items)
            run = score(scorers, corpus, options, _NEXT_STEP, folder)
        run = with_notes(run, [without_folder(text, folder) for text in warned])
        command = command_snippet(manifest.relative_to(folder), scorers, options)
        return run, _title(run, manifest.name), command

    def _suited(self, corpus: Corpus) -> list[type[Scorer]]:
        fitting = suited(list(self._scorers.values()), corpus, "run")
        if scorers := [*filter(is_installed, fitting)]:
            return scorers
        columns = ", ".join(corpus.columns)
        raise InputError(
            f"No module follows from the columns {columns}. Choose some in the Modules drop-down, "
            f"or rename the headers to those that modules read: {', '.join(COLUMNS)}."
        )


def _title(run: Run, manifest: str) -> str:
    """An item counts as skipped if any module skipped it."""
    items, skipped = len(run), len(run.skipped)
    scored = items - skipped if run.metrics else 0
    title = f"{counted(items, 'item')} in {manifest}: {scored:,} scored, {skipped:,} skipped"
    is_partial = any(len(causes) < len(run.metrics) for causes in run.skipped.values())
    return f"{title} by one module or more" if is_partial else title
