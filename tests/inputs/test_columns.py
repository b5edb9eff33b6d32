import json
import unicodedata
from pathlib import Path

import pytest

from speechgauge import InputError, SpeechgaugeWarning
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.columns.column_files import read_column_file
from speechgauge.inputs.pairing.joining import pair_columns

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

TEXTS = ["你好", "", "这是一个测试"]


@pytest.fixture
def folder(write, tmp_path):
    def make(name, *files):
        for file in files:
            write(f"{name}/{file}")
        return tmp_path / name

    return make


@pytest.fixture
def pair_texts(write):
    def pair(predictions, references, name="{}.txt", column_map=None):
        return pair_columns(
            read_column_file(write(name.format(column), text), column, column_map)
            for column, text in (("predictions", predictions), ("references", references))
        )

    return pair


def names(paths):
    return [Path(path).name for path in paths]


@pytest.mark.parametrize("name", ["predictions", "references", "sources", "text", "labels"])
@pytest.mark.parametrize(
    "document", [TEXTS, {"target_text": TEXTS}, [{"target_text": text} for text in TEXTS]]
)
def test_multimetriceval_json_shapes(write, name, document):
    column = read_column_file(write("a.json", json.dumps(document)), name)
    assert (column.cells, column.ids) == (TEXTS, None)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("text", "utt1 你好\nutt2\nutt3  这是一个测试\n"),
        ("hyp.txt", "utt1\t你好\r\nutt2\t\r\n\r\nutt3\t这是一个测试"),
        ("a.tsv", "utt1\t你好\nutt2\nutt3\t这是一个测试\n"),
        ("a.tsv", "clip\tguess\nutt1\t你好\nutt2\t\nutt3\t这是一个测试\n"),
        ("a.txt", "ID\tText\nutt1\t你好\nutt2\t\nutt3\t这是一个测试\n"),
        ("a.csv", "ID;Ref;Hyp\nutt1;x;你好\nutt2;y;\nutt3;z;这是一个测试\n"),
        ("a.json", '{"utt1": "你好", "utt2": "", "utt3": "这是一个测试"}'),
        ("a.lst", "utt1|你好\nutt2|\nutt3|这是一个测试\n"),
    ],
)
def test_text_with_ids(write, name, content):
    column = read_column_file(write(name, content), "predictions")
    assert (column.cells, column.ids) == (TEXTS, ["utt1", "utt2", "utt3"])


@pytest.mark.parametrize("name", ["{}.txt", "{}/text"])
@pytest.mark.parametrize(
    "lines",
    [
        ["1984 was a good year", "2001 is a film", "42 is the answer"],
        ["3 cats sat", "12 dogs ran", "1984 was cold"],
        ["1984 was cold", "1985 was not", "1986 was"],
        ["2024-05-01 was warm", "2024-05-02 was not"],
        ["10:30 is too late", "11:45 too"],
        ["MP3 players are old", "PS5 games are new"],
        ["COVID-19 spread", "F-35 jets flew"],
        ["5G is fast", "3D is deep", "21st place"],
        ["Name\tAge", "Tom is ten", "Ann is six"],
        ["2018年 很好", "2019年 更好"],
        ["iPhone15 is out"],
        ["iPhone15 is out", "Win11 is too"],
        ["id", "text", "audio"],
        ['["a list"]', "{braces}"],
        ["a|b|c|d", "e|f"],
    ],
    ids=lambda lines: lines[0],
)
def test_sentences_are_not_taken_for_ids(pair_texts, name, lines):
    text = "\n".join(lines)
    assert pair_texts(text, text, name).columns == {"predictions": lines, "references": lines}


@pytest.mark.filterwarnings("error")
def test_similar_translations_in_any_order_raise_no_doubt(pair_texts):
    corpus = pair_texts("你好。\n再见。\nYes, sir\n", "再见。\n你好。\nYes, madam\n")
    assert corpus.columns["predictions"] == ["你好。", "再见。", "Yes, sir"]


def test_a_csv_of_one_column(write):
    column = read_column_file(write("a.csv", 'text\n"a, b"\n""\n\nc\n\n'), "predictions")
    assert column.cells == ["a, b", "", "", "c"]
    with pytest.raises(InputError, match="--column predictions="):
        read_column_file(write("b.csv", "Yes, sir\nNo, madam\n"), "predictions")


