"""One table in each format."""

import csv
import io
import unicodedata

import pytest

import speechgauge
from speechgauge.tables.latex import as_latex
from speechgauge.tables.markdown import as_markdown
from speechgauge.tables.model import Cell, Line, Table, headings
from speechgauge.tables.notebook import as_html
from speechgauge.tables.spreadsheet import as_csv
from speechgauge.tables.terminal import as_text

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")


def columns_taken(line):
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in line)


def test_columns_line_up_when_they_hold_cjk():
    names = ["基线系统", "ｆｕｌｌ", "한국어", "plain"]
    data = {"mos": [3.0, 4.0] * 4, "speaker": names * 2}
    run = speechgauge.score(data, "column:mos", by="speaker")
    runs = dict.fromkeys(names, run)
    for text in (repr(run), repr(speechgauge.compare(runs)), speechgauge.table(runs)):
        lines = [line for line in text.splitlines() if any(name in line for name in names)]
        # The caption names the baseline too.
        lines = [line for line in lines if not line.startswith("Scores on")]
        assert len(lines) >= 3 and len(set(map(columns_taken, lines))) == 1


def test_each_format_marks_a_score_and_keeps_a_name_as_text():
    cells = [Cell("=<b>_&|"), Cell("-1.5", "± 0.2", best=True, significant=True)]
    table = Table(headings("name", "n", numeric=["n"]), [Line(cells)], caption="On 3 items.")
    assert "=<b>_&|  †*-1.5 ± 0.2\n\nOn 3 items. * marks the best score." in as_text([table])
    assert r"| =&lt;b&gt;\_&amp;\| | **-1.5** ± 0.2† |" in as_markdown([table])
    assert r"\_\&\textbar{} & \textbf{$-$1.5}{\scriptsize\,$\pm$\,0.2}\rlap" in as_latex([table])
    assert "=&lt;b&gt;_&amp;|" in as_html([table])
    assert list(csv.reader(io.StringIO(as_csv([table]))))[1][0] == "'=<b>_&|"
