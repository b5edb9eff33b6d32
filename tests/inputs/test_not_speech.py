"""What is not speech is never scored as words, and the flag that a refusal names settles it."""

import datetime
import warnings

import openpyxl
import pytest

import speechgauge

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

TEXTS = ["we left at ten", "the shop was shut", "it rained all day", "nobody came", "so we ate"]
PLAIN = "".join(f"{text}\n" for text in TEXTS)


def lines(pattern, marks=range(1, 6)):
    return "".join(f"{pattern.format(m, text)}\n" for m, text in zip(marks, TEXTS, strict=True))


def assert_refused(done, *causes):
    assert done.code == 2 and not done.out
    assert all(cause in done.err for cause in causes), done.err


@pytest.mark.parametrize("on_both_sides", [False, True])
@pytest.mark.parametrize(
    "numbered",
    [
        lines("{} {}"),
        lines("{} {}", range(101, 106)),
        lines("{} {}", [1, 2, 4, 5, 7]),
        lines("{} {}", [1937, 3310, 4821, 7754, 9002]),
        lines("{}. {}"),
        lines("{}) {}"),
        lines("{}: {}"),
        lines("[{}] {}"),
        lines("({}) {}"),
        lines("{}、{}"),
        lines("{}:{}"),
        lines("{},{}"),
        lines("00:0{} {}"),
        lines("{}.25 {}"),
    ],
    ids=lambda text: text[:6],
)
def test_line_numbers_and_times(compare_texts, numbered, on_both_sides):
    references = numbered if on_both_sides else PLAIN
    assert_refused(compare_texts(numbered, references), "--column id=1")
    settled = compare_texts(numbered, references, "--column", "id=1")
    assert (settled.scores["wer"], settled.scores["wer_hits"]) == (0, 17)
    assert compare_texts(numbered, numbered, "--column", "id=none").scores["cer_hits"] > 59


@pytest.mark.parametrize(
    "pattern",
    ["spk_{} {}", "S{} {}", "Speaker {}: {}", "[SPEAKER_0{}]: {}", "说话人{}：{}", "__en__ {1}"],
)
def test_labels_that_repeat(compare_texts, pattern):
    labelled = lines(pattern, [1, 2, 1, 2, 1])
    for references in (PLAIN, labelled):
        assert_refused(compare_texts(labelled, references), "--column id=1 --in-order")
        assert compare_texts(labelled, references, "--column=id=1", "--in-order").scores["wer"] == 0


@pytest.mark.parametrize(
    "pattern",
    [
        "[{0}.00s -> {0}.50s] {1}",
        "Speaker 1 (00:0{}): {}",
        "00:0{} Speaker 1: {}",
        "Speaker {} - {}",
        "[Speaker {}] {}",
        "2024-01-01 10:00:0{},123 INFO {}",
        "【说话人{}】{}",
        "第{}句：{}",
        "①{1}",
    ],
)
def test_what_tools_put_before_a_text(compare_texts, score, write, pattern):
    assert_refused(compare_texts(lines(pattern), PLAIN), "--column id=1")
    assert compare_texts(lines(pattern), PLAIN, "--column=id=1", "--in-order").scores["chrf"] == 100
    table = write(
        "a.tsv",
        "hyp\tref\n" + lines(pattern.replace("{}", "{0}", 1).replace("{}", "{1}") + "\t{1}"),
    )
    assert_refused(score(table), "--column predictions=1")
    assert score(table, "--column=predictions=1", "--metrics=cjk_chrf").scores["chrf"] < 100


def test_a_flag_for_ids_cuts_no_file_that_has_none(compare_texts):
    other = "a b\nc d\ne f\ng h\ni j\n"
    assert_refused(compare_texts(other, PLAIN, "--column=id=1", "--in-order"), "Leave out")


def test_the_header_that_pandas_gives_a_lone_column(compare_texts):
    files, names = (f"0\n{PLAIN}", PLAIN), ("h.csv", "r.txt")
    assert_refused(compare_texts(*files, names=names), "predictions=0")
    assert compare_texts(*files, "--column=predictions=0", names=names).scores["wer_hits"] == 17


def test_a_workbooks_rows_may_end_in_blank_cells(score, tmp_path):
    rows = ("hyp", "ref", "comment"), ("3.14", 3.14), ("a", "a", "checked")
    assert score(workbook(tmp_path / "a.xlsx", *rows, number_format="0.00")).scores["chrf"] == 100
    assert_refused(score(tmp_path / "a.xlsx", "--sheet=test"), "'Sheet'")


def test_a_workbooks_title_may_have_several_lines(score, tmp_path):
    rows = ("Results\nof May",), ("hyp", "ref"), ("a\nb", "a b")
    assert score(workbook(tmp_path / "a.xlsx", *rows)).scores["wer"] == 0
    assert_refused(score(workbook(tmp_path / "b.xlsx", *rows, ("a", "b", "c"))), "line 4")


