import gzip

import pytest

from speechgauge import InputError, SpeechgaugeWarning
from speechgauge.io.text_files import read_lines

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
    ("text", "codec", "lang", "name"),
    [
        (ZH, "gb18030", "zh", "GB18030"),
        ("你好", "gbk", "Chinese", "GB18030"),
        ("我們的經濟發展很快", "gbk", "zh", "GB18030"),
        ("今天天氣很好，我們去公園。", "big5", "zh", "Big5"),
        ("謝謝", "big5", "zh-TW", "Big5"),
        (JA, "shift_jis", "ja", "Shift-JIS"),
        (JA, "euc_jp", "ja", "EUC-JP"),
        (KO, "euc_kr", "ko", "EUC-KR"),
        ("Schöne Grüße – „danke“", "cp1252", "de", "Windows-1252"),
        (ZH, "utf-16-le", None, "UTF-16"),
        (KO, "utf-16-be", None, "UTF-16"),
    ],
)
def test_an_unmarked_encoding_is_read_with_a_notice(write, text, codec, lang, name):
    with pytest.warns(SpeechgaugeWarning, match=f"read as {name}"):
        assert read_lines(write("a.txt", f"{text}\n".encode(codec)), lang) == [text]


@pytest.mark.parametrize(
    ("content", "lang", "cause"),
    [
        (ZH.encode("gbk"), None, "GB18030.*--lang"),
        (ZH.encode("gbk"), "en", "Save it as UTF-8"),
        (ZH.encode("gbk"), "ko", "Save it as UTF-8"),
        (JA.encode("shift_jis"), "zh", "may be Shift-JIS"),
        ((KO * 3).encode("euc_kr"), "zh", "may be EUC-KR"),
        (f"{ZH}\n{ZH}".encode()[:-1], "zh", "line 2.*cut short"),
        (TEXT.encode("utf-16")[:-1], None, "not valid UTF-16"),
        (gzip.compress(b"a", mtime=0), None, "gzip"),
        (b"PK\x03\x04\0\0", None, "workbook"),
        (b"RIFF\0\0\0\0WAVE", None, "not a text file"),
    ],
)
def test_what_would_be_a_guess_is_refused(write, content, lang, cause):
    with pytest.raises(InputError, match=cause):
        read_lines(write("a.txt", content), lang)


@pytest.mark.parametrize(
    ("file", "codec", "lang"),
    [
        ("zho-CN", "gb18030", "zh"),
        ("zho-TW", "gb18030", "zh"),
        ("zho-TW", "cp950", "zh"),
        ("jpn", "cp932", "ja"),
        ("jpn", "euc_jp", "ja"),
        ("kor", "cp949", "ko"),
    ],
)
def test_real_sentences_in_older_encodings(data, write, file, codec, lang):
    lines = read_lines(data / f"mt/ntrex/newstest2019-ref.{file}.txt")
    assert len(lines) == 1997
    assert not any("\r" in line for line in lines)
    lines = [line.encode(codec, errors="ignore").decode(codec) for line in lines]
    for chunk in (lines, *(lines[at : at + 2] for at in range(0, 1997, 20))):
        with pytest.warns(SpeechgaugeWarning, match="read as"):
            assert read_lines(write("a.txt", "\n".join(chunk).encode(codec)), lang) == chunk


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="absent does not exist"):
        read_lines(tmp_path / "absent")
    with pytest.raises(InputError, match="is a folder"):
        read_lines(tmp_path)
