import math

import evaluate
import jiwer
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.bleu_score import corpus_bleu

import speechgauge
from support.samples import ROOT, read_lines, read_tsv

sentences = st.lists(
    st.sampled_from(["a", "B", "b", "cat", "猫", "が", ".", "1,5"]), max_size=9
).map(" ".join)
corpora = st.lists(
    st.tuples(sentences, st.lists(sentences.filter(bool), min_size=1, max_size=3)),
    min_size=1,
    max_size=5,
)


def streams(references):
    """sacrebleu's layout: one list for each reference, with None for an absent one."""
    return [[refs[n] if n < len(refs) else None for refs in references] for n in range(3)]


@pytest.mark.parametrize("pair", ["en-zh", "en-ja", "en-de"])
@pytest.mark.slow
def test_the_published_wmt22_scores(data, pair):
    folder = data / "mt/wmt22" / pair
    modules = {
        "bleu": evaluate.load(
            str(ROOT / "metrics/cjk_bleu"), tokenize="char" if pair == "en-ja" else None
        ),
        "chrf": evaluate.load(str(ROOT / "metrics/cjk_chrf"), word_order=0),
    }
    rows = [row for row in read_tsv(folder.parent / "published.tsv") if row["pair"] == pair]
    assert rows
    for row in rows:
        key, which = row["metric"].split("-")
        # The organisers put B before A, and chrF takes the first of two references that tie.
        files = sorted(folder.glob(f"ref.{'*' if which == 'all' else which}.txt"), reverse=True)
        result = modules[key].compute(
            predictions=read_lines(folder / f"hyp.{row['system']}.txt"),
            references=list(zip(*map(read_lines, files), strict=True)),
        )
        assert result[key] == pytest.approx(float(row["score"]), abs=1e-6), row


@given(
    corpora,
    st.sampled_from(["13a", "zh", "ja-mecab", "ko-mecab", "char", "intl", "none"]),
    st.sampled_from(["exp", "floor", "add-k", "none"]),
    st.integers(1, 5),
    st.booleans(),
)
def test_bleu_equals_sacrebleu(corpus, tokenize, smoothing, order, lowercase):
    predictions, references = map(list, zip(*corpus, strict=True))
    options = {"tokenize": tokenize, "smooth_method": smoothing, "lowercase": lowercase}
    result = speechgauge.load("cjk_bleu", lang="und", max_order=order, **options).compute(
        predictions=predictions, references=references, per_item=True
    )
    theirs = sacrebleu.BLEU(max_ngram_order=order, **options)
    assert result["bleu"] == pytest.approx(
        theirs.corpus_score(predictions, streams(references)).score
    )
    assert str(theirs.get_signature()) in result["cjk_bleu_signature"]
    theirs.effective_order = True
    assert result["bleu_per_item"] == pytest.approx(
        [theirs.sentence_score(*i).score for i in corpus]
    )


@given(corpora, st.integers(0, 2), st.integers(1, 3))
def test_chrf_equals_sacrebleu(corpus, word_order, beta):
    predictions, references = map(list, zip(*corpus, strict=True))
    result = speechgauge.load("cjk_chrf", lang="und", word_order=word_order, beta=beta).compute(
        predictions=predictions, references=references
    )
    theirs = sacrebleu.CHRF(word_order=word_order, beta=beta)
    assert result["chrf"] == pytest.approx(
        theirs.corpus_score(predictions, streams(references)).score
    )
    assert str(theirs.get_signature()) in result["cjk_chrf_signature"]


def test_weights_equal_nltk():
    prediction, reference = "the cat sat on a mat today", "the cat sat on the mat all day"
    result = speechgauge.load("cjk_bleu", weights=[5, 3, 2]).compute(
        predictions=[prediction], references=[reference]
    )
    theirs = corpus_bleu([[reference.split()]], [prediction.split()], weights=(0.5, 0.3, 0.2))
    assert result["bleu"] == pytest.approx(100 * theirs)
    with pytest.raises(speechgauge.OptionError, match="weights"):
        speechgauge.load("cjk_bleu", weights=[1, 1], max_order=3).compute(
            predictions=["a"], references=["a"]
        )


@pytest.mark.parametrize(
    ("text", "options", "tokenizer"),
    [
        ("今天天气很好", {}, "zh"),
        ("今天天气很好，我们去公园", {"tokenize": "jieba"}, "jieba"),
        ("今日は天気がいいです", {}, "ja-mecab"),
        ("오늘은 날씨가 좋다", {}, "ko-mecab"),
        ("วันนี้อากาศดี", {}, "char"),
        ("it is a fine day", {}, "13a"),
    ],
)
def test_the_tokenizer_follows_the_language(text, options, tokenizer):
    result = speechgauge.load("cjk_bleu", **options).compute(predictions=[text], references=[text])
    assert result["bleu"] == pytest.approx(100)
    assert f"tok:{tokenizer}" in result["cjk_bleu_signature"]


@pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")
@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=5))
def test_error_rates_equal_jiwer(corpus):
    predictions, references = map(list, zip(*corpus, strict=True))
    result = speechgauge.load("error_rate", lang="und", normalize="none").compute(
        predictions=predictions, references=references
    )
    squeezed = [[text.replace(" ", "") for text in side] for side in (references, predictions)]
    outputs = {
        "wer": jiwer.process_words(references, predictions),
        "cer": jiwer.process_characters(*squeezed),
    }
    for rate, output in outputs.items():
        for count in ("substitutions", "deletions", "insertions", "hits"):
            assert result[f"{rate}_{count}"] == getattr(output, count)
        expected = getattr(output, rate) if any(references) else math.nan
        assert result[rate] == pytest.approx(expected, nan_ok=True)


def test_utterance_average_leaves_out_empty_references():
    module = speechgauge.load("error_rate", lang="en", average="utterance")
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="1 item whose reference is empty"):
        result = module.compute(predictions=["a", "a b c x", "a"], references=["b", "a b c d", ""])
    assert result["wer"] == (1 + 1 / 4) / 2


def test_keys_follow_the_language():
    module = speechgauge.load("error_rate")
    for text, keys in [("你好", {"cer_reading"}), ("안녕", {"wer"}), ("สวัสดี", set())]:
        result = module.compute(predictions=[text], references=[text])
        assert {"wer", "cer_reading"} & result.keys() == keys


def test_alignments_spell_out_both_sides():
    result = speechgauge.load("error_rate", lang="en").compute(
        predictions=["The 2 dogs"], references=["the two cats sat"], per_item=True
    )
    runs = result["error_rate_wer_alignment_per_item"][0]
    assert runs[0] == {"operation": "equal", "reference": "the two", "prediction": "the two"}
    assert " ".join(run["reference"] for run in runs) == "the two cats sat"


def test_pinyin_of_cached_parts_is_that_of_the_whole_sentence(data):
    from pypinyin import Style, lazy_pinyin

    from speechgauge.text.readings import reading_units

    for line in ["引以为傲的事", *read_lines(data / "mt/wmt22/en-zh/ref.A.txt")[:500]]:
        text = "".join(line.split())
        whole = lazy_pinyin(text, style=Style.TONE3, neutral_tone_with_five=True, errors=list)
        said = zip(text, reading_units(text, "zh"), whole, strict=True)
        assert [
            letter for letter, ours, theirs in said if ours != theirs and letter not in "一不"
        ] == []
