import re

import pytest

TIMED = ("ref.stm", "hyp.ctm")
STM = ";; a comment\nf A ann 0 2 <O,F> good morning\nf A bo 2 4 { hi / hello } there\n"
CTM = "f A 0.1 0.5 Good 0.9\nf A 1.0 0.5 morning 0.9\nf A 2.1 0.5 hello 0.9\nf A 9 1 bear 0.9\n"


def counts(finished):
    names = ("hits", "substitutions", "deletions", "insertions")
    return [finished.scores[f"wer_{name}"] for name in names]


def test_defaults_are_sclites_and_the_signature_says_so(score_texts):
    finished = score_texts("Fifty cats. (A_1)\n", "fifty cats (a_1)\n", "--json")
    assert counts(finished) == [1, 1, 0, 0]
    parts = set(finished.scores["error_rate_signature"].split("|"))
    assert {"normalize:none", "alignment:sclite", "markup:nist", "ignore_case:yes"} <= parts


def test_other_metrics_never_score_markup_as_text(score_texts):
    chrf = ("--metrics", "error_rate,cjk_chrf", "--json")
    assert score_texts("hi there (a_1)\n", "hi there (a_1)\n", *chrf).scores["chrf"] == 100
    pair = "{ hi / hello } there (a_1)\n", "hi there (a_1)\n"
    refused = score_texts(*pair, *chrf)
    assert refused.code == 2 and "cjk_chrf would score it as text in a_1" in refused.err
    assert score_texts(*pair, *chrf, "--set=markup=none").scores["chrf"] < 100


def test_the_users_options_win(score_texts):
    pair = "50 Cats. (a_1)\n", "fifty cats (a_1)\n"
    assert score_texts(*pair, "--json", "--lang=en", "--set=normalize=standard").scores["wer"] == 0
    sensitive = score_texts("A b (a_1)\n", "a b (a_1)\n", "--json", "--set=ignore_case=no")
    assert sensitive.scores["wer"] == 0.5
    assert "ignore_case:no" in sensitive.scores["error_rate_signature"]


@pytest.mark.parametrize(
    ("names", "flags", "hits"),
    [
        (("a.ref", "a.hyp"), (), 1),
        (("ref.trn.detok", "hyp.trn.detok"), (), 1),
        (("A.TRN", "out"), (), 1),
        (("r.txt", "h.txt"), ("--nist-format=trn",), 1),
        (("ref.txt", "hyp.txt"), (), 2),
        (("a.trn", "b.trn"), ("--nist-format=none",), 2),
    ],
)
def test_what_is_read_as_trn(score_texts, names, flags, hits):
    line = "word (id)\n"
    assert counts(score_texts(line, line, "--json", *flags, names=names)) == [hits, 0, 0, 0]


def test_plain_text_called_ref_and_hyp_stays_plain(score_texts):
    finished = score_texts("a b\nc\n", "a b\nd\n", "--json", names=("a.ref", "a.hyp"))
    assert "markup" not in finished.scores["error_rate_signature"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(" ", "\t").replace("\n", " \n\n").strip().encode(),
    ],
)
def test_files_however_they_were_saved(score_texts, save):
    assert counts(score_texts(save(STM), save(CTM), "--json", names=TIMED)) == [3, 1, 0, 0]
    trn = save("a b (s_1)\n(s_2)\n"), save("c (s_2)\na b (s_1)\n")
    assert counts(score_texts(*trn, "--json")) == [2, 0, 0, 1]


def test_marks_in_a_ctm_word_are_text(score_texts):
    lines = ["* * <ALT_BEGIN>", "0 1 a/b", "* * <ALT>", "0 1 c", "* * <ALT_END>", "1 1 {x"]
    ctm = "".join(f"f A {line}\n" for line in lines)
    assert counts(score_texts("f A s 0 9 a/b \\{x\n", ctm, "--json", names=TIMED)) == [2, 0, 0, 0]


def test_a_channel_with_no_words_is_deleted_with_a_note(score_texts):
    finished = score_texts(STM + "f B cy 0 1 yes\n", CTM, "--json", names=TIMED)
    assert counts(finished) == [3, 1, 1, 0]
    assert "no words for f b" in finished.err


def test_lines_out_of_order_are_taken_so_only_on_request(score_texts):
    backwards = "".join(reversed(CTM.splitlines(keepends=True)))
    refused = score_texts(STM, backwards, names=TIMED)
    assert refused.code == 2 and "goes back in time at line 2, 3, 4" in refused.err
    assert score_texts(STM, backwards, "--in-order", names=TIMED).code == 0


