"""One module's demo, made from what its scorer declares."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gradio as gr

from speechgauge.app.choices import Choices
from speechgauge.app.confinement import without_folder
from speechgauge.app.demo_models import UploadName, check_items, models_note
from speechgauge.app.examples import examples_for
from speechgauge.app.fields import Column
from speechgauge.app.form import MEND, Form
from speechgauge.app.limits import ITEMS
from speechgauge.app.logs import log_snippet, segmentation_files
from speechgauge.app.scoring import Refused, for_a_visitor, score, sentence, with_notes
from speechgauge.app.snippets import code_box, python_snippet
from speechgauge.app.uploads import only_uploads
from speechgauge.app.views import error_html, hint_html, run_html, timelines_html
from speechgauge.app.wiring import connect, draw_examples
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError
from speechgauge.core.options import Options
from speechgauge.core.scorer import Scorer
from speechgauge.runs.run import Run


class ModulePage:
    """``options`` are the owner's. ``org`` is where the code that is shown loads the module.

    ``model_items`` is how many items a model scores for one request.
    """

    def __init__(
        self,
        scorer: type[Scorer],
        options: Options,
        clips: Path,
        org: str | None = None,
        model_items: int = ITEMS,
    ) -> None:
        self._scorer, self._options, self._clips, self._org = scorer, options, clips, org
        self._form, self._model_items = Form(scorer), model_items
        self._takes_talks = "segmentation" in scorer.own_options and "segmentation" not in options

    def draw(self) -> None:
        name = self._scorer.name
        models = models_note([self._scorer], self._options)
        gr.Markdown(f"# {name}\n{self._scorer.summary}\n\n{models}")
        with gr.Row():
            with gr.Column():
                boxes = {field.name: field.component() for field in self._form.fields}
                optional = [field.name for field in self._form.fields if not field.required]
                talks = {"segmentation": _segmentation_box()} if self._takes_talks else {}
                self._choices = Choices([self._scorer], self._options)
                button = gr.Button("Score", variant="primary")
                boxes.update(self._choices.components, **talks)
                examples = examples_for(self._scorer, self._clips)
                draw_examples(boxes, examples, incidental=[*optional, *talks, "lang"])
            with gr.Column():
                hint = hint_html("Give your own input or pick an example, then press Score.")
                result = gr.HTML(hint, elem_classes="result")
                code = code_box("The same in Python", "python")
        pictures = gr.HTML(elem_classes="pictures")
        connect(button, self._answer, [*boxes.values()], [result, pictures, code], name)

    def _answer(self, *values: Any) -> tuple[str, str, Any]:
        """The values of the form, then the choices, then any files of a segmentation."""
        fields = len(self._form.fields)
        choices = fields + len(self._choices.components)
        uploads = [Path(file) for files in values[choices:] for file in files or ()]
        try:
            result, pictures, code = self._respond(values[:fields], values[fields:choices], uploads)
        except Exception as error:  # noqa: BLE001
            result, pictures, code = error_html(_unplaced(sentence(error), uploads)), "", ""
        return result, pictures, gr.update(value=code, visible=bool(code))

    def _respond(
        self, fields: Sequence[Any], choices: Sequence[Any], uploads: Sequence[Path]
    ) -> tuple[str, str, str]:
        with for_a_visitor() as warned:
            options = self._choices.options(choices)
            given = self._form.read(fields, options)
            cells = {name: column.cells for name, column in given.items()}
            corpus = Corpus(cells, counted_as=self._form.counted_as)
            options["confidence"] = len(corpus) > 1
            check_items([self._scorer], options, len(corpus), self._model_items)
            files = segmentation_files(uploads) if uploads else {}
            run = self._score(corpus, options | {name: str(file) for name, file in files.items()})
        run = with_notes(run, [_unplaced(text, uploads) for text in warned])
        shown = run_html(run, cautions=self._form.about_silence(given))
        if not run.metrics:
            return shown, "", ""
        names = {name: UploadName(file.name) for name, file in files.items()}
        code = self._code(given, options | names)
        return shown, timelines_html(run) if "traces" in cells else "", code

    def _score(self, corpus: Corpus, options: Options) -> Run:
        try:
            return score([self._scorer], corpus, options, MEND)
        except Refused as refused:
            if len(corpus) == len(refused.causes) == 1:
                raise InputError(self._form.about(refused.causes[0])) from None
            raise

    def _code(self, given: Mapping[str, Column], options: Options) -> str:
        if (log := given.get("traces")) and log.file and not log.code:
            references = given["references"].cells if "references" in given else None
            return log_snippet(self._scorer, log.file, references, options)
        columns = {name: column.code for name, column in given.items()}
        return python_snippet(self._scorer, self._org, options, columns)


def _unplaced(message: str, uploads: Sequence[Path]) -> str:
    for upload in uploads:
        message = without_folder(message, upload.parent)
    return message


def _segmentation_box() -> Any:
    label = "segmentation: YAML and references (optional)"
    return only_uploads(gr.File([], label=label, file_count="multiple", height=170))
