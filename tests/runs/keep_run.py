"""Stores the case of each metric named as a run that every later release must open."""

import json
import os
import re
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import soundfile

from speechgauge.cli.main import main

HERE = Path(__file__).absolute().parent


def as_file(cell):
    """A manifest cannot hold ``(samples, rate)``."""
    if not isinstance(cell, tuple):
        return cell
    path = f"clip{len(list(Path().glob('*.wav')))}.wav"
    soundfile.write(path, *cell)
    return path


def keep(name):
    folder = HERE / "version_1" / name
    assert not folder.exists(), f"{folder} is never rewritten"
    columns, options = import_module(f"cases.{name}").case(Path("models"))
    rows = [
        dict(zip(columns, map(as_file, cells), strict=True))
        for cells in zip(*columns.values(), strict=True)
    ]
    Path("items.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    settings = [f"--set={key}={value}" for key, value in {"resamples": 100, **options}.items()]
    if main(["score", "items.jsonl", "--metrics", name, "--output", str(folder), *settings]):
        shutil.rmtree(folder, ignore_errors=True)
        sys.exit(1)
    # Nothing may name the scratch folder.
    inputs = folder / "inputs.jsonl"
    inputs.write_bytes(re.sub(rb'"path":"[^"]*/clip\d+.wav",', b"", inputs.read_bytes()))
    description = {**json.loads((folder / "run.json").read_bytes()), "written_in": None}
    description["read_from"] = []
    (folder / "run.json").write_text(f"{json.dumps(description, indent=2)}\n")


if __name__ == "__main__":
    sys.path.insert(0, str(HERE.parent))
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("models").mkdir()
        for metric in sys.argv[1:]:
            keep(metric)
