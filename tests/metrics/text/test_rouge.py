import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

import speechgauge
from support.samples import read_lines

VARIANTS = ["rouge1", "rouge2", "rougeL", "rougeLsum"]


def rouge(predictions, references, **options):
    module = speechgauge.load("cjk_rouge", per_item=True, **options)
    return module.compute(predictions=predictions, references=references)


def assert_equals_rouge_score(predictions, references, use_stemmer, **options):
    result = rouge(predictions, references, use_stemmer=use_stemmer, **options)
    theirs = RougeScorer(VARIANTS, use_stemmer=use_stemmer)
    expected = list(map(theirs.score_multi, references, predictions))
    for variant in VARIANTS:
        for at, suffix in enumerate(("_precision", "_recall", "")):
            values = [scores[variant][at] for scores in expected]
            assert result[f"{variant}{suffix}_per_item"] == values
            assert result[variant + suffix] == pytest.approx(sum(values) / len(values))


WORDS = ["The", "cats", "cat", "running", "runs", "it's", "3.5", "a_b", "“so”", "—", "\n", "1990s"]
ENGLISH = st.lists(st.sampled_from(WORDS), max_size=14).map(" ".join)


@given(
    ENGLISH,
    st.lists(ENGLISH.filter(str.strip), min_size=1, max_size=3),
    st.booleans(),
    st.sampled_from([None, "en"]),
)
def test_english_equals_rouge_score(prediction, references, use_stemmer, lang):
    assert_equals_rouge_score([prediction], [references], use_stemmer, lang=lang)


@pytest.mark.parametrize("use_stemmer", [False, True])
def test_english_news_equals_rouge_score(data, use_stemmer):
    lines = read_lines(next((data / "mt/ntrex").glob("*eng*")))
    lines = [*(line for line in lines if "é" in line), *lines][:100]
    predictions = ["\n".join(lines[at : at + 1 + at % 2]) for at in range(98)]
    references = [
        [lines[at + 1], f"{lines[at + 2]}\n{lines[at][:40]}"][: 1 + at % 3] for at in range(98)
    ]
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="outside a-z were dropped"):
        assert_equals_rouge_score(predictions, references, use_stemmer, lang="en")


@pytest.mark.parametrize(
    "text",
    ["今天天气很好。", "コーヒーを飲みます", "오늘 날씨", "สวัสดีครับ", "Привет, мир", "नमस्ते दुनिया"],
)
def test_identical_text_scores_1_in_any_script(text):
    result = rouge([text], [unicodedata.normalize("NFD", text)])
    assert [result[variant] for variant in VARIANTS] == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("prediction", "reference", "options", "expected"),
    [
        ("他买3辆车", "我有3只猫", {}, 0.2),
        ("他买3辆车", "我有3只猫", {"lang": "zh"}, 0.2),
        ("你好。", "再见。", {}, 0),
        ("用iPhone 15", "用 iphone", {}, 0.8),
        ("用abc", "用cba", {"tokenize": "char"}, 1),
        ("我喜欢北京", "我喜欢南京", {}, 0.8),
        ("我喜欢北京。", "我喜欢南京。", {"tokenize": "jieba"}, 2 / 3),
        ("東京に行く", "京都に行く", {"tokenize": "ja-mecab"}, 2 / 3),
        ("학교에 간다", "학생에 간다", {}, 0.8),
        ("학교에", "학생에", {"tokenize": "ko-mecab"}, 0.5),
        ("schön groß", "schon GROß", {"lang": "de"}, 0.5),
        ("Bär", "Bür", {}, 0),
        ("Привет мир", "привет дом", {}, 0.5),
        ("काम दिन", "कम दिन", {}, 0.5),
        ("他在running", "他在runs", {"use_stemmer": True}, 1),
    ],
)
def test_tokens(prediction, reference, options, expected):
    assert rouge([prediction], [reference], **options)["rouge1"] == pytest.approx(expected)


def test_lines_are_the_sentences_of_rouge_lsum():
    result = rouge(["今天下雨\n明日放晴"], ["明日放晴\n今天下雨"], tokenize="char")
    assert (result["rougeL"], result["rougeLsum"]) == (0.5, 1)


def test_the_stemmer_is_refused_for_other_languages():
    with pytest.raises(speechgauge.OptionError, match="English"):
        rouge(["Katzen"], ["Katze"], lang="de", use_stemmer=True)


def test_a_pair_too_long_to_align_is_named():
    with pytest.raises(speechgauge.BadItemsError, match="item 1: is too long"):
        rouge(["猫", "猫" * 9000], ["猫", "狗" * 9000])


@pytest.mark.slow
def test_a_redirected_stream_stays_open_when_logging_is_set_up_again():
    script = """
import contextlib, io, logging.config, speechgauge
with contextlib.redirect_stderr(io.StringIO()) as stream:
    speechgauge.score({"predictions": ["a"], "references": ["a"]}, "cjk_rouge")
logging.config.dictConfig({"version": 1})
print(stream.closed)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
