"""Fixtures that score small corpora and store their runs."""

import json
import random

import pytest

_WORDS = ["the", "a", "red", "slow", "train", "garden", "letter", "opens", "before", "we", "near"]


def assert_keeps(found, stored):
    """A later release may add keys. It works out the intervals by its own method, and signs it."""
    if not isinstance(stored, dict):
        assert found == pytest.approx(stored)
        return
    for key in stored:
        if key.endswith("_signature"):
            assert found[key].partition("|interval:")[0] == stored[key].partition("|interval:")[0]
        elif key.endswith(("_low", "_high")):
            assert key in found
        else:
            assert_keeps(found[key], stored[key])


def _corpus(size=24, noise=0.3, seed=0):
    """The same references for every seed, and predictions with a share of wrong words."""
    fixed, own = random.Random(0), random.Random(f"system {seed}")
    rows = []
    for number in range(size):
        words = fixed.choices(_WORDS, k=fixed.randint(5, 14))
        said = [own.choice(_WORDS) if own.random() < noise else word for word in words]
        texts = {"predictions": " ".join(said), "references": " ".join(words)}
        rows.append({"id": f"u{number}", "speaker": f"s{number % 4}", **texts})
    return rows


@pytest.fixture
def corpus():
    return _corpus


@pytest.fixture(autouse=True)
def in_a_scratch_folder(scratch_folder):
    pass


@pytest.fixture
def score(command, tmp_path):
    """Scores rows as a manifest. Later flags win over the defaults."""

    def run(rows, *flags):
        manifest = tmp_path / "manifest.jsonl"
        manifest.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return command("score", manifest, "--metrics", "cjk_bleu,error_rate", "--json", *flags)

    return run


@pytest.fixture
def store(score):
    def run(folder, rows, *flags):
        finished = score(rows, "--output", folder, *flags)
        assert finished.code == 0, finished.err
        return folder

    return run


@pytest.fixture
def files(tmp_path):
    """The content of a run's own files."""

    def read(folder):
        root = tmp_path / folder
        found = {str(p.relative_to(root)): p for p in root.rglob("*") if p.is_file()}
        shared = ("shards", "logs")
        return {name: p.read_bytes() for name, p in found.items() if not name.startswith(shared)}

    return read
