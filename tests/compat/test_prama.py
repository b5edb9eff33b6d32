"""Each usage in prama's manual."""

import dataclasses
import math

import pytest

from speechgauge import SpeechgaugeWarning
from speechgauge.compat import prama
from speechgauge.compat.prama.evaluator import Evaluator, get_cer, get_wer
from speechgauge.compat.prama.sclite import (
    Format,
    IdType,
    ScliteClient,
    ScliteError,
    ScliteOptions,
)

STM = "F A Ann 0 2 <O,F> good (uh) morning\nF A Bo 2 4 { hi / hello } there\n"
CTM = "F A 0.5 0.5 good 0.25\nF A 1 0.5 evening 0.5\nF A 2 1 hello 0.75\n"


def align_trn(references, hypotheses, **options):
    return ScliteClient().align_texts(
        references, hypotheses, ref_format="trn", hyp_format=1, options=ScliteOptions(**options)
    )


def test_get_wer():
    result = get_wer(
        references=["the quick brown fox jumps over the lazy dog"],
        hypotheses=["the quick brown fox jumped over lazy dog"],
        utterance_ids=["sample-a"],
    )
    assert isinstance(result, prama.WerResult)
    assert (result.wer, result.accuracy) == pytest.approx((200 / 9, 700 / 9))
    assert dataclasses.astuple(result.summary)[:8] == (9, 8, 7, 1, 1, 0, 1, 1)
    assert [(group.name, group.counts) for group in result.groups] == [
        ("(sample-a)", result.summary)
    ]
    assert [dataclasses.astuple(token) for token in result.utterances[0].tokens[4:7]] == [
        (2, "substitution", "jumps", "jumped"),
        (1, "correct", "over", "over"),
        (8, "deletion", "the", None),
    ]
    assert "HYP:  the quick brown fox JUMPED over *** lazy dog \n" in result.report
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.metric = "cer"


def test_get_cer():
    result = get_cer(references=["你好世界"], hypotheses=["你好世"])
    assert (result.cer, result.wer, result.summary.deletions, result.metric) == (25, 25, 1, "cer")
    assert "REF:  你 好 世 界 \nHYP:  你 好 世 ** \nEval:          D  \n" in result.report


def test_an_evaluator_is_reused_until_it_is_closed():
    with Evaluator() as evaluator:
        assert evaluator.get_wer(["hello world"], ["hello word"]).wer == 50
        assert evaluator.get_cer(["hello"], ["hallo"]).cer == 20
    with pytest.raises(RuntimeError, match="closed"):
        evaluator.get_wer(["a"], ["a"])


def test_the_shorter_list_is_filled_and_ids_are_made():
    result = get_wer(["a", "b c"], ["A"])
    assert [utterance.id for utterance in result.utterances] == ["(utt0001)", "(utt0002)"]
    assert (result.summary.correct, result.summary.deletions) == (1, 2)
    assert get_wer(["a"], ["a", "b c"], ["x", "y"]).summary.insertions == 2


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (("a", ["a"]), TypeError),
        ((["a"], ("a",)), TypeError),
        (([None], ["a"]), TypeError),
        ((["a"], ["a"], [1]), TypeError),
        (([], []), ValueError),
        ((["a"], ["a", "b"], ["x"]), ValueError),
        *(((["a"], ["a"], [name]), ValueError) for name in ("", " ", "a(", "a)", "a\n", "a\r")),
        ((["a", "b"], ["a", "b"], ["x", "X"]), ScliteError),
    ],
)
def test_input_rules(arguments, error):
    with pytest.raises(error):
        get_wer(*arguments)


def test_plain_text_has_no_markup():
    assert get_wer([";; a;b @ {c}"], [";; a;x y c"]).summary.substitutions == 3


def test_an_undefined_rate_is_not_zero():
    with pytest.warns(SpeechgaugeWarning, match="undefined"):
        assert math.isnan(get_wer([""], ["word"]).wer)


def test_the_client_on_trn_files(tmp_path):
    (tmp_path / "ref.trn").write_text("a b (s_1)\nc d (s_2)\n")
    (tmp_path / "hyp.trn").write_text("a b (s_1)\nc x (s_2)\n")
    with (
        ScliteClient() as client,
        client.align_files(
            str(tmp_path / "ref.trn"),
            tmp_path / "hyp.trn",
            ref_format=Format.TRN,
            hyp_format=Format.TRN,
            options=ScliteOptions(id_type=IdType.SP),
        ) as result,
    ):
        assert result.summary().wer == 25
        assert [group.name for group in result.groups()] == ["(s_1)", "(s_2)"]
        assert "REF:  c D \nHYP:  c X \n" in result.report_text()
        assert result.report_text("raw").split()[-9:] == [
            "all",
            "2",
            "4",
            "3",
            "1",
            "0",
            "0",
            "1",
            "1",
        ]
        with pytest.raises(ScliteError, match="no group 2"):
            result.tokens(2)
        with pytest.raises(ScliteError, match="SGML report is not supported"):
            result.report_text("sgml")
    with pytest.raises(ScliteError, match="closed"):
        result.summary()


def test_the_client_on_stm_and_ctm():
    options = ScliteOptions(optional_deletion=True)
    result = ScliteClient().align_texts(
        STM, CTM.encode(), ref_format=Format.STM, hyp_format=Format.CTM, options=options
    )
    assert dataclasses.astuple(result.summary())[:6] == (5, 4, 3, 1, 1, 0)
    assert dataclasses.astuple(result.utterances()[0])[:6] == ("(ann-000)", "<o,f>", "f", "a", 0, 2)
    assert [(t.hyp_word, t.hyp_start, t.hyp_end, t.hyp_conf) for t in result.tokens()] == [
        ("good", 0.5, 1, 0.25),
        ("", 0, 0, 0),
        ("evening", 1, 1.5, 0.5),
    ]


def test_no_library_is_needed(monkeypatch):
    monkeypatch.setenv("SCLITE_LIB_PATH", "absent.so")
    assert Evaluator(lib_path="absent.so").get_wer(["a"], ["b"]).wer == 100
    client = ScliteClient(lib_path="absent.so")
    assert client.align_texts("a (1)", "b (1)", ref_format=1, hyp_format=1).summary().wer == 100


def test_references_with_no_hypothesis_are_left_out_with_a_warning():
    with pytest.warns(SpeechgaugeWarning, match="Left out 1 reference"):
        assert align_trn("a (s_1)\nb (s_2)\n", "a (s_1)\n").summary().sentence_count == 1


@pytest.mark.filterwarnings("ignore:.*read as GB18030")
def test_gb_files():
    references, hypotheses = (f"{text} (s_1)\n".encode("gbk") for text in ("我们你好", "我们你"))
    assert align_trn(references, hypotheses, encoding="gb", char_align_flags=1).summary().wer == 25


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time_align": True}, "time-mediated alignment"),
        ({"infer_word_seg": True}, "lexicon segmentation"),
        ({"language_profile": "babel_turkish"}, "language_profile is not supported"),
    ],
)
def test_what_is_left_out_is_refused_by_name(options, message):
    with pytest.raises(ScliteError, match=message):
        align_trn("a (1)\n", "a (1)\n", **options)


def test_bad_files_raise_sclite_errors():
    with pytest.raises(ScliteError, match=r"utterance \(1\) has a \{"):
        align_trn("{ a (1)\n", "a (1)\n")
    with pytest.raises(ScliteError, match="CTM against CTM is not supported"):
        ScliteClient().align_texts(CTM, CTM, ref_format="ctm", hyp_format="ctm")
