import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from speechgauge import BadItemsError, InputError
from speechgauge.latency.trace import parse_trace

GOOD = {"delays": [500, 1000, 2000], "source_length": 2000, "prediction": "ein kleiner Test"}
EMPTY = {"delays": [], "elapsed": [], "source_length": 900, "prediction": ""}


def test_writes_with_one_delay_are_one_chunk(latency):
    scores = latency([{"delays": [500] * 4 + [1000] * 3 + [2000], "source_length": 2000}])
    assert scores["atd"] == scores["custom_atd"] == 137.5


def test_speech_output(latency):
    trace = {"delays": [600, 900, 3000], "durations": [500, 400, 200], "source_length": 3000}
    scores = latency([{**trace, "elapsed": [700, 1300, 3600]}])
    assert (scores["end_offset"], scores["end_offset_ca"]) == (200, 800)
    assert (scores["discontinuity_sum"], scores["discontinuity_count"]) == (1500, 1)
    assert (scores["discontinuity_sum_ca"], scores["discontinuity_count_ca"]) == (2000, 2)
    # Tokens end at 900, 1100, 1400, 1500 and 3200; their sources at 300, 600, 900, 900 and 1200.
    assert scores["atd"] == 840
    # With no length they end at 600, 600, 900, 900 and 3000.
    assert scores["custom_atd"] == (6000 - 3900) / 5
    assert scores["rtf"] == 0.2
    assert "al" not in scores


def test_text_input_is_counted_in_words(latency):
    # Kano and others (2023): the ATD of wait-k is k.
    trace = {"delays": [3, 4, 5, 6, 6, 6], "source_length": 6, "prediction": "u v w x y z"}
    scores = latency([{**trace, "source": "a b c d e f", "elapsed": [0] * 6}])
    assert (scores["al"], scores["atd"], scores["custom_atd"]) == (3, 3, 1.5)
    assert not {"rtf", "al_ca"} & scores.keys()
    assert "|source:text" in scores["simul_latency_signature"]
    assert latency([trace], source_type="text")["atd"] == 3


def test_text_to_speech_has_no_timeline(latency):
    trace = {"delays": [1, 2], "durations": [900, 900], "source_length": 2, "source": "a b"}
    scores = latency([trace])
    assert (scores["end_offset"], scores["atd"]) == (0, 1)
    assert "discontinuity_sum" not in scores


def test_an_empty_output_is_counted_and_left_out(latency):
    scores = latency([GOOD, EMPTY], per_item=True)
    assert scores["al"] == latency([GOOD])["al"] == 500
    assert scores["latency_empty"] == 1
    assert math.isnan(scores["al_per_item"][1])
    assert "1 empty output" in scores["notes"]
    alone = latency([EMPTY])
    assert all(math.isnan(alone[key]) for key in ("al", "atd", "start_offset"))


def test_yaal_is_a_mean_where_it_is_defined(latency):
    offline = {**GOOD, "delays": [2000] * 3}
    assert math.isnan(latency([offline])["yaal"])
    assert latency([GOOD, offline])["yaal"] == latency([GOOD])["yaal"]


def test_references_replace_the_traces_own(latency):
    trace = {**GOOD, "reference": "a b c d e"}
    assert latency([trace])["ap"] == 3500 / 2000 / 5
    assert latency([trace], ["a  b"])["ap"] == 3500 / 2000 / 2
    assert latency([trace], [""])["ap"] == 3500 / 2000 / 3


@pytest.mark.parametrize(
    ("prediction", "count", "unit"),
    [
        ("你好世界", 4, "char"),
        ("你好 世界", 2, "word"),
        ("你好 世界", 4, "char"),
        ("你好 世界", 5, "char"),
        ("你好 </s>", 3, "char"),
        ("好", 1, "char"),
        ("a", 1, "word"),
        ("안녕 하세요", 2, "word"),
    ],
)
def test_the_unit_is_inferred(prediction, count, unit):
    trace = parse_trace({"delays": [1] * count, "source_length": 9, "prediction": prediction})
    assert (trace.unit, len(trace.units)) == (unit, count)


