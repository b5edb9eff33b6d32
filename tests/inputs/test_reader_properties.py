"""Any file ends in a result or a SpeechgaugeError, and what was written is what is read."""

import contextlib
import csv
import io
import json
import os
import random
import zipfile

import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from speechgauge import SpeechgaugeError
from speechgauge.inputs.archives import extract
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.columns.column_files import read_column_file
from speechgauge.inputs.columns.manifest import read_manifest
from speechgauge.inputs.pairing.joining import pair_columns
from speechgauge.inputs.reading import read_systems
from speechgauge.inputs.sources import Sources
from speechgauge.inputs.text_files import read_lines
from support.archives import tar_of, zip_of

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

NAMES = st.sampled_from(
    [
        "a.tsv",
        "a.csv",
        "a.txt",
        "a.json",
        "a.jsonl",
        "a.parquet",
        "meta.lst",
        "wav.scp",
        "text",
        "a.srt",
        "a.xlsx",
        "a.tsv.gz",
    ]
)
KEYS = st.sampled_from(
    ["id", "audio", "text", "predictions", "ref1", "ref2", "path", "bytes", "traces", "label", ""]
)
WORDS = KEYS | st.sampled_from(["utt1", "utt2", "1", "a.wav", "~x", "..", "好", "\0", "x" * 300])
MARKS = st.sampled_from([*'\t\t\t,,;|\n\n\n\r "\\/[]{}:\ufeff\u2028'])
TEXTS = st.lists(WORDS | MARKS, max_size=25).map("".join)
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | WORDS | st.just("\ud800.wav"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
CONTENTS = (
    st.binary(max_size=40)
    | st.builds(str.encode, TEXTS, st.sampled_from(["utf-8", "utf-8", "utf-16-le", "gb18030"]))
    | st.lists(JSON, max_size=3).map(lambda rows: "\n".join(map(json.dumps, rows)).encode())
)
MAPS = st.none() | st.dictionaries(KEYS, KEYS | st.sampled_from(["1", "2", "none"]), max_size=2)
CELLS = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff"), max_size=12)


@settings(max_examples=400)
@given(NAMES, CONTENTS, MAPS)
def test_any_file_gives_a_result_or_our_error(write, name, content, column_map):
    path, columns = write(name, content), []
    with contextlib.suppress(SpeechgaugeError):
        corpus = read_manifest(path, column_map=column_map)
        assert {len(cells) for cells in corpus.columns.values()} == {len(corpus)}
    for wanted in ("references", "audio"):
        with contextlib.suppress(SpeechgaugeError):
            columns.append(column := read_column_file(path, wanted, column_map))
            assert column.ids is None or len(set(column.ids)) == len(column.cells)
    with contextlib.suppress(SpeechgaugeError):
        assert set(pair_columns(columns).columns) == {column.name for column in columns}


@given(st.sampled_from([zip_of, tar_of]), st.integers(0, 120), st.binary(min_size=1, max_size=4))
def test_a_damaged_archive_gives_its_content_or_our_error(tmp_path_factory, pack, at, noise):
    folder, whole = tmp_path_factory.mktemp("archive"), pack({"a": b"content"})
    (folder / "archive").write_bytes(whole[:at] + noise + whole[at + len(noise) :])
    with contextlib.suppress(SpeechgaugeError):
        files = extract(folder / "archive", folder / "out").iterdir()
        assert {file.read_bytes() for file in files} <= {b"content"}


@given(st.lists(CELLS.filter(lambda cell: "\n" not in cell)), st.sampled_from(["\n", "\r\n"]))
def test_lines_come_back(write, lines, end):
    assert read_lines(write("a.txt", "\ufeff" + "".join(line + end for line in lines))) == lines


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",;"))
def test_cells_written_by_the_csv_module_come_back(write, rows, delimiter):
    text = io.StringIO()
    numbered = [(at, *row) for at, row in enumerate(rows)]
    csv.writer(text, delimiter=delimiter).writerows([("id", "text", "sources"), *numbered])
    columns = read_manifest(write("a.csv", text.getvalue())).columns
    assert list(zip(columns["text"], columns["sources"], strict=True)) == rows


@given(*[st.lists(st.sampled_from("abcdef"), unique=True).map(lambda ids: [*ids, "z"])] * 2)
def test_pairing_by_id_loses_and_confuses_nothing(ours, theirs):
    given = {"predictions": ours, "references": theirs}
    corpus = pair_columns(Column(name, ids, ids) for name, ids in given.items())
    assert set(corpus.ids) == {*ours, *theirs}
    for name, cells in corpus.columns.items():
        for item, cell in zip(corpus.ids, cells, strict=True):
            assert cell == item if item in given[name] else isinstance(cell, SpeechgaugeError)


