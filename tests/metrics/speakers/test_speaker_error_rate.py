import json
import logging
import math

import pytest

import speechgauge
from speechgauge import BadItemsError
from support.meetings import random_meeting, turns
from support.scoring import notes, scores

COUNTS = ("substitutions", "deletions", "insertions")


def rates(reference, prediction, **options):
    columns = {"references": [reference], "predictions": [prediction]}
    return scores("speaker_error_rate", **columns, **{"lang": "en", **options})


@pytest.fixture
def meeteval(caplog):
    caplog.set_level(logging.ERROR)
    return pytest.importorskip("meeteval.wer")


def assert_same_counts(ours, theirs, key="cpwer"):
    assert [ours[f"{key}_{name}"] for name in COUNTS] == [getattr(theirs, name) for name in COUNTS]
    assert ours[key] == pytest.approx(theirs.errors / theirs.length)
    missed, extra = ours["speakers_missed"], ours["speakers_extra"]
    assert (missed, extra) == (theirs.missed_speaker, theirs.falarm_speaker)


def earnings_calls(data):
    sides = [
        json.loads((data / f"meetings/earnings_{side}.json").read_text())
        for side in ("reference", "amazon")
    ]
    for call in dict.fromkeys(turn["session_id"] for turn in sides[0]):
        yield [[turn for turn in side if turn["session_id"] == call] for side in sides]


def test_the_earnings_calls_have_meetevals_published_errors(data):
    found = []
    for call in earnings_calls(data):
        [speakers] = rates(*call, normalize="none")["speaker_error_rate_speakers_per_item"]
        found.append([sum(own[name] for own in speakers) for name in ("errors", "length")])
    assert found == [[1884, 2707], [3059, 3588]]


def test_the_earnings_calls_have_meetevals_counts_and_matches(data, meeteval):
    for call in earnings_calls(data):
        ours, theirs = rates(*call, normalize="none"), meeteval.cp_word_error_rate(*call)
        assert_same_counts(ours, theirs)
        [speakers] = ours["speaker_error_rate_speakers_per_item"]
        assert tuple((s["reference"], s["prediction"]) for s in speakers) == theirs.assignment


@pytest.mark.parametrize("collar", [5, 0.5])
def test_random_meetings_have_meetevals_counts(meeteval, collar):
    for seed in range(60):
        meeting = random_meeting(seed, length=4 + seed % 30, speakers=1 + seed % 5)
        ours = rates(*meeting, normalize="none", word_collar=collar)
        assert_same_counts(ours, meeteval.cp_word_error_rate(*meeting))
        timed = meeteval.time_constrained_minimum_permutation_word_error_rate(
            *meeting, collar=collar
        )
        assert ours["tcpwer"] == pytest.approx(timed.error_rate), seed
        assert 0 <= ours["cpwer_wrong_speaker"] <= ours["cpwer"] <= ours["tcpwer"]


def test_characters_have_their_own_best_match(meeteval):
    for seed in range(60):
        meeting = random_meeting(seed, length=2 + seed % 9, speakers=2 + seed % 4)
        theirs = meeteval.cp_word_error_rate(*map(spelled_out, meeting))
        assert rates(*meeting, normalize="none")["cpcer"] == pytest.approx(theirs.error_rate)


def spelled_out(side):
    return [{**turn, "words": " ".join(turn["words"].replace(" ", ""))} for turn in side]


def test_characters_are_counted_as_meeteval_counts_them_with_spaces_between(meeteval):
    for seed in range(15):
        meeting = random_meeting(seed, words=["我们", "计划", "是", "遥控器", "好", "不"])
        ours = rates(*meeting, normalize="none", lang="zh")
        spaced = [*map(spelled_out, meeting)]
        assert ours["cpcer"] == pytest.approx(meeteval.cp_word_error_rate(*spaced).error_rate)
        timed = meeteval.time_constrained_minimum_permutation_word_error_rate(*spaced, collar=5)
        assert ours["tcpcer"] == pytest.approx(timed.error_rate)
        assert "cpwer" not in ours


@pytest.mark.parametrize(
    ("lang", "reference", "prediction"),
    [
        (
            "en",
            "[S1] It's $25, Dr. Hale. [S2] Grey?",
            "[S7] it is twenty five dollars doctor hale [S1] gray",
        ),
        ("zh", "[S1]我们有两个问题。[S2]2018年", "[S2]我們有2個問題[S1]二零一八年"),
        ("ja", "[S1]子供は三人です。[S2]はい", "話者1：こどもは3人です 話者2：はい"),
        ("ko", "[S1] 사과 3개 [S2] 네", "[SPEAKER_01]: 사과 세 개 [SPEAKER_00]: 네"),
    ],
)
def test_spelling_is_forgiven(lang, reference, prediction):
    assert rates(reference, prediction, lang=lang)["cpcer"] == 0
    assert rates(reference, prediction, lang=lang, normalize="none")["cpcer"] > 0


