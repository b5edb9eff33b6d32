import io
import tracemalloc
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import av
import datasets
import numpy as np
import pytest
import soundfile
import soxr
import torch
from hypothesis import given
from hypothesis import strategies as st

from speechgauge.audio.cells import read_clip
from speechgauge.audio.clip import Clip
from speechgauge.audio.levels import cut_at_pauses, is_speechless
from speechgauge.core.errors import BadItem
from speechgauge.inputs.in_memory import as_cells
from support.samples import AUDIO

SPEECH, RATE = soundfile.read(AUDIO[0], dtype="float32")
INT16 = soundfile.read(AUDIO[0], dtype="int16")[0]


def samples(cell, **options):
    return read_clip(cell, options).samples(RATE)


def wav(array, rate=RATE, **options):
    buffer = io.BytesIO()
    soundfile.write(buffer, array, rate, **{"format": "WAV", **options})
    return buffer.getvalue()


def encode(path, codec, rate, kind=None, **options):
    stereo = np.stack([soxr.resample(SPEECH, RATE, rate)] * 2)
    frame = av.AudioFrame.from_ndarray(stereo, format="fltp", layout="stereo")
    frame.sample_rate, frame.pts = rate, 0
    with av.open(path, "w", kind, options=options) as container:
        stream = container.add_stream(codec, rate=rate)
        for packet in [*stream.encode(frame), *stream.encode(None)]:
            container.mux(packet)
    return path


EXACT = {
    "Path": Path(AUDIO[0]),
    "bytes": Path(AUDIO[0]).read_bytes(),
    "rate, array": (RATE, SPEECH),
    "array, rate": (SPEECH, RATE),
    "float64 dict": {"array": SPEECH.astype(float), "sampling_rate": RATE},
    "list": {"array": SPEECH.tolist(), "sampling_rate": np.int64(RATE)},
    "path dict": {"path": AUDIO[0], "bytes": None},
    "bytes dict": {"path": "gone.flac", "bytes": Path(AUDIO[0]).read_bytes()},
    "int16": (RATE, INT16),
    "int32": (RATE, INT16.astype(np.int32) << 16),
    "Python integers": (RATE, INT16.tolist()),
    "unscaled floats": (RATE, INT16.astype(float)),
    "unscaled float wav": wav(INT16.astype(np.float32), subtype="FLOAT"),
    "channels last": (RATE, np.stack([INT16, INT16], axis=1)),
    "channels first": (RATE, np.stack([SPEECH, SPEECH])),
    "tensor": (RATE, torch.tensor(SPEECH, requires_grad=True)[None, None]),
    "24 bits": wav(SPEECH, subtype="PCM_24"),
    "float wav": wav(SPEECH, subtype="FLOAT"),
}


@pytest.mark.parametrize("form", EXACT)
def test_every_form_gives_the_same_samples(form):
    assert np.array_equal(samples(EXACT[form]), SPEECH)


def test_a_bare_array_takes_the_option():
    assert np.array_equal(samples(SPEECH, sampling_rate=RATE), SPEECH)


def test_quiet_16_bit_audio_that_fills_32_bits_is_read():
    quiet = INT16 // 1000
    assert np.array_equal(samples((RATE, quiet.astype(np.int32) << 16)), quiet / 2**15)


def test_unsigned_bytes_are_centred():
    assert samples((RATE, np.array([0, 128, 192], np.uint8))).tolist() == [-1, 0, 0.5]


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.mp3", "libmp3lame", 44100),
        ("a.opus", "libopus", 48000),
        ("a.m4a", "aac", 44100),
        ("a.flac", "flac", 22050),
        ("a.ogg", "libopus", 24000),
    ],
)
def test_compressed_files_need_no_ffmpeg_program(tmp_path, monkeypatch, name, codec, rate):
    monkeypatch.setenv("PATH", "")
    path = encode(tmp_path / name, codec, rate)
    for cell in (path, path.read_bytes()):
        decoded = samples(cell)
        assert len(decoded) == pytest.approx(len(SPEECH), abs=RATE / 20)
        length = min(len(decoded), len(SPEECH))
        assert np.corrcoef(decoded[:length], SPEECH[:length])[0, 1] > 0.95


