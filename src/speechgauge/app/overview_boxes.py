"""The overview's boxes. Each stands for one of the command's flags, and goes by its name."""

import re
from collections.abc import Mapping
from typing import Any

import gradio as gr

from speechgauge.app.uploads import only_uploads
from speechgauge.core.errors import OptionError
from speechgauge.inputs.headers import fold, read_column_map
from speechgauge.inputs.sources import flag_of
from speechgauge.inputs.text_files import CODE_PAGES, EAST_ASIAN

# For each box, its title and what goes in it.
_USUAL_FILES = {
    "manifest": ("Manifest", "a table and its clips, or a zip"),
    "predictions": ("Predictions", "the system's text"),
    "references": ("References", "the right text"),
    "audio": ("Audio", "the system's clips, or a zip"),
}
_MORE_FILES = {
    "text": ("Text", "what is to be said"),
    "reference_audio": ("Prompts", "or source speech"),
    "true_audio": ("True recordings", "real speech"),
    "sources": ("Sources", "the source text"),
    "labels": ("Labels", "emotion labels"),
    "traces": ("Log", "SimulEval, simulstream"),
    "segmentation": ("Segmentation", "a YAML list"),
    "documents": ("Documents", "a name a line"),
    "keywords": ("Keywords", "words to score apart"),
}
_TYPED = {
    "column": ("Columns", "our name and yours, one a line, as in predictions=hyp or id=1"),
    "sheet": ("Sheet", "of a workbook that has several"),
    "system": ("System", "score only this system's rows"),
    "split_by": ("Split by", "the column that names the systems"),
    "takes": ("Takes", "the column, such as seed, that tells an item's takes apart"),
}
_CHOSEN = {
    "encoding": ("Encoding", "of files that are not Unicode"),
    "nist_format": ("NIST format", "else the files' suffixes tell"),
}
_CHOICES = {"encoding": (*EAST_ASIAN, *CODE_PAGES), "nist_format": ("trn", "stm", "none")}
_TICKED = {
    "in_order": ("Pair in order", "item by item, whatever their ids"),
    "resegment": ("Resegment", "cut the predictions into the references' sentences"),
    "ground_truth": ("Ground truth", "score the true recordings that a test list names"),
}
FILES = {**_USUAL_FILES, **_MORE_FILES}
SETTINGS = {**_TYPED, **_CHOSEN, **_TICKED}
_FOLDED = {"More files": _MORE_FILES, "How to read the files": SETTINGS}
_ELSEWHERE = {"metrics": "the Modules drop-down", "lang": "the lang drop-down"}
_LONGEST_SETTING = 2000
# Gradio's empty box is a quarter of a screen high.
STYLE = """<style>
.overview-box > button .wrap { min-height: 0; padding: 34px 8px 10px; flex-flow: row wrap; gap: 6px;
  font-size: var(--text-sm); }
.overview-box > button .icon-wrap { display: none; }
.overview-box .file-preview-holder { max-height: 180px; overflow: auto; }
</style>"""

_FLAG = re.compile(
    r"(?P<verb>\b(?:[Gg]ive|add|with|or) )?(?<![\w-])--(?:"
    r"(?P<valued>column|set|nist-format|split-by) (?P<value>'[^']*'|\S+=[\w-]+|(?!changes)\w+)"
    r"|(?P<bare>[a-z]+(?:-[a-z]+)?))"
)


def draw_files() -> dict[str, Any]:
    boxes = {"manifest": _file_box("manifest")}
    with gr.Row():
        boxes |= {name: _file_box(name) for name in ("predictions", "references")}
    boxes["audio"] = _file_box("audio")
    with gr.Accordion("More files", open=False), gr.Row():
        return boxes | {name: _file_box(name) for name in _MORE_FILES}


def draw_settings() -> dict[str, Any]:
    boxes: dict[str, Any] = {}
    with gr.Accordion("How to read the files", open=False):
        with gr.Row():
            for name, (label, info) in _TYPED.items():
                lines = 2 if name == "column" else 1
                boxes[name] = gr.Textbox("", lines=lines, label=label, info=info, min_width=240)
            for name, (label, info) in _CHOSEN.items():
                choices = [("auto", ""), *((own, own) for own in _CHOICES[name])]
                boxes[name] = gr.Dropdown(choices, value="", label=label, info=info, min_width=240)
        for name, (label, info) in _TICKED.items():
            boxes[name] = gr.Checkbox(False, label=label, info=info)
    return boxes


def _file_box(name: str) -> Any:
    label = ": ".join(FILES[name])
    box = gr.File(label=label, file_count="multiple", min_width=260, elem_classes="overview-box")
    return only_uploads(box)


def box_of(name: str) -> str:
    return _ELSEWHERE.get(name) or f"the {({**FILES, **SETTINGS})[name][0]} box"


def read_settings(values: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Those that are filled in, as fields of ``Sources`` and as words of the command."""
    fields: dict[str, Any] = {}
    words: list[str] = []
    for name in (name for name in SETTINGS if str(values[name] or "").strip()):
        if name in _TICKED:
            fields[name] = True
            words.append(flag_of(name))
            continue
        value = str(values[name]).strip()
        if len(value) > _LONGEST_SETTING:
            raise OptionError(f"Shorten the text in {box_of(name)}.")
        if name == "column":
            pairs = [*map(_column_pair, filter(str.strip, value.split("\n")))]
            fields["column_map"] = read_column_map(pairs)
            words += (word for pair in pairs for word in ("--column", "=".join(pair)))
        else:
            fields[name] = value
            words += [flag_of(name), value]
    return fields, words


def _column_pair(line: str) -> tuple[str, str]:
    ours, _, yours = (part.strip() for part in line.partition("="))
    if not (fold(ours) and yours):
        raise OptionError(
            f"In the Columns box, write each line as in predictions=hyp, and not as {line!r}."
        )
    return ours, yours


def with_boxes(message: str) -> str:
    """A reader's message, with each flag's box in its place."""
    return _FLAG.sub(_as_box, re.sub(r"(=\w+) --", r"\1 and give --", message))


def _as_box(found: re.Match[str]) -> str:
    name = (found["valued"] or found["bare"]).replace("-", "_")
    verb, value = found["verb"] or "", (found["value"] or "").strip("'")
    if name == "set" and value:
        option, _, value = value.partition("=")
        action, phrase = "choose", f"{value} in the {option} drop-down"
    elif name not in {**FILES, **SETTINGS, **_ELSEWHERE}:
        return found[0]
    elif value:
        action, phrase = "put", f"{value} in {box_of(name)}"
    else:
        action, phrase = "tick" if name in _TICKED else "fill", box_of(name)
    if verb == "or ":
        return f"or {action} {phrase}"
    if verb == "with ":
        return f"with {phrase}" if value else f"in {phrase}"
    return f"{action.capitalize() if verb[0] == 'G' else action} {phrase}" if verb else phrase


def with_directions(message: str) -> str:
    """A box that is folded away is hard to find, and a lone sentence may name only a cause."""
    titles = [
        f"“{title}”"
        for title, boxes in _FOLDED.items()
        if any(box_of(name).lower() in message.lower() for name in boxes)
    ]
    if not titles and not re.search(r"\.\s|\n", message):
        return f"{message} Mend that, and press Score again."
    return f"{message} Look under {' and '.join(titles)}." if titles else message