def test_a_row_that_says_text_is_not_a_header(write):
    column = read_column_file(write("a.tsv", "u1\ttext\nu2\treference\n"), "predictions")
    assert column.cells == ["text", "reference"]


def test_first_words_that_may_be_ids_are_not_guessed_at(pair_texts):
    with pytest.raises(InputError, match="--column id=1"):
        pair_texts("1 a\n2 b\n", "1 c\n2 d\n")
    with pytest.raises(InputError, match="--column id=1"):
        pair_texts("1 a\n2 b\n", "2 d\n1 c\n")
    with pytest.raises(InputError, match="--column id=1"):
        pair_texts("1 a\n2 b\n3 c\n", "2 d\n1 c\n4 e\n")
    as_ids = pair_texts("1 a\n2 b\n", "2 d\n1 c\n", column_map={"id": "1"})
    assert as_ids.columns == {"predictions": ["a", "b"], "references": ["c", "d"]}
    as_text = pair_texts("utt1 a\nutt2 b\n", "utt2 d\nutt1 c\n", column_map={"id": "none"})
    assert as_text.columns["references"] == ["utt2 d", "utt1 c"]


def test_file_names_bear_out_first_words(write, folder):
    audio = read_column_file(folder("out", "1.wav", "2.wav"), "audio")
    text = read_column_file(write("t.txt", "2 two\n1 one\n"), "text")
    with pytest.warns(SpeechgaugeWarning, match="first word"):
        columns = pair_columns([audio, text]).columns
    assert (names(columns["audio"]), columns["text"]) == (["2.wav", "1.wav"], ["two", "one"])


def test_clips_named_after_their_first_word_do_not_cost_it(write, folder):
    audio = read_column_file(folder("out", "good.wav", "hello.wav"), "audio")
    with pytest.raises(InputError, match="--column id=1"):
        pair_columns([audio, read_column_file(write("t.txt", "good day\nhello you\n"), "text")])


def test_ids_pair_whatever_the_order_and_name_what_is_missing(pair_texts):
    corpus = pair_texts("utt3 c\nutt1 a\nutt9 z\n", "utt1 A\nutt2 B\nutt3 C\n")
    rows = dict(zip(corpus.ids, zip(*corpus.columns.values(), strict=True), strict=True))
    assert (rows["utt1"], rows["utt3"]) == (("a", "A"), ("c", "C"))
    assert "no entry in" in str(rows["utt2"][0])
    assert "references.txt" in str(rows["utt9"][1])


@pytest.mark.parametrize(
    ("predictions", "references", "cause"),
    [
        ("utt1 a\nutt2 b\nutt1 c\n", "utt1 a\nutt2 b\n", "more than once.*utt1"),
        ("utt1 a\nutt1 b\n", "utt1 a\nutt2 b\n", "more than once.*utt1"),
        ("utt1 a\nutt2 b\n", "seg1 a\nseg2 b\n", "No id is in both"),
        ("a\nb\n\n", "a\nb\n", r"predictions.txt has 3, .*references.txt has 2. Each empty"),
    ],
)
def test_files_that_cannot_be_paired(pair_texts, predictions, references, cause):
    with pytest.raises(InputError, match=cause):
        pair_texts(predictions, references)


def test_a_folder_is_in_natural_order_without_hidden_files(folder):
    files = "10.wav", "2.WAV", "1.flac", "._2.wav", ".DS_Store", "notes.txt", ".cache/3.wav"
    audio = read_column_file(folder("out", *files), "audio")
    corpus = pair_columns([audio, Column("text", ["a", "b", "c"])], in_order=True)
    assert names(corpus.columns["audio"]) == ["1.flac", "2.WAV", "10.wav"]
    assert corpus.columns["text"] == ["a", "b", "c"]


def test_folders_pair_by_stem(folder):
    decomposed = unicodedata.normalize("NFD", "한글.wav")
    audio = read_column_file(folder("out", "b.wav", decomposed), "audio")
    voices = read_column_file(folder("in", "x/a.mp3", "x/b.mp3", "y/한글.mp3"), "reference_audio")
    corpus = pair_columns([audio, voices])
    assert corpus.ids == ["b", "한글", "a"]
    assert names(corpus.columns["reference_audio"]) == ["b.mp3", "한글.mp3", "a.mp3"]
    assert "has no file in" in str(corpus.columns["audio"][2])