def test_vorbis():
    decoded = samples(wav(SPEECH, format="OGG", subtype="VORBIS"))
    assert np.corrcoef(decoded, SPEECH)[0, 1] > 0.95


def test_an_mp3_without_an_index_is_read_whole(tmp_path):
    path = encode(tmp_path / "a.mp3", "libmp3lame", 44100, write_xing="0")
    assert len(samples(path)) >= len(SPEECH)


@pytest.mark.parametrize("kept", [0.4, 0.95])
@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp3", "libmp3lame", {}),
        ("untagged.mp3", "libmp3lame", {"id3v2_version": "0"}),
        ("a.opus", "libopus", {}),
        ("a.webm", "libopus", {}),
        ("a.m4a", "aac", {}),
        ("streamable.m4a", "aac", {"movflags": "faststart"}),
        ("a.aiff", "pcm_s16be", {}),
        ("a.flac", "flac", {}),
        ("a.wav", "pcm_s16le", {}),
        ("rf64.wav", "pcm_s16le", {"rf64": "always"}),
    ],
)
def test_a_file_that_is_cut_off_is_refused(tmp_path, name, codec, options, kept):
    whole = encode(tmp_path / name, codec, 48000, **options).read_bytes()
    assert len(samples(whole)) == pytest.approx(len(SPEECH), abs=RATE / 20)
    with pytest.raises(BadItem, match=r"cut off|broken"):
        samples(whole[: int(kept * len(whole))])


