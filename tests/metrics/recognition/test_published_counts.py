"""NIST's samples and the published LibriSpeech counts, through the command and the module."""

import pytest

import speechgauge
from support.samples import read_lines, read_tsv

COUNTS = {
    "correct": "hits",
    "substitutions": "substitutions",
    "deletions": "deletions",
    "insertions": "insertions",
}
FLAGS = {"-F": "fragments=true", "-D": "optional_words=true", "DH": "drop_hyphens=true"}


@pytest.mark.parametrize("number", range(8))
def test_each_of_nists_samples(data, command, number):
    rows = read_tsv(data / "sclite/expected.tsv")
    assert len(rows) == 8
    row = rows[number]
    words = row["sclite_arguments"].split()
    references, predictions = (data / "sclite" / words[words.index(f) + 1] for f in ("-r", "-h"))
    settings = [f"--set={setting}" for flag, setting in FLAGS.items() if flag in words]
    finished = command(
        "score", "--references", references, "--predictions", predictions, "--json", *settings
    )
    rate = "mer" if "NOASCII" in words else "wer"
    counts = {name: finished.scores[f"{rate}_{key}"] for name, key in COUNTS.items()}
    assert counts == {name: int(row[name]) for name in COUNTS}
    errors = sum(counts.values()) - counts["correct"]
    assert finished.scores[rate] == errors / int(row["words"])
    assert f'"items": {row["sentences"]}' in finished.out


def test_librispeech(data):
    references, predictions = (
        dict(line.split("\t") for line in read_lines(data / "asr" / name))
        for name in ("ref.tsv", "hyp.tsv")
    )
    result = speechgauge.load("error_rate", alignment="sclite", normalize="none").compute(
        references=list(references.values()), predictions=[predictions[i] for i in references]
    )
    assert [result[f"wer_{key}"] for key in COUNTS.values()] == [
        52_343 - 3903 - 563,
        3903,
        563,
        563,
    ]
