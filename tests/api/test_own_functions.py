"""The user's own metric, column of scores, recogniser and normaliser."""

import functools
import inspect
import json
import math
import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import jiwer
import numpy as np
import pandas
import pytest
import soundfile

import speechgauge
from speechgauge import BadItemsError, InputError, OptionError, define_metric
from speechgauge.audio.clip import Clip
from support.samples import AUDIO, CLIPS, ROOT, TEXTS

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

SCRIPT = """
import speechgauge

@speechgauge.define_metric(better="lower")
def zebras(predictions):
    return predictions.count("zebra")

def no_zebras(text):
    return text.replace("zebra", "")
"""


@define_metric(better="lower")
def zebras(predictions):
    return predictions.count("zebra")


def test_a_function_and_a_column_get_everything(frame):
    frame = pandas.concat([frame.drop(columns="id")] * 3)
    run = speechgauge.score(frame, [zebras, "column:mos"], by="speaker", output="run")
    assert (run.scores["zebras"], run.scores["mos"]) == (1, frame.mos.mean())
    assert run.scores["mos_low"] < run.scores["mos"] < run.scores["mos_high"]
    assert "function:zebras" in run.scores["zebras_signature"]
    means = {name: group["scores"]["mos"] for name, group in run.groups["speaker"].items()}
    assert means == pytest.approx(frame.groupby("speaker").mos.mean().to_dict())
    worse = frame.assign(predictions=frame.predictions + " zebra zebra", mos=frame.mos - 1)
    runs = {"a": run, "b": speechgauge.score(worse, [zebras, "column:mos"])}
    found = speechgauge.compare(runs).to_pandas().set_index("key")
    assert found.difference.to_dict() == {"zebras": 2, "mos": -1}
    assert found.verdict.to_dict() == {"zebras": "worse", "mos": "lower"}
    assert "zebras" in speechgauge.write_report(runs).read_text("utf-8")


def test_its_run_opens_where_the_function_is_unknown(frame):
    speechgauge.score(frame, [zebras], output="run")
    words = [sys.executable, "-m", "speechgauge", "compare", "run", "run", "--json"]
    [found] = json.loads(subprocess.check_output(words))["comparisons"]
    assert (found["key"], found["better"], found["baseline_score"]) == ("zebras", "lower", 1)


def test_the_command_finds_functions_and_shards_them(frame, command):
    Path("mine.py").write_text(SCRIPT)
    frame.to_csv("items.csv", index=False)
    words = ["score", "items.csv", "--metrics", "mine.py:zebras,column:mos,error_rate", "--json"]
    words += ["--set", "normalize=mine.py:no_zebras"]
    whole = command(*words).scores
    assert (whole["zebras"], whole["mos"], whole["wer_deletions"]) == (1, 3.5, 6)
    assert "function:no_zebras" in whole["error_rate_signature"]
    for shard in "12":
        assert command(*words, "--shard", f"{shard}/2", "--output", shard).code == 0
    assert command("merge", "1", "2", "--output", "merged", "--json").scores == whole
    assert (
        "Did you mean 'zebras'" in command("score", "items.csv", "--metrics", "mine.py:zebra").err
    )


def test_a_dict_gives_several_keys_that_may_be_left_out(frame):
    @define_metric(better={"words": "higher", "wrong": "lower"})
    def counts(predictions, id):
        wrong = predictions.count("zebra")
        return {"words": len(predictions.split()), **({"wrong": wrong} if wrong else {})}

    run = speechgauge.score(frame, counts)
    assert (run.scores["words"], run.scores["wrong"]) == (39 / 6, 1.5)
    assert "counts: wrong: defined for only 4 of 6 items." in run.notes


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (lambda: 1 / 0, "raised ZeroDivisionError"),
        (lambda: math.nan, "returned nan"),
        (lambda: math.inf, "returned inf"),
        (lambda: None, "returned None"),
        (lambda: "3", "returned '3'"),
        (lambda: [1, 2], "returned [1, 2]"),
    ],
)
def test_a_failure_is_a_named_bad_item(frame, fault, said):
    def fragile(mos):
        return fault() if mos == 2 else mos

    with pytest.raises(BadItemsError) as raised:
        speechgauge.score(frame, fragile)
    assert f"item u2: fragile {said}" in str(raised.value)
    scores = speechgauge.score(frame, fragile, on_error="skip").scores
    assert (scores["fragile"], scores["fragile_skipped"]) == (3.8, 1)


