"""An alignment as coloured HTML."""

from collections.abc import Iterable, Mapping
from html import escape

# Translucent tints and inherited text colour suit light and dark pages alike.
_BOX = "border-radius:3px;padding:0 2px;"
_MISSING = f"{_BOX}background:rgba(229,72,77,.24);text-decoration:line-through"
_EXTRA = f"{_BOX}background:rgba(59,130,246,.26);text-decoration:underline"
_REPLACED = f"{_BOX}background:rgba(245,158,11,.16);text-decoration:line-through;opacity:.75"
_REPLACEMENT = f"{_BOX}background:rgba(245,158,11,.38);text-decoration:none;font-weight:600"
_KEYWORD = "border-radius:3px;box-shadow:0 0 0 2px rgba(168,85,247,.75);margin:0 2px"
_FORGIVEN = f"{_BOX}background:rgba(34,197,94,.16);text-decoration:underline dotted"


def alignment_html(runs: Iterable[Mapping[str, str]], joint: str | None = None) -> str:
    """One line for the runs of one item: reference text is struck out where it was not heard.

    ``joint`` goes between runs: a space for words, nothing for characters. If it is not given,
    runs that hold a space are taken as words, and others are parted by a narrow gap.
    """
    runs = list(runs)
    if joint is None:
        words = any(" " in run["reference"] or " " in run["prediction"] for run in runs)
        joint = " " if words else "\N{THIN SPACE}"
    line = escape(joint).join(map(_marked_html, runs))
    return f'<span dir="auto" style="line-height:1.8;overflow-wrap:anywhere">{line}</span>'


def _marked_html(run: Mapping[str, str]) -> str:
    if "keyword" not in run:
        return _run_html(run)
    title = escape(f"keyword: {run['keyword']}")
    return f'<span title="{title}" style="{_KEYWORD}">{_run_html(run)}</span>'


def _run_html(run: Mapping[str, str]) -> str:
    reference, prediction = escape(run["reference"]), escape(run["prediction"])
    if run["operation"] == "delete":
        return f'<del title="deleted" style="{_MISSING}">{reference}</del>'
    if run["operation"] == "insert":
        return f'<ins title="inserted" style="{_EXTRA}">{prediction}</ins>'
    if run["operation"] == "substitute":
        return (
            f'<del title="substituted" style="{_REPLACED}">{reference}</del>'
            f'<ins title="substituted" style="{_REPLACEMENT}">{prediction}</ins>'
        )
    if "forgiven" in run:
        title = escape(f"written as {run['written']} ({run['forgiven']})")
        return f'<span title="{title}" style="{_FORGIVEN}">{reference}</span>'
    return prediction or reference
