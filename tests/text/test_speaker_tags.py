import pytest

from speechgauge.text.speaker_tags import tagged_turns
from support.samples import AUDIO, TEXTS, TINY
from support.scoring import notes, scores


@pytest.mark.parametrize(
    "tag",
    [
        "[S2]",
        "[s02]",
        "［Ｓ２］",
        "[SPEAKER_02]:",
        "[Speaker 2]",
        "[spk2]",
        "<|spk2|>",
        "<S2>",
        "Speaker 2:",
        "SPEAKER_02:",
        "spk_2:",
        "S2:",
        "speaker 2:",
        "【说话人2】",
        "说话人2：",
        "화자 2:",
    ],
)
def test_the_spellings_of_a_tag(tag):
    assert tagged_turns(f"Speaker 1: one {tag} two") == ("", [("S1", "one"), ("S2", "two")])
    assert tagged_turns(f"[S1] one\n{tag} 25") == ("", [("S1", "one"), ("S2", "25")])


@pytest.mark.parametrize(
    "text",
    [
        "use speaker 2: the left one",
        "the Galaxy S2: a phone",
        "[s]",
        "<s> a </s>",
        "[2] see",
        "[So]",
        "Speaker 2 said so",
        "LoudSpeaker 2: on",
        "Speaker: hello",
        "Ask Speaker 2: he knows",
        "Speaker 10:30 session",
        "外交部发言人10:30召开记者会",
        "该发言人3：1获胜",
    ],
)
def test_what_is_no_tag(text):
    assert tagged_turns(text) == (text, [])


@pytest.mark.parametrize("normalize", ["standard", "none", "basic", "whisper", "seed-tts"])
def test_error_rate_never_scores_a_tag(normalize):
    pair = {"references": ["[S1] good day [S2] hello"], "lang": "en", "normalize": normalize}
    tagged = {**pair, "predictions": ["Speaker 4: good day Speaker 3: yellow"]}
    result = scores("error_rate", **tagged)
    assert (result["wer"], result["wer_hits"]) == (1 / 3, 2)
    assert "use speaker_error_rate" in str(notes("error_rate", **tagged))


def test_tags_do_not_pass_for_the_language():
    pair = {"references": ["[SPEAKER_00]:你好[SPEAKER_01]:好的"], "predictions": ["你好好的"]}
    assert "|lang:zh|" in scores("error_rate", **pair)["error_rate_signature"]


@pytest.mark.parametrize("normalize", ["standard", "seed-tts"])
def test_cer_consistency_never_scores_a_tag(normalize):
    given = {"audio": AUDIO[:1], "text": [f"Speaker 1: {TEXTS[0].replace('full', '[S2] full')}"]}
    given |= {"lang": "en", "asr_model": TINY, "normalize": normalize}
    assert scores("cer_consistency", **given)["wer_consistency"] == 0
    assert "use dialogue" in str(notes("cer_consistency", **given))
