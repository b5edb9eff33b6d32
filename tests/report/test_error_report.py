import re
from random import Random

from support.sctk import needs_sctk, sclite, transcript, write_trn

REFERENCES = "the cat sat (ann_1)\nthe dog (uh) ran (ann_2)\nthe end (bo_1)\n"
PREDICTIONS = "a cat sat down (ann_1)\nthe dog ran (ann_2)\na (bo_1)\n"


def section(report, title):
    """The section's lines, with single spaces."""
    body = re.search(rf"(?ms)^{title}[^\n]*\n-+\n(.*?)(?:\n\n|\Z)", report)[1]
    return [" ".join(line.split()) for line in body.splitlines()]


def test_every_section(score_texts, tmp_path):
    path = tmp_path / "new/errors.txt"
    assert not score_texts(
        REFERENCES, PREDICTIONS, "--error-report", path, "--set=optional_words=1"
    ).code
    report = path.read_text(encoding="utf-8")
    assert report.startswith("Errors in words\nerror_rate|")
    assert section(report, "Totals") == [
        "reference words 9",
        "correct 6 66.7%",
        "substitutions 2 22.2%",
        "deletions 1 11.1%",
        "insertions 1 11.1%",
        "errors 4 44.4%",
    ]
    assert section(report, "By speaker, in counts")[1:] == [
        "ann 2 7 6 1 0 1 2 1",
        "bo 1 2 0 1 1 0 2 1",
        "all 3 9 6 2 1 1 4 2",
    ]
    assert section(report, "Sentence errors")[:2] == ["sentences 3", "with errors 2 66.7%"]
    assert section(report, "Commonest substitutions") == ["end ==> a 1", "the ==> a 1"]
    assert section(report, "Commonest insertions") == ["down 1"]
    assert "REF:  THE cat sat ****\nHYP:  A   cat sat DOWN\nEval: S           I\n" in report
    assert "REF:  the dog (uh) ran\nHYP:  the dog      ran\nEval:\n" in report


def test_columns_line_up_for_wide_characters_and_marks(score_texts):
    report = score_texts("我想喝cafe 了 (a_1)\n", "我喝茶 了 吗 (a_1)\n", "--error-report=-").out
    assert (
        "REF:  我 想 喝 CAFE 了 **\nHYP:  我 ** 喝 茶   了 吗\nEval:    D     S       I\n" in report
    )
    report = score_texts(
        "e\u0301 b (a_1)\n", "xx c (a_1)\n", "--error-report=-", "--set=normalize=none"
    ).out
    assert "REF:  E\u0301  B\nHYP:  XX C\nEval: S  S\n" in report


def test_plain_text_by_character_keeps_json_alone_on_standard_output(score_texts):
    flags = "--json", "--set=normalize=none", "--error-report=-", "--error-report-rate=cer"
    finished = score_texts("Ab c\n", "ab\n", *flags, names=("r.txt", "h.txt"))
    assert finished.scores["cer_hits"] == 1
    assert "REF:  A b c\nHYP:  a b *\nEval: S   D\n" in finished.err
    assert "By speaker" not in finished.err


def test_long_lines_are_wrapped(score_texts):
    report = score_texts("word " * 50 + "(a_1)\n", "(a_1)\n", "--error-report=-").out
    lines = re.findall(r"(?m)^(?:>> )?REF: .*", report)
    assert [line.count("WORD") for line in lines] == [18, 18, 14]


def test_skipped_items_are_counted(score_texts):
    report = score_texts(
        "a (s_1)\nb (s_2)\n", "a (s_1)\n", "--set=on_error=skip", "--error-report=-"
    ).out
    assert "Left out: 1 skipped item." in report


def test_a_rate_that_was_not_scored_is_an_error(score_texts):
    finished = score_texts(REFERENCES, PREDICTIONS, "--error-report=-", "--error-report-rate=mer")
    assert finished.code == 2
    assert "nothing was aligned for mer" in finished.err


@needs_sctk
def test_speakers_and_confusions_equal_sclites(score_texts, tmp_path):
    random = Random(3)
    texts = [
        write_trn(tmp_path / name, [transcript(random, "abcd") for _ in range(200)]).read_text()
        for name in ("ref.trn", "hyp.trn")
    ]
    report = score_texts(*texts, "--error-report=-").out
    files = "-r", "ref.trn", "trn", "-h", "hyp.trn", "trn", "-i", "spu_id"
    theirs = sclite(tmp_path, *files, "-o", "rsum", "dtl", "stdout")
    speakers = [" ".join(row.replace("|", " ").split()) for row in re.findall(r"\| s\d .*", theirs)]
    assert section(report, "By speaker, in counts")[1:-1] == speakers
    confusions = re.findall(r"(\d+)  ->  (\w ==> \w)", theirs)
    assert section(report, "Commonest substitutions") == [f"{p} {n}" for n, p in confusions]
