"""One program, run with prama and with the drop-in, gives the same results."""

import json
import os
import subprocess
import sys
from random import Random

import pytest

from support.sctk import MARKED, PLAIN, transcript, write_stm_and_ctm, write_trn

pytestmark = pytest.mark.upstream

PROGRAM = """
import json, sys
from dataclasses import asdict
from PACKAGE import evaluator, sclite

def files(paths, formats, options):
    options = sclite.ScliteOptions(**{**options, "id_type": sclite.IdType[options["id_type"]]})
    with sclite.ScliteClient() as client, client.align_files(
        *paths, ref_format=formats[0], hyp_format=formats[1], options=options
    ) as result:
        groups = [result.utterances(at) for at in range(len(result.groups()))]
        return {
            "summary": result.summary(),
            "groups": result.groups(),
            "utterances": groups,
            "tokens": [result.tokens(g, u) for g, us in enumerate(groups) for u in range(len(us))],
            "report": result.report_text(),
        }

name, arguments = json.load(sys.stdin)
result = files(*arguments) if name == "files" else getattr(evaluator, name)(*arguments)
json.dump(result, sys.stdout, default=asdict)
"""
ASCII_WORDS = [word for word in PLAIN if word.isascii()]


def both(name, *arguments):
    """prama's result and ours."""
    upstream = os.environ.get("SPEECHGAUGE_UPSTREAM_PYTHON")
    if not upstream:
        pytest.skip("SPEECHGAUGE_UPSTREAM_PYTHON is not set")
    return [
        json.loads(
            subprocess.run(
                [python, "-c", PROGRAM.replace("PACKAGE", package)],
                input=json.dumps([name, arguments]).encode(),
                capture_output=True,
                check=True,
                timeout=30,
            ).stdout,
            # prama holds confidences in single precision.
            parse_float=lambda text: round(float(text), 6),
        )
        for python, package in ((upstream, "prama"), (sys.executable, "speechgauge.compat.prama"))
    ]


def without_layout(result):
    """prama pads by bytes, and we pad by what a terminal shows."""
    lines = (line for line in result["report"].split("\n") if not line.startswith("Attributes:"))
    return {**result, "report": [line.replace("*", "").split() for line in lines]}


@pytest.mark.parametrize("function", ["get_wer", "get_cer"])
def test_ascii_lists_down_to_the_report(function):
    random = Random(function)
    references = ["a " + transcript(random, ASCII_WORDS) for _ in range(300)] + ["abc " * 700]
    hypotheses = [transcript(random, ASCII_WORDS) for _ in range(290)]
    theirs, ours = both(function, references, hypotheses)
    assert ours == theirs


@pytest.mark.parametrize("function", ["get_wer", "get_cer"])
def test_lists_with_wide_characters_and_ids(function):
    random = Random(function)
    references, hypotheses = (["a " + transcript(random, PLAIN) for _ in range(200)] for _ in "rh")
    theirs, ours = both(function, references, hypotheses, [f"Id {n}" for n in range(200)])
    assert without_layout(ours) == without_layout(theirs)


@pytest.mark.parametrize(
    "options",
    [
        {"id_type": "SPU_ID"},
        {"id_type": "WSJ", "optional_deletion": True, "fragment_correct": True, "title": "T"},
        {"id_type": "RM", "case_sensitive": True, "char_align_flags": 1},
        {"id_type": "SP", "char_align_flags": 7},
    ],
)
def test_the_client(tmp_path, options):
    random = Random(4)
    trn = [
        write_trn(tmp_path / name, ["a " + transcript(random, MARKED, 0.1) for _ in range(150)])
        for name in ("ref.trn", "hyp.trn")
    ]
    timed = write_stm_and_ctm(tmp_path, random, 30)
    for paths, formats in ((trn, ["trn", "trn"]), (timed, ["stm", "ctm"])):
        theirs, ours = both(
            "files", list(map(str, paths)), formats, {**options, "encoding": "utf-8"}
        )
        assert without_layout(ours) == without_layout(theirs)
