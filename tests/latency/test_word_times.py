import math

import numpy as np
import pytest
import soundfile

from speechgauge import BadItemsError, OptionError
from speechgauge.audio.cells import read_clip
from speechgauge.core.errors import BadItem
from speechgauge.latency.textgrid import textgrid_words
from speechgauge.metrics.recognition.cer_consistency import CerConsistency
from speechgauge.models.asr.backends import get_recogniser
from speechgauge.models.asr.whisper_ctranslate2 import CTranslate2Whisper
from speechgauge.models.asr.word_times import Timed, whisper_pieces, words_from_pieces
from support.samples import CLIPS, TINY
from support.textgrids import textgrid

GARDEN = CLIPS / "garden.flac"
# Where the package openai-whisper, with whisper-tiny, ends each word of that clip.
GARDEN_ENDS = [0.16, 0.52, 0.78, 1.04, 1.28, 1.6, 2.08]
# It plays from 1000 to 2000 and from 3000 to 4000.
SPEECH = {"delays": [1000, 3000], "durations": [1000, 1000], "source_length": 3000}


def spoken(folder, seconds, words, encoding="utf-8"):
    soundfile.write(folder / "0_pred.wav", np.zeros(int(seconds * 8000)), 8000)
    (folder / "0_pred.TextGrid").write_text(textgrid(words, seconds), encoding=encoding)
    return {**SPEECH, "prediction": str(folder / "0_pred.wav")}


@pytest.mark.parametrize(
    ("seconds", "first", "second"),
    [(3, 0, 2), (2, 0, 1), (4, 1, 3)],
    ids=["with gaps", "without gaps", "from the source's start"],
)
def test_words_are_placed_in_playback(latency, tmp_path, seconds, first, second):
    words = [("你好", first + 0.1, first + 0.5), ("啊", first + 0.5, first + 1)]
    words += [("", first + 1, second), ("世界", second, second + 0.7)]
    trace = {**spoken(tmp_path, seconds, words, "utf-16"), "elapsed": [1100, 3300]}
    scores = latency([trace], word_times=tmp_path)
    assert scores["start_offset_aligned"] == pytest.approx(1500)
    assert scores["start_offset_aligned_ca"] == pytest.approx(1600)
    # The words pair with the source tokens that end at 300, 600 and 900.
    assert scores["atd_aligned"] == pytest.approx((1500 + 2000 + 3700 - 1800) / 3)
    assert scores["custom_atd_aligned"] == pytest.approx((1100 + 1500 + 3000 - 1800) / 3)
    assert scores["atd_aligned_ca"] == pytest.approx(scores["atd_aligned"] + 500 / 3)
    assert str(tmp_path) not in scores["simul_latency_signature"]


def test_a_word_across_a_gap_ends_after_it(latency, tmp_path):
    trace = spoken(tmp_path, 2, [("long", 0.8, 1.2)])
    assert latency([trace], word_times=tmp_path)["start_offset_aligned"] == pytest.approx(3200)


def test_no_words_give_no_score(latency, tmp_path):
    scores = latency([spoken(tmp_path, 3, [("", 0, 3)])], word_times=tmp_path)
    assert math.isnan(scores["atd_aligned"])
    assert "1 output with no spoken word" in scores["notes"]


def test_files_that_do_not_fit_are_named(latency, tmp_path):
    with pytest.raises(BadItemsError, match=r"0_pred\.wav lasts 9,000 ms"):
        latency([spoken(tmp_path, 9, [])], word_times=tmp_path)
    with pytest.raises(BadItemsError, match="words after the end"):
        latency([spoken(tmp_path, 3, [("a", 0, 5)])], word_times=tmp_path)
    trace = spoken(tmp_path, 3, [("a", 0, 1)])
    (tmp_path / "0_pred.TextGrid").unlink()
    with pytest.raises(BadItemsError, match=r"needs one 0_pred\.TextGrid"):
        latency([trace], word_times=tmp_path)
    with pytest.raises(OptionError, match="asr or a folder"):
        latency([trace], word_times="whisper")
    with pytest.raises(OptionError, match="needs lang"):
        latency([trace], word_times="asr")


def test_the_textgrid_of_an_earlier_output_is_refused(latency, tmp_path):
    trace = spoken(tmp_path, 3, [])
    (tmp_path / "0_pred.TextGrid").write_text(textgrid([("a", 0, 0.5)], 1.5))
    with pytest.raises(BadItemsError, match=r"is of 1\.5 s of speech, but .* lasts 3 s"):
        latency([trace], word_times=tmp_path)
    (tmp_path / "0_pred.TextGrid").write_text(textgrid([("a", 0, 0.5)], 0.5))
    assert latency([trace], word_times=tmp_path)["start_offset_aligned"] == 1500


