import io

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from speechgauge.audio.cells import read_clip
from speechgauge.audio.plain_wav import plain_wav
from speechgauge.core.errors import BadItem


def wav(frames, channels=1, subtype="PCM_16", rate=24_000):
    file = io.BytesIO()
    samples = np.random.default_rng(frames).uniform(-1, 1, (frames, channels))
    soundfile.write(file, samples, rate, subtype, format="WAV")
    return file.getvalue()


@given(
    st.integers(1, 3000),
    st.integers(1, 3),
    st.sampled_from(["PCM_16", "FLOAT", "PCM_24", "PCM_32", "PCM_U8", "ULAW"]),
    st.sampled_from([8000, 22_050, 48_000]),
)
def test_the_samples_are_libsndfiles(frames, channels, subtype, rate):
    content = wav(frames, channels, subtype, rate)
    assert bool(plain_wav(io.BytesIO(content))) == (subtype in ("PCM_16", "FLOAT"))
    clip = read_clip(content, {})
    assert clip.header() == (rate, frames, channels)
    [(block, _)] = clip.blocks()
    assert np.array_equal(
        block, soundfile.read(io.BytesIO(content), dtype="float32", always_2d=True)[0]
    )


def test_a_header_among_the_samples_is_not_heard_as_sound():
    first, second = wav(2000), wav(500)
    with pytest.raises(BadItem, match="cut off"):
        read_clip(first[: -len(second)] + second, {}).facts()