def test_folders_that_are_numbered_alike_pair_by_number(folder):
    audio = read_column_file(folder("out", "gen10.wav", "gen2.wav"), "audio")
    voices = read_column_file(folder("in", "src10.wav", "src2.wav"), "reference_audio")
    with pytest.warns(SpeechgaugeWarning, match="natural order"):
        corpus = pair_columns([audio, voices])
    assert names(corpus.columns["reference_audio"]) == ["src2.wav", "src10.wav"]


def test_order_does_not_hide_a_gap_in_the_numbers(folder):
    audio = read_column_file(folder("out", "gen1.wav", "gen3.wav", "gen4.wav"), "audio")
    voices = read_column_file(folder("in", "s1.wav", "s2.wav", "s3.wav"), "reference_audio")
    with pytest.raises(InputError, match=r"gen3.*s2"):
        pair_columns([audio, voices])


def test_lines_follow_the_folder_that_has_every_item(folder):
    audio = read_column_file(folder("out", "1.wav", "3.wav"), "audio")
    voices = read_column_file(folder("in", "1.wav", "2.wav", "3.wav"), "reference_audio")
    corpus = pair_columns([audio, voices, Column("text", ["one", "two", "three"])])
    texts = dict(zip(corpus.ids, corpus.columns["text"], strict=True))
    assert texts == {"1": "one", "2": "two", "3": "three"}
    with pytest.raises(InputError, match="out has 2, text has 3"):
        pair_columns([audio, Column("text", ["one", "two", "three"])])


def test_stems_that_repeat(folder):
    assert read_column_file(folder("a", "x/1.wav", "y/1.wav"), "audio").ids == ["x/1", "y/1"]
    with pytest.raises(InputError, match=r"more than once.*: 1"):
        read_column_file(folder("b", "1.wav", "1.mp3"), "audio")
    with pytest.raises(InputError, match="no audio files"):
        read_column_file(folder("c", "notes.txt"), "audio")


@pytest.mark.parametrize(
    ("name", "content", "ids"),
    [
        ("list.txt", "clips/b c.wav\r\nclips\\a.wav\r\n\r\n", ["b c", "a"]),
        ("list.json", '["clips/b c.wav", "clips/a.wav"]', ["b c", "a"]),
        ("list.json", '{"audio": ["clips/b c.wav", "clips/a.wav"]}', ["b c", "a"]),
        ("list.json", '[{"path": "clips/b c.wav"}, {"path": "clips/a.wav"}]', ["b c", "a"]),
        ("wav.scp", "x clips/b c.wav\ny\tclips/a.wav\n", ["x", "y"]),
        ("list.txt", "x clips/b c.wav\ny\tclips/a.wav\n", ["x", "y"]),
    ],
)
def test_lists_of_audio(write, name, content, ids):
    clips = [str(write("clips/b c.wav")), str(write("clips/a.wav"))]
    column = read_column_file(write(name, content), "audio")
    assert (column.cells, column.ids) == (clips, ids)


def test_a_list_may_be_relative_to_the_working_folder(write, tmp_path, monkeypatch):
    clip = write("clips/a.wav")
    monkeypatch.chdir(tmp_path)
    with pytest.warns(SpeechgaugeWarning, match="working folder"):
        column = read_column_file(write("data/wav.scp", "x clips/a.wav\n"), "audio")
    assert column.cells == [str(clip)]


def test_a_command_in_wav_scp_is_refused(write, tmp_path):
    with pytest.raises(InputError, match=r"line 2.*never run"):
        read_column_file(write("wav.scp", f"a a.wav\nb touch {tmp_path}/ran |\n"), "audio")
    assert not (tmp_path / "ran").exists()


def test_lists_of_unrelated_names_pair_line_by_line(write):
    audio = read_column_file(write("a.txt", "b.wav\na.wav\n"), "audio")
    for prompts in (["q.wav", "p.wav"], ["a.wav", "a.wav"]):
        voices = read_column_file(write("b.txt", "\n".join(prompts)), "reference_audio")
        assert names(pair_columns([audio, voices]).columns["reference_audio"]) == prompts


def test_a_folder_of_text_files(write, tmp_path):
    write("t/10.txt", "ten\n")
    write("t/2.LAB", "two")
    column = read_column_file(tmp_path / "t", "references")
    assert (column.cells, column.ids) == (["two", "ten"], ["2", "10"])