def test_a_forgiven_spelling_keeps_its_time():
    reference = turns(("A", 0, 2, "in 1984"), ("A", 60, 61, "grey"))
    words = [("in", 0), ("nineteen", 0.5), ("eighty", 1), ("four", 1.5), ("gray", 60)]
    output = turns(*(("1", start, start + 0.5, word) for word, start in words))
    assert rates(reference, output)["tcpwer"] == 0
    output[-1] |= {"start_time": 30, "end_time": 31}
    late = rates(reference, output)
    assert (late["cpwer"], late["tcpwer"]) == (0, 2 / 5)


def test_the_part_that_comes_from_wrong_speakers():
    reference = "[S1] one two three four [S2] red green blue black [S1] north south"
    wrong_words = rates(reference, reference.replace("green", "teen"), normalize="none")
    assert (wrong_words["cpwer"], wrong_words["cpwer_wrong_speaker"]) == (0.1, 0)
    both = "[S1] one two three four [S2] red teen blue black north south"
    result = rates(reference, both, normalize="none")
    assert (result["cpwer"], result["cpwer_wrong_speaker"]) == (0.5, 0.4)


def test_overlap_hides_no_wrong_speaker_and_is_none():
    reference = turns(
        ("A", 0, 9, "one two three four five six"), ("B", 3, 5, "oh I see"), ("B", 9, 11, "go on")
    )
    output = turns(
        ("1", 0, 3, "one two"), ("2", 3, 5, "oh I see"), ("1", 4, 9, "three four five six")
    )
    right, wrong = (rates(reference, output + turns((n, 9, 11, "go on"))) for n in "21")
    assert (right["cpwer"], right["cpwer_wrong_speaker"]) == (0, 0)
    assert wrong["cpwer"] == wrong["cpwer_wrong_speaker"] == 4 / 11


def test_turns_count_in_the_order_of_their_times():
    reference, output = random_meeting(1)
    assert repr(rates(reference[::-1], output[::-1])) == repr(rates(reference, output))


def test_an_empty_output_is_all_deletions_and_an_empty_reference_no_score():
    for nothing in ("", []):
        assert rates(turns(("A", 0, 1, "good day")), nothing)["tcpwer"] == 1
        assert math.isnan(rates(nothing, "[S1] good day")["cpwer"])


def test_there_is_no_tcpwer_of_only_some_recordings():
    timed = turns(("A", 0, 1, "good day"))
    assert "tcpwer" not in rates(timed, "[S1] good day")
    columns = {"references": [timed, timed], "predictions": [timed, "[S1] good day"], "lang": "en"}
    assert math.isnan(scores("speaker_error_rate", **columns)["tcpwer"])
    assert "times are missing in 1 recording" in str(notes("speaker_error_rate", **columns))


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("good day", "no speaker tag"),
        ("so [S1] good day", "before its first speaker tag"),
        (turns(("A", 0, 1, "a"))[0], "is one turn"),
        ([{"speaker": "A", "words": "a", "session_id": n} for n in "xy"], "the recordings x, y"),
        (["good day"], "number 1, that is no dict"),
        ([{"words": "a"}], "names no speaker"),
        ([{"speaker": "A", "words": ["a"]}], "list, not text"),
        (turns(("A", 0, 1)), "no words in 1 turn, such as that of A at 0 s.*use der"),
        (turns(("A", 2, 1, "a")), "ends at 1 s, before"),
        (turns(("A", -1, 1, "a")), "start_time -1"),
        (turns(("A", 0, math.inf, "a")), "end_time inf"),
        (turns(("A", "soon", 1, "a")), "start_time 'soon'"),
        (turns(("A", 0, None, "a")), "only one of"),
        (turns(("A", 0, 1, "a"), ("A", None, None, "b")), "number 2, that lacks the times"),
        (turns(*((n, 0, 1, "a") for n in range(101))), "101 speakers"),
        (turns(*[("A", 0, 1, "a" * 1000)] * 201), "over the limit of 200,000"),
    ],
)
def test_a_bad_recording_is_named(cell, cause):
    with pytest.raises(BadItemsError, match=f"item 0: predictions .*{cause}"):
        rates("[S1] good day", cell)


def test_python_picks_the_metrics_from_the_turns():
    reference, output = random_meeting(0)
    run = speechgauge.score(references=[reference], predictions=[output], lang="en", progress=False)
    assert list(run.metrics) == ["speaker_error_rate", "der"]


def test_meetevals_name_for_the_collar_is_not_passed_over():
    with pytest.raises(speechgauge.OptionError, match="set word_collar=2"):
        rates("[S1] a", "[S1] a", collar=2)
    assert rates("[S1] a", "[S1] a", collar=0.25)["cpwer"] == 0


def test_a_tag_among_a_turns_words_is_no_word():
    assert rates("[S1] a", turns(("B", 0, 1, "Speaker 2: a")), normalize="none")["cpwer"] == 0
