"""A user's metric reads another metric's details, and the model runs once."""

from pathlib import Path

import pytest

import speechgauge
from speechgauge import BadItemsError, InputError, ModelError, define_metric
from speechgauge.engine import chunks
from speechgauge.metrics.recognition.cer_consistency import CerConsistency
from support.samples import AUDIO, TEXTS

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")
DATA = {"id": ["a", "b", "c"], "audio": AUDIO[:3], "text": TEXTS[:3]}


@pytest.fixture
def heard():
    """Options with a recogniser that hears two words in any clip."""

    def transcribe(clips, lang):
        return ["two words"] * len(clips)

    transcribe.version = 1
    return {"asr_model": transcribe, "lang": "en", "cache": False}


@pytest.fixture
def measured(monkeypatch):
    """The id of each item that cer_consistency is given."""
    ids, measure = [], CerConsistency.measure

    def watched(self, items):
        ids.extend(item["id"] for item in items)
        return measure(self, items)

    monkeypatch.setattr(CerConsistency, "measure", watched)
    return ids


@define_metric(version=1)
def words(cer_consistency_transcript):
    return len(cer_consistency_transcript.split())


@pytest.mark.parametrize("order", [1, -1])
def test_the_recogniser_hears_each_clip_once(heard, measured, order):
    run = speechgauge.score(DATA, ["cer_consistency", words][::order], **heard)
    assert (run.scores["words"], len(measured)) == (2, 3)
    assert "|reads:[cer_consistency|lang:en|" in run.scores["words_signature"]


def test_it_is_added_to_a_stored_run_with_no_model(heard, measured):
    speechgauge.score(DATA, "cer_consistency", output="run", **heard)
    assert speechgauge.score("run", words, output="run").scores["words"] == 2
    assert len(measured) == 3


def test_the_command_reads_what_an_earlier_call_stored(command, corpus, score, monkeypatch):
    script = "def runs(error_rate_wer_alignment):\n    return len(error_rate_wer_alignment)\n"
    Path("mine.py").write_text(script)
    monkeypatch.setattr(chunks, "_TEXT_CHUNK", 5)
    flags = ["--metrics", "error_rate,mine.py:runs"]
    whole = score(corpus(), *flags).scores
    assert score(corpus(), "--metrics", "error_rate", "--output", "run").code == 0
    assert score(corpus(), *flags, "--output", "run").scores == whole
    for shard in "12":
        score(corpus(), *flags, "--output", shard, "--shard", f"{shard}/2")
    assert command("merge", "1", "2", "--json").scores == whole


def test_in_combined_modules(heard, measured):
    both = speechgauge.combine([words, "cer_consistency"], **heard)
    both.add(audio=AUDIO[0], text=TEXTS[0])
    both.add_batch(audio=AUDIO[1:2], text=TEXTS[1:2])
    result = both.compute(audio=AUDIO[2:3], text=TEXTS[2:3], per_item=True)
    assert (result["words_per_item"], len(measured)) == ([2, 2, 2], 3)
    assert not any("per_item" in key for key in both.compute(audio=AUDIO[:1], text=TEXTS[:1]))


def test_each_language_gives_its_own_items(heard):
    data = {**DATA, "lang": ["en", "de", "en"]}
    del heard["lang"]
    heard["asr_model"] = lambda clips, lang: ["one" if lang == "en" else "eins zwei"] * len(clips)
    assert list(speechgauge.score(data, [words, "cer_consistency"], **heard).to_pandas().words) == [
        1,
        2,
        1,
    ]


def test_scores_from_other_recognisers_are_not_compared(heard):
    first = speechgauge.score(DATA, ["cer_consistency", words], **heard)
    heard["asr_model"].version = 2
    second = speechgauge.score(DATA, ["cer_consistency", words], **heard)
    with pytest.raises(InputError, match=r"signature of words: .*transcribe@1 against"):
        speechgauge.compare([first, second], keys="words")


def test_what_the_other_metric_skipped_is_skipped(heard):
    data = {**DATA, "audio": [AUDIO[0], "missing.wav", AUDIO[2]]}
    run = speechgauge.score(data, ["cer_consistency", words], on_error="skip", **heard)
    assert "item b: cer_consistency skipped it" in run.scores["words_skipped_reasons"]
    assert (run.by_key["words"].value, run.by_key["words"].items) == (2, 2)


def test_mistakes_are_named(heard):
    with pytest.raises(InputError, match="score cer_consistency too"):
        speechgauge.score(DATA, words)
    with pytest.raises(InputError, match="as in cer_consistency_transcript"):
        speechgauge.score(DATA, ["cer_consistency", lambda text, transcript: 1], **heard)
    with pytest.raises(BadItemsError, match=r"has no cer_consistency_text, only .*_transcript"):
        speechgauge.score(DATA, ["cer_consistency", lambda cer_consistency_text: 1], **heard)
    with pytest.raises(ModelError, match=r"words was not scored. It reads cer_consistency"):
        speechgauge.score(DATA, ["cer_consistency", words], asr_model="./missing", lang="en")
    circle = [define_metric(lambda b_x: 1, name="a"), define_metric(lambda a_x: 1, name="b")]
    with pytest.raises(InputError, match="wait for each other's details: a, b"):
        speechgauge.score(DATA, circle)


def test_a_setting_that_begins_with_a_metrics_name_is_no_detail():
    run = speechgauge.score(
        {"mos": [1, 2]}, ["column:mos", lambda mos, mos_weight=2: mos * mos_weight]
    )
    assert run.scores["lambda"] == 3 and run.scores["lambda_signature"].endswith(
        "function:lambda|interval:bayes-1"
    )


def test_it_is_not_compared_where_the_other_metric_had_other_references(corpus):
    def edits(error_rate_wer_alignment):
        return len(error_rate_wer_alignment)

    tables = corpus(), [{**row, "references": "the red train"} for row in corpus()]
    runs = [speechgauge.score(rows, ["error_rate", edits], lang="en") for rows in tables]
    with pytest.raises(InputError, match="against different references"):
        speechgauge.compare(runs, keys="edits")


def test_it_is_not_left_resting_on_a_metric_that_is_scored_again():
    class Source(speechgauge.Scorer):
        inputs, keys = ["x"], [speechgauge.Key("total", formula="x")]

        def row(self, item):
            return speechgauge.Row({"x": item["x"]}, {"twice": 2 * item["x"]})

    metrics = [Source, lambda source_twice: source_twice]
    run = speechgauge.score({"x": [1, 2]}, metrics)
    with pytest.raises(InputError, match="lambda reads the details of source"):
        speechgauge.score(run, Source)
    assert speechgauge.score(run, metrics).scores["lambda"] == 3