def test_a_line_that_fits_both_units_follows_its_log(latency):
    either = {"delays": [100], "source_length": 100, "prediction": "好", "reference": "很好 啊"}
    words = {"delays": [100], "source_length": 100, "prediction": "你好"}
    assert latency([either])["ap"] == 1 / 4
    assert latency([either, words], per_item=True)["ap_per_item"][0] == 1 / 2
    assert latency([either], latency_unit="word")["ap"] == 1 / 2


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (
            {"delays": [1, 2, 3], "source_length": 3, "source": "a small test"},
            "mix speech and text sources.* 1 trace with a text source, in words, such as item 1",
        ),
        ({"prediction": "abc"}, "mix units.*1 trace with delays of characters.*latency_unit"),
        ({"prediction": "1.wav", "durations": [9] * 3}, "mix speech and text outputs"),
    ],
)
@pytest.mark.parametrize("on_error", ["raise", "skip"])
def test_traces_of_different_kinds_are_not_averaged(latency, other, message, on_error):
    with pytest.raises(InputError, match=message):
        latency([GOOD, {**GOOD, **other}], on_error=on_error)


def test_a_named_unit_skips_the_other(latency):
    traces = [GOOD, {**GOOD, "prediction": "abc"}]
    scores = latency(traces, latency_unit="word", on_error="skip")
    assert (scores["al"], scores["simul_latency_skipped"]) == (500, 1)


@pytest.mark.parametrize("source", [None, "a.wav"])
def test_seconds_and_words_are_not_taken_for_ms(latency, source):
    other = {**GOOD, "delays": [1, 2, 3], "source_length": 3, "source": source}
    with pytest.raises(BadItemsError, match=r"item 1: .*source of 3 ms.*source_type=text"):
        latency([GOOD, other])
    assert latency([{"delays": [60], "source_length": 60}])["al"] == 60


def test_a_sentence_of_no_break_spaces_is_not_one_word(latency):
    with pytest.raises(BadItemsError, match=r"item 0: .*no plain space"):
        latency([GOOD], ["ein\u00a0kleiner\u00a0Test"])
    assert latency([GOOD], ["ganze 10\u00a0km"])["ap"] == 3500 / 2000 / 2


def test_scores_with_computation_are_of_all_traces_or_none(latency):
    timed = {**GOOD, "elapsed": [600, 1200, 2300]}
    assert latency([timed, EMPTY])["start_offset_ca"] == 600
    scores = latency([GOOD, timed])
    assert scores["al"] == 500
    assert not {"rtf", "al_ca"} & scores.keys()
    assert "Only 1 of 2 traces have elapsed" in scores["notes"]


def test_a_whole_talk_is_scored_as_a_sentence_only_if_the_user_says_so(latency):
    talk = {**GOOD, "source": "talk.wav", "source_length": 120_000}
    message = r"item 1 \(talk\.wav\) lasts 120 s.*--segmentation.*single_segments=true"
    for on_error in ("raise", "skip"):
        with pytest.raises(InputError, match=message):
            latency([GOOD, talk], on_error=on_error)
    assert latency([talk], single_segments=True)["ap"] == 3500 / 120_000 / 3
    speech = {**talk, "prediction": "0.wav", "durations": [100] * 3}
    assert latency([speech])["start_offset"] == 500


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({"index": 0}, {"index": np.int64(0)}, "both have the index 0"),
        ({"source": "a.wav"}, {"source": ["a.wav"]}, r"Items 0 and 1 are both of a\.wav"),
        (
            {"index": 0, "source": "a.wav", "reference": "ein Test"},
            {"index": 1, "source": "a.wav", "reference": "ein Test", "delays": [9, 9, 9]},
            r"both of a\.wav",
        ),
    ],
)
def test_two_runs_are_not_averaged(latency, first, second, message):
    with pytest.raises(InputError, match=f"{message}, as if two runs"):
        latency([{**GOOD, **first}, {**GOOD, **second}])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"index": 0, "source": "a.wav"}, {"index": 0, "source": "b.wav"}),
        ({"index": 0, "source_digest": "1"}, {"index": 0, "source_digest": "2"}),
        ({"index": 0, "source": "a.wav"}, {"index": 1, "source": "a.wav"}),
        ({"source": "talk.wav"}, {"source": "talk.wav", "source_length": 3000}),
    ],
    ids=["two batches", "two batches of arrays", "a clip listed twice", "parts of a talk"],
)
def test_one_run_may_repeat_an_index_or_a_name(latency, first, second):
    assert latency([{**GOOD, **first}, {**GOOD, **second}])["start_offset"] == 500


