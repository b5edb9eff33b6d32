import contextlib
import gzip
import warnings

import pytest

from speechgauge import InputError, SpeechgaugeWarning
from speechgauge.inputs.text_files import read_lines

pytestmark = pytest.mark.filterwarnings("error::speechgauge.SpeechgaugeWarning")

LINES = ["今天天气很好。", "", "NA", " 007\t", "a\u2028b\x0cc\x85d\re"]
TEXT = "\n".join(LINES) + "\n"
ZH, JA, KO = "今天天气很好，我们去公园。", "今日はいい天気ですね。", "오늘은 날씨가 좋습니다."


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(TEXT.encode(), id="clean"),
        pytest.param(TEXT.encode("utf-8-sig"), id="bom"),
        pytest.param(TEXT[:-1].encode(), id="no final newline"),
        pytest.param(TEXT.replace("\n", "\r\n").encode(), id="crlf"),
        pytest.param(TEXT.replace("\n", "\r\r\n").encode(), id="doubled cr"),
        pytest.param(TEXT.replace("NA", "\ufeffNA").encode("utf-8-sig"), id="joined files"),
        pytest.param(TEXT.replace("\n", "\r\n").encode("utf-16"), id="utf-16"),
        pytest.param(f"\ufeff{TEXT}".encode("utf-16-be"), id="utf-16 big-endian"),
        pytest.param(TEXT.encode("utf-32"), id="utf-32"),
        pytest.param(TEXT.encode("utf-16-le"), id="utf-16 with no mark"),
    ],
)
def test_each_spelling_gives_the_clean_lines(write, content):
    assert read_lines(write("a.txt", content)) == LINES


@pytest.mark.parametrize(("text", "lines"), [("", []), ("\n", [""]), ("a\n\n", ["a", ""])])
def test_empty_lines_are_items(write, text, lines):
    assert read_lines(write("a.txt", text)) == lines


def test_carriage_returns_end_lines_only_in_a_file_with_no_newline(write):
    with pytest.warns(SpeechgaugeWarning, match="carriage returns"):
        assert read_lines(write("a.txt", "a\rb\r")) == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "codec", "name"),
    [
        (ZH, "gb18030", "GB18030"),
        ("我們的經濟發展很快", "gbk", "GB18030"),
        ("今天天氣很好，我們去公園。", "big5", "BIG5"),
        (JA, "shift_jis", "CP932"),
        (JA, "euc_jp", "EUC_J"),
        (KO, "euc_kr", "CP949"),
        (JA, "iso2022_jp", "ISO2022_JP"),
    ],
)
def test_an_unmarked_encoding_is_read_with_a_notice(write, text, codec, name):
    with pytest.warns(SpeechgaugeWarning, match=f"read as {name}"):
        assert read_lines(write("a.txt", f"{text}\n".encode(codec))) == [text]


@pytest.mark.parametrize("english", ["", "The morning train was late again today.\n" * 200])
@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("Поезд опоздал на два часа", "cp1251"),
        ("Поезд опоздал на два часа", "koi8-r"),
        ("Поезд опоздал на два часа", "cp866"),
        ("Pociąg spóźnił się dziś o godzinę", "cp1250"),
        ("Pociąg spóźnił się dziś o godzinę", "iso8859-2"),
        ("Το τρένο άργησε δύο ώρες", "cp1253"),
        ("Tren bugün iki saat geç kaldı", "cp1254"),
        ("รถไฟมาช้าสองชั่วโมง", "cp874"),
        ("Schöne Grüße – „danke“", "cp1252"),
        ("Schöne Grüße – „danke“", "mac-roman"),
    ],
)
def test_a_code_page_is_never_guessed(write, english, text, codec):
    path = write("a.txt", f"{english}{text}\n".encode(codec))
    with pytest.raises(InputError, match="--encoding"):
        read_lines(path)
    assert read_lines(path, codec)[-1] == text


def test_a_named_encoding_is_for_the_files_that_are_not_unicode(write):
    for codec in ("big5", "utf-8", "utf-16"):
        assert read_lines(write("a.txt", "謝謝\n".encode(codec)), "big5") == ["謝謝"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", f"{ZH}\n{ZH}".encode()[:-1], "line 2.*cut short"),
        ("a.txt", ZH.encode() * 5 + b"\xff" + ZH.encode() * 5, "--encoding"),
        ("a.txt", TEXT.encode("utf-16")[:-1], "not valid UTF-16"),
        ("a.txt", gzip.compress(b"a", mtime=0), "no text file"),
        ("a.txt.gz", gzip.compress(TEXT.encode(), mtime=0)[:-9], "cannot be read"),
        ("a.txt", b"PK\x03\x04\0\0", "not a text file"),
        ("a.txt", b"RIFF\0\0\0\0WAVE", "not a text file"),
    ],
)
def test_what_is_no_whole_text_is_refused(write, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read_lines(write(name, content))


def test_gzip_is_unpacked_up_to_a_limit(write, monkeypatch):
    path = write("a.txt.gz", gzip.compress(TEXT.encode()))
    assert read_lines(path) == LINES
    monkeypatch.setattr("speechgauge.inputs.text_files._MOST_UNPACKED", 10)
    with pytest.raises(InputError, match="over the limit"):
        read_lines(path)


def letters(lines):
    return ["".join(filter(str.isalnum, line)) for line in lines]


@pytest.mark.parametrize(
    ("file", "codec"),
    [
        ("zho-CN", "gb18030"),
        ("zho-TW", "gb18030"),
        ("zho-TW", "cp950"),
        ("jpn", "cp932"),
        ("jpn", "euc_jp"),
        ("kor", "cp949"),
    ],
)
def test_real_sentences_in_older_encodings(data, write, file, codec):
    lines = read_lines(data / f"mt/ntrex/newstest2019-ref.{file}.txt")
    assert len(lines) == 1997
    assert not any("\r" in line for line in lines)
    lines = [line.encode(codec, errors="ignore").decode(codec) for line in lines]
    read = []
    for chunk in (lines, *(lines[at : at + 2] for at in range(0, 1997, 20))):
        with warnings.catch_warnings(), contextlib.suppress(InputError):
            warnings.simplefilter("ignore")
            read.append(read_lines(write("a.txt", "\n".join(chunk).encode(codec))))
            # Big5's variants have other forms of a few signs, such as £ and ￡.
            assert read[-1] == chunk or (codec == "cp950" and letters(read[-1]) == letters(chunk))
    # A few words may get no answer, and a message that names --encoding.
    assert len(read[0]) == 1997 and len(read) >= 99


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="absent does not exist"):
        read_lines(tmp_path / "absent")
    with pytest.raises(InputError, match="is a folder"):
        read_lines(tmp_path)
