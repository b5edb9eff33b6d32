"""Each guide's commands run as they stand, and print what it shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import guides
from support.samples import ROOT

GUIDES = sorted(ROOT.glob("docs/guides/*.md"))
# A block of commands, and the output that stands right under it, if any.
_STEP = re.compile(r"(?s)(?<!<!-- not run -->\n)```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?")
# A recogniser's words and a training's steps may differ between processors.
_VARIES = re.compile(r"asr_model=|python examples/")


def lines_of(text, *, figures):
    """Without ``figures``, only the headings and the rows' names."""
    rows = (line.split() for line in text.splitlines())
    return {" ".join(w for w in row if figures or not re.search(r"\d", w)) for row in rows}


@pytest.mark.slow
@pytest.mark.usefixtures("scratch_folder")
@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_goes_from_files_to_the_table_that_it_shows(guide, data):
    if guide.stem == "codecs":
        pytest.importorskip("pesq")
    getattr(guides, guide.stem)(data)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    is_exact = True
    for commands, shown in _STEP.findall(guide.read_text(encoding="utf-8")):
        done = subprocess.run(
            ["bash", "-ec", commands],
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        is_exact = is_exact and not _VARIES.search(commands)
        assert lines_of(shown, figures=is_exact) <= lines_of(done.stdout, figures=is_exact)
    assert r"\begin{tabular}" in Path("table.tex").read_text(encoding="utf-8")