def test_names_that_repeat(compare_texts):
    labelled = lines("{}: {}", ["Agent", "Caller", "Agent", "Caller", "Agent"])
    assert_refused(compare_texts(PLAIN, labelled), "Agent, Caller")


@pytest.mark.parametrize("place", [0, 2, 5])
@pytest.mark.parametrize("pattern", ["utt{} {}", "19-198-000{}\t{}", "{} {}"])
def test_a_stray_line_among_ids(compare_texts, pattern, place):
    rows = lines(pattern).splitlines(keepends=True)
    rows.insert(place, "decoding finished\n")
    assert_refused(
        compare_texts("".join(rows), PLAIN + "bye\n"), f"line {place + 1}", "--column id"
    )


@pytest.mark.parametrize("pattern", ["{1} (ann_00{0})", "{1} (None-{0})", "{1} ({0})"])
def test_trn_ids_in_a_txt(compare_texts, pattern):
    files = lines(pattern).replace("ten", "two"), lines(pattern)
    assert_refused(compare_texts(*files), "--nist-format trn")
    assert compare_texts(*files, "--nist-format", "trn").scores["wer"] == 1 / 17
    assert compare_texts(*files, "--nist-format", "none").scores["wer"] < 1 / 17


@pytest.mark.parametrize(
    "text",
    [
        "1 7 9\n2 0 4\n3 3 8\n",
        "sentence 1 is here\nsentence 2 is here\nsentence 3 is here\n",
        "Alien (1979)\nHeat (1995)\n",
        "he left (slowly)\nshe came (later)\n",
        "Note: bring a coat\nwe left at ten\nhe said: no\n",
        "3 cats sat\n12 dogs ran\n250 birds flew\n",
        "red, green, blue\none, two, three\nup, down, left\n",
        "[noise] we left\n[noise] it rained\n[laughter] nobody came\n",
        "COVID-19 spread\nCOVID-19 waned\nCOVID-19 came back\n",
        '"Go," she said\n[sic]\n(\'tis true)\n{braces}\n',
    ],
    ids=lambda text: text[:8],
)
@pytest.mark.parametrize("suffix", ["txt", "de", "beam5"])
def test_sentences_that_look_like_more_need_no_flag(compare_texts, text, suffix):
    words = ("--metrics=error_rate", "--set=normalize=none")
    done = compare_texts(text, text, *words, names=(f"h.{suffix}", f"r.{suffix}"))
    assert done.scores["wer_hits"] == len(text.split())


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        ("nlp", "token|speaker\nwe|1\nleft|1\n"),
        ("txt", "token|speaker|ts\nwe|1|\nleft|1|\n"),
        ("dat", lines("{1},ann,en,{0}")),
        ("txt", lines("{1}\t0.9{0}")),
        ("out", lines("H-{0}\t-0.03{0}\t{1}")),
        ("txt", lines("talk A {0}.00 0.50 {1}")),
        ("out", '<?xml version="1.0"?>\n<doc>\nwe left\n</doc>\n'),
        ("txt", lines('<seg id="{}">{}</seg>')),
        ("txt", "{\\rtf1\\ansi\nwe left}\n"),
        ("txt", lines("0 4679{} {}")),
        ("yaml", "a: we left\nb: it rained\n"),
    ],
)
def test_a_kind_of_file_that_is_not_read(compare_texts, suffix, content):
    names = (f"h.{suffix}", f"r.{suffix}")
    assert_refused(compare_texts(content, content, names=names), names[0], "--column predictions=")


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_a_first_row_that_may_be_a_header(compare_texts, suffix):
    names, files = (f"h.{suffix}", f"r.{suffix}"), (f"Whisper large\n{PLAIN}", f"Checked\n{PLAIN}")
    assert_refused(compare_texts(*files, names=names), "--column 'predictions=Whisper large'")
    by_name = "--column=predictions=Whisper large", "--column=references=Checked"
    assert compare_texts(*files, *by_name, names=names).scores["wer"] == 0
    by_number = "--column=predictions=1", "--column=references=1"
    assert compare_texts(*files, *by_number, names=names).scores["wer"] == 2 / 18
    assert compare_texts("We left.\nBye.\n", "We left.\nBye.\n", names=names).scores["wer"] == 0


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", f"System A\n{PLAIN}"),
        ("a.txt", f"Transcript\n{PLAIN}"),
        ("a.txt", f"模型输出\n{PLAIN}"),
        ("a.tsv", "Take\tWhisper\n" + lines("utt{}\t{}")),
    ],
)
def test_other_headers_of_the_users_own(compare_texts, name, content):
    assert_refused(compare_texts(content, content, names=(f"h{name}", f"r{name}")), "a header")


def test_a_header_above_ids_is_no_item(compare_texts):
    content = "Take\tWhisper\n" + lines("u{}\t{}")
    assert_refused(compare_texts(content, content), "line 1")


def test_a_header_above_numbered_columns(score, write):
    path = write("a.csv", "System A,Gold\nwe left,we left\n")
    assert_refused(score(path, "--column=predictions=1", "--column=references=2"), "a header")


