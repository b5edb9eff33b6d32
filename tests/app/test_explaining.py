"""What a demo says beside its numbers: what to do, what was found, and what is good."""

import html
import json
import re
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from app.visiting import ask, run_code, shown_error, shown_scores

import speechgauge
from speechgauge import list_metrics
from speechgauge.app.details import verdict_html
from speechgauge.app.examples import examples_for
from speechgauge.app.scales import READ_SPEECH, SCALES
from speechgauge.metrics.registry import scorer_class
from support.samples import AUDIO, CLIPS

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

TRACE = {"prediction": "花园里开满了黄色的花", "delays": [500] * 10, "source_length": 1000}
HEARING = [n for n in list_metrics() if any(i.kind.name == "audio" for i in scorer_class(n).inputs)]


def told(page, kind):
    return [html.unescape(text) for text in re.findall(rf'"sg-{kind}">(.*?)</p>', page)]


def example(name, label=None):
    examples = examples_for(scorer_class(name), CLIPS)
    return examples[label] if label else next(iter(examples.values()))


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=[pytest.mark.slow] * scorer_class(n).uses_model) for n in HEARING],
)
def test_text_or_silence_in_any_audio_box_gets_a_next_step(client, name, tmp_path):
    (tmp_path / "words.wav").write_text("These are words.")
    soundfile.write(tmp_path / "quiet.wav", np.zeros(32_000), 16_000)
    for box in (box for box in scorer_class(name).inputs if box.kind.name in ("audio", "clips")):
        for file, fault in {"words.wav": "is not audio", "quiet.wav": "is silent"}.items():
            upload = [tmp_path / file] * 2 if box.kind.name == "clips" else tmp_path / file
            page = ask(client, name, **{**example(name), box.name: upload})[0]
            said = shown_error(page) or told(page, "note")[0]
            assert re.fullmatch(
                rf"In the {box.name} box, {file} {fault}.*\. Upload .* wav or mp3 file\.", said
            )


@pytest.mark.parametrize("name", list_metrics())
def test_an_empty_box_is_named_with_what_to_give(client, name):
    box = scorer_class(name).inputs[0].name
    said = shown_error(ask(client, name, **{**example(name), box: None})[0])
    assert re.fullmatch(
        rf"(The {box} box is empty|There is nothing to score yet)\. (Fill|Upload) .*\.", said
    )


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (b"", "run.log has no traces."),
        (b"some words", "is the text 'some words', not a trace."),
        (b'{"a": 1}', "In the traces box, line 1 of run.log has no delays."),
        (b"RIFF\0\0\0\0WAVE", "run.log is not"),
    ],
)
def test_a_file_that_is_no_log_gets_a_next_step(client, tmp_path, content, fault):
    (tmp_path / "run.log").write_bytes(content)
    said = shown_error(ask(client, "simul_latency", traces=tmp_path / "run.log")[0])
    assert fault in said
    assert said.endswith("Upload a whole log of SimulEval, simulstream or speechgauge simulate.")
    assert not re.search(r"/|--", said)


def test_simulstreams_log_is_read_and_its_code_gives_the_same(client, tmp_path, monkeypatch):
    step = {"id": 7, "computation_time": 0.5, "deleted_tokens": []}
    lines = [
        {"model_loading_time": 5},
        {"id": 7, "metadata": {"wav_name": "talk.wav"}},
        {**step, "total_audio_processed": 2, "generated_tokens": ["▁Der", "▁Garten"]},
        {**step, "total_audio_processed": 7, "generated_tokens": ["▁Unser", "▁Zug"]},
    ]
    monkeypatch.chdir(tmp_path)
    (log := tmp_path / "metrics.jsonl").write_text("\n".join(map(json.dumps, lines)))
    result, _, code = ask(client, "simul_latency", traces=log, references="a b c d e f g")
    # Three words come by the end: (2000 + 1000 + 5000) / 3.
    assert shown_scores(result)["al"] == "2667 ms"
    assert run_code(code)["al"] == pytest.approx(8000 / 3)

    files = [
        shutil.copy(f, tmp_path) for f in example("simul_latency", "A whole talk")["segmentation"]
    ]
    result, pictures, code = ask(client, "simul_latency", traces=log, segmentation=files, lang="de")
    assert shown_scores(result)["long_yaal"] == f"{run_code(code)['long_yaal']:.0f} ms"
    # The two steps' computation does not add up to a second.
    assert "up to +0.50 s" in pictures


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_log_is_read_in_the_commands_encodings(client, tmp_path, monkeypatch, encoding):
    monkeypatch.chdir(tmp_path)
    line = json.dumps(TRACE, ensure_ascii=False)
    (tmp_path / "run.log").write_text(f"{line}\n" * 3, encoding=encoding)
    result, pictures, code = ask(client, "simul_latency", traces=tmp_path / "run.log")
    assert shown_scores(result)["start_offset"] == "500 ms"
    assert run_code(code)["start_offset"] == 500
    assert TRACE["prediction"] in pictures
    assert "/tmp" not in result


def test_one_clips_faults_are_named_and_are_no_shares(client):
    page = ask(client, "audio_faults", **example("audio_faults", "Noisy"))[0]
    assert told(page, "verdict")[0].startswith("Faults: noisy")
    assert "Checked, and not found: clipped, cut off, long pause, silent." in page
    assert "%" not in page
    page = ask(client, "duration_ratio", audio=AUDIO[0], reference_audio=AUDIO[0])[0]
    assert shown_scores(page) == {"duration_ratio": "1.0000"}


@pytest.mark.parametrize(
    ("expected", "found", "verdict"),
    [
        (["a", "b"], ["b", "c"], ["Kept: b.", "Lost: a.", "Added: c."]),
        (["a"], [], ["Kept: none.", "Lost: a.", "Added: none."]),
        ([], [], ["No event was heard in either clip, so none was kept or lost."]),
    ],
)
def test_events_are_kept_lost_or_added(expected, found, verdict):
    details = {"events": [found], "reference_events": [expected]}
    assert told(verdict_html(SimpleNamespace(values={}), details), "verdict") == verdict


def test_one_clips_emotion_is_set_beside_its_label():
    details = {"predicted": ["sad"], "label": ["happy"]}
    page = verdict_html(SimpleNamespace(values={}), details)
    assert told(page, "verdict") == ["It sounds sad, not happy."]


def test_every_models_score_says_what_is_good(client):
    assert {n for n in list_metrics() if scorer_class(n).uses_model} <= SCALES.keys()
    assert SCALES.keys() <= set(list_metrics())
    (scale,) = told(ask(client, "dnsmos", audio=AUDIO[0])[0], "scale")
    assert "4 good and 5 excellent" in scale
    assert "2.6 to 3.4 for OVRL" in scale


@pytest.mark.parametrize(
    "name", ["dnsmos", pytest.param("aesthetics", marks=pytest.mark.real_weights)]
)
@pytest.mark.slow
def test_the_ranges_of_real_speech_are_as_measured(data, name):
    clips = sorted(map(str, (data / "speech_en").rglob("*.flac")))
    assert len(clips) == 50
    result = speechgauge.load(name, per_item=True).compute(audio=clips)
    for key in (key for key in READ_SPEECH if key.startswith(name)):
        measured = np.percentile(result[f"{key}_per_item"], [5, 95])
        assert measured == pytest.approx(READ_SPEECH[key], abs=0.06)
