"""One module's demo, made from what its scorer declares."""

from pathlib import Path
from typing import Any

import gradio as gr

from speechgauge.app.choices import AUTO, Choices
from speechgauge.app.examples import examples_for
from speechgauge.app.fields import Form
from speechgauge.app.scoring import QUEUE, score, sentence
from speechgauge.app.snippets import code_box, python_snippet
from speechgauge.app.views import error_html, hint_html, outcome_html, timelines_html
from speechgauge.core.corpus import Corpus
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Scorer


class ModulePage:
    """``options`` are the owner's. ``org`` is where the code that is shown loads the module."""

    def __init__(
        self, scorer: type[Scorer], options: Options, clips: Path, org: str | None = None
    ) -> None:
        self._scorer, self._options, self._clips, self._org = scorer, options, clips, org
        self._form = Form(scorer)

    def draw(self) -> None:
        name = self._scorer.name
        gr.Markdown(f"# {name}\n{self._scorer.summary}")
        with gr.Row():
            with gr.Column():
                boxes = {field.name: field.component() for field in self._form.fields}
                self._choices = Choices([self._scorer], self._options)
                button = gr.Button("Score", variant="primary")
                lang = {n: box for n, box in self._choices.components.items() if n == "lang"}
                self._draw_examples({**boxes, **lang})
            with gr.Column():
                hint = hint_html("Give your own input or pick an example, then press Score.")
                result = gr.HTML(hint, elem_classes="result")
                code = code_box("The same in Python", "python")
        pictures = gr.HTML(elem_classes="pictures")
        button.click(
            self._answer,
            [*boxes.values(), *self._choices.components.values()],
            [result, pictures, code],
            api_name=name,
            concurrency_id=QUEUE,
            show_progress_on=result,
        )

    def _draw_examples(self, boxes: dict[str, Any]) -> None:
        examples = examples_for(self._scorer, self._clips)
        gr.Examples(
            [
                [values.get(name, AUTO if name == "lang" else None) for name in boxes]
                for values in examples.values()
            ],
            list(boxes.values()),
            example_labels=list(examples),
            cache_examples=False,
            api_name=f"{self._scorer.name}_example",
        )

    def _answer(self, *values: Any) -> tuple[str, str, Any]:
        try:
            result, pictures, code = self._respond(values)
        except Exception as error:  # noqa: BLE001
            result, pictures, code = error_html(sentence(error)), "", ""
        return result, pictures, gr.update(value=code, visible=bool(code))

    def _respond(self, values: tuple[Any, ...]) -> tuple[str, str, str]:
        boxes = len(self._form.fields)
        given = self._form.read(values[:boxes])
        corpus = Corpus({name: column.cells for name, column in given.items()})
        options = self._choices.options(values[boxes:])
        options["confidence"] = len(corpus) > 1
        outcome = score(self._scorer, corpus, options)
        if not outcome.scorers:
            return outcome_html(outcome, details=False), "", ""
        code = python_snippet(
            self._scorer,
            self._org,
            options,
            {name: column.code for name, column in given.items()},
        )
        pictures = timelines_html(given["traces"].cells) if "traces" in given else ""
        return outcome_html(outcome, details=True), pictures, code