@pytest.mark.parametrize(
    "content",
    ["id\treferences\nu1\twe left\n", "id\ttext\twhisper\nu1\twe left\twe laughed\n"],
)
def test_predictions_are_not_taken_from_the_references_column(compare_texts, content):
    files, names = (content, "id\treferences\nu1\twe left\n"), ("h.tsv", "r.tsv")
    assert_refused(compare_texts(*files, names=names), "--column predictions=NAME")


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("['we left']", "list"),
        ('["we left", "we laughed"]', "list"),
        ("[['we left'], ['it rained']]", "list"),
        ("[50258, 321, 1411, 50257]", "list"),
        ("('we left', -0.3)", "list"),
        ("{'text': 'we left'}", "list"),
        ("[{'generated_text': 'we left'}]", "list"),
        ("b'we left'", "list"),
        ("\x1b[32mwe left\x1b[0m", "escape codes"),
        ("we \x1b]0;title\x07left", "escape codes"),
        ("we left\0\0", "NUL"),
    ],
)
def test_a_cell_that_holds_more_than_text(cell, cause):
    with pytest.raises(speechgauge.BadItemsError, match=cause) as refused:
        speechgauge.load("cjk_chrf").compute(predictions=["a", cell], references=["a", "we left"])
    assert list(refused.value.problems) == ["1"]


@pytest.mark.parametrize("pattern", ["\x1b[1;32m{1}\x1b[0m\x1b[K", "\x1b[2mutt{}\x1b[m {}"])
def test_colour_codes_in_a_file_are_left_out(compare_texts, pattern):
    assert compare_texts(lines(pattern), PLAIN).scores["chrf"] == 100
    assert_refused(compare_texts(lines("{1}\x1b[3Dxyz"), PLAIN), "escape codes")


def test_a_row_that_lacks_a_cell_does_not_score_the_next(score, write):
    rows = "id\thyp\tref\tspeaker\na\twe left\twe left\tann\nb\tit rained\tbo\n"
    assert_refused(score(write("a.tsv", rows)), "line 3")


def test_escape_codes_reach_no_terminal_through_a_warning_or_an_error():
    rows = {"id": ["a", "b\x1b[2J"], "predictions": ["x", None], "references": ["x", "y"]}
    with pytest.raises(speechgauge.InputError) as bad_item:
        speechgauge.score(rows, "cjk_chrf")
    with pytest.raises(speechgauge.InputError) as repeated:
        speechgauge.score({**rows, "id": ["b\x1b[2J"] * 2}, "cjk_chrf")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        speechgauge.score(rows, "cjk_chrf", on_error="skip")
    for text in (bad_item.value, repeated.value, " ".join(str(w.message) for w in caught)):
        assert "b\\x1b[2J" in str(text) and "\x1b" not in str(text)


def workbook(path, *rows, number_format=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if number_format:
        book.active["B2"].number_format = number_format
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("value", "number_format"),
    [
        (0.5, "0%"),
        (5, '"$"#,##0.00'),
        (7, "000"),
        (1200, "#,##0"),
        (0.25, "# ?/?"),
        (4111111111111111234, None),
        (datetime.time(7, 30), None),
        (datetime.date(2024, 3, 4), None),
        (datetime.timedelta(hours=30), None),
        ("=UPPER(A2)", None),
        ("#N/A", None),
    ],
)
def test_a_workbooks_cell_that_is_not_what_was_typed(score, tmp_path, value, number_format):
    rows = ("hyp", "ref", "ref2"), ("a", value, "a"), (42, 42, None), (2.5, 2.5, None)
    path = workbook(tmp_path / "a.xlsx", *rows, number_format=number_format)
    assert_refused(score(path), "B2")
    assert score(path, "--set=on_error=skip").scores["chrf"] == 100


def test_a_formatted_number_is_still_a_number_and_an_unread_cell_is_no_fault(score, tmp_path):
    rows = ("id", "share", "made"), ("a", 0.5, "=NOW()")
    path = workbook(tmp_path / "a.xlsx", *rows, number_format="0%")
    assert (
        score(path, "--metrics=column:share", "--output", tmp_path / "run").scores["share"] == 0.5
    )
    assert_refused(score(path, "--metrics=column:share", "--by=made"), "C2")


def test_of_several_sheets_the_table_or_the_named_one_is_read(score, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Scored by the morning shift"])
    for title, heard in (("dev", "a"), ("test", "b")):
        sheet = book.create_sheet(title)
        sheet.append(["hyp", "ref"])
        sheet.append([heard, "a"])
        book.save(tmp_path / f"{title}.xlsx")
    assert score(tmp_path / "dev.xlsx").scores["wer"] == 0
    assert_refused(score(tmp_path / "test.xlsx"), "--sheet", "'dev', 'test'")
    assert score(tmp_path / "test.xlsx", "--sheet=test").scores["wer"] == 1
