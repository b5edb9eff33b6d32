"""Files as streaming servers write them, odd levels, and clips of hours."""

import io
import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

import speechgauge
from speechgauge.audio import clip as clips
from speechgauge.audio.cells import read_clip
from speechgauge.core.errors import BadItem
from support.samples import AUDIO

SPEECH, RATE = soundfile.read(AUDIO[0], dtype="float32")
CHUNKS = np.array_split(SPEECH, 3)


def encoded(array, rate=RATE, kind="WAV"):
    buffer = io.BytesIO()
    soundfile.write(buffer, array, rate, format=kind)
    return buffer.getvalue()


def declaring(length, array=SPEECH):
    wav = encoded(array)
    sizes = [(size % 2**32).to_bytes(4, "little") for size in (length + 36, length)]
    return wav[:4] + sizes[0] + wav[8:40] + sizes[1] + wav[44:]


def samples(cell):
    return read_clip(cell, {}).samples()


WHOLE = {
    "a header on each chunk": b"".join(map(encoded, CHUNKS)),
    "one header around them all": declaring(len(encoded(SPEECH)) + 2 * 44, SPEECH[:0])
    + b"".join(map(encoded, CHUNKS)),
    "each with no length": b"".join(declaring(0, chunk) for chunk in CHUNKS),
    "each with a placeholder": b"".join(declaring(2**32 - 1, chunk) for chunk in CHUNKS),
    "an empty header first": encoded(SPEECH[:0]) + b"".join(map(encoded, CHUNKS)),
    "an empty header last": b"".join(map(encoded, CHUNKS)) + encoded(SPEECH[:0]),
    "the first chunk's length": declaring(4096),
    "no length": declaring(0),
    "a round placeholder": declaring(10**9),
    "tags at the end": encoded(SPEECH) + b"LIST\5\0\0\0INFOx\0" + b"TAG" + bytes(125),
    "joined flac": b"".join(encoded(chunk, kind="FLAC") for chunk in CHUNKS),
    "joined aiff": b"".join(encoded(chunk, kind="AIFF") for chunk in CHUNKS),
}


@pytest.mark.parametrize("form", WHOLE)
def test_a_streamed_file_is_read_whole(tmp_path, form):
    (tmp_path / "a.wav").write_bytes(WHOLE[form])
    assert np.array_equal(samples(tmp_path / "a.wav"), SPEECH)


@pytest.mark.parametrize("kind", ["OGG", "MP3"])
def test_joined_lossy_files_are_their_parts(kind):
    parts = [encoded(chunk, kind=kind) for chunk in CHUNKS]
    assert np.array_equal(samples(b"".join(parts)), np.concatenate([*map(samples, parts)]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (encoded(SPEECH) + encoded(SPEECH, 8000), "different rates"),
        (b"".join(map(encoded, CHUNKS))[:-5000], "cut off"),
        (declaring(3201)[: 44 + 3201] * 2, "inside a sample"),
        (declaring(0)[: 44 + 3201] * 2, "inside a sample"),
    ],
    ids=["rates", "cut", "split", "split with no length"],
)
def test_parts_that_make_no_clip_are_refused(content, cause):
    with pytest.raises(BadItem, match=cause):
        samples(content)


@pytest.mark.parametrize("kind", ["WAV", "RF64", "AIFF", "FLAC", "OGG", "MP3"])
@pytest.mark.parametrize("which", range(3))
@pytest.mark.parametrize("kept", [30, 0.6, 0.9])
def test_a_part_that_is_cut_off_is_refused_wherever_it_stands(kind, which, kept):
    parts = [encoded(chunk, kind=kind) for chunk in CHUNKS]
    assert len(samples(b"".join(parts))) >= len(SPEECH)
    parts[which] = parts[which][: kept if kept > 1 else int(kept * len(parts[which]))]
    with pytest.raises(BadItem, match=r"cut off|broken"):
        samples(b"".join(parts))


