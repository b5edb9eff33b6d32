"""What would make a score mean nothing is refused, and what shapes one is said."""

import pytest
import sacrebleu

import speechgauge
from support.samples import AUDIO, read_lines

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")


def notes(metric, references, predictions=None, **options):
    columns = {"references": references, "predictions": predictions or references}
    return "\n".join(map(str, speechgauge.score(columns, metrics=[metric], **options).notes))


def test_chrf_does_not_count_the_spaces_of_chinese():
    references, spaced = ["他用iPhone拍了照片"], ["他用 iPhone 拍了照片"]
    module = speechgauge.load("cjk_chrf")
    result = module.compute(predictions=spaced, references=references)
    assert result["chrf"] == 100 and "|nw:0|" in result["cjk_chrf_signature"]
    old = module.compute(predictions=spaced, references=references, word_order=2)["chrf"]
    assert old == sacrebleu.corpus_chrf(spaced, [references], word_order=2).score < 100
    korean = module.compute(predictions=["한 잔"], references=["한 잔"])
    assert "|nw:2|" in korean["cjk_chrf_signature"]


@pytest.mark.parametrize("metric", ["error_rate", "cjk_bleu", "cjk_chrf", "cjk_rouge"])
def test_every_text_metric_refuses_a_language_that_the_script_contradicts(metric):
    with pytest.raises(speechgauge.InputError, match=r"Chinese script of 1 item .* lang=en"):
        notes(metric, ["今天天气很好"], lang="en")
    assert speechgauge.score({"references": ["it is"], "predictions": ["今天"]}, metric, lang="en")


@pytest.mark.parametrize(
    ("lang", "texts", "unlike"),
    [
        ("zh", ["it is a fine day"], 1),
        ("en", ["我买了iPhone 15"], 1),
        ("en", ["сегодня хорошая погода"], 1),
        ("zh", ["今日は天気がいいです"], 1),
        ("ja", ["今天天气很好"], 1),
        (None, ["今日は天気がいいですね", "今天天气很好", "날씨가 좋다"], 2),
        (None, ["what a fine day it is today", "and so was the last one", "你好"], 1),
        ("zh", ["我买了iPhone 15", "OK", "2020"], 0),
        ("zh", ["今天天气很好", "火车晚点了", "the train is late"], 1),
        ("zh", ["我想喝 latte", "火车晚点了", "see you tomorrow then"], 0),
        ("zh", ["iPhone fifteen"], 0),
        ("ja", ["令和五年十二月三十一日午後三時"], 0),
        ("en", ["the ratio is called", "π"], 0),
        ("zh", ["5kg", "G20", "US$5"], 0),
        ("ja", ["東京都千代田区", "はい"], 0),
        ("en", ["he wrote 你好 on the board"], 0),
        ("sr", ["добар дан", "dobar dan"], 0),
        ("und", ["今天天气很好"], 0),
    ],
)
def test_items_in_another_script(lang, texts, unlike):
    columns = {"references": texts, "predictions": texts}
    if unlike:
        with pytest.raises(speechgauge.InputError, match=f"script of {unlike} item"):
            speechgauge.load("cjk_chrf").compute(**columns, lang=lang)
    else:
        assert speechgauge.score(columns, "cjk_chrf", lang=lang).scores["chrf"] == 100


def test_a_lang_column_vouches_for_its_items_and_may_not_be_contradicted():
    texts = ["今天天气很好", "火车晚点了", "the train is late"]
    columns = {"references": texts, "predictions": texts, "lang": ["zh"] * 3}
    assert speechgauge.score(columns, "cjk_chrf", lang="zh").scores["chrf"] == 100
    with pytest.raises(speechgauge.InputError, match="column says zh, which lang=ja contradicts"):
        speechgauge.score(columns, "cjk_chrf", lang="ja")
    with pytest.raises(speechgauge.InputError, match="does not fit lang=en"):
        speechgauge.score(
            {**columns, "references": texts[1:] + texts[2:], "lang": ["en"] * 3}, "cjk_chrf"
        )


@pytest.mark.parametrize("metric", ["cjk_bleu", "cjk_chrf", "cjk_rouge", "bertscore", "bleurt"])
@pytest.mark.parametrize("blank", ["", " \u3000"])
def test_a_blank_reference_is_a_bad_item(metric, blank):
    with pytest.raises(speechgauge.BadItemsError) as refused:
        speechgauge.load(metric).compute(predictions=["a b", "c d"], references=["a b", blank])
    assert refused.value.problems == {"1": "references is blank"}


def test_a_blank_among_references_or_on_both_sides_changes_no_bleu():
    bleu, short, long = speechgauge.load("cjk_bleu"), "a b c d", "a b c d e f g h i"
    expected = pytest.approx(sacrebleu.corpus_bleu([short], [[long]]).score)
    assert bleu.compute(predictions=[short], references=[["", long]])["bleu"] == expected
    assert bleu.compute(predictions=[short, ""], references=[long, ""])["bleu"] == expected


def test_an_error_rate_names_its_empty_references():
    found = notes("error_rate", ["a b", ""], ["a b", "c"], lang="en")
    assert "reference is empty in 1 item" in found and "See row 2." in found


def test_real_references_fit_their_language(data):
    for name, lang in {"jpn": "ja", "kor": "ko", "tha": "th", "zho-TW": "zh"}.items():
        texts = read_lines(data / f"mt/ntrex/newstest2019-ref.{name}.txt")[:100]
        assert "script" not in notes("cjk_chrf", texts, lang=lang)


def test_a_repetition_loop_is_counted_but_still_scored():
    columns = {
        "references": ["ha", "we left at ten"],
        "predictions": ["ha " * 149, "we left at two"],
    }
    run = speechgauge.score(columns, metrics=["error_rate"], lang="en")
    assert run.scores["wer"] == 149 / 5
    [note] = map(str, run.notes)
    assert "repetition loop in 1 item" in note and "wer 25.00%" in note
    assert note.endswith("See row 1.")


def test_a_long_insertion_or_a_chorus_is_no_loop():
    chorus = "la " * 40
    predictions = [
        "yes and then we all went home to sleep for a while",
        chorus + "and so on and so forth we go",
    ]
    assert "loop" not in notes("error_rate", ["yes", chorus], predictions, lang="en")


def test_asr_bleu_notes_a_loop():
    texts = ["we left the house at ten", "it was a funny story"]
    run = speechgauge.score(
        {"audio": AUDIO[:2], "references": texts},
        metrics=["asr_bleu"],
        lang="en",
        asr_model=lambda clips, lang: [texts[0], "ha " * 99],
    )
    assert "asr_bleu 100.00" in str(run.notes)


def test_tags_are_counted():
    assert "Dropped 2 tags" in notes("error_rate", ["[noise] hi"], ["hi <unk>"], lang="en")
    assert "Scored 1 phrase in brackets" in notes("error_rate", ["<enter>"], ["enter"], lang="en")


def test_bleu_of_texts_too_short_for_it():
    assert "BLEU is 0 because no output has 4 tokens" in notes("cjk_bleu", ["good morning"])
    assert not notes("cjk_bleu", ["good morning", "hi"], effective_order=True)


def test_a_word_error_rate_of_unspaced_sentences_is_refused():
    pair = {"predictions": ["今天天汽很好"], "references": ["今天天气很好"]}
    module = speechgauge.load("error_rate", error_rates="wer")
    with pytest.raises(speechgauge.OptionError, match="take a sentence for one word"):
        module.compute(**pair)
    assert module.compute(predictions=["天汽", "火车"], references=["天气", "火车"])["wer"] == 0.5
