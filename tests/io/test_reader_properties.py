"""Any file ends in a result or a SpeechgaugeError, and what was written is what is read."""

import contextlib
import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from speechgauge import SpeechgaugeError
from speechgauge.io.archives import extract
from speechgauge.io.columns import read_audio_column, read_text_column
from speechgauge.io.given import Column
from speechgauge.io.manifest import read_manifest
from speechgauge.io.pairing import pair_columns
from speechgauge.io.text_files import read_lines
from support.archives import tar_of, zip_of

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

NAMES = st.sampled_from(
    ["a.tsv", "a.csv", "a.txt", "a.json", "a.jsonl", "a.parquet", "meta.lst", "wav.scp", "text"]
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
@given(NAMES, CONTENTS, st.sampled_from([None, "zh", "ja", "en"]), MAPS)
def test_any_file_gives_a_result_or_our_error(write, name, content, lang, column_map):
    path, columns = write(name, content), []
    with contextlib.suppress(SpeechgaugeError):
        corpus = read_manifest(path, lang=lang, column_map=column_map)
        assert {len(cells) for cells in corpus.columns.values()} == {len(corpus)}
    for reader, wanted in ((read_text_column, "references"), (read_audio_column, "audio")):
        with contextlib.suppress(SpeechgaugeError):
            columns.append(column := reader(path, wanted, lang, column_map))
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
