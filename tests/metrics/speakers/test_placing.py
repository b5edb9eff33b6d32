import random
import tracemalloc

import numpy as np
import pytest

from speechgauge.metrics.speakers.passed_over import with_passed_over
from speechgauge.metrics.speakers.placing import Sound, align_turns, place_turns, units_in
from speechgauge.models.asr.word_times import Timed, words_from_pieces


def heard_for(script, heard, lang="en"):
    units = units_in(heard, lang)
    spans = align_turns([units_in(turn, lang) for turn in script.split("|")], units)
    return "|".join((" " if lang == "en" else "").join(units[at] for at in own) for own in spans)


@pytest.mark.parametrize(
    ("script", "heard", "expected"),
    [
        (
            "a b c|the cat sat on a mat|the end is near",
            "a b c the end is near",
            "a b c||the end is near",
        ),
        ("we go now|yeah|see you soon", "we go now yes see you soon", "we go now|yes|see you soon"),
        ("we go now|yeah|see you soon", "we go now see you soon", "we go now||see you soon"),
        ("we go now|see you soon", "we go now la la la see you soon", "we go now|see you soon"),
        (
            "we go now|red green and blue paint|bye",
            "we go now la di da di do bye",
            "we go now||bye",
        ),
        ("good day|good day|good day", "good day good day good day", "good day|good day|good day"),
        ("it was the|best of all the times|so the story goes", "it was the", "it was the||"),
        ("we go now|see you", "", "|"),
    ],
)
def test_each_turn_gets_the_words_that_were_heard_for_it(script, heard, expected):
    assert heard_for(script, heard) == expected


def test_chinese_goes_by_character():
    found = heard_for("今天天气很好|我们去公园吧|好的走吧", "今天天器很好好的走吧", "zh")
    assert found == "今天天器很好||好的走吧"


def long_script(turns):
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnop", k=6)) for _ in range(900)]
    return [chance.choices(words, k=chance.randint(6, 24)) for _ in range(turns)]


def test_long_gaps_and_long_insertions_move_no_other_turn():
    script = long_script(200)
    heard, expected = [], []
    for number, turn in enumerate(script):
        heard += ["again"] * 800 if number == 120 else []
        is_spoken = not (40 <= number < 90 or number > 180)
        expected.append(range(len(heard), len(heard) + len(turn)) if is_spoken else range(0))
        heard += turn if is_spoken else []
    assert align_turns(script, heard) == expected


def test_memory_grows_no_faster_than_the_script():
    def peak(turns):
        script = long_script(turns)
        tracemalloc.start()
        align_turns(script, [word for turn in script for word in turn])
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(240) < 5 * peak(60)


def test_two_turns_are_parted_at_the_pause_between_them():
    samples = np.random.default_rng(0).normal(0, 0.1, 64_000).astype(np.float32)
    samples[32_000:35_200] = 0
    words = [Timed("hello", 0, 1.8), Timed(" there", 1.8, 4)]
    first, second = place_turns([["hello"], ["there"]], words, Sound(samples, 16_000), "en")
    assert (first.start, first.end, second.start, second.end) == pytest.approx(
        (0, 2, 2.2, 4), abs=0.03
    )


@pytest.mark.parametrize(
    "text", [" It's $5, or 50%.", "今天是3月5日，OK？「好」", " 사과 3개, 주세요."]
)
def test_words_as_written_join_into_the_transcript(text):
    words = words_from_pieces([Timed(text, 1, 2)], as_written=True)
    assert "".join(word.text for word in words) == text
    assert (words[0].start, words[-1].end) == (1, pytest.approx(2))


@pytest.mark.parametrize(
    ("turn", "has_sound", "is_placed"),
    [
        ("in the excitement", True, True),
        ("in the excitement", False, False),
        ("so " * 9, True, False),
    ],
)
def test_a_short_turn_that_was_passed_over_is_placed_by_its_sound(turn, has_sound, is_placed):
    samples = np.random.default_rng(0).normal(0, 0.1, 64_000).astype(np.float32)
    samples[16_000:48_000] *= 1 if has_sound else 0.01
    sound, turns = Sound(samples, 16_000), [["good", "day"], turn.split(), ["bye"]]
    words = [Timed("good", 0, 0.6), Timed(" day", 0.6, 1), Timed(" bye", 1, 3.4)]
    placed = place_turns(turns, words, sound, "en")
    first, passed, last = with_passed_over(turns, placed, words, sound, "en")
    assert placed[1] is None and bool(passed) == is_placed
    assert not passed or first.end <= passed.start < 1.2 < 2.9 < passed.end <= last.start
