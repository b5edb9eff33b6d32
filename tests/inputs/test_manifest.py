import csv
import io
import json

import pyarrow
import pyarrow.parquet
import pytest

from speechgauge import InputError, SpeechgaugeWarning
from speechgauge.core.errors import BadItem
from speechgauge.inputs.columns.manifest import read_manifest

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

HEADER = ["id", "predictions", "references", "speaker"]
ROWS = [
    ["007", '"Hello," she said', "Hello; she said", "ann"],
    ["NA", "null", "", "bo"],
    ["7", "你好\u2028世界", "你好，世界", "ann"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
COLUMNS = {name: [record[name] for record in RECORDS] for name in HEADER}


def tsv(*rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def as_csv(*rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def jsonl(records, end="\n"):
    return "".join(json.dumps(record, ensure_ascii=False) + end for record in records)


def parquet(columns):
    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), content)
    return content.getvalue()


SPELLINGS = {
    "clean.tsv": tsv(HEADER, *ROWS),
    "clean.csv": as_csv(HEADER, *ROWS),
    "clean.jsonl": jsonl(RECORDS),
    "clean.parquet": parquet(COLUMNS),
    "records.json": json.dumps(RECORDS, indent=1),
    "one line.json": json.dumps(RECORDS),
    "columns.json": json.dumps(COLUMNS),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "described.json": json.dumps({"id": "run 1", "source": "wmt", "data": RECORDS}),
    "pandas.json": json.dumps({name: dict(enumerate(cells)) for name, cells in COLUMNS.items()}),
    "by id.json": json.dumps({r["id"]: {k: r[k] for k in HEADER[1:]} for r in RECORDS}),
    "lines named.json": jsonl(RECORDS),
    "list named.jsonl": json.dumps(RECORDS),
    "blank lines.jsonl": jsonl(RECORDS, "\r\n\r\n"),
    "UPPER.TSV": tsv(HEADER, *ROWS),
    "unicode text.txt": tsv(HEADER, *ROWS).replace("\n", "\r\n").encode("utf-16"),
    "bom.csv": as_csv(HEADER, *ROWS).encode("utf-8-sig"),
    "semicolons.csv": as_csv(HEADER, *ROWS, delimiter=";"),
    "sep line.csv": "sep=;\n" + as_csv(HEADER, *ROWS, delimiter=";"),
    "tabs named.csv": tsv(HEADER, *ROWS),
    "quoted tabs.txt": as_csv(HEADER, *ROWS, delimiter="\t"),
    "all quoted.tsv": as_csv(HEADER, *ROWS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "header case.tsv": tsv(["ID", " Predictions", "REFERENCES ", "Speaker"], *ROWS),
    "other names.tsv": tsv(["Utt ID", "hypothesis", "Reference Text", "speaker"], *ROWS),
    "title.csv": as_csv(["Results, May", "", "", ""], [], HEADER, *ROWS),
    "title with a name.csv": "# by us, text, 2024, May\n" + as_csv(HEADER, *ROWS),
    "title that is a name.tsv": tsv(["Predictions"], HEADER, *ROWS),
    "empty rows.csv": as_csv(HEADER, ROWS[0], [""] * 4, [], *ROWS[1:], [""] * 4),
    "empty columns.csv": as_csv(*(["", *row, "", ""] for row in (HEADER, *ROWS))),
    "joined.tsv": tsv(HEADER, ROWS[0], HEADER, *ROWS[1:]),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_gives_the_clean_corpus(write, name):
    corpus = read_manifest(write(name, SPELLINGS[name]))
    assert {"id": corpus.ids, **corpus.columns} == COLUMNS


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.tsv", "", "no items"),
        ("a.tsv", "id\ttext\n", "no items"),
        ("a.tsv", "id\ttext\nx\ta\ny\tb\nx\tc\n", "more than once in .*a.tsv: x"),
        ("a.tsv", "id\ttext\nx\ta\n\tb\n", "row 2 has no id"),
        ("a.tsv", "clip\twords\nx.wav\ta\n", "'clip', 'words'.*--column"),
        ("a.tsv", "path\twav\nx.wav\ty.wav\n", "could be audio.*--column audio="),
        ("a.tsv", "text\ttext\na\tb\n", "could be text"),
        ("a.csv", "id,text\nx,a\ny,well, no\n", "line 3: there are 3 cells, not 2"),
        ("a.csv", 'id,text\nx,"open\ny,b\n', "line 2: a quote mark"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": \n', "line 3: not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n["b"]\n', "objects.*entry 2"),
        ("a.json", '{"text": ["a"], "id": [1, 2]}', "differ in length"),
        pytest.param("a.json", "[" * 100_000, "recursion", id="deep"),
        ("a.parquet", "text", "cannot be read as Parquet"),
        ("meta.lst", "a|prompt|p.wav|one|two\n", "line 1.*hold a '|'"),
        ("wav.scp", "a sox a.flac -t wav - |\n", "never run"),
    ],
)
def test_a_faulty_file_gets_its_cause(write, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read_manifest(write(name, content))


def test_a_short_row_or_an_absent_key_is_a_bad_item(write):
    short = read_manifest(write("a.tsv", "id\tpredictions\treferences\nx\ta\ny\tb\tc\n"))
    assert "line 2" in str(short.columns["references"][0])
    absent = read_manifest(write("a.jsonl", jsonl([{"id": 1, "text": "a"}, {"id": 2.0}])))
    assert absent.ids == ["1", "2"]
    assert isinstance(absent.columns["text"][1], BadItem)


def test_columns_are_mapped_by_name_or_number(write):
    path = write("a.tsv", "Run 3\nClip No\tMine\tA\tB\n1\tx\ty\t\n2\tu\tv\tw\n")
    column_map = {"id": "clip no", "predictions": "2", "references": ["A", "B"]}
    corpus = read_manifest(path, column_map=column_map)
    assert corpus.ids == ["1", "2"]
    assert corpus.columns == {"predictions": ["x", "u"], "references": [["y"], ["v", "w"]]}
    with pytest.raises(InputError, match=r"no column 'mien'.*Did you mean 'Mine'"):
        read_manifest(path, column_map={**column_map, "predictions": "mien"})
    headerless = read_manifest(write("b.csv", "k1|a, b\n"), column_map={"id": "1", "text": "2"})
    assert (headerless.ids, headerless.columns) == (["k1"], {"text": ["a, b"]})


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("header", [("hyp", "ref"), ("hyp", "mine")])
def test_a_sentence_that_lists_our_names_is_not_the_header(write, delimiter, header):
    texts = ["a", "we take text, audio, label, source", "or text; audio; label; source", "b, c; d"]
    for cells in (texts, texts[:2], texts[:3]):
        content = as_csv(header, *((cell, "x") for cell in cells), delimiter=delimiter)
        assert read_manifest(write("a.csv", content)).columns["predictions"] == cells


def test_a_first_row_with_no_known_name(write):
    by_number = {"predictions": "2"}
    with pytest.warns(SpeechgaugeWarning, match="first row is an item: 'A', 'B'"):
        read_manifest(write("a.csv", "A,B\nx,y\n"), column_map=by_number)
    for content in ("编号,译文\n1,y\n", ",0\n0,y\n"):
        corpus = read_manifest(write("a.csv", content), column_map=by_number)
        assert corpus.columns["predictions"] == ["y"]


def test_a_group_has_one_spelling(write):
    corpus = read_manifest(write("a.csv", "text,speaker\na,Zo\u00eb\nb,Zoe\u0308 \n"))
    assert corpus.columns["speaker"] == ["Zo\u00eb"] * 2


def test_numbered_references_are_joined(write):
    corpus = read_manifest(write("a.csv", "hyp,ref1,Ref 2\na,b,c\n"))
    assert corpus.columns == {"predictions": ["a"], "references": [["b", "c"]]}


def test_a_cell_may_be_long_or_hold_lines(write):
    limit, cells = csv.field_size_limit(), ["字" * 150_000, "one\n\ntwo"]
    corpus = read_manifest(write("a.csv", as_csv(["id", "text"], *enumerate(cells))))
    assert corpus.columns["text"] == cells
    assert csv.field_size_limit() == limit


def test_quoting_in_a_tsv_is_undone_only_where_it_is_a_csv_writers(write):
    quoted = 'id\ttext\nx\t"a ""b"""\n'
    with pytest.warns(SpeechgaugeWarning, match="that was undone"):
        assert read_manifest(write("a.tsv", quoted)).columns["text"] == ['a "b"']
    with pytest.warns(SpeechgaugeWarning, match="doubled quote marks"):
        corpus = read_manifest(write("a.tsv", quoted + 'y\t"No," he said\n'))
    assert corpus.columns["text"] == ['a "b"', '"No," he said']
    assert read_manifest(write("a.tsv", 'id\ttext\nx\t"a"\n')).columns["text"] == ['"a"']


@pytest.mark.parametrize("column", ["audio", "reference_audio", "predictions", "references"])
def test_paths_are_relative_to_the_manifest(write, column):
    clip = write("set/clips/a b.WAV")
    cells = ["clips/a b.WAV", "clips\\a b.WAV", " clips/a b.WAV ", str(clip)]
    corpus = read_manifest(write("set/m.jsonl", jsonl({column: cell} for cell in cells)))
    assert corpus.columns[column] == [str(clip)] * 4
    assert corpus.ids == ["0", "1", "2", "3"]


def test_a_sentence_that_ends_like_a_file_stays_text(write):
    corpus = read_manifest(write("m.tsv", "id\tpredictions\nx\tOpen song.mp3\n"))
    assert corpus.columns["predictions"] == ["Open song.mp3"]


def test_seed_tts_list(write, tmp_path):
    meta = write(
        "meta.lst", 'a|你好|prompts/p.wav|他说"好"\nb.wav|再见|prompts/q.wav|走吧|b0.wav\n'
    )
    corpus = read_manifest(meta)
    assert corpus.ids == ["a", "b"]
    assert corpus.columns["text"] == ['他说"好"', "走吧"]
    assert corpus.columns["reference_audio"][1] == str(tmp_path / "prompts/q.wav")
    assert "audio" not in corpus.columns
    write("a.wav")
    assert read_manifest(meta).columns["audio"] == [str(tmp_path / f"{n}.wav") for n in "ab"]


def test_kaldi_folder(write, tmp_path):
    write("wav.scp", "b clips/1.wav\na clips/2.wav\n")
    write("text", "a one two\nb\n")
    write("utt2spk", "a ann\nb bo\n")
    corpus = read_manifest(tmp_path)
    assert corpus.ids == ["b", "a"]
    assert corpus.columns == {
        "audio": [str(tmp_path / f"clips/{number}.wav") for number in (1, 2)],
        "text": ["", "one two"],
        "speaker": ["bo", "ann"],
    }
    write("segments")
    with pytest.raises(InputError, match="segments"):
        read_manifest(tmp_path)


def test_real_manifests(data):
    for name, rows in (("speech_en", 50), ("speech_cjk", 29)):
        corpus = read_manifest(data / name / "manifest.tsv")
        assert len(corpus) == rows
        assert {"audio", "text", "speaker"} <= set(corpus.columns)
        assert all((data / path).is_file() for path in corpus.columns["audio"])
