"""Channels that would cancel in their mean."""

import numpy as np
import pytest
import soundfile

from speechgauge.audio.cells import read_clip
from speechgauge.audio.decoding import decode_array
from speechgauge.core.errors import BadItem
from support.samples import AUDIO

SPEECH, RATE = soundfile.read(AUDIO[0], dtype="float32")
OTHER = np.resize(soundfile.read(AUDIO[1], dtype="float32")[0], len(SPEECH))
# Its right channel is turned round for the second sentence alone.
PARTLY = np.stack([np.tile(SPEECH, 2), np.concatenate([SPEECH, -SPEECH])], axis=1)


def samples(cell):
    return read_clip(cell, {}).samples()


def as_file(folder, array):
    soundfile.write(folder / "a.wav", array, RATE, subtype="FLOAT")
    return folder / "a.wav"


@pytest.mark.parametrize(
    ("channels", "mix"),
    [
        ([SPEECH, -SPEECH], SPEECH),
        ([SPEECH, -SPEECH / 2], 0.75 * SPEECH),
        ([SPEECH, -SPEECH / 2, -SPEECH / 2, 0 * SPEECH], SPEECH / 2),
        ([0 * SPEECH, SPEECH, -SPEECH], 2 * SPEECH / 3),
        ([SPEECH, OTHER, -SPEECH, -OTHER], (SPEECH + OTHER) / 2),
        ([0.2 + SPEECH, 0.2 - SPEECH], SPEECH),
    ],
    ids=["whole", "in part", "four", "after a silent one", "two pairs", "with an offset"],
)
def test_opposed_channels_are_made_to_agree(tmp_path, channels, mix):
    array = np.stack(channels, axis=1)
    for cell in ((RATE, array), (RATE, array.T), as_file(tmp_path, array)):
        assert np.allclose(samples(cell), mix, atol=1e-6)
    assert np.allclose(decode_array(array, RATE)[0], mix, atol=1e-6)


@pytest.mark.parametrize("right", [SPEECH, SPEECH / 3, 0 * SPEECH, OTHER, np.roll(SPEECH, 5)])
def test_other_channels_are_just_averaged(right):
    array = np.stack([SPEECH, right], axis=1)
    assert np.array_equal(samples((RATE, array)), array.mean(axis=1))


def test_outputs_are_cached_under_the_samples_that_were_heard():
    opposed, mono = (read_clip((RATE, a), {}) for a in (np.stack([SPEECH, -SPEECH]), SPEECH))
    assert opposed.facts().digest == mono.facts().digest


def test_a_long_clip_is_mixed_alike_in_every_block(tmp_path, monkeypatch):
    for name in ("BLOCK", "_ROOM"):
        monkeypatch.setattr(f"speechgauge.audio.clip.{name}", 20_000)
    long = np.concatenate([np.zeros(50_000, np.float32), SPEECH[1:], SPEECH])
    assert np.array_equal(samples(as_file(tmp_path, np.stack([long, -long], axis=1))), long)


def test_channels_that_cancel_for_a_while_are_refused():
    with pytest.raises(BadItem, match=r'cancel each other at [\d.]+ s: keep one.*"channel": 0'):
        samples((RATE, PARTLY))


def test_one_channel_can_be_named(tmp_path):
    for whole in ({"path": as_file(tmp_path, PARTLY)}, {"array": PARTLY, "sampling_rate": RATE}):
        assert np.array_equal(samples({**whole, "channel": 1}), PARTLY[:, 1])


def test_a_stretch_is_mixed_by_itself(tmp_path):
    path, middle = as_file(tmp_path, PARTLY), len(SPEECH) / RATE
    for times in ({"end": middle}, {"start": middle}):
        assert np.array_equal(samples({"path": path, **times}), SPEECH)
