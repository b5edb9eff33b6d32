"""Paths, and the speech that ships with the package."""

import csv
from pathlib import Path

ROOT = Path(__file__).parents[2]
CLIPS = ROOT / "src/speechgauge/demo/clips"
TINY = "openai/whisper-tiny"


def read_tsv(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def read_lines(path):
    return Path(path).read_text(encoding="utf-8").removesuffix("\n").split("\n")


# Four English clips of about 3 s. The last has the wrong words and the wrong voice.
_ROWS = read_tsv(CLIPS / "manifest.tsv")
AUDIO = [str(CLIPS / row["audio"]) for row in _ROWS]
PROMPTS = [str(CLIPS / row["reference_audio"]) for row in _ROWS]
TEXTS = [row["text"] for row in _ROWS]