def test_segments_of_a_talk_may_have_one_length(latency):
    def log(sources, **more):
        return [
            {**GOOD, "index": at, "source": f"{name}.wav", "delays": [100 * at + 100] * 3, **more}
            for at, name in enumerate(sources)
        ]

    assert latency(log("aabb"))["start_offset"] == 250
    for doubtful in (log("abab"), log("aabb", reference="Danke")):
        with pytest.raises(InputError, match=r"as if two runs.*single_segments=true"):
            latency(doubtful)
        assert latency(doubtful, single_segments=True)["start_offset"] == 250


@pytest.mark.parametrize("source_type", [None, "speech"])
@pytest.mark.parametrize(
    ("delays", "length"), [([1, 2, 3], 3000), ([0.3, 0.6, 0.9], 3000), ([20, 30, 40], 40_000)]
)
def test_delays_in_seconds_are_refused(latency, delays, length, source_type):
    trace = {**GOOD, "delays": delays, "source_length": length, "source": "a.wav"}
    with pytest.raises(BadItemsError, match="delays must be in ms too, not seconds"):
        latency([trace], source_type=source_type)


@pytest.mark.parametrize("delay", [0, 20, 280])
def test_an_output_may_end_at_once(latency, delay):
    trace = {**GOOD, "delays": [delay] * 3, "source_length": 50_000}
    assert latency([trace])["start_offset"] == delay


def test_arrays_and_lines_are_traces(latency):
    arrays = {**GOOD, "delays": np.array(GOOD["delays"]), "source_length": np.int64(2000)}
    line = '{"delays": [500, 1000, 2000], "source_length": 2000}'
    assert latency([arrays, line], per_item=True)["al_per_item"] == [500, 500]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"delays": [500, 400, 2000]}, "delays that decrease, from 500 to 400 at unit 2"),
        ({"delays": [-1, 400, 2000]}, "-1 in delays, which is negative"),
        ({"delays": [1, math.nan, 3]}, "nan in delays"),
        ({"delays": [1, "2", 3]}, "not a number"),
        ({"delays": "123"}, "not a list"),
        ({"delays": [1, 2]}, "2 delays for a prediction of 3 words and 14 characters"),
        ({"delays": []}, "0 delays for a prediction"),
        ({"prediction": ""}, "3 delays for a prediction of 0 words"),
        ({"delays": None}, "has no delays"),
        ({"source_length": None}, "has no source_length"),
        ({"source_length": 0}, "source_length of 0"),
        ({"source_length": 2}, "source_length of 2: both are in ms"),
        ({"elapsed": [600]}, "3 delays but 1 elapsed"),
        ({"elapsed": [10, 20, 30]}, "before its delay"),
        ({"durations": [1, 2]}, "3 delays but 2 durations"),
        ({"prediction": "0.wav"}, "has no durations"),
        ({"latency_unit": "char"}, "latency_unit is char"),
        ({"reference": 7}, "reference of type int"),
    ],
)
def test_a_bad_trace_is_named(latency, change, cause):
    with pytest.raises(BadItemsError, match=f"item 1: traces .*{cause}"):
        latency([GOOD, {**GOOD, **change}])


def test_a_named_unit_must_fit(latency):
    with pytest.raises(BadItemsError, match="14 characters: latency_unit is char"):
        latency([GOOD], latency_unit="char")


@given(st.lists(st.integers(0, 5000), min_size=1, max_size=30).map(sorted), st.integers(1, 40))
def test_what_holds_for_every_trace(latency, delays, reference_length):
    assume(not 0 < delays[-1] < 10)  # Those would be seconds.
    trace = {"delays": delays, "source_length": 5000, "reference": "w " * reference_length}
    scores = latency([{**trace, "elapsed": [delay + 7 for delay in delays]}])
    assert scores["laal"] >= scores["al"] - 1e-9
    assert scores["dal"] >= scores["start_offset"] - 1e-9
    assert 0 <= scores["atd"] <= scores["atd_ca"]
    assert scores["dal_ca"] == pytest.approx(scores["dal"] + 7)
