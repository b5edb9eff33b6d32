"""The code that gives the same result as a page."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

import gradio as gr

from speechgauge.app.demo_models import runs_model, without_place
from speechgauge.core.options import Options
from speechgauge.core.scorer import Scorer
from speechgauge.metrics.protocols import protocol_for

_APART = "# The files have one name, so put each in a folder that is named after its box."


def code_box(label: str, language: str | None) -> Any:
    """Hidden until there is a result."""
    return gr.Code(
        label=label,
        language=language,
        lines=2,
        wrap_lines=True,
        show_line_numbers=False,
        interactive=False,
        visible=False,
        elem_classes="same-in-code",
    )


def literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{literal(key)}: {literal(own)}' for key, own in value.items())}}}"
    spelled = repr(value)
    return f'"{spelled[1:-1]}"' if isinstance(value, str) and '"' not in value else spelled


def python_snippet(
    scorer: type[Scorer],
    org: str | None,
    options: Options,
    columns: Mapping[str, str],
) -> str:
    """``columns`` holds the code for each column. With ``org``, the module comes from the Hub."""
    library, path = ("evaluate", f"{org}/{scorer.name}") if org else ("speechgauge", scorer.name)
    settings = "".join(f", {n}={literal(v)}" for n, v in _shown([scorer], options).items())
    is_apart = any(code.startswith(f'["{n}/') for n, code in columns.items() if "audio" in n)
    return "\n".join(
        [
            f"import {library}",
            "",
            f'metric = {library}.load("{path}"{settings})',
            *([_APART] if is_apart else []),
            "result = metric.compute(",
            *(f"    {name}={code}," for name, code in columns.items()),
            ")",
            "print(result)",
        ]
    )


def command_snippet(
    inputs: Sequence[str], scorers: Sequence[type[Scorer]], options: Options
) -> str:
    """``inputs`` are the words that name the files, and say how to read them."""
    words = ["speechgauge", "score", *inputs]
    words += ["--metrics", ",".join(scorer.name for scorer in scorers)]
    for name, value in _shown(scorers, options).items():
        if name == "lang":
            words += ["--lang", value]
        elif name != "confidence":
            words += ["--set", f"{name}={_as_word(value)}"]
    return shlex.join(words)


def _shown(scorers: Sequence[type[Scorer]], options: Options) -> dict[str, Any]:
    """The options that shape the result. Where the server keeps a model is not shown."""
    names = ["lang"] if any(scorer.language_from for scorer in scorers) else []
    names += [
        name
        for scorer in scorers
        for name in scorer.own_options
        if runs_model(scorer, options) or not name.endswith("_model")
    ]
    if any(protocol_for(scorer, options) for scorer in scorers):
        names.append("protocol")
    names += ["on_error", "confidence", "resamples", "seed"]
    defaults = {n: v for scorer in scorers for n, v in scorer.with_defaults({}).items()}
    return {
        name: without_place(name, options[name])
        for name in names
        if name in options and options[name] != defaults.get(name)
    }


def _as_word(value: Any) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{key}:{entry}" for key, entry in value.items())
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
