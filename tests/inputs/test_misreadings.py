"""Files that invite a wrong reading get the right one, or a message."""

import json
import os
import subprocess
import sys
import unicodedata
import zipfile

import pandas
import pytest

import speechgauge
from support.archives import zip_of
from support.samples import AUDIO, PROMPTS

pytestmark = pytest.mark.filterwarnings("default::speechgauge.SpeechgaugeWarning")

SRT = "1\n00:00:01,000 --> 00:00:02,000\ngood morning\n"
PAIR = "--predictions {0}_hyp.txt --references {0}_ref.txt"
BY_NUMBER = "--column predictions=1 --column references=2"
TWO_FILES = "--predictions two_refs_hyp.txt --references two_refs_a.txt --references two_refs_b.txt"


@pytest.mark.parametrize(
    ("words", "expected", "said"),
    [
        ("--predictions wrong.srt --references right.srt", {"wer": 1, "bleu": 0}, ""),
        ("--predictions wrong.srt --references right.vtt", {"wer": 1, "bleu": 0}, ""),
        ("nemo.json", {"wer": 2 / 15}, "Picked from the columns: error_rate."),
        ("three_languages.tsv --metrics cjk_chrf", None, "in a column lang"),
        ("list_cell.csv", {"bleu": 100}, "list of references"),
        ("pandas_quotes.tsv", {"bleu": 70.22}, "undone"),
        ("pandas_split.json", {"bleu": 70.22}, ""),
        (f"no_header.tsv {BY_NUMBER}", {"wer": 0.5}, ""),
        (PAIR.format("header"), None, "If that is a header"),
        (PAIR.format("trains"), {"cer": 0}, ""),
        ("ends_in_mp3.tsv --metrics error_rate --set normalize=none", {"cer": 4 / 15}, ""),
        (TWO_FILES, {"bleu": 57.96}, "empty reference"),
        ("two_refs.tsv", {"bleu": 57.96}, "empty reference"),
        ("wide_space.tsv", {"cer": 0}, ""),
        ("deep.jsonl", None, "nested"),
        ("--traces huge_durations.log", None, "24 hours"),
    ],
)
def test_the_public_faults(data, score, monkeypatch, words, expected, said):
    monkeypatch.chdir(data / "faults")
    done = score(*words.split())
    assert said in done.err
    assert done.code == (2 if expected is None else 0)
    for key, value in (expected or {}).items():
        assert done.scores[key] == pytest.approx(value, abs=0.005)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SRT, "holds subtitles"),
        ("[00:00.000 --> 00:01.000]  a b\n", "has times or markup"),
        ('{"text": "a"}\n{"text": "b"}\n', "holds JSON"),
        ('[\n  {"text": "a"}\n]\n', "holds JSON"),
        ('["\\u4eca a", "b c"]', "holds JSON"),
        ('[\n  "a",\n  "b"\n]\n', "holds JSON"),
        ("Hypothesis\na b\n", "If that is a header"),
    ],
)
def test_a_txt_that_is_plainly_something_else(compare_texts, content, cause):
    refused = compare_texts(content, content)
    assert refused.code == 2 and cause in refused.err
    assert compare_texts(content, content, *BY_NUMBER.replace("2", "1").split()).scores["wer"] == 0


@pytest.mark.parametrize("content", [SRT, '{"error": "rate limit exceeded"}'])
def test_a_txt_in_a_folder_that_is_plainly_something_else(score, write, content):
    folder = write("out/b.txt", content).parent
    both = ("--predictions", folder, "--references", folder)
    refused = score(*both)
    assert refused.code == 2 and "b.txt holds" in refused.err
    assert score(*both, *BY_NUMBER.replace("2", "1").split()).scores["wer"] == 0


def test_formats_that_are_not_read_are_not_scored_as_lines(compare_texts):
    done = compare_texts("[00:01.00]a\n", "[00:01.00]b\n", names=("h.lrc", "r.lrc"))
    assert done.code == 2 and "has times or markup" in done.err


def test_a_backslash_does_not_join_two_words(compare_texts):
    files = "x\\ y (s1_2)\n", "x y (s1_2)\n"
    done = compare_texts(*files, "--error-report", "-", names=("h.trn", "r.trn"))
    assert done.scores["wer"] == 0  # As sclite has it.


def test_a_header_of_a_line_file_can_be_named(compare_texts):
    columns = ("--column", "predictions=mine", "--column", "references=gold")
    assert compare_texts("mine\na, b\nc\n", "gold\na, b\nd\n", *columns).scores["wer"] == 1 / 3


@pytest.mark.parametrize("mark", [" ", "|", ",", ": "])
def test_ids_without_digits_in_another_order(compare_texts, mark):
    lines = [f"{name}{mark}{text}\n" for name, text in (("fox", "a b"), ("owl", "c"), ("elk", "d"))]
    files = "".join(lines), "".join(lines[::-1])
    refused = compare_texts(*files)
    assert refused.code == 2 and "--column id=1" in refused.err
    assert compare_texts(*files, "--column", "id=1").scores["wer"] == 0
    assert compare_texts(*files, "--column", "id=none").scores["wer"] > 0


