"""Tables in LaTeX that needs no package."""

import re
from collections.abc import Iterable, Sequence

from speechgauge.core.wording import printable
from speechgauge.tables.model import MISSING, Cell, Heading, Table

_LAST_LATIN = 0x17F
# So many scores fit in one of a paper's two columns.
_FIT_ONE_COLUMN = 3
# Inside the float these stand in for booktabs and graphicx, where a paper does not load them.
_OPENING = (
    r"\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}",
    r"\providecommand{\bottomrule}{\hline}\providecommand{\resizebox}[3]{#3}",
    r"\centering\small",
    r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
)
_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "±": r"$\pm$",
    "†": r"$\dagger$",
    "→": r"$\rightarrow$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
}


def as_latex(tables: Sequence[Table]) -> str:
    """A table with a caption is a whole float. Others are the blocks of one bare ``tabular``."""
    if tables[0].caption:
        lines = [line for table in tables for line in _float(table)]
        comments = ["It looks best with the packages booktabs and graphicx."]
        comments += [remark for table in tables for remark in table.remarks]
    else:
        lines = [_begin(tables[0])]
        for table in tables:
            lines += [r"\hline", _headings(table), r"\hline", *_body(table)]
        lines += [r"\hline", r"\end{tabular}"]
        comments = [remark for table in tables for remark in table.remarks]
    if any(ord(character) > _LAST_LATIN for line in lines for character in line):
        comments.append("Some names need XeLaTeX or LuaLaTeX, and a font that has them.")
    return "\n".join([*(f"% {printable(comment)}" for comment in comments), *lines, ""])


def _float(table: Table) -> list[str]:
    spans = [
        rf"\multicolumn{{{len(places)}}}{{c}}{{\hrulefill\ {_text(group)} \hrulefill}}"
        for group, places in table.groups()
        if group
    ]
    kind = "table*" if len(table.headings) - 1 > _FIT_ONE_COLUMN else "table"
    return [
        rf"\begin{{{kind}}}[t]",
        *_OPENING,
        _begin(table),
        r"\toprule",
        *([_line(["", *spans])] if spans else []),
        _headings(table),
        r"\midrule",
        *_body(table),
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\caption[Scores]{{{_text(table.told()[0])}}}",
        r"\label{tab:scores}",
        rf"\end{{{kind}}}",
    ]


def _begin(table: Table) -> str:
    return rf"\begin{{tabular}}{{{''.join('r' if own.numeric else 'l' for own in table.headings)}}}"


def _headings(table: Table) -> str:
    return _line(_text(heading.text) for heading in table.headings)


def _body(table: Table) -> list[str]:
    return [_line(map(_cell, table.headings, line.cells)) for line in table.lines]


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(heading: Heading, cell: Cell) -> str:
    if not heading.numeric:
        return _text(cell.text)
    text = "--" if cell.text == MISSING else _signed(cell.text)
    if cell.best:
        text = rf"\textbf{{{text}}}"
    if cell.interval:
        text += r"{\scriptsize\," + _signed(cell.interval).replace(" ", r"\,") + "}"
    # The dagger hangs out of its cell, so that the digits of a column stay in line.
    return text + r"\rlap{$^\dagger$}" if cell.significant else text


def _signed(number: str) -> str:
    return re.sub(r"[-+]", r"$\g<0>$", _text(number))


def _text(text: str) -> str:
    """The braces at the end keep two dashes, commas or quotes from becoming one sign."""
    spelled = "".join(_ESCAPES.get(character, character) for character in printable(text))
    return re.sub(r"([-,'])(?=\1)", r"\1{}", spelled)