@pytest.mark.parametrize("kind", ["MP3", "OGG"])
def test_tags_at_the_end_are_no_damage(kind):
    whole = wav(SPEECH, format=kind)
    assert len(samples(whole + b"TAG" + bytes(125))) == len(samples(whole))
    with pytest.raises(BadItem, match="cut off"):
        samples(whole[: len(whole) * 2 // 3])


@pytest.mark.parametrize(
    ("kind", "codec"),
    [("webm", "libopus"), ("wav", "pcm_s16le"), ("aiff", "pcm_s16be"), ("mp3", "libmp3lame")],
)
def test_a_file_written_to_a_pipe_states_no_length(kind, codec):
    parts = []
    encode(SimpleNamespace(write=parts.append), codec, 48000, kind)
    assert len(samples(b"".join(parts))) == pytest.approx(len(SPEECH), abs=RATE / 20)


def test_a_datasets_column_needs_no_torchcodec():
    dataset = datasets.Dataset.from_dict({"audio": [AUDIO[1], None, AUDIO[0]]})
    column = dataset.cast_column("audio", datasets.Audio()).select([2, 1])["audio"]
    first, second = as_cells("audio", column)
    assert np.array_equal(samples(first), SPEECH)
    with pytest.raises(BadItem, match="is None"):
        samples(second)


def test_a_streamed_column_needs_no_torchcodec():
    dataset = datasets.Dataset.from_dict({"audio": AUDIO[:1]})
    column = dataset.cast_column("audio", datasets.Audio()).to_iterable_dataset()["audio"]
    assert np.array_equal(samples(*as_cells("audio", column)), SPEECH)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("missing.wav", "missing.wav does not exist"),
        ("你好世界", "named column"),
        (str(Path(AUDIO[0]).parent), "is a folder"),
        (b"", "empty"),
        (b"not audio at all" * 99, "not audio"),
        (wav(SPEECH)[:5000], "cut off"),
        (wav(SPEECH)[:-46], "cut off"),
        (Path(AUDIO[0]).read_bytes()[:9000], "broken"),
        (wav(SPEECH[:0]), "no samples"),
        (wav(np.array([0, np.nan]), subtype="FLOAT"), "NaN"),
        ((RATE, np.array([0, np.inf])), "infinite"),
        ((RATE, np.zeros(0)), "no samples"),
        (SPEECH, "no rate"),
        ({"array": SPEECH}, "no rate"),
        ((16, SPEECH), "sampling rate 16"),
        ((RATE, np.zeros((80, 300))), "shape"),
        ((RATE, np.zeros((4, 1, 300))), "not one clip's"),
        ((RATE, INT16.astype(np.int32) * 255), "width is unknown"),
        ((RATE, INT16.astype(np.int64) << 20), "width is unknown"),
        ((1000, np.broadcast_to(np.float32(0), 4 * 3_600_000)), "limit of 3 hours"),
        (["a.wav", "b.wav"], "list of paths"),
        (7, "not audio"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_audio_is_refused_with_its_cause(cell, cause):
    with pytest.raises(BadItem, match=cause):
        samples(cell)


@given(
    st.integers(0, 80), st.binary(min_size=1, max_size=6), st.sampled_from(["WAV", "FLAC", "OGG"])
)
def test_a_damaged_file_gives_samples_or_a_cause(position, junk, container):
    good = wav(SPEECH[:3000], format=container)
    try:
        assert np.isfinite(samples(good[:position] + junk + good[position + len(junk) :])).all()
    except BadItem as problem:
        assert str(problem)


def test_a_rewritten_file_is_read_again(tmp_path):
    for gain in (1, 0.5, 0.25):
        soundfile.write(tmp_path / "a.wav", gain * SPEECH, RATE, subtype="FLOAT")
        assert np.array_equal(samples(tmp_path / "a.wav"), gain * SPEECH)


def test_checked_clips_do_not_stay_in_memory(tmp_path):
    minute = np.tile(INT16, 60 * RATE // len(INT16))
    clips = []
    for number in range(45):
        soundfile.write(tmp_path / f"{number}.wav", minute[number:], RATE)
        clips.append(read_clip(tmp_path / f"{number}.wav", {}))
    tracemalloc.start()
    decoded = sum(4 * clip.facts().frames for clip in clips)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 70e6 < decoded / 2


def test_long_speech_is_cut_in_its_pauses():
    long = np.tile(np.concatenate([SPEECH, np.zeros(RATE // 2, np.float32)]), 30)
    windows = cut_at_pauses(long, RATE, 30)
    assert np.array_equal(np.concatenate([long[window] for window in windows]), long)
    assert max(len(long[window]) for window in windows) <= 30 * RATE
    assert all(not long[window.stop - 800 : window.stop + 800].any() for window in windows[:-1])


def test_a_closing_pause_is_not_a_window_of_its_own():
    long = np.concatenate([np.resize(SPEECH, 29 * RATE), np.zeros(3 * RATE // 2, np.float32)])
    assert len(long[cut_at_pauses(long, RATE, 30)[-1]]) >= 5 * RATE


def test_noise_and_clicks_are_speechless_but_speech_in_noise_is_not():
    hiss = 0.003 * np.random.default_rng(0).standard_normal(len(SPEECH))
    spectrum = np.fft.rfft(hiss)
    rumble = 300 * np.fft.irfft(spectrum / (np.arange(len(spectrum)) + 60), len(hiss))
    for sound in (hiss, rumble, np.array([0.5])):
        assert is_speechless(np.pad(sound, RATE), RATE)
    for noise in (hiss, rumble):
        assert not is_speechless(SPEECH + noise * SPEECH.std() / noise.std(), RATE)
    assert not is_speechless(np.pad(SPEECH[RATE // 2 :][: RATE // 5], RATE), RATE)


def test_held_clips_are_decoded_once_however_large_together():
    decodings = []

    def decode(number):
        decodings.append(number)
        return np.full(8_000_000, number / 10, np.float32), RATE

    clips = [Clip(partial(decode, number)) for number in range(4)]
    holds = [clip.hold() for clip in clips]
    for clip in clips * 3:
        clip.samples(), list(clip.blocks())
    assert decodings == [0, 1, 2, 3]
    holds.clear()
    clips[0].samples()
    assert decodings == [0, 1, 2, 3, 0]
