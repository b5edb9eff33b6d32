"""COMET and BLEURT against their own packages, on checkpoints that those packages wrote."""

import json
import os
import subprocess

import numpy as np
import pytest

import speechgauge
from support import text_checkpoints as checkpoints
from support.samples import ROOT

pytestmark = [
    pytest.mark.upstream,
    pytest.mark.filterwarnings("ignore:.*too long:speechgauge.SpeechgaugeWarning"),
]

AWKWARD = [
    (
        "  Two  spaces,\ta tab and an end. ",
        " 两个  空格，\n换行。 ",
        "两个空格　和全角ＡＢＣ１２３",
    ),
    (
        "Schulen und Kindergärten wurden eröffnet.",
        "学校と幼稚園が開いた 😀",
        "학교와 유치원이 열렸다",
    ),
    ("a <pad> and </s> here", "[SEP] 在 <unk> 中[CLS]间 <mask>", "x [PAD] y\u200b z [MASK]"),
    ("नमस्ते दुनिया", "", "नमस्ते"),
    ("short", "很长的 long 句子。" * 200, "短句"),
    ("word " * 700, "短句", "很长的 long 句子。" * 200),
    ("short", "很长的 long 句子。" * 200, "很长的 word 句子。" * 150),
    ("short", "很长的 long 句子。" * 150, "很长的 word 句子。" * 200),
    ("short", "很长的 long 句子。" * 200, "很长的 long 句子。" * 200),
]
ITEMS = {
    name: [*checkpoints.ITEMS[name], *(row[at] for row in AWKWARD)]
    for at, name in enumerate(("sources", "predictions", "references"))
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if not (python := os.environ.get("SPEECHGAUGE_UPSTREAM_PYTHON")):
        pytest.skip("run under tools/with_upstream.sh")
    folder = tmp_path_factory.mktemp("upstream")
    (folder / "items.json").write_text(json.dumps(ITEMS))
    checkpoints.comet(folder / "tiny_comet", pretrained_model=str(folder / "tiny_comet/encoder"))
    checkpoints.bleurt(folder / "tiny_bleurt")
    finished = subprocess.run(
        [python, "-m", "support.upstream_side", folder],
        cwd=ROOT / "tests",
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stderr[-3000:]
    return folder


@pytest.fixture(scope="module")
def theirs(folder):
    return json.loads((folder / "scores.json").read_text())


def assert_equal(name, ours, expected):
    difference = np.abs(np.subtract(ours, expected)).max()
    print(f"{name}: largest difference {difference:.1e}, spread {np.ptp(expected):.2f}")
    assert np.ptp(expected) > 0.01
    assert difference < 1e-5


@pytest.mark.parametrize("name", ["sparsemax", "softmax_normalised", "patched_max", "one_layer"])
def test_comet_equals_unbabel_comet(folder, theirs, name):
    result = speechgauge.load("comet", comet_model=folder / name).compute(
        **ITEMS, per_item=True, truncate=True
    )
    assert_equal(name, result["comet_per_item"], theirs[name])
    assert result["comet_truncated_per_item"] == [0] * 8 + [1] * 5


@pytest.mark.parametrize(
    "name", ["kiwi", "kiwi_free", "xcomet", "xcomet_free", "referenceless", "sparsemax"]
)
def test_every_architecture_runs_beside_the_comet_extra(theirs, name):
    result = theirs[f"ours_{name}"]
    assert_equal(name, result["comet_per_item"], theirs[name])
    assert result["comet_truncated"] == 5
    assert ("unbabel-comet-2.2.7" in result["comet_signature"]) == (name != "sparsemax")
    assert ("references:yes" in result["comet_signature"]) == (name in ("xcomet", "sparsemax"))


@pytest.mark.parametrize("name", ["bleurt_20", "bleurt_base"])
def test_bleurt_equals_bleurt_pytorch(folder, theirs, name):
    result = speechgauge.load("bleurt", bleurt_model=folder / name).compute(
        **ITEMS, per_item=True, truncate=True
    )
    assert_equal(name, result["bleurt_per_item"], theirs[name])
    assert result["bleurt_truncated"] == 5


def test_the_values_that_other_tests_expect_are_the_packages(theirs):
    assert theirs["tiny_comet"] == pytest.approx(checkpoints.COMET_SCORES, abs=1e-6)
    assert theirs["tiny_bleurt"] == pytest.approx(checkpoints.BLEURT_SCORES, abs=1e-6)
