"""Ids that no header declares still pair the items, and what only looks like one does not."""

import json
from pathlib import Path

import pytest

from speechgauge import InputError
from speechgauge.inputs.columns.column_files import read_column_file
from speechgauge.inputs.columns.manifest import manifest_columns
from speechgauge.inputs.pairing.joining import pair_columns

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")


def text_of(rows):
    return "".join(f"{row}\n" for row in rows)


def clips(write, folder, names, column="audio"):
    paths = [write(f"{folder}/{name}.wav") for name in names]
    return read_column_file(paths[0].parent, column)


def stems(paths):
    return [Path(path).stem for path in paths]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("name", "header", "row", "ids"),
    [
        ("a.txt", "", "{}\t{}", "1 2 3"),
        ("a.txt", "", "{}\t{}", "garden train river"),
        ("a.txt", "", "{} {}", "000001 000002 000003"),
        ("a.txt", "", "{} {}", "S01 S02 S03"),
        ("a.txt", "", "{} {}", "19-198-0001 19-198-0002 19-198-0003"),
        ("a.txt", "", "{} {}", "a.wav b.wav c.wav"),
        pytest.param("a.txt", "", "{} {}", " ".join(map(str, range(30))), id="counted"),
        ("text", "", "{} {}", "1 2 3"),
        ("a.txt", "", "{}|{}", "LJ001-0001 LJ001-0002"),
        ("a.txt", "", "{},{}", "utt1 utt2"),
        ("a.txt", "", "{}: {}", "utt1 utt2"),
        ("a.txt", "filename\ttext\n", "{}\t{}", "a.wav b.wav"),
        ("a.tsv", "", "{}\t{}", "ch1 intro ch2 ch3"),
        ("a.csv", "", "{},{}", "a.wav b.wav"),
        ("a.csv", "编号,文本\n", "{},{}", "1 2"),
        ("a.csv", "segment_id,speaker,text\n", "{},ann,{}", "1 2"),
        ("a.jsonl", "", '{{"key": "{}", "text": "{}"}}', "a b"),
    ],
)
def test_two_files_pair_by_their_ids(write, name, header, row, ids, order):
    texts = [f"sentence {at}" for at in range(len(ids.split()))]
    rows = [row.format(*pair) for pair in zip(ids.split(), texts, strict=True)]
    corpus = pair_columns(
        read_column_file(write(f"{column}/{name}", header + text_of(lines)), column)
        for column, lines in (("predictions", rows), ("references", rows[::order]))
    )
    assert corpus.columns == {"predictions": texts, "references": texts}


@pytest.mark.parametrize(
    "lines",
    [
        [f"0{number}" for number in range(100, 130)],
        ["08:30 is early", "09:30 is not"],
        ["1,000 came", "2,500 left"],
        ["Q1: why", "Q2: how"],
        ["A3-Poster sind groß", "A2-Poster auch"],
        ["Ann: hello", "Bo: hello"],
    ],
    ids=lambda lines: lines[0],
)
def test_text_that_begins_like_ids_stays_whole(write, lines):
    names = ("predictions", "references")
    corpus = pair_columns(read_column_file(write(name, text_of(lines)), name) for name in names)
    assert corpus.columns == dict.fromkeys(names, lines)


def test_ids_with_several_cells_are_not_one_text(write):
    path = write("list.txt", "b.wav|ann|two\na.wav|bo|one\n")
    with pytest.raises(InputError, match="--column text="):
        read_column_file(path, "text")
    text = read_column_file(path, "text", {"text": "3"})
    columns = pair_columns([clips(write, "out", "ab"), text]).columns
    assert (stems(columns["audio"]), columns["text"]) == (["b", "a"], ["two", "one"])


@pytest.mark.parametrize(
    ("content", "column_map", "expected"),
    [
        ("name,text\n2,x\n1,y\n", None, ["2", "1"]),
        ("name,text\n2,x\n1,y\n", {"id": "none"}, ["1", "2"]),
        ("rating,text\n2,x\n1,y\n", None, ["1", "2"]),
        ("index,text\n0,x\n1,y\n", None, ["1", "2"]),
    ],
)
def test_a_manifests_own_id_column_finds_its_clips(write, content, column_map, expected):
    rows = manifest_columns(write("m.csv", content), column_map=column_map)
    columns = pair_columns([*rows, clips(write, "out", "12")]).columns
    assert (columns["text"], stems(columns["audio"])) == (["x", "y"], expected)


@pytest.mark.parametrize("pattern", ["{}_gen", "sys-a_{}", "out.{}.16k"])
@pytest.mark.parametrize("order", [1, -1])
def test_names_that_add_to_an_id(write, pattern, order):
    names = ["a", "a2", "a-b"]
    outputs = clips(write, "out", map(pattern.format, names))
    prompts = clips(write, "in", names, "reference_audio")
    columns = pair_columns([outputs, prompts][::order]).columns
    assert stems(columns["audio"]) == list(map(pattern.format, stems(columns["reference_audio"])))


def test_one_id_among_many_may_be_one_of_our_names(write):
    texts = {name: name.upper() for name in ["file", *"abcdefghijk"]}
    column = read_column_file(write("a.json", json.dumps(texts)), "predictions")
    assert dict(zip(column.ids, column.cells, strict=True)) == texts
