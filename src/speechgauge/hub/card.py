"""From the card in the repository to the card on the Hub, where there is no clone."""

import re

from speechgauge.core.version import __version__

_CLIPS = "src/speechgauge/demo/clips"
_DOWNLOADS = "speechgauge-examples"
# A Space has none of the repository's other files, its Makefile or its extras.
_ONLY_IN_A_CLONE = {
    r"\[([^]]+)\]\(\.\./[^)]*\)": r"\1",
    r",\s+`make [\w-]+`,": "",
    r"`docs/[\w/.-]+`\s+in\s+the\s+repository": "The manual of speechgauge",
    r"speechgauge's\s+`comet`\s+extra": "the `unbabel-comet` package",
}

_USE = """\
## Use

Install the packages in [requirements.txt](requirements.txt). Then
`evaluate.load("{repo}")` loads the latest release, and `revision="{version}"` pins this one.

`{name}.py` is the module. The other Python files beside it are the parts of speechgauge {version}
that it imports, and `app.py` with `demo/` is the demo. `speechgauge publish` writes all of them.

"""
_FETCH = """\
from huggingface_hub import snapshot_download

snapshot_download(
    "{repo}", repo_type="space", allow_patterns="clips/*", local_dir="{folder}"
)
"""


def uses_clips(card: str) -> bool:
    return _CLIPS in card


def published_card(card: str, org: str, name: str) -> str:
    repo = f"{org}/{name}"
    card = re.sub(r"""(?<=["'])metrics/(\w+)(?=["'])""", rf"{org}/\1", card)
    card = re.sub(r"\]\(\.\./(\w+)/?(README\.md)?\)", rf"](/spaces/{org}/\1)", card)
    for pattern, replacement in _ONLY_IN_A_CLONE.items():
        card = re.sub(pattern, replacement, card)
    card = re.sub(r"(?s)```python\n.*?```", lambda block: _with_clips(block[0], repo), card)
    use = _USE.format(repo=repo, name=name, version=__version__)
    return card.replace("\n## ", f"\n{use}## ", 1)


def _with_clips(block: str, repo: str) -> str:
    """An example that reads the bundled clips fetches them first, after its imports."""
    if not uses_clips(block):
        return block
    fetch = _FETCH.format(repo=repo, folder=_DOWNLOADS)
    block = block.replace(_CLIPS, f"{_DOWNLOADS}/clips")
    return re.sub(r"```python\n(\n*(import|from) .*\n)*", lambda head: head[0] + fetch, block)
