"""The pages that a static Space shows: its card, and the manual beside it."""

import posixpath
import re
from collections.abc import Mapping
from html import escape
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from speechgauge.hub.links import MANUAL_FILE, SPACES
from speechgauge.hub.pages import card_parts

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; }}
body {{ font: 16px/1.6 system-ui, "Noto Sans", "Noto Sans CJK SC", sans-serif;
  max-width: 54rem; margin: 0 auto; padding: 1rem 1.25rem 4rem; background: Canvas; }}
section + section {{ margin-top: 3rem; border-top: 2px solid #8886; }}
code {{ font: .9em monospace; }}
pre {{ padding: .8rem 1rem; border-radius: 6px; background: #8882; overflow-x: auto; }}
/* A terminal's columns stay in line, and scroll. */
pre code:not(.language-text) {{ white-space: pre-wrap; }}
h1, h2, h3, p, li, pre {{ overflow-wrap: anywhere; }}
img {{ max-width: 100%; }}
table {{ display: block; margin: 1rem 0; border-collapse: collapse; overflow-x: auto; }}
tr {{ border-bottom: 1px solid #8884; }}
th, td {{ padding: .4rem 1rem .4rem 0; text-align: left; vertical-align: top; }}
/* On a phone, each row's cells stand one under another, each with its column's name. */
@media (max-width: 640px) {{
  thead, td:empty {{ display: none; }}
  tbody, tr, td {{ display: block; padding: 0; text-align: left !important; }}
  tr {{ padding: .5rem 0; overflow-wrap: anywhere; }}
  td:first-child, td:first-child code {{ font-weight: 600; }}
  td[data-label]::before {{ content: attr(data-label) ": "; font-weight: 400; opacity: .7; }}
}}
</style>
{body}</html>
"""


def static_page(card: str, org: str, others: Mapping[str, str]) -> str:
    """The card, then the ``others``, by their modules' names."""
    metadata, text = card_parts(card)
    body = f"<section>\n{_html(text)}</section>\n"
    for name, other in others.items():
        body += f'<section id="{name}">\n{_html(card_parts(other)[1], f"{name}-")}</section>\n'
    for name in others:
        address = f'href="{SPACES}/{org}/{name}'
        body = body.replace(f'{address}"', f'href="#{name}"')
        body = body.replace(f"{address}#", f'href="#{name}-')
    return _page(metadata["title"], body, ".")


def manual_pages(files: Mapping[str, bytes], home: str) -> dict[str, bytes]:
    """A page beside each Markdown file, with a link back to ``home``, the Space's own."""
    pages = {}
    for path in (path for path in files if path.endswith(".md")):
        folder, text = posixpath.dirname(path), files[path].decode()
        back = f'<a href="{posixpath.relpath("index.html", folder)}">← {escape(home)}</a>\n'
        title = text.partition("\n")[0].lstrip("# ")
        pages[_as_page(path)] = _page(title, back + _html(text), folder).encode()
    return pages


def _as_page(path: str) -> str:
    return re.sub(r"\.md$", ".html", path)


def _page(title: str, body: str, folder: str) -> str:
    """``folder`` is where it lies in the Space."""
    body = re.sub(
        rf'((?:href|src)="){MANUAL_FILE.pattern}',
        lambda found: found[1] + posixpath.relpath(_as_page(found[2]), folder),
        body,
    )
    # The Hub shows the page in a frame, in which most sites refuse to open.
    body = body.replace('<a href="http', '<a target="_blank" href="http')
    return _PAGE.format(title=escape(title), body=body)


def _html(text: str, prefix: str = "") -> str:
    """Headings get the anchors that GitHub gives them, after the ``prefix``."""
    tokens = _MARKDOWN.parse(text)
    anchors: list[str] = []
    labels: list[str] = []
    column = 0
    for token, content in pairwise(tokens):
        if token.type == "heading_open":
            anchor = re.sub(r"[^\w -]", "", _words(content).lower()).replace(" ", "-")
            repeats = anchors.count(anchor)
            anchors.append(anchor)
            token.attrSet("id", prefix + (f"{anchor}-{repeats}" if repeats else anchor))
        elif token.type == "table_open":
            labels, column = [], 0
        elif token.type == "th_open":
            labels.append(_words(content))
        elif token.type == "td_open":
            if label := labels[column % len(labels)]:
                token.attrSet("data-label", label)
            column += 1
    html: str = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    return html.replace('<a href="#', f'<a href="#{prefix}')


def _words(inline: Token) -> str:
    return "".join(child.content for child in inline.children or ())