def test_first_words_are_text_if_the_other_side_says_them(compare_texts):
    spaced = "CA1501 航班起飞\nCA1832 航班延误\nMU5101 航班到达\n"
    for files in ((spaced, spaced.replace(" ", "")), (spaced.replace(" ", ""), spaced)):
        assert compare_texts(*files).scores["cer"] == 0
    done = compare_texts("utt1 a b\nutt2 c d\n", "a b\nc d\n")
    assert done.scores["wer"] == 0 and "read as its id" in done.err


@pytest.mark.parametrize("place", [1, 2, 3])
def test_a_row_of_our_names_below_items_is_an_item(score, write, place):
    rows = ["red\tred", "blue\tglue", "tan\ttan"]
    rows.insert(place, "source\ttext")
    done = score(write("a.tsv", "\n".join(rows)), *BY_NUMBER.split())
    assert (done.scores["wer"], json.loads(done.out)["items"]) == (0.5, 4)


def test_a_numbered_column_of_a_txt_is_taken(compare_texts):
    table = "one two\tthree four\nfive six\tseven\n"
    columns = ("--column", "predictions=2")
    assert compare_texts(table, "three four\nseven\n", *columns).scores["wer"] == 0
    assert "no column '7'" in compare_texts(table, "a\nb\n", "--column", "predictions=7").err


@pytest.mark.parametrize(
    "write_list", [json.dumps, str, lambda texts: str(texts).replace("', ", "' ")]
)
def test_a_list_in_a_cell_is_several_references(score, tmp_path, write_list):
    text = "it's a long way to go"
    table = {"hyp": [text, "[noise] a b c d"], "ref": [write_list(["no", text]), "[noise] a b c d"]}
    pandas.DataFrame(table).to_csv(tmp_path / "a.csv")
    assert score(tmp_path / "a.csv").scores["bleu"] == pytest.approx(100)


@pytest.mark.parametrize(
    "save",
    [
        lambda frame, folder: frame.to_csv(folder / "a.tsv", sep="\t"),
        lambda frame, folder: frame.to_csv(folder / "a.csv.gz"),
        lambda frame, folder: frame.to_json(folder / "a.json", orient="split"),
        lambda frame, folder: frame.to_json(folder / "a.json", orient="table"),
        lambda frame, folder: frame.to_json(folder / "a.jsonl.gz", orient="records", lines=True),
        lambda frame, folder: frame.to_excel(folder / "a.xlsx"),
        lambda frame, folder: frame.to_excel(
            folder / "a.xlsx", index=False, startrow=2, startcol=1
        ),
    ],
)
def test_what_pandas_writes_comes_back(tmp_path, save):
    texts = ['"Go," she said', "007", "-1+1", "NA", "né; a\tb"]
    save(pandas.DataFrame({"predictions": texts, "references": texts[::-1]}), tmp_path)
    table = speechgauge.score(next(tmp_path.iterdir()), "cjk_chrf").to_pandas()
    assert (list(table["predictions"]), list(table["references"])) == (texts, texts[::-1])


def test_a_workbook_gives_what_excel_shows(write, tmp_path):
    table = {"hyp": ["=T(1)", "a_x000D_\nb", "x"], "ref": ["c", "a b", "x"]}
    pandas.DataFrame(table).to_excel(tmp_path / "a.xlsx", index=False, engine="openpyxl")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as book:
        # As Excel saves a formula whose value is empty.
        parts = {n: book.read(n).replace(b'r="A2"', b'r="A2" t="str"') for n in book.namelist()}
    run = speechgauge.score(write("b.xlsx", zip_of(parts)), "cjk_chrf")
    assert list(run.to_pandas()["predictions"]) == ["", "a\nb", "x"]


def test_numbered_columns_are_not_those_of_a_test_list(score, write):
    for mark in "\t|":
        path = write("a.tsv", mark.join(["u1", "a b", "u1.wav", "a c\n"]))
        words = ("--column", "predictions=2", "--column", "references=4")
        assert score(path, *words).scores["wer"] == 0.5


def test_a_saved_data_set(score, tmp_path):
    import datasets

    rows = datasets.Dataset.from_dict({"audio": AUDIO, "reference_audio": PROMPTS})
    rows = rows.cast_column("audio", datasets.Audio())
    datasets.DatasetDict(test=rows).save_to_disk(tmp_path / "one")
    datasets.DatasetDict(dev=rows, test=rows).save_to_disk(tmp_path / "two")
    expected = speechgauge.score(rows, "duration_ratio").scores["duration_ratio"]
    for folder in ("one", "two/dev"):
        done = score(tmp_path / folder, "--metrics", "duration_ratio")
        assert done.scores["duration_ratio"] == expected
    assert "splits dev, test" in score(tmp_path / "two").err