def test_tiers_that_are_not_the_words_are_refused():
    grid = textgrid([("one", 0, 1)], 1)
    with pytest.raises(BadItem, match="has words, words"):
        textgrid_words(grid.replace("phones", "words"))
    with pytest.raises(BadItem, match="needs one tier called words, and has phones"):
        textgrid_words(grid.partition("item [2]")[0].replace("size = 2", "size = 1"))


def test_both_textgrid_formats():
    words = [('say ""2""', 0, 1.5), ("sil", 1.5, 2)]
    long = textgrid(words, 2)
    short = "\n".join(line.partition(" = ")[2] for line in long.splitlines())
    assert textgrid_words(long) == textgrid_words(short) == [('say "2"', 0, 1.5)]
    for broken in (long[:-30], "", "hello"):
        with pytest.raises(BadItem, match="cut off"):
            textgrid_words(broken)


def test_a_textgrid_cut_anywhere_is_refused():
    long = textgrid([("one", 0, 1), ("two", 1, 2)], 2)
    short = "\n".join(line.partition(" = ")[2] for line in long.splitlines())
    for whole in (long, short):
        for length in range(len(whole)):
            with pytest.raises(BadItem, match="cut off"):
                textgrid_words(whole[:length])


def test_pieces_become_words_or_characters():
    pieces = [(" Don", 0, 1), ("'t", 1, 2), (",", 2, 3), ("你好", 3, 5), ("AI", 5, 6), ("。", 6, 7)]
    assert words_from_pieces(Timed(*piece) for piece in pieces) == [
        ("Don't", 0, 2),
        ("你", 3, 4),
        ("好", 4, 5),
        ("AI", 5, 6),
    ]


def test_a_character_cut_across_tokens_is_one_piece():
    def decode(tokens):
        return bytes(tokens).decode(errors="replace")

    path = [(token, 50 * token) for token in range(5)]
    assert whisper_pieces(list("好a".encode()), path, decode) == [("好", 0, 3), ("a", 3, 4)]


@pytest.mark.parametrize(
    ("backend", "model", "tolerance"),
    [
        ("ctranslate2", TINY, 0.07),
        ("transformers", TINY, 0.07),
        pytest.param("openai-whisper", TINY, 0.03, marks=pytest.mark.slow),
        ("auto", "facebook/wav2vec2-base-960h", 0.2),
    ],
)
def test_back_ends_agree_on_word_ends(backend, model, tolerance):
    options = CerConsistency.with_defaults(
        {"lang": "en", "asr_model": model, "asr_backend": backend}
    )
    [output] = get_recogniser(options).time_words([read_clip(GARDEN, options)])
    texts, _, ends = zip(*output["words"], strict=True)
    assert " ".join(texts).lower() == "the garden was full of yellow flowers"
    assert ends == pytest.approx(GARDEN_ENDS, abs=tolerance)


def test_recognised_words_are_scored_and_cached(latency, fresh_cache, monkeypatch):
    length = 1000 * soundfile.info(GARDEN).duration
    trace = {"delays": [2100], "durations": [length], "source_length": 2100, "prediction": GARDEN}
    options = {"word_times": "asr", "asr_model": TINY, "lang": "en", "device": "cpu"}
    scores = latency([trace], **options)
    assert scores["start_offset_aligned"] == pytest.approx(2260, abs=60)
    assert scores["atd_aligned"] == pytest.approx(2100 + 1000 * np.mean(GARDEN_ENDS) - 1200, abs=60)
    monkeypatch.setattr(CTranslate2Whisper, "engine", None)
    assert latency([trace], **options) == scores
    monkeypatch.setattr(CTranslate2Whisper, "gives_word_times", False)
    with pytest.raises(OptionError, match="back end gives no word times"):
        latency([trace], **options)


@pytest.mark.parametrize("lang", ["zh", "ja", "ko"])
def test_cjk_speech_has_word_times(data, lang):
    options = CerConsistency.with_defaults({"lang": lang, "asr_model": TINY})
    clip = read_clip(min((data / "speech_cjk" / lang).iterdir()), options)
    recogniser = get_recogniser(options)
    texts, _, ends = zip(*recogniser.time_words([clip])[0]["words"], strict=True)
    heard = recogniser.loop().outputs([clip])[0]["text"]
    assert "".join(texts) == "".join(filter(str.isalnum, heard))
    assert list(ends) == sorted(ends)
    assert 0.7 < ends[-1] / clip.facts().duration <= 1
    assert (max(map(len, texts)) > 1) == (lang == "ko")
