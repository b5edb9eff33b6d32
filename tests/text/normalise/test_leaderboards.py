"""The protocols on ready transcripts. The expected values came from running the originals."""

import json

import pytest

import speechgauge
from support.samples import read_lines, read_tsv

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")


def scores(protocol, lang, pairs, **options):
    references, predictions = map(list, zip(*pairs, strict=True))
    module = speechgauge.load("error_rate", protocol=protocol, lang=lang, **options)
    return module.compute(references=references, predictions=predictions)


def counts(result):
    """Substitutions, deletions, insertions and the reference's length."""
    kinds = ("substitutions", "deletions", "insertions", "hits")
    substitutions, deletions, insertions, hits = (result[f"wer_{kind}"] for kind in kinds)
    return substitutions, deletions, insertions, substitutions + deletions + hits


def pairs_of(data, name):
    if name == "hats":
        rows = read_tsv(data / "hats/hats.txt")
        return [(row["reference"], row[side]) for row in rows for side in ("hypA", "hypB")]
    if name == "wmt":
        files = (data / "mt/wmt22/en-de" / name for name in ("ref.A.txt", "hyp.Online-B.txt"))
        return list(zip(*map(read_lines, files), strict=True))
    if name == "clips":
        rows = read_tsv(data / "speech_cjk/whisper_base_transcripts.tsv")
        return [(row["text"], row["transcript"]) for row in rows if row["lang"] == "ko"]
    rows = map(json.loads, read_lines(data / f"asr_outputs/{name}.whisper-large-v3.jsonl"))
    return [(row["references"], row["predictions"]) for row in rows]


ENGLISH = [
    ("The white paper isn't on John's desk.", "the whitepaper is not on Johns desk"),
    ("Um.", "hello there"),
    ("ignore_time_segment_in_scoring", "some words"),
    (
        "It's the cause (aside) of the U.S. colour TV, minus five",
        "it is the because of the US color T V 5",
    ),
]
GERMAN = [
    ("Das Haus boot kostet 10 000 Euro (netto).", "das Hausboot kostet zehntausend Euro"),
    ("(Applaus)", "danke"),
    (" ", "weg"),
    ("ab c und 21 Straßen", "a bc und einundzwanzig Strassen"),
]
SCRIPT = (
    "A well-known white paper (the second) [laughs] at minus five.",
    "a wellknown whitepaper the second at 5",
)
FRENCH = (
    "Il a 17 ans (presque) <unk> et un porte monnaie.",
    "il a dix sept ans presque et un portemonnaie neuf",
)


@pytest.mark.parametrize(
    ("protocol", "lang", "pairs", "expected"),
    [
        ("open-asr", "en", ENGLISH, (2, 1, 0, 19)),
        ("open-asr", "de", GERMAN, (1, 0, 1, 9)),
        ("open-tts", "en", [SCRIPT], (0, 0, 0, 9)),
        ("open-tts", "fr", [FRENCH], (0, 0, 1, 10)),
    ],
)
def test_the_leaderboards_counts(protocol, lang, pairs, expected):
    assert counts(scores(protocol, lang, pairs)) == expected


@pytest.mark.parametrize(
    ("protocol", "lang", "pairs", "key", "expected"),
    [
        (
            "cv3",
            "fr",
            [("Ça coûte 10\xa0000 euros, l'été !", "ça coûte 10 000 euros l'été")],
            "wer",
            0.4,
        ),
        (
            "cv3",
            "ko",
            [("TV를 봅니다.", "tv를 봅니다"), ("안녕 하세요", "안녕하세요!")],
            "cer",
            1 / 6,
        ),
        ("cv3", "ja", [("俳優のＡＩ、です。", "俳优のａｉです")], "cer", 3 / 7),
        ("seed-tts", "en", [("It is 5\xa0km away", "it is 5 km away")], "wer", 0.5),
    ],
)
def test_the_scripts_rates(protocol, lang, pairs, key, expected):
    assert scores(protocol, lang, pairs)[key] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("protocol", "lang", "name", "expected"),
    [
        ("open-asr", "fr", "hats", (3373, 1058, 1635, 23197)),
        ("open-asr", "de", "wmt", (9857, 3155, 3238, 33557)),
        ("open-asr", "ko", "clips", (28, 18, 0, 182)),
        ("open-tts", "fr", "hats", (3365, 1053, 1642, 23197)),
        ("open-tts", "de", "wmt", (9975, 3207, 3268, 34021)),
    ],
)
def test_the_leaderboards_counts_on_public_sets(data, protocol, lang, name, expected):
    result = scores(protocol, lang, pairs_of(data, name))
    assert counts(result) == expected
    assert f"|protocol:{protocol}|normalize:" in result["error_rate_signature"]


@pytest.mark.parametrize(
    ("lang", "name", "key", "expected"),
    [
        ("en", "en_librispeech", "wer", 0.060203317),
        ("fr", "hats", "wer", 0.343636490),
        ("de", "wmt", "wer", 0.484735554),
        ("ko", "clips", "cer", 0.108985820),
        pytest.param("ja", "ja_jsut", "cer", 0.077463246, marks=pytest.mark.slow),
    ],
)
def test_cv3s_rates_on_public_sets(data, lang, name, key, expected):
    assert scores("cv3", lang, pairs_of(data, name))[key] == pytest.approx(expected, abs=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("protocol", "name", "original", "documented_gap"),
    [
        ("open-asr", "en_librispeech", 0.016159366, 0.02),
        ("open-asr", "en_ami", 0.169924796, 0.14),
        ("open-tts", "en_ami", 0.170448233, 0.14),
    ],
)
def test_english_is_as_far_off_as_the_docs_say(data, protocol, name, original, documented_gap):
    gap = 100 * (scores(protocol, "en", pairs_of(data, name))["wer"] - original)
    assert gap == pytest.approx(documented_gap, abs=0.005)


@pytest.mark.parametrize(("lang", "length"), [("en", 7), ("de", 6)])
def test_open_tts_takes_its_later_steps_after_the_users_normaliser(lang, length):
    pair = ("A well-known white paper on dogs", "a well known whitepaper on cats")
    assert counts(scores("open-tts", lang, [pair], normalize=str.lower)) == (1, 0, 0, length)


def test_dropped_items_are_named():
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="leave out 2 items") as said:
        result = scores("open-asr", "en", ENGLISH)
    assert not any("inserted" in str(warning.message) for warning in said)
    assert "|empty_references:drop" in result["error_rate_signature"]


def test_a_version_of_the_standard_normaliser_that_is_gone():
    with pytest.raises(speechgauge.OptionError, match=r"gone.*normalize=standard\b"):
        speechgauge.load("error_rate", normalize="standard-2")