CUE = "1\n00:00:01,000 --> 00:00:02,000\n<i>a</i> b\n\n"
RECORDING = {"id": "r", "sources": [{"type": "file", "channels": [0], "source": "r.wav"}]}
SUPERVISION = {"id": "s", "recording_id": "r", "start": 0, "duration": 1, "channel": 0, "text": "a"}
STEP = {"id": 1, "total_audio_processed": 1, "computation_time": 1, "generated_tokens": ["▁a"]}
# A good file for each parser of ours, as text or as JSON lines, and the flag that takes it.
GOOD = {
    "a.srt": ("predictions", CUE * 2),
    "a.vtt": ("predictions", f"WEBVTT\n\nNOTE x\n\n{CUE}"),
    "a.trn": ("predictions", "a { b / c } (s_1)\n"),
    "a.csv": ("data", "hyp,ref,audio,start,end\na,\"['a', 'b']\",r.wav,0:01,2\n"),
    "f5.lst": ("text", "1-2-3\t1.0\ta\t1-2-4\t2.0\tb\n"),
    "kaldi/segments": ("data", "s r 0 1\n"),
    "whisper.json": ("predictions", [{"segments": [{"start": 0, "end": 1, "text": "a"}]}]),
    "split.json": ("data", [{"columns": ["hyp", "ref"], "data": [["a", "b"]]}]),
    "nemo.json": ("data", [{"path": "r.wav", "offset": 0, "duration": 1, "language": "en"}] * 2),
    "documents.jsonl": ("data", [{"document": "d", "hyp": "a", "ref": "a", "lang": "en"}] * 2),
    "supervisions.jsonl": ("data", [SUPERVISION]),
    "cuts.jsonl": (
        "data",
        [{**SUPERVISION, "type": "MonoCut", "supervisions": [SUPERVISION], "recording": RECORDING}],
    ),
    "steps.log": (
        "traces",
        [{"id": 1, "metadata": {"wav_name": "r"}}, {**STEP, "deleted_tokens": []}],
    ),
}
ODD = [None, True, -1, 1e308, 10**400, float("nan"), "", "nan", "\0", [], [[]], {}, {"a": 1}]


def damaged(value, chance):
    """Text with a few characters replaced, or JSON with a few values replaced or left out."""
    if isinstance(value, dict):
        return {k: damaged(v, chance) for k, v in value.items() if chance.random() > 0.03}
    if isinstance(value, list):
        return [chance.choice(ODD) if chance.random() < 0.05 else damaged(v, chance) for v in value]
    if isinstance(value, str) and "\n" in value:
        marks = ["", *"\n\t :,.-<>{}[]'\"\\|09e²"]
        return "".join(chance.choice(marks) if chance.random() < 0.04 else c for c in value)
    return chance.choice(ODD) if chance.random() < 0.15 else value


@pytest.mark.parametrize("name", GOOD)
def test_a_damaged_file_of_each_format_gives_a_corpus_or_our_error(write, name):
    flag, good = GOOD[name]
    references = write("ref.trn", "a b (s_1)\n") if name == "a.trn" else write("ref.txt", "a\n")
    write("kaldi/wav.scp", "r r.wav\n")
    read = 0
    for seed in range(int(os.environ.get("SPEECHGAUGE_FUZZ", "80"))):
        content = damaged(good, random.Random(seed))
        if not isinstance(content, str):
            content = "\n".join(map(json.dumps, content))
        path = write(name, content)
        sources = {
            "data": Sources(path.parent if "/" in name else path, resegment="documents" in name),
            "traces": Sources(traces=str(path)),
        }.get(flag, Sources(given=[(flag, path), ("references", references)]))
        with contextlib.suppress(SpeechgaugeError):
            read += bool(read_systems(sources, {}, print))
    assert read


def test_a_damaged_workbook_gives_a_corpus_or_our_error(write, tmp_path):
    pandas.DataFrame({"hyp": ["a"], "ref": [1]}).to_excel(tmp_path / "good.xlsx")
    with zipfile.ZipFile(tmp_path / "good.xlsx") as book:
        parts = {name: book.read(name).decode() + "\n" for name in book.namelist()}
    read = 0
    for seed in range(int(os.environ.get("SPEECHGAUGE_FUZZ", "40"))):
        chance = random.Random(seed)
        name = chance.choice(list(parts))
        at = chance.randrange(len(parts[name]))
        changed = {**parts, name: parts[name][:at] + chance.choice("x9-") + parts[name][at + 1 :]}
        content = zip_of({name: text.encode() for name, text in changed.items()})
        with contextlib.suppress(SpeechgaugeError):
            read += len(read_manifest(write("a.xlsx", content)))
    assert read
