"""Other tools' text scoring. The expected values came from running their own code."""

import json

import pytest

import speechgauge
from support.samples import AUDIO, read_lines, read_tsv

LIBRISPEECH, AMI = "en_librispeech.whisper-large-v3", "en_ami.whisper-large-v3"
JSUT = "ja_jsut.whisper-large-v3"


def transcripts(data, name, most=1000):
    if name in ("zh", "ja", "ko"):
        rows = read_tsv(data / "speech_cjk/whisper_base_transcripts.tsv")
        pairs = [(row["text"], row["transcript"]) for row in rows if row["lang"] == name]
    else:
        rows = map(json.loads, read_lines(data / f"asr_outputs/{name}.jsonl")[:most])
        pairs = [(row["references"], row["predictions"]) for row in rows]
    return dict(
        zip(("references", "predictions"), map(list, zip(*pairs, strict=True)), strict=True)
    )


def heard(metric, texts, transcripts, **options):
    said = iter(transcripts)
    module = speechgauge.load(metric, asr_model=lambda clips, lang: [next(said) for _ in clips])
    return module.compute(audio=AUDIO[: len(texts)], references=texts, **options)


@pytest.mark.parametrize(
    ("normalize", "average", "name", "expected"),
    [
        ("f5-tts", "utterance", "zh", 0.168429487),
        ("f5-tts", "utterance", LIBRISPEECH, 0.033400755),
        ("f5-tts", "utterance", AMI, 0.196648831),
        ("seed-tts", "utterance", "zh", 0.168429487),
        ("seed-tts", "utterance", LIBRISPEECH, 0.056319915),
        ("open-tts", "corpus", "zh", 0.162790698),
        ("open-tts", "corpus", "ja", 0.218045113),
        ("open-tts", "corpus", "ko", 0.106334842),
        ("open-tts", "corpus", JSUT, 0.058673355),
    ],
)
def test_the_originals_rates(data, normalize, average, name, expected):
    key = "wer" if name.startswith("en") else "cer"
    module = speechgauge.load("error_rate", lang=name[:2], error_rates=[key])
    result = module.compute(**transcripts(data, name), normalize=normalize, average=average)
    assert result[key] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("name", "published"), [(LIBRISPEECH, 0.02108), (AMI, 0.17936)])
@pytest.mark.slow
def test_whispers_published_rate(data, name, published):
    module = speechgauge.load("error_rate", lang="en", normalize="whisper", error_rates=["wer"])
    result = module.compute(**transcripts(data, name, None))
    assert result["wer"] == pytest.approx(published, abs=5e-6)
    assert "normalize:whisper-english+transformers-" in result["error_rate_signature"]


def test_whispers_basic_normaliser_warns_that_it_breaks_hindi():
    module = speechgauge.load("error_rate", lang="hi", normalize="whisper")
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="broke up the words of 1 item"):
        assert module.compute(references=["किताब"], predictions=["कताब"])["cer"] == 0


def test_the_standard_rate_and_the_failures_stand_beside_a_papers():
    texts, said = ["a grey cat", "we sell five"], ["A gray cat.", "he fell 5"]
    result = heard(
        "cer_consistency", texts, said, lang="en", normalize="f5-tts", average="utterance"
    )
    assert result["wer_consistency"] == pytest.approx((1 / 3 + 1) / 2)
    assert result["wer_consistency_standard"] == pytest.approx((0 + 2 / 3) / 2)
    assert (result["wer_consistency_failed"], result["cer_consistency_failed"]) == (0.5, 0.5)
    ours = heard("cer_consistency", texts, said, lang="en")
    assert "wer_consistency_standard" not in ours
    assert (ours["wer_consistency_failed"], ours["cer_consistency_failed"]) == (0.5, 0)


def test_asr_bleu_as_seamless_scores_it():
    from sacrebleu import BLEU
    from whisper.normalizers import BasicTextNormalizer

    texts, said = ["今日は、晴れです。", "ＡＩ（笑）が話す"], ["今日は晴れでした", "AIが話す。"]
    result = heard("asr_bleu", texts, said, lang="ja", normalize="whisper", tokenize="char")
    references, outputs = (list(map(BasicTextNormalizer(), side)) for side in (texts, said))
    theirs = BLEU(lowercase=True, tokenize="char").corpus_score(outputs, [references])
    assert result["asr_bleu"] == pytest.approx(theirs.score)