def test_a_gap_in_a_column_is_no_zero(frame):
    frame.loc[1, "mos"] = math.nan
    with pytest.raises(BadItemsError, match="item u1: mos is nan"):
        speechgauge.score(frame, "column:mos")
    run = speechgauge.score(frame, "column:mos", on_error="skip", by="speaker")
    assert (run.scores["mos"], run.groups["speaker"]["b"]["rests_on"]) == (3.6, {"mos": 2})


def test_mistakes_in_a_definition_are_named(frame):
    with pytest.raises(InputError, match="needs the column pitch"):
        speechgauge.score(frame, lambda pitch: 0)
    with pytest.raises(InputError, match="both give the key wer"):
        speechgauge.score(frame, ["error_rate", lambda predictions: {"wer": 0}])
    with pytest.raises(OptionError, match="higher"):
        define_metric(better="less")


def test_only_a_function_with_a_version_is_resumed(frame):
    def scored(value, version, **flags):
        metric = define_metric(lambda predictions: value, name="mine", version=version)
        return speechgauge.score(frame, metric, output=f"run-{bool(version)}", **flags).scores[
            "mine"
        ]

    assert [scored(1, None), scored(2, None)] == [1, 2]
    assert speechgauge.open_run("run-False").scores["mine"] == 2
    assert [scored(1, "a"), scored(2, "a")] == [1, 1]
    with pytest.raises(InputError, match="mine@a against function:mine@b"):
        scored(2, "b")
    assert scored(2, "b", overwrite=True) == 2


def test_audio_is_decoded_when_it_is_asked_for(monkeypatch):
    def lengths(audio):
        assert audio["sampling_rate"] == audio.sampling_rate and audio.path in AUDIO
        return {
            "own": len(audio.array) / audio.sampling_rate,
            "low": len(audio.samples(8000)) / 8e3,
        }

    scores = speechgauge.score({"audio": AUDIO}, lengths).scores
    assert scores["own"] == pytest.approx(scores["low"], abs=1e-3) and scores["own"] > 2
    monkeypatch.setattr(Clip, "samples", None)
    seconds = speechgauge.score({"audio": AUDIO}, lambda audio: audio.duration).scores["lambda"]
    assert seconds == pytest.approx(scores["own"])


def test_the_example_measures_pitch():
    example = runpy.run_path(str(ROOT / "examples/own_metric.py"))
    tones = [(16000, np.sin(np.arange(8000) * 2 * np.pi * hz / 16000)) for hz in (200, 100)]
    octave = speechgauge.load(example["pitch_gap"]).compute(
        audio=tones[:1], reference_audio=tones[1:]
    )
    assert octave["pitch_gap"] == pytest.approx(12, abs=0.2)
    gaps = speechgauge.score(CLIPS / "manifest.tsv", example["pitch_gap"]).to_pandas().pitch_gap
    # The last clip is in another voice than its prompt.
    assert gaps.idxmax() == 3


def test_own_metrics_combine_with_ours(frame):
    both = speechgauge.combine(["error_rate", zebras, "column:mos"], lang="en")
    for row in frame[:4].itertuples():
        both.add(row.predictions, row.references, mos=row.mos)
    scores = both.compute(frame.predictions[4:], frame.references[4:], mos=frame.mos[4:])
    assert (scores["wer"], scores["zebras"], scores["mos"]) == (6 / 39, 1, 3.5)