@pytest.mark.parametrize(
    ("parts", "start"),
    [
        # What is missing is just as long as the next part, so the file has its declared length.
        ([encoded(SPEECH)[:-2044], encoded(SPEECH[:1000])], "0"),
        ([encoded(SPEECH)[:44], encoded(SPEECH)], "0"),
        ([declaring(0, SPEECH[:1000]), encoded(SPEECH)[:9000]], "2,044"),
    ],
    ids=["hidden by the next", "only a header", "after one with no length"],
)
def test_the_part_that_is_cut_off_is_named(parts, start):
    with pytest.raises(BadItem, match=f"has a part at byte {start} that is cut off"):
        samples(b"".join(parts))


@given(st.sampled_from(["WAV", "OGG", "MP3", "FLAC"]), st.integers(0, 4000), st.binary(max_size=5))
def test_damaged_parts_give_samples_or_a_cause(kind, at, junk):
    content = encoded(SPEECH[:900], kind=kind) * 2
    try:
        assert len(samples(content[:at] + junk + content[at + 3 :]))
    except BadItem as problem:
        assert str(problem)


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("header_on_each_chunk.wav", 1),
        ("header_of_first_chunk.wav", 1),
        ("placeholder_length.wav", 1),
        ("whole.amr", 1),
        ("twice.ogg", 2),
        ("twice.mp3", 2),
    ],
)
def test_the_public_files(data, name, times):
    files = {"audio": data / "faults" / name, "reference_audio": data / "faults/whole.wav"}
    scores = speechgauge.score(metrics="duration_ratio", confidence=False, **files).scores
    assert scores["duration_ratio"] == pytest.approx(times, abs=0.005)


@pytest.mark.filterwarnings("error:1 clip with", "ignore:duration_ratio")
@pytest.mark.parametrize(
    ("array", "oddity"),
    [
        (SPEECH * 2**15, "divided by 32768"),
        (SPEECH / 2 + 0.3, "DC offset"),
        (np.stack([SPEECH, -SPEECH]), "opposite polarity"),
    ],
)
def test_odd_levels_are_named(array, oddity):
    def compute(output):
        columns = {"audio": [(RATE, output)], "reference_audio": [(RATE, SPEECH)]}
        return speechgauge.score(columns, "duration_ratio", confidence=False).scores

    assert compute(np.stack([SPEECH, 0 * SPEECH]))["duration_ratio"] == 1
    with pytest.warns(speechgauge.SpeechgaugeWarning, match=f"1 clip with .*{oddity}"):
        compute(array)


@pytest.mark.parametrize(
    "array",
    [SPEECH * 50, SPEECH * 400, SPEECH * 2**23, np.insert(SPEECH, 9, 900), np.round(SPEECH * 127)],
    ids=["loud", "louder", "24 bits", "a spike", "8 bits"],
)
def test_floats_of_an_unknown_scale_are_refused(array):
    with pytest.raises(BadItem, match=r"has samples up to .*: scale them to lie between -1 and 1"):
        samples((RATE, array))


def test_floats_of_a_known_scale_are_read():
    assert np.array_equal(samples((RATE, 2 * SPEECH)), 2 * SPEECH)
    assert np.allclose(samples((RATE, 32767 * SPEECH)), SPEECH, atol=1e-4)
    quiet = np.round(400 * SPEECH)
    assert np.array_equal(samples((RATE, quiet)), quiet / 2**15)


def test_a_long_clip_is_never_whole_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(clips, "_ROOM", 1 << 20)
    long = np.resize(SPEECH, 12 << 20)
    soundfile.write(tmp_path / "a.wav", long, RATE)
    clip = read_clip(tmp_path / "a.wav", {})
    tracemalloc.start()
    own, resampled = clip.samples(), clip.samples(8000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.7 * long.nbytes
    assert np.array_equal(own, long)
    assert np.allclose(resampled, soxr.resample(long, RATE, 8000), atol=1e-6)
