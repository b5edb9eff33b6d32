"""The default detector, on a stand-in for CLAP that knows three tones by name."""

import itertools
import math

import numpy as np
import pytest

import speechgauge
from speechgauge.metrics.voice.event_detection import sounding_windows
from speechgauge.models.voice.clap import Clap
from support import random_models
from support.samples import AUDIO, PROMPTS
from support.scoring import noise, read, scores

PITCHES = {"speech": 200, "laugh": 500, "cough": 900, "sneez": 1500, "bell": 2500}


def clip(*parts):
    """Each sound lasts a second, and half a second of silence follows it."""
    phase = 2 * np.pi * np.arange(16_000) / 16_000
    sounds = [np.pad(np.sin(PITCHES[part] * phase) / 2, (0, 8000)) for part in parts]
    return 16_000, np.concatenate(sounds)


@pytest.fixture
def events(model_folder, fresh_cache, monkeypatch):
    axes = np.eye(len(PITCHES) + 1)

    def describe(_, texts):
        return axes[[next((at for at, n in enumerate(PITCHES) if n in t), -1) for t in texts]]

    def hear_apart(_, windows, rate):
        hertz = [np.abs(np.fft.rfft(one)).argmax() * rate / len(one) for one in windows]
        return axes[[np.abs(np.array([*PITCHES.values()]) - own).argmin() for own in hertz]]

    monkeypatch.setattr(Clap, "describe", describe)
    monkeypatch.setattr(Clap, "hear_apart", hear_apart)
    monkeypatch.setattr(Clap, "listen", lambda _, model, windows: [axes[0]] * len(windows))
    model = random_models.clap(model_folder)
    return lambda audio, references, **options: scores(
        "para_event_f1", audio=audio, reference_audio=references, event_model=model, **options
    )


def test_times_places_and_scores_by_event(events):
    source = clip("laugh", "speech", "speech", "cough")
    outputs = [source, clip("speech", "speech", "laugh"), clip("speech", "sneez"), clip("cough")]
    result = events(outputs, [source, source, source, clip("speech")])
    assert result["para_event_f1_times_per_item"][0] == [
        {"event": "laughter", "start": 0, "end": 1.08},
        {"event": "coughing", "start": 4.42, "end": 5.58},
    ]
    assert result["para_event_f1_per_item"] == [1, 2 / 3, 0, 0]
    assert result["para_event_placement"] == 2 / 3
    by_event = {k: v for k, v in result.items() if k.endswith(("laughter", "coughing", "sighing"))}
    assert by_event == {
        "para_event_precision_laughter": 1,
        "para_event_recall_laughter": 2 / 3,
        "para_event_precision_coughing": 1 / 2,
        "para_event_recall_coughing": 1 / 3,
    }


def test_pairs_with_no_event_are_left_out(events):
    plain, laugh = clip("speech"), clip("laugh")
    result = events([plain, laugh, plain, laugh, plain], [plain, laugh, laugh, plain, plain])
    assert result["para_event_f1"] == 1 / 3
    assert result["para_event_f1_per_item"] == pytest.approx(
        [math.nan, 1, 0, 0, math.nan], nan_ok=True
    )


def test_with_no_event_at_all_only_the_similarity_is_defined(model_folder):
    columns = {"audio": AUDIO[:1], "reference_audio": PROMPTS[:1]}
    result = scores("para_event_f1", **columns, event_model=random_models.clap(model_folder))
    defined = {k for k, v in result.items() if isinstance(v, int | float) and not math.isnan(v)}
    assert defined == {"para_event_support", "para_fidelity"}


def test_a_place_is_relative_to_the_clips_length(events):
    short, long = clip("speech", "laugh", "speech"), clip(*["speech"] * 4, "laugh", *["speech"] * 3)
    assert events([long], [short])["para_event_placement"] == 1
    assert events([long], [short], event_tolerance=0.01)["para_event_placement"] == 0


def test_neighbouring_windows_are_one_event(events):
    result = events([clip("laugh", "cough", "laugh")], [clip("laugh")])
    assert result["para_event_f1_times_per_item"] == [
        [{"event": "laughter", "start": 0, "end": 4.08}]
    ]


def test_any_sound_can_be_named(events):
    sounds = [clip("bell"), clip("cough"), clip("laugh"), (16_000, np.zeros(9000))]
    result = events(sounds, sounds, events=["a bell", "cough"])
    assert result["para_event_f1_events_per_item"] == [["a bell"], ["cough"], [], []]
    assert result["para_event_recall_a_bell"] == 1


def test_a_threshold_selects_multimetricevals_method(events):
    clips = [clip("laugh")]
    assert "|method:3|" in events(clips, clips)["para_event_f1_signature"]
    for options in ({"event_threshold": 0.2}, {"event_detector": "threshold"}):
        result = events(clips, clips, **options)
        assert "method" not in result["para_event_f1_signature"]
        assert result["para_event_f1_signature"].endswith("|event_threshold:0.2|interval:bayes-1")
        assert "para_event_placement" not in result
    with pytest.raises(speechgauge.OptionError, match="Leave one out"):
        events(clips, clips, event_detector="windows", event_threshold=0.3)


def test_windows_are_short_and_skip_silence():
    speech = np.concatenate([read(path) for path in AUDIO])
    samples = np.concatenate([np.zeros(48_000), speech, noise(48_000) / 1000]).astype(np.float32)
    windows = sounding_windows(samples)
    assert all(0 < window.stop - window.start <= 32_000 for window in windows)
    assert all(a.stop <= b.start for a, b in itertools.pairwise(windows))
    assert windows[0].start > 46_000 and windows[-1].stop < len(samples) - 46_000
    heard = sum(np.square(samples[window]).sum() for window in windows)
    assert heard == pytest.approx(np.square(samples).sum(), rel=1e-3)


def test_a_windows_embedding_depends_on_neither_its_level_nor_its_batch(model_folder):
    from speechgauge.models.checkpoints import find_checkpoint

    checkpoint = find_checkpoint(str(random_models.clap(model_folder)), "event_model")
    clap = Clap(checkpoint, {"device": "cpu", "cache": False, "precision": "float32"})
    first, other = read(PROMPTS[0])[:20_000], noise(9000)
    alone = clap.hear_apart([first], 16_000)
    together = clap.hear_apart([other, first / 16], 16_000)
    assert together[1] == pytest.approx(alone[0], abs=1e-5)
    assert together[0] != pytest.approx(alone[0], abs=1e-3)