def test_a_function_as_the_recogniser(fresh_cache):
    calls = []

    def transcribe(clips, lang):
        calls.append([(clip.dtype, clip.ndim, lang) for clip in clips])
        return ["the garden was full"] * len(clips)

    def compute():
        module = speechgauge.load("cer_consistency", asr_model=transcribe, lang="en")
        return module.compute(audio=AUDIO[:1], text=TEXTS[:1])

    scores = compute()
    assert scores["wer_consistency"] == 3 / 7
    assert "asr_model:function:transcribe" in scores["cer_consistency_signature"]
    assert compute() == scores and calls == [[(np.float32, 1, "en")]] * 2
    transcribe.version = 2
    assert "transcribe@2" in compute()["cer_consistency_signature"]
    assert compute()["wer_consistency"] == 3 / 7 and len(calls) == 3


def test_a_recogniser_that_fails_names_its_clip():
    letter = soundfile.info(AUDIO[2]).duration

    def transcribe(clips, lang):
        return [None if abs(len(clip) / 16000 - letter) < 1e-3 else "text" for clip in clips]

    data = {"audio": AUDIO, "text": TEXTS}
    with pytest.raises(BadItemsError, match=r"1 item:\n.*letter\.flac.*transcribe returned"):
        speechgauge.score(data, "cer_consistency", asr_model=transcribe, lang="en")


def test_a_function_as_the_normaliser():
    said, meant = ["Don't STOP now"], ["don't stop, now"]
    scores = speechgauge.load("error_rate", normalize=str.lower).compute(
        predictions=said, references=meant
    )
    assert scores["wer"] == jiwer.wer(meant, [said[0].lower()]) == 1 / 3
    with pytest.raises(BadItemsError, match="item 0: len returned 1"):
        speechgauge.load("error_rate", normalize=len).compute(predictions=said, references=meant)


def test_recognisers_of_one_name_and_version_keep_their_own_transcripts(fresh_cache):
    def saying(text):
        def transcribe(clips, lang):
            return [text] * len(clips)

        transcribe.version = 1
        return transcribe

    class Recogniser:
        version = 1

        def __init__(self, text):
            self.text = text

        def __call__(self, clips, lang):
            return [self.text] * len(clips)

    for make in (saying, Recogniser):
        data = {"audio": AUDIO[:1], "text": TEXTS[:1]}
        runs = [
            speechgauge.score(data, asr_model=make(t), lang="en", metrics="cer_consistency")
            for t in (TEXTS[0], "no")
        ]
        assert [run.scores["wer_consistency"] for run in runs] == [0, 1]


def test_a_function_that_changed_under_its_name_is_noticed(frame, command):
    def above(mos, limit):
        return mos > limit

    low, high = (functools.partial(above, limit=limit) for limit in (1, 4.2))
    first, alike, unlike = (
        speechgauge.score(frame, f) for f in (low, functools.partial(above, limit=1), high)
    )
    assert speechgauge.compare([first, alike]).records()[0]["difference"] == 0
    with pytest.raises(InputError, match="different functions of one name"):
        speechgauge.compare([first, unlike])
    for shard, function in (("1", low), ("2", high)):
        speechgauge.score(frame, function, shard=f"{shard}/2", output=shard)
    assert "a function's code" in command("merge", "1", "2").err


def test_an_own_metric_is_not_compared_across_other_references(frame):
    def gap(hyp, ref):
        return len(hyp) - len(ref)

    runs = [speechgauge.score(data, gap) for data in (frame, frame.assign(references="other"))]
    with pytest.raises(InputError, match="against different ref"):
        speechgauge.compare(runs)


@pytest.mark.parametrize(
    "names", [["mos", "mos_low"], ["mos_high", "mos"], ["mos", "mos_signature"]]
)
def test_a_key_cannot_stand_where_another_has_its_interval(frame, names):
    with pytest.raises(InputError, match="both give the key mos_"):
        speechgauge.score(frame.assign(**dict.fromkeys(names, 1.0)), [f"column:{n}" for n in names])


def test_own_metrics_can_be_pickled(frame):
    module = pickle.loads(pickle.dumps(speechgauge.combine(["column:mos", len_of])))
    assert module.compute(mos=[1, 2], predictions=["a", "abc"])["len_of"] == 2
    run = speechgauge.score(frame, [zebras, "column:mos"])
    assert repr(run) == repr(pickle.loads(pickle.dumps(run)))


