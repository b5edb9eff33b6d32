"""What a reader sees of a Space: its card."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from speechgauge.app.demo_models import SPACE_OPTIONS, models_used
from speechgauge.core.scorer import Scorer
from speechgauge.core.version import __version__
from speechgauge.hub.links import SPACES, relinked

# Each kind of Space, and the file that the Hub starts it from.
SDKS = {"gradio": "app.py", "static": "index.html"}

_CLIPS = "src/speechgauge/demo/clips"
_DOWNLOADS = "speechgauge-examples"
# A Space has no Makefile and no extras, and only the pages of the manual that are linked.
_ONLY_IN_A_CLONE = {
    r",\s+`make [\w-]+`,": "",
    r"`docs/[\w/.-]+`\s+in\s+the\s+repository": "The manual of speechgauge",
    r"speechgauge's\s+`comet`\s+extra": "the `unbabel-comet` package",
}

_USE = """\
## Use

```sh
pip install -r {spaces}/{repo}/resolve/main/requirements.txt
```

Then `evaluate.load("{repo}")` loads the latest release, and `revision="{version}"` pins this one.
speechgauge itself need not be installed.

"""
_OVERVIEW = """\
# speechgauge

Modules for Hugging Face `evaluate` that score translation, speech recognition, speech synthesis,
voice conversion and simultaneous translation. This is release {version}.

| module | what it scores |
|---|---|
{rows}

Load one by its name, as in `evaluate.load("{org}/{first}")`. Its card says what to install, and has
an example.
"""
_DEMO = """
## Demo

This Space holds a demo, which runs here if it is a Gradio Space. To run it on your own machine:

```sh
hf download {repo} --repo-type space --local-dir demo
pip install "gradio>=6" -r demo/requirements.txt
python demo/app.py
```
"""
_FETCH = """\
from huggingface_hub import snapshot_download

snapshot_download(
    "{repo}", repo_type="space", allow_patterns="clips/*", local_dir="{folder}"
)
"""


def module_card(card: str, scorer: type[Scorer], org: str) -> str:
    """The card in ``metrics/``, with the Hub's names in place of a clone's paths."""
    repo = f"{org}/{scorer.name}"
    metadata, text = card_parts(card)
    text = re.sub(r"""(?<=["'])metrics/(\w+)(?=["'])""", rf"{org}/\1", text)
    text = relinked(text, f"metrics/{scorer.name}", repo)
    for pattern, replacement in _ONLY_IN_A_CLONE.items():
        text = re.sub(pattern, replacement, text)
    text = re.sub(r"(?s)```python\n.*?```", lambda block: _with_clips(block[0], repo), text)
    use = _USE.format(spaces=SPACES, repo=repo, version=__version__)
    return _with_demo(metadata, text.replace("\n## ", f"\n{use}## ", 1), [scorer], repo)


def overview_card(scorers: Sequence[type[Scorer]], org: str, repo: str, like: str) -> str:
    """``like`` is a module's card, whose settings it takes over. It is no metric itself."""
    rows = [f"| [{own.name}]({SPACES}/{org}/{own.name}) | {own.summary} |" for own in scorers]
    text = _OVERVIEW.format(
        version=__version__, rows="\n".join(rows), org=org, first=scorers[0].name
    )
    metadata = {**card_parts(like)[0], "title": "speechgauge", "tags": ["evaluate"]}
    return _with_demo(metadata, text, scorers, repo)


def with_sdk(card: str, sdk: str) -> str:
    metadata, text = card_parts(card)
    return _card({**metadata, "sdk": sdk, "app_file": SDKS[sdk]}, text)


def uses_clips(published_card: str) -> bool:
    return _DOWNLOADS in published_card


def _with_demo(
    metadata: Mapping[str, Any], text: str, scorers: Sequence[type[Scorer]], repo: str
) -> str:
    models = models_used(scorers, SPACE_OPTIONS)
    text += _DEMO.format(repo=repo)
    if models:
        text += (
            "\nThe demo is set up for two CPU cores. Unless its owner changes them, it uses:\n\n"
        )
        text += "".join(f"- `{option}`: {model}\n" for option, model in models.items())
    # Unless they are stated, the Hub lists every model that the library's code mentions.
    ids = [model for model in models.values() if re.fullmatch(r"[\w.-]+/[\w.-]+", model)]
    # The Hub's own choice, 3.10, is too old for current releases of transformers.
    return _card({**metadata, "python_version": "3.11", "models": ids}, text)


def card_parts(card: str) -> tuple[dict[str, Any], str]:
    _, front_matter, text = card.split("---\n", 2)
    return yaml.safe_load(front_matter), text.lstrip("\n")


def _card(metadata: Mapping[str, Any], text: str) -> str:
    front_matter = yaml.safe_dump(dict(metadata), sort_keys=False, default_flow_style=None)
    return f"---\n{front_matter}---\n\n{text}"


def _with_clips(block: str, repo: str) -> str:
    """An example that reads the bundled clips fetches them first, after its imports."""
    if _CLIPS not in block:
        return block
    fetch = _FETCH.format(repo=repo, folder=_DOWNLOADS)
    block = block.replace(_CLIPS, f"{_DOWNLOADS}/clips")
    return re.sub(r"```python\n(\n*(import|from) .*\n)*", lambda head: head[0] + fetch, block)
