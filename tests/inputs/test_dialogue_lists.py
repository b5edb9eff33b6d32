import json
import shutil
from pathlib import Path

import pytest

from speechgauge.engine.default_metrics import default_scorers
from speechgauge.inputs.reading import read_systems
from speechgauge.inputs.sources import Sources
from support.samples import AUDIO

SCRIPT = '[S1] "Hello," she said. [S2] Hi.'
pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")


@pytest.fixture(autouse=True)
def _clips(scratch_folder, write):
    for name in ("set/a", "set/b", "set/c", "out/000001", "out/000002"):
        shutil.copy(AUDIO[0], write(f"{name}.wav"))


def read(manifest, audio="out"):
    sources = Sources(manifest, [("audio", audio)] if audio else [])
    corpus = read_systems(sources, {}, print)[""].corpus
    picked = [scorer.name for scorer in default_scorers(corpus, [], {}, print)]
    assert "dialogue" in picked and "speaker_sim" not in picked
    assert corpus.columns["text"] == [SCRIPT] * 2
    assert [Path(cell).stem for cell in corpus.columns["audio"]] == ["000001", "000002"]
    return corpus


def prompts(corpus):
    def name(cell):
        assert cell is None or Path(cell).is_file()
        return cell and Path(cell).stem

    cells = corpus.columns["reference_audio"]
    return [[*map(name, cell)] if isinstance(cell, list) else name(cell) for cell in cells]


def jsonl(write, name, rows):
    return write(name, "".join(json.dumps({"text": SCRIPT, **row}) + "\n" for row in rows))


def test_zipvoice_dialogs_list_with_a_prompt_for_each_speaker(write):
    rows = [("000001", "a", "b"), ("000002", "c", "a")]
    text = "".join(f"{n}\tOne.\tTwo.\tset/{a}.wav\tset/{b}.wav\t{SCRIPT}\n" for n, a, b in rows)
    assert prompts(read(write("set/test.tsv", text))) == [["a", "b"], ["c", "a"]]


def test_zipvoice_dialogs_list_with_one_prompt(write):
    text = "".join(f"00000{n}\t[S1] One. [S2] Two.\tset/a.wav\t{SCRIPT}\n" for n in (1, 2))
    corpus = read(write("set/test.tsv", text))
    assert prompts(corpus) == ["a", "a"]
    assert corpus.columns["prompt_text"][0] == "[S1] One. [S2] Two."


def moss(*names):
    row = {f"prompt_audio_speaker{n}": f"{own}.wav" for n, own in enumerate(names, 1) if own}
    return {**row, **{key.replace("audio", "text"): "Words." for key in row}, "base_path": "set"}


def test_moss_ttsds_list(write):
    rows = [moss("a", "b"), moss("c", "a", None, "b")]
    for name in ("set/test.jsonl", "test.jsonl"):
        assert prompts(read(jsonl(write, name, rows))) == [["a", "b"], ["c", "a", None, "b"]]


def test_moss_ttsds_list_with_shared_prompts(write):
    shared = [
        {"base_path": "set", "prompt_audio": f"{name}.wav", "prompt_text": "[S1]One.[S2]Two."}
        for name in "ab"
    ]
    assert prompts(read(jsonl(write, "a.jsonl", shared))) == ["a", "b"]
    mixed = read(jsonl(write, "b.jsonl", [shared[0], moss("b", "c")]))
    assert (prompts(mixed), mixed.columns["prompt_text"][1]) == (["a", ["b", "c"]], "")


def test_the_list_that_moss_ttsd_writes_beside_its_outputs(write):
    prompt = {
        f"prompt_audio_speaker{n}": str(Path(f"set/{own}.wav").absolute())
        for n, own in enumerate("ab", 1)
    }
    rows = [
        {
            **prompt,
            "id": name,
            "output_audio": str(Path(f"out/{name}.wav").absolute()),
            "duration": 2.4,
        }
        for name in ("000001", "000002")
    ]
    assert prompts(read(jsonl(write, "out/output.jsonl", rows), None)) == [["a", "b"]] * 2


@pytest.mark.parametrize(
    ("headers", "cells"),
    [
        ("Reference Audio 2\treference_audio_1", "set/b.wav\tset/a.wav"),
        ("reference_audio", "['set/a.wav', 'set/b.wav']"),
    ],
)
def test_a_sheet_of_ones_own(write, headers, cells):
    rows = "".join(f"out/00000{n}.wav\t{SCRIPT}\t{cells}\n" for n in (1, 2))
    corpus = read(write("own.tsv", f"audio\ttext\t{headers}\n{rows}"), None)
    assert prompts(corpus) == [["a", "b"]] * 2