def test_text_that_is_not_scored_gets_a_note(score_texts):
    finished = score_texts("a ; b;c (1)\n", "a b (1)\n", "--json")
    assert counts(finished) == [2, 0, 1, 0]
    assert "semicolon inside a word at line 1." in finished.err
    finished = score_texts("f A ann 0 2 <unk> a\n", "f A 0 1 a\n", "--json", names=TIMED)
    assert counts(finished) == [1, 0, 0, 0]
    assert "<unk> as the first word at line 1." in finished.err


def test_a_missing_prediction_is_an_error_unless_skipped(score_texts):
    pair = "a (s_1)\nb (s_2)\n", "a (s_1)\n"
    finished = score_texts(*pair)
    assert finished.code == 2
    assert "item s_2: predictions has no line in" in finished.err
    assert counts(score_texts(*pair, "--json", "--set=on_error=skip")) == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("references", "predictions", "names", "message"),
    [
        ("a (1)\nb\n", "a (1)\n", ("r.trn", "h.trn"), "r.trn, line 2: a TRN line must end"),
        ("a (x)\nb (X)\n", "a (x)\n", ("r.trn", "h.trn"), "line 2: the id x occurs a second"),
        ("a (1)\n", "a (2)\n", ("r.trn", "h.trn"), "has ids that are not in"),
        ("{ a / b (1)\n", "a (1)\n", ("r.trn", "h.trn"), "item 1: references has a { that"),
        ("a (1)\n", "a } (1)\n", ("r.trn", "h.trn"), "item 1: predictions has a } with no"),
        ("{ a / } (1)\n", "a (1)\n", ("r.trn", "h.trn"), "empty branch"),
        ("{" * 999 + " (1)\n", "a (1)\n", ("r.trn", "h.trn"), "more than 50 deep"),
        ("", "", ("r.trn", "h.trn"), "no items"),
        ("f A s 0\n", CTM, TIMED, "line 1: an STM line is"),
        ("f A s 0 1,5 a\n", CTM, TIMED, "'1,5' is not a time"),
        ("f A s 2 1 a\n", CTM, TIMED, "before its start"),
        (STM, "f A 0 nan a\n", TIMED, "'nan' is not a time"),
        (STM, "f A 0 1 new york\n", TIMED, "'york' is not a confidence"),
        (STM, "f 1 0 1 a\n", TIMED, "channels that are not in"),
        (STM, "f A * * <ALT_BEGIN>\n", TIMED, "has no <ALT_END>"),
        (STM, "f A * * <ALT>\n", TIMED, "out of place"),
        (CTM, CTM, ("r.ctm", "h.ctm"), "nor is time-mediated alignment"),
        (CTM, STM, ("r.ctm", "h.stm"), "CTM against STM is not supported"),
    ],
)
def test_bad_input_is_named(score_texts, references, predictions, names, message):
    finished = score_texts(references, predictions, names=names)
    assert finished.code == 2
    assert message in finished.err


@pytest.mark.parametrize(
    ("style", "speakers"),
    [("spu_id", ["4t0c", "a_b", "(unnamed)"]), ("wsj", ["4t0", "a_b", "xyz"])],
)
def test_speakers_come_from_the_ids(score_texts, style, speakers):
    lines = "a (4T0C_01)\nb (a_b-1)\nc (xyz1)\n"
    report = score_texts(lines, lines, "--nist-ids", style, "--error-report=-").out
    assert re.findall(r"(?m)^(\S+) +1 +1 +100.0", report) == speakers


def test_markup_needs_sclites_alignment(score_texts):
    finished = score_texts("{ a / b } (1)\n", "a (1)\n", "--set=alignment=levenshtein")
    assert finished.code == 2
    assert "needs alignment=sclite" in finished.err


def test_other_input_is_not_dropped_in_silence(score_texts):
    finished = score_texts("a (1)\n", "a (1)\n", "--sources", "sources.txt")
    assert finished.code == 2
    assert "no other input" in finished.err


@pytest.mark.parametrize(
    ("reference", "prediction", "cause"),
    [("a\u00a0b", "a b", "wide space at line 1"), ("cafe\u0301", "café", "(NFC) at line 1")],
)
def test_text_that_only_looks_the_same_needs_the_users_word(
    score_texts, reference, prediction, cause
):
    files = f"{reference} (1)\n", f"{prediction} (1)\n", "--json"
    refused = score_texts(*files)
    assert refused.code == 2 and cause in refused.err
    assert score_texts(*files, "--set=normalize=basic").scores["wer"] == 0
    assert score_texts(*files, "--set=normalize=none").scores["wer"] >= 1
