"""Which errors are a keyword's."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import speechgauge

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

NIST = {"markup": "nist", "alignment": "sclite", "normalize": "none", "ignore_case": True}


def score(references, predictions, keywords, lang="en", **options):
    return speechgauge.load("error_rate", lang=lang, **options).compute(
        references=references, predictions=predictions, keywords=keywords
    )


def counts(result):
    """The errors and the length of the keywords, then those of the rest."""
    rate = "wer" if "keyword_wer" in result else "cer"
    sides = (f"keyword_{rate}", f"non_keyword_{rate}")
    return tuple(result[f"{side}_{count}"] for side in sides for count in ("errors", "length"))


def test_the_published_counts(data, command):
    files = {"references": "ref.tsv", "predictions": "hyp.tsv", "keywords": "keywords.jsonl"}
    flags = [f"--{name}={data / 'asr' / file}" for name, file in files.items()]
    settings = ["--set=alignment=sclite", "--set=normalize=none", "--metrics=error_rate"]
    scores = command("score", *flags, *settings, "--json").scores
    assert counts(scores) == (1635, 5350, 3394, 46_993)
    assert (scores["keyword_wer"], scores["non_keyword_wer"]) == (1635 / 5350, 3394 / 46_993)


# The language, the keywords, the reference, the prediction, and the four counts.
CASES = [
    ("en", "Valjean", "ask valjean now", "ask valley", (1, 1, 1, 2)),
    ("en", "Valjean", "ask him", "ask him valjean", (1, 0, 0, 2)),
    ("en", "Valjean", "ask him", "ask valjean", (0, 0, 1, 2)),
    ("en", "Valjean", "valjean's coat", "a coat", (0, 0, 1, 2)),
    ("en", "cat", "the catalog", "the dog", (0, 0, 1, 2)),
    # Phrases
    ("en", "New York", "a new car in new york", "a blue car in new fork", (1, 2, 1, 4)),
    ("en", "New York", "in new york", "in new big york", (1, 2, 0, 1)),
    ("en", "New York", "in new york", "in new new york", (0, 2, 1, 1)),
    ("en", "New York", "in new york", "in new york york", (0, 2, 1, 1)),
    ("en", "New York", "go home", "go new home new york", (2, 0, 1, 2)),
    ("en", "New York,York Times,York", "the new york times", "the new fork times", (1, 3, 0, 1)),
    # Spelling
    ("en", "PARIS!", "To Paris, then.", "to parrots then", (1, 1, 0, 2)),
    ("en", "GPT-4", "ask gpt four", "ask GPT-4", (0, 2, 0, 1)),
    ("en", "Boeing 747", "a boeing seven forty seven", "a going 747", (1, 4, 0, 1)),
    ("en", "colour", "the color red", "the collar red", (1, 1, 0, 2)),
    ("en", "color", "the colour red", "the color red", (0, 1, 0, 2)),
    ("en", "Wi-Fi", "my wifi broke", "my wife broke", (1, 1, 0, 2)),
    ("en", "USB", "a u s b stick", "a USB stick", (0, 3, 0, 2)),
    ("en", "Dr. Who", "see doctor who", "see doctor hu", (1, 2, 0, 1)),
    ("en", "café", "the cafe", "the calf", (1, 1, 0, 1)),
    ("en", "therapist", "the rapist", "the rapist", (0, 0, 0, 2)),
    ("en", "um,!!!,Paris", "um paris", "paris", (0, 1, 0, 0)),
    ("de", "schön", "schon da", "schon da", (0, 0, 0, 2)),
    # Chinese and Japanese
    ("zh", "北京大学", "我在北京大学和北京", "我在背景大学和南京", (2, 4, 1, 5)),
    ("zh", "北京大学", "在北京大学", "在北京的大学", (1, 4, 0, 1)),
    ("zh", "北京大学", "在北京大学", "在北京北京大学学", (0, 4, 3, 1)),
    ("zh", "北京大学", "北京大学学生", "北京大学生", (0, 4, 1, 2)),
    ("zh", "臺灣", "我去台湾", "我去台北", (1, 2, 0, 2)),
    ("zh", "北京", "你好", "你好北京", (2, 0, 0, 2)),
    ("zh", "AI", "用AI写 email 和 air", "用AR写 email 和 air", (1, 2, 0, 11)),
    ("zh", "Pro", "买iPhone Pro和Product", "买iPhone Pra和Product", (1, 3, 0, 15)),
    ("ja", "東京", "東京に行く", "東急に行く", (1, 2, 0, 3)),
    ("ja", "ねこ", "猫が好き", "犬が好き", (1, 1, 0, 3)),
    ("ja", "サーバ", "サーバーが落ちた", "サーバが落ちた", (0, 4, 0, 4)),
    ("ja", "箸", "橋を渡る", "橋を渡る", (0, 0, 0, 4)),
    # Korean
    ("ko", "삼성", "삼성에서는 일해요", "산성에서는 일해요", (1, 1, 0, 1)),
    ("ko", "삼성", "여기는 삼성입니다", "여기는 삼성입니다", (0, 1, 0, 1)),
    ("ko", "삼성", "삼성동에 가요", "삼성동에 가요", (0, 0, 0, 2)),
    ("ko", "성", "삼성 좋아요", "삼성 좋아요", (0, 0, 0, 2)),
    ("ko", "대", "대한민국 대하소설", "대한민국 대하소설", (0, 0, 0, 2)),
    ("ko", "삼성 전자", "삼성전자가 좋아요", "삼성 전자가 좋아요", (0, 1, 0, 1)),
    ("ko", "iPhone", "iPhone을 샀어요", "iPad을 샀어요", (1, 1, 0, 1)),
]


@pytest.mark.parametrize(("lang", "keywords", "reference", "prediction", "expected"), CASES)
def test_each_error_goes_to_its_side(lang, keywords, reference, prediction, expected):
    assert counts(score([reference], [prediction], keywords, lang)) == expected
    assert counts(score([reference], [prediction], [keywords.split(",")], lang)) == expected


def test_a_normaliser_that_forgives_nothing_finds_only_the_same_spelling():
    texts = ["in Paris, paris and color"]
    assert counts(score(texts, texts, ["Paris", "colour"], normalize="none")) == (0, 1, 0, 4)


@pytest.mark.parametrize(
    ("lang", "keywords", "reference", "prediction", "expected"),
    [
        ("en", "New York", "to { NEW york / boston } @", "to new fork", (1, 2, 0, 1)),
        ("en", "Boston", "to { new york / boston }", "to new york", (0, 0, 0, 3)),
        ("en", "Boston", "to (boston) now", "to now", (0, 1, 0, 2)),
        ("zh", "北京大学,AI", "{ 北京 / @ } 大学 AI air", "北京 大雪 AI air", (1, 6, 0, 3)),
    ],
)
def test_nist_markup(lang, keywords, reference, prediction, expected):
    options = {**NIST, "optional_words": True, "per_item": True}
    assert counts(score([reference], [prediction], keywords, lang, **options)) == expected


def test_an_items_keywords_are_its_own_and_add_to_those_for_all():
    texts = ["ann met bob", "ann met bob", "ann met bob"]
    assert counts(score(texts, texts, [["ann"], [], None])) == (0, 1, 0, 8)
    module = speechgauge.load("error_rate", lang="en", keywords=["bob"])
    result = module.compute(references=texts, predictions=texts, keywords=[["ann"], [], []])
    assert counts(result) == (0, 4, 0, 5)


@pytest.mark.parametrize("average", ["corpus", "utterance"])
def test_no_keyword_in_any_reference_gives_no_rate(average):
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="No reference holds any"):
        result = score(["go home", "stop"], ["go home bob", "stop"], ["bob"], average=average)
    assert math.isnan(result["keyword_wer"])
    assert result["keyword_wer_errors"] == 1


def test_the_mean_of_utterances_leaves_out_those_without_a_side():
    references, predictions = ["ann", "ann ann ann bob go", "go"], ["an", "ann ann ann bob", "go"]
    result = score(references, predictions, ["ann", "bob"], average="utterance")
    assert (result["keyword_wer"], result["non_keyword_wer"]) == (0.5, 0.5)


def test_the_rate_follows_error_rates():
    assert counts(score(["삼성은"], ["산성은"], ["삼성"], "ko", error_rates="cer")) == (1, 2, 0, 1)
    with pytest.raises(speechgauge.OptionError, match="Keywords need cer"):
        score(["北京"], ["北京"], ["北京"], "zh", error_rates="mer")


def test_the_details_name_what_was_missed():
    keywords = ["Jean Valjean", "Paris", "Javert"]
    pair = ["so jean valjean left paris"], ["no john valjean left paris javert"]
    result = score(*pair, keywords, per_item=True)
    assert [[*own.values()] for own in result["error_rate_keywords_per_item"][0]] == [
        ["Jean Valjean", "missed", "john valjean"],
        ["Paris", "hit", "paris"],
        ["Javert", "inserted", "javert"],
    ]
    assert [[*run.values()] for run in result["error_rate_wer_alignment_per_item"][0]] == [
        ["substitute", "so", "no"],
        ["substitute", "jean", "john", "Jean Valjean"],
        ["equal", "valjean left paris", "valjean left paris"],
        ["insert", "", "javert", "Javert"],
    ]


@pytest.mark.parametrize("alignment", ["levenshtein", "sclite"])
@pytest.mark.parametrize(("lang", "joint", "rate"), [("en", " ", "wer"), ("zh", "", "cer")])
@given(data=st.data())
def test_the_sides_add_up_and_change_nothing_else(lang, joint, rate, alignment, data):
    units = st.sampled_from(["cat", "dog", "bird"] if joint else "猫狗鸟")
    texts = st.lists(units, max_size=9).map(joint.join)
    keywords = data.draw(st.lists(st.lists(units, min_size=1, max_size=3).map(joint.join)))
    pair = [data.draw(texts)], [data.draw(texts)]
    options = {"alignment": alignment, "per_item": True}
    result, plain = (score(*pair, own, lang, **options) for own in ([keywords], None))
    errors, length, other_errors, other_length = counts(result)
    s, d, i, hits = (
        plain[f"{rate}_{n}"] for n in ("substitutions", "deletions", "insertions", "hits")
    )
    assert (errors + other_errors, length + other_length) == (s + d + i, s + d + hits)
    assert result[f"{rate}_hits"] == hits
    assert "keyword" not in str(plain)
    [runs] = result[f"error_rate_{rate}_alignment_per_item"]
    for side, [text] in zip(("reference", "prediction"), pair, strict=True):
        assert joint.join(run[side] for run in runs if run[side]) == text
    assert all(run["reference"] == run["prediction"] for run in runs if run["operation"] == "equal")
    marked = [run["reference"] or run["prediction"] for run in runs if "keyword" in run]
    assert sum(len(text.split() if joint else text) for text in marked) == errors


def test_a_keyword_is_normalised_once_however_many_items_list_it():
    seen = []

    def lower(text):
        seen.append(text)
        return text.lower()

    keywords, texts = [f"Name{number}" for number in range(10_000)], ["call name77"] * 50
    assert counts(score(texts, texts, [keywords] * 50, normalize=lower)) == (0, 50, 0, 50)
    assert len(seen) < 10_200
