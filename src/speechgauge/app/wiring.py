"""How the boxes of any page behave: examples fill them, and a score stays only beside its own."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import gradio as gr

from speechgauge.app.examples import Examples
from speechgauge.app.scoring import QUEUE

_QUIET: dict[str, Any] = {"queue": False, "show_progress": "hidden", "api_visibility": "private"}
# These run in the browser. They get the values of the boxes, and then those of the outputs.
_REMEMBER = """(...values) => {{
  (window.scored ??= {{}})["{name}"] = JSON.stringify(values.slice(0, {boxes}));
  ({reveal})();
  return values;
}}"""
_CLEAR = """(...values) => {{
  const same = window.scored?.["{name}"] === JSON.stringify(values.slice(0, {boxes}));
  if (same) setTimeout({reveal}, 100);
  return {blank}.map(blank => ({{ __type__: "update", ...(same ? {{}} : blank) }}));
}}"""
# On a phone the result is below the form, and beside a long form it may be above the screen.
_REVEAL = """() => {{
  const [button, result] = ["button", "result"].map(id => document.getElementById("{name}-" + id));
  const top = result?.getBoundingClientRect().top;
  if (top < 0 || top > button?.getBoundingClientRect().bottom) result.scrollIntoView();
}}"""


def connect(
    button: Any, answer: Callable[..., Any], boxes: list[Any], outputs: list[Any], name: str
) -> None:
    """``button`` shows the answer for the boxes. It goes when one changes, even meanwhile."""
    button.elem_id, outputs[0].elem_id = f"{name}-button", f"{name}-result"
    blank = json.dumps([{"value": own.value, "visible": own.visible} for own in outputs])
    parts = {"name": name, "boxes": len(boxes), "blank": blank, "reveal": _REVEAL.format(name=name)}
    # The result is brought into view for the sign of progress, and again once it has its length.
    answered = button.click(
        answer,
        boxes,
        outputs,
        js=_REMEMBER.format(**parts),
        api_name=name,
        concurrency_id=QUEUE,
        show_progress_on=outputs[0],
    )
    answered.then(None, boxes, outputs, js=_CLEAR.format(**parts), **_QUIET)
    clear = _CLEAR.format(**{**parts, "reveal": "() => {}"})
    gr.on([box.change for box in boxes], None, boxes, outputs, js=clear, **_QUIET)


def draw_examples(
    boxes: Mapping[str, Any],
    examples: Examples,
    *,
    incidental: Sequence[str],
    alternatives: Sequence[Any] = (),
) -> None:
    """An example sets every box, to its default if it has no value for it.

    When a visitor replaces the file in the first box, the example's values go from the
    ``incidental`` boxes, where they would shape the next score unnoticed. So they do at an upload
    to one of the ``alternatives``, which are file boxes that can stand in the place of the first.
    """
    rows = [[own.get(n, box.value) for n, box in boxes.items()] for own in examples.values()]
    labels = gr.Dataset(
        components=[gr.Textbox(render=False)],
        samples=[[label] for label in examples],
        type="index",
        label="Examples",
    )
    first, left = next(iter(boxes.values())), [n for n in boxes if n in incidental]
    picked = gr.State({})

    def fill(number: int) -> list[Any]:
        return [*rows[number], dict(zip(boxes, rows[number], strict=True))]

    def take_back(example: Mapping[str, Any], *values: Any) -> dict[Any, Any]:
        pairs = zip(left, values, strict=True)
        same = [n for n, value in pairs if n in example and _names(value) == _names(example[n])]
        return {picked: {}, **{boxes[n]: boxes[n].value for n in same}}

    labels.click(fill, labels, [*boxes.values(), picked], **_QUIET)
    if left and not isinstance(first, gr.Textbox):
        own = first.delete if isinstance(first, gr.File) else first.start_recording
        state = [picked, *(boxes[n] for n in left)]
        events = [first.clear, first.upload, own, *(box.upload for box in alternatives)]
        gr.on(events, take_back, state, state, **_QUIET)


def _names(value: Any) -> list[str]:
    """Gradio keeps its copy of an example's file in another folder."""
    return [Path(str(own)).name for own in (value if isinstance(value, list) else [value])]
