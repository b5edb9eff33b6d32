"""The default models themselves: published values where there are any, else orderings."""

import urllib.request

import numpy as np
import pytest

from support import event_clips
from support.samples import AUDIO, PROMPTS, read_tsv
from support.scoring import noise, read, scores

pytestmark = pytest.mark.real_weights

VERSA_CLIP = (
    "https://raw.githubusercontent.com/wavlab-speech/versa/"
    "f23af0b15ea28cfcdbfd1a5bff929dedaa302091/test/test_samples/test2/test.wav"
)


def test_utmos_gives_the_value_in_versas_tests():
    with urllib.request.urlopen(VERSA_CLIP, timeout=60) as response:
        result = scores("utmos", audio=[response.read()])
    assert result["utmos"] == pytest.approx(1.9074, abs=1e-3)


def test_utmos_puts_clean_above_noisy():
    noisy = [(16_000, clean + noise(len(clean)) / 2) for clean in map(read, AUDIO)]
    values = np.reshape(scores("utmos", audio=[*AUDIO, *noisy])["utmos_per_item"], (2, -1))
    assert (values[0] > values[1] + 0.5).all()


@pytest.mark.parametrize("model", ["wavlm", "sim-o"])
def test_the_same_speaker_is_above_another(model):
    # The first two clips have the voices of their own prompts.
    same = scores("speaker_sim", audio=AUDIO[:2], reference_audio=PROMPTS[:2], speaker_model=model)
    assert min(same["speaker_sim_per_item"]) > same["speaker_sim_baseline"]


def test_emotion2vec_is_well_above_chance_on_ravdess(data):
    names = ["neutral", "neutral", "happy", "sad", "angry", "fearful", "disgust", "surprised"]
    paths = sorted(data.glob("ravdess/Actor_*/*.wav"))
    labels = [names[int(path.name[6:8]) - 1] for path in paths]
    partners = [
        next((p for p, l in zip(paths, labels, strict=True) if l == label and p != path), path)  # noqa: E741
        for path, label in zip(paths, labels, strict=True)
    ]
    result = scores("emotion2vec_sim", audio=paths, reference_audio=partners, labels=labels)
    assert result["emotion_accuracy"] >= 0.5
    assert result["emotion2vec_sim"] > result["emotion2vec_sim_baseline"]


def test_clap_tells_laughter_from_speech(data):
    laugh, other_laugh = sorted(data.glob("events/sounds_laugh_*.flac"))
    columns = {"audio": [other_laugh, AUDIO[0]], "reference_audio": [laugh] * 2}
    # The windows hear the other laugh, and miss this one, as the card says.
    assert scores("para_event_f1", **columns)["para_event_f1_events_per_item"] == [["laughter"], []]
    result = scores("para_event_f1", **columns, event_detector="threshold")
    assert "laughter" in result["para_event_f1_reference_events_per_item"][0]
    assert "laughter" not in result["para_event_f1_events_per_item"][1]
    assert result["para_fidelity_per_item"][0] > result["para_fidelity_per_item"][1]


def test_claps_threshold_hears_each_event_and_few_in_read_speech(data):
    def events(folder):
        paths = [data / folder / row["path"] for row in read_tsv(data / folder / "manifest.tsv")]
        result = scores("para_event_f1", audio=paths, reference_audio=paths, event_threshold=0.2)
        return result["para_event_f1_events_per_item"]

    named = ["laughter", "breathing heavily", "laughter", "laughter", "coughing"]
    for event, heard in zip(named, events("events"), strict=True):
        assert event in heard and len(heard) in (2, 3)
    assert [heard for heard in events("speech_en") if heard] == [["laughter"]]


def test_claps_windows_find_the_events_of_held_out_speakers(data):
    def hear(clips):
        audio = [(16_000, clip.samples) for clip in clips]
        return scores("para_event_f1", audio=audio, reference_audio=audio)

    clips = event_clips.joined(data, tuning=False)
    result = hear(clips)
    assert event_clips.agreement(clips, result["para_event_f1_events_per_item"])[2] >= 0.72
    in_place = [
        clip.start <= (event["start"] + event["end"]) / 2 <= clip.end
        for clip, events in zip(clips, result["para_event_f1_times_per_item"], strict=True)
        for event in events
        if event["event"] == clip.event
    ]
    assert np.mean(in_place) >= 0.9
    plain = hear(event_clips.plain(data, tuning=False))["para_event_f1_events_per_item"]
    assert np.mean(list(map(bool, plain))) <= 0.05


def test_clap_takes_other_names_for_events(data):
    laugh = sorted(data.glob("events/sounds_laugh_*.flac"))[1:]
    for events, heard in {"laugh,applause": ["laugh"], "applause,cough": []}.items():
        result = scores("para_event_f1", audio=laugh, reference_audio=laugh, events=events)
        assert result["para_event_f1_events_per_item"] == [heard]


def test_clap_gives_no_sigh_to_a_kindred_name(data):
    sighs = sorted(data.glob("nonverbal/sighing/*.wav"))[:4]
    heard = {
        name: scores("para_event_f1", audio=sighs, reference_audio=sighs, events=name)
        for name in ("sigh", "gasping")
    }
    assert heard["sigh"]["para_event_support"] >= 3
    assert heard["gasping"]["para_event_support"] <= 1


def test_paraformer_transcribes_aishell(data):
    rows = [r for r in read_tsv(data / "speech_cjk/manifest.tsv") if r["path"].startswith("zh/")]
    result = scores(
        "cer_consistency",
        predictions=[data / "speech_cjk" / row["path"] for row in rows],
        references=[row["text"] for row in rows],
        asr_backend="funasr",
    )
    assert result["cer_consistency"] < 0.1
