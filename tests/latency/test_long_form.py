import math
import random
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

import speechgauge
from speechgauge import BadItemsError, InputError
from speechgauge.app.scoring import score as score_for_visitor
from speechgauge.core.corpus import Corpus
from speechgauge.latency import soft_alignment
from speechgauge.latency.long_form import align_by_edits
from speechgauge.latency.soft_alignment import align_softly
from speechgauge.metrics.registry import parse_options, scorer_class

SENTENCES = ["Guten Morgen.", "Wie geht es?"]
PLACES = [
    {"wav": "talk.wav", "offset": 1, "duration": 2},
    {"wav": "talk.wav", "offset": 4, "duration": 3},
]
SEGMENTS = [{**place, "reference": text} for place, text in zip(PLACES, SENTENCES, strict=True)]
TALK = {
    "source": ["/old/place/talk.flac", "samplerate: 16000 Hz"],
    "source_length": 8000,
    "prediction": "Guten Morgen. Wie geht es?",
    "delays": [2000, 4000, 5000, 6000, 8000],
    "elapsed": [2100, 4200, 5300, 6400, 8500],
}


def test_scores_of_a_small_talk(latency):
    scores = latency([{**TALK, "segments": SEGMENTS}], per_item=True)
    # The second word is after its sentence's end and counts; the last is after the last sentence.
    assert scores["long_yaal"] == (1500 + 1000) / 2
    assert scores["long_laal"] == scores["stream_laal"] == pytest.approx((1500 + 4000 / 3) / 2)
    # Each word bears its own 100 ms, not all that came before.
    assert scores["long_yaal_ca"] == scores["long_yaal"] + 100
    assert scores["long_bleu"] == pytest.approx(100)
    assert scores["simul_latency_sentences_per_item"] == [SENTENCES]
    assert "al" not in scores


def test_segments_are_taken_in_order_of_time(latency):
    assert latency([{**TALK, "segments": SEGMENTS[::-1]}])["long_yaal"] == 1250


def test_segments_in_milliseconds_are_refused(latency):
    segments = [{"offset": 1000, "duration": 6000, "reference": "Guten Morgen."}]
    with pytest.raises(BadItemsError, match="source of 8 s, but segments up to 7,000 s"):
        latency([{**TALK, "segments": segments}])


def test_every_way_to_give_a_segmentation(latency, tmp_path):
    (tmp_path / "s.yaml").write_text("".join(f"- {place}\n" for place in PLACES))
    (tmp_path / "r.txt").write_text("\n".join(SENTENCES) + "\n\n \n")
    files = {"segmentation": tmp_path / "s.yaml", "segment_references": tmp_path / "r.txt"}
    expected = latency([{**TALK, "segments": SEGMENTS}])
    assert latency([TALK], **files) == expected
    assert latency([TALK], segmentation=SEGMENTS) == expected
    assert latency([TALK], segmentation=PLACES, segment_references=SENTENCES) == expected
    assert latency([TALK], [SENTENCES], segmentation=PLACES) == expected


def test_characters_keep_the_outputs_spaces(latency):
    texts = ["안녕 하세요", "잘 가요"]
    segments = [{**place, "reference": text} for place, text in zip(PLACES, texts, strict=True)]
    for count in (8, 11):
        trace = {"prediction": " ".join(texts), "delays": [5000] * count, "source_length": 8000}
        scores = latency([trace], segmentation=segments, per_item=True)
        assert scores["simul_latency_sentences_per_item"] == [texts]


def test_an_empty_talk_costs_quality_and_has_no_latency(latency):
    empty = {"delays": [], "prediction": "", "source_length": 8000, "segments": SEGMENTS}
    scores = latency([{**TALK, "segments": SEGMENTS}, empty])
    assert (scores["long_yaal"], scores["latency_empty"], scores["long_empty"]) == (1250, 1, 2)
    assert scores["long_bleu"] < 50
    assert math.isnan(latency([empty])["long_yaal"])


def in_the_demo(traces, **options):
    scorers, corpus = [scorer_class("simul_latency")], Corpus({"traces": traces}, None, "trace")
    return score_for_visitor(scorers, corpus, parse_options(options), "").scores


@pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")
@pytest.mark.parametrize(
    "score",
    [
        lambda **given: speechgauge.load("simul_latency").compute(**given),
        lambda **given: speechgauge.score(**given, metrics="simul_latency").scores,
        in_the_demo,
    ],
)
def test_a_recording_without_a_trace_is_refused_or_counted(score):
    given = {"traces": [TALK], "segmentation": [*SEGMENTS, {**SEGMENTS[0], "wav": "other.wav"}]}
    with pytest.raises(InputError, match=r"of other\.wav is not among the traces"):
        score(**given)
    scores = score(**given, on_error="skip")
    assert (scores["long_yaal"], scores["simul_latency_skipped"]) == (1250, 1)


@pytest.mark.parametrize("on_error", ["raise", "skip"])
def test_two_traces_of_one_recording_are_refused(latency, on_error):
    again = {**TALK, "source": "talk.wav", "source_length": 8001}
    with pytest.raises(InputError, match=r"Items 0 and 1 are both of talk\.wav, as if two runs"):
        latency([TALK, again], segmentation=SEGMENTS, on_error=on_error)