def len_of(predictions):
    return len(predictions)


def seen_by(data, *parameters):
    """What a function with these parameters gets, for each item."""
    seen = []

    def look(**cells):
        seen.append(tuple(cells.values()))
        return 0

    kind = inspect.Parameter.KEYWORD_ONLY
    look.__signature__ = inspect.Signature([inspect.Parameter(name, kind) for name in parameters])
    speechgauge.score(data, [look])
    return seen


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_a_sheet_gives_the_values_that_its_data_frame_does(tmp_path, suffix):
    spare = {"n": [1, -20], "x": [1.0, 2e-7], "ok": [True, False], "code": ["007", "1"]}
    spare["note"] = [" a ", "3"]
    frame = pandas.DataFrame({"hyp": ["1", "2"], "ref": ["1", "2"], **spare})
    path = tmp_path / f"a.{suffix}"
    if suffix == "xlsx":
        frame.to_excel(path, index=False)
    else:
        frame.to_csv(path, index=False, sep="," if suffix == "csv" else "\t")
    assert repr(seen_by(path, "hyp", *spare)) == repr(seen_by(frame, "hyp", *spare))
    assert seen_by(path, "note") == [(" a ",), ("3",)]
    assert seen_by(speechgauge.score(path, "error_rate"), "n", "ok") == [(1, True), (-20, False)]


def test_a_gap_in_a_column_of_numbers_is_a_bad_item(tmp_path):
    (tmp_path / "a.csv").write_text("id,n\na,1\nb,\n")
    with pytest.raises(BadItemsError, match="item b: n is empty"):
        seen_by(tmp_path / "a.csv", "n")


def test_a_dict_with_a_path_is_not_taken_for_a_file():
    cells = [{"path": "notes.txt"}, {"path": AUDIO[0], "take": 2}]
    assert seen_by({"meta": cells}, "meta") == [(cell,) for cell in cells]


@pytest.mark.parametrize("headers", [("mos", "MOS"), ("MOS", "mos")])
def test_the_header_that_was_asked_for_wins(headers):
    data = {headers[0]: [1], headers[1]: [2], "ref": ["a"], "Ref2": ["b"]}
    for name, value in zip(headers, (1, 2), strict=True):
        assert speechgauge.score(data, f"column:{name}").scores[name] == value
    assert seen_by(data, "ref", "ref2", "references") == [("a", "b", ["a", "b"])]
    with pytest.raises(InputError, match="needs the column ref3"):
        seen_by(data, "ref3")


@pytest.mark.parametrize("system", [0, 1])
def test_a_system_may_be_a_number(system):
    run = speechgauge.score({"system": [0, 1], "mos": [3, 4]}, "column:mos", system=system)
    assert run.scores["mos"] == 3 + system


def test_a_folder_of_runs_says_how_to_add_a_metric(tmp_path):
    speechgauge.score({"system": ["a", "b"], "mos": [3, 4]}, "column:mos", output=tmp_path)
    with pytest.raises(InputError, match="give that run's own folder"):
        speechgauge.score(tmp_path, [zebras])


@pytest.mark.parametrize("mark", [lambda function: function, define_metric])
def test_a_bound_argument_is_not_a_column(mark):
    def constant(predictions, k=1):
        return k

    metric = mark(functools.partial(constant, k=5))
    assert speechgauge.score({"predictions": ["a"], "k": [7]}, metric).scores["constant"] == 5


def test_pandas_missing_value_is_a_bad_item():
    predictions = pandas.Series([None, "a"], dtype="string")
    with pytest.raises(BadItemsError, match="is NaN"):
        speechgauge.score(predictions=predictions, metrics=lambda predictions: 1)


@pytest.mark.parametrize("function", [speechgauge.open_run, speechgauge.compare])
def test_what_is_no_run_is_named(function):
    with pytest.raises(InputError, match="not NoneType"):
        function(None)