def test_an_empty_line_among_reference_files_is_no_reference(score, write):
    hyp, long = "a b c d\n", "a b c d e f g h\n"
    files = ("--predictions", write("h.txt", hyp), "--references", write("a.txt", long))
    both = score(*files, "--references", write("b.txt", "\n"))
    assert both.scores["bleu"] == score(*files).scores["bleu"] < 50
    assert "empty reference" in both.err


def test_texts_that_end_like_files_are_scored_as_typed(compare_texts):
    done = compare_texts(
        "播放晴天.mp3\n", "播放情天.mp3\n", "--metrics", "error_rate", "--set", "normalize=none"
    )
    assert done.scores["cer"] == 1 / 8


@pytest.mark.parametrize("header", ["language", "Language ID"])
def test_a_column_of_languages_is_lang(score, write, header):
    zh, en = "今天天气很好我们去公园", "good morning to you"
    rows = f"hyp\tref\t{{}}\n{zh}\t{zh}\t{{}}\n{en}\t{en}\t{{}}\n"
    path = write("a.tsv", rows.format(header, "Chinese", "en-US"))
    assert set(json.loads(score(path, "--by", header).out)["languages"]) == {"zh", "en"}
    for done in (
        score(path, "--column", "lang=none"),
        score(write("b.tsv", rows.format(header, 1, 2))),
    ):
        assert done.code == 2 and "does not fit the other items" in done.err


def test_names_match_in_either_composition_and_a_near_one_is_named(score, write, tmp_path):
    with open(AUDIO[0], "rb") as file:  # noqa: PTH123
        write(unicodedata.normalize("NFD", "가게/한글_01.flac"), file.read())
    rows = "audio\treference_audio\n{0}\t{0}\n"
    metric = ("--metrics", "duration_ratio")
    assert (
        score(write("a.tsv", rows.format("가게/한글_01.flac")), *metric).scores["duration_ratio"]
        == 1
    )
    write("clips/Take_01.WAV")
    for name, is_near in (("take_1.wav", True), ("Take_01.mp3", True), ("Take_02.WAV", False)):
        refused = score(write("a.tsv", rows.format(f"clips/{name}")), *metric)
        assert ("(there is" in refused.err and "Take_01.WAV" in refused.err) == is_near
    assert f"there is {tmp_path / 'a.tsv'}" in score(tmp_path / "a.csv").err


def test_gbk_names_in_a_zip(write, tmp_path):
    from speechgauge.inputs.archives import extract

    name = "录音/你好.wav"
    stand_in = "x" * len(name.encode("gbk"))
    archive = zip_of({stand_in: b"sound"}).replace(stand_in.encode(), name.encode("gbk"))
    assert (extract(write("a.zip", archive), tmp_path / "out") / name).read_bytes() == b"sound"


def test_control_characters_are_shown_escaped(command, write):
    rows = "id\thyp\tref\tspeaker\nx\x1b[2J\ta \x07\tb\t\x1b[31m\n"
    words = ("--by", "speaker", "--error-report", "-", "--set", "normalize=none")
    shown = command("score", write("a.tsv", rows), *words)
    refused = command("score", write("b.tsv", rows + "x\x1b[2J\ta\tb\tc\n"))
    for text in (shown.out, refused.err):
        assert "\\x1b[2J" in text and not {"\x1b", "\x07"} & set(text)
    assert "\\x1b[31m" in shown.out


@pytest.mark.skipif(os.name != "posix", reason="closes a file descriptor")
@pytest.mark.parametrize("is_closed", [True, False])
def test_a_closed_or_broken_output_ends_quietly(write, is_closed):
    reading, writing = os.pipe()
    os.close(reading)
    words = ["score", write("a.tsv", "hyp\tref\na\ta\n"), "--json", "--metrics", "cjk_chrf"]
    done = subprocess.run(
        [sys.executable, "-m", "speechgauge", *words],
        stdout=writing,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=(lambda: os.close(1)) if is_closed else None,
        check=False,
    )
    os.close(writing)
    assert done.returncode == (0 if is_closed else 1)
    assert "Error" not in done.stderr and "error" not in done.stderr


@pytest.mark.parametrize("name", ["a.txt", "a.json", "a.srt"])
def test_letters_that_are_saved_in_parts_give_the_same_bleu(compare_texts, name):
    text = "Schöne Grüße aus Köln, 한국"
    apart = unicodedata.normalize("NFD", text)
    saved = {
        "a.txt": apart,
        "a.json": json.dumps([apart]),
        "a.srt": SRT.replace("good morning", apart),
    }
    done = compare_texts(saved[name], text, "--lang=de", names=(name, "r.txt"))
    assert (done.scores["bleu"], done.scores["chrf"]) == (pytest.approx(100), 100)