def test_talks_and_sentences_are_not_scored_together(latency):
    with pytest.raises(InputError, match="mix whole recordings and single sentences"):
        latency([{**TALK, "segments": SEGMENTS}, {**TALK, "source": "sentence.wav"}])


def test_a_table_is_not_read_as_lines_of_references(latency, tmp_path):
    (tmp_path / "r.txt").write_text("s1\tGuten Morgen.\ns2\tWie geht es?\n")
    with pytest.raises(InputError, match=r"r\.txt is a table"):
        latency([TALK], segmentation=PLACES, segment_references=tmp_path / "r.txt")


def test_folders_tell_recordings_of_one_name_apart(latency):
    segments = [{**SEGMENTS[0], "wav": "a/talk.wav"}, {**SEGMENTS[1], "wav": "b/talk.wav"}]
    traces = [{**TALK, "source": f"/data/{folder}/talk.wav"} for folder in "ba"]
    scores = latency(traces, segmentation=segments, per_item=True)
    assert scores["long_ap_per_item"] == [5000 / 3000 / 3, 20000 / 2000 / 2]
    with pytest.raises(BadItemsError, match="could be any of"):
        latency([TALK], segmentation=segments)


@pytest.mark.parametrize(
    ("trace", "options", "cause"),
    [
        ({"source": "else.wav"}, {"segmentation": SEGMENTS}, "none of the segmentation's"),
        ({}, {"segmentation": PLACES}, "a reference for each of its 2 segments"),
        ({}, {"segmentation": PLACES, "segment_references": ["x"]}, "2 segments, but .* 1 sent"),
        ({}, {"segmentation": [{**SEGMENTS[0], "duration": 0}]}, "segment 1, has the offset"),
        ({}, {"segmentation": [{"offset": 1}]}, "list of dicts with wav"),
        ({}, {"segment_references": SENTENCES}, "needs the option segmentation"),
        ({"segments": [{"offset": 1, "reference": "x"}]}, {}, "no duration in segment 1"),
        ({"durations": [1] * 5}, {"segmentation": SEGMENTS}, "from speech to text"),
        ({"prediction": "\x1b[1ma b c d e"}, {"segmentation": SEGMENTS}, "escape codes"),
        ({"prediction": "a b c d e\0"}, {"segmentation": SEGMENTS}, "NUL"),
        (
            {},
            {"segmentation": PLACES, "segment_references": ["Guten Morgen.", " "]},
            r"blank reference for the segment at 4 s of /old/place/talk\.flac",
        ),
        (
            {},
            {"segmentation": [*SEGMENTS, {**SEGMENTS[0], "offset": 9}]},
            "ends at 8 s, before the segment at 9 s: the log is cut short",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")
def test_a_bad_segmentation_is_explained(latency, trace, options, cause):
    with pytest.raises(InputError, match=cause):
        latency([{**TALK, **trace}], **options)


@given(
    st.lists(st.text("abc", max_size=30), min_size=1, max_size=6).filter(any),
    st.text("abcd", min_size=1, max_size=120),
)
def test_the_cuts_need_the_fewest_edits(sentences, output):
    owners = align_by_edits(sentences, output)
    assert owners == sorted(owners)
    pieces = [""] * len(sentences)
    for owner, unit in zip(owners, output, strict=True):
        pieces[owner] += unit
    edits = sum(map(Levenshtein.distance, sentences, pieces))
    assert edits == Levenshtein.distance("".join(sentences), output)


@pytest.mark.parametrize("unit", ["word", "char"])
def test_the_soft_alignment_is_omnistevals(unit):
    peer = pytest.importorskip("omnisteval.alignment")
    draw = random.Random(1)
    pool = list("你好世界。，") if unit == "char" else ["ab", "abc", "cd", "e", "de", ".", ","]
    compared = 0
    for _ in range(300):
        sentences = [draw.choices(pool, k=draw.randint(1, 6)) for _ in range(3)]
        output = draw.choices(pool, k=draw.randint(1, 25))
        reference = [peer.Word(w, seq_id=n) for n, words in enumerate(sentences) for w in words]
        words = [peer.Word(word) for word in output]
        aligned = peer.align_sequences(reference, words, unit == "char")
        peer.process_alignment(*aligned, unit == "char")
        # The peer drops leading units that it cannot place; here they join the first sentence.
        if words[0].seq_id is not None:
            compared += 1
            assert align_softly(sentences, output, unit, "zh") == [word.seq_id for word in words]
    assert compared > 200


@pytest.mark.parametrize("lang", ["de", "en", "it", "ko"])
@pytest.mark.skipif(not shutil.which("perl"), reason="the Moses tokenizer needs perl")
def test_words_are_cut_as_by_moses(lang):
    peer = pytest.importorskip("mosestokenizer")
    draw = random.Random(2)
    words = ["".join(draw.choices("asß한1..,'-?„", k=draw.randint(1, 7))) for _ in range(800)]
    with peer.MosesTokenizer(lang, no_escape=True) as tokenize:
        for word in (*words, "bzw.", "z.b.", "3.", "etc.", "l'uomo", "don't", "1,5-mal"):
            assert soft_alignment.moses_tokens(word, lang) == tokenize(word), word


def test_abbreviations_are_the_languages_or_else_english():
    assert soft_alignment.abbreviations("de")["bzw"] is False
    assert soft_alignment.abbreviations("en")["No"] is True
    assert soft_alignment.abbreviations("und") == soft_alignment.abbreviations("en")
