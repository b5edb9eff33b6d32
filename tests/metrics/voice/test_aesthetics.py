import sys

import numpy as np
import pytest

from speechgauge import BadItemsError
from speechgauge.audio.cells import read_clip
from speechgauge.audio.sinc import sinc_resampled
from support.samples import AUDIO
from support.scoring import noise, read, scores

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

GARDEN, LONG = read(AUDIO[0]), np.concatenate([*map(read, AUDIO)])
# PQ, CE, CU and PC by audiobox-aesthetics 0.0.4's predictor, with torchaudio's resampling.
UPSTREAM = {
    "short": ((GARDEN, 16_000), [6.96318, 6.02542, 6.85541, 1.44964]),
    "24 kHz": ((GARDEN, 24_000), [6.41036, 5.38318, 6.51961, 1.49271]),
    "8 kHz": ((GARDEN[:20_000], 8000), [4.68333, 3.44338, 3.48138, 1.58541]),
    "two windows": ((LONG, 16_000), [7.28594, 6.2548, 7.33372, 1.44402]),
    "one sample over": ((LONG[:160_001], 16_000), [7.39808, 6.35482, 7.42863, 1.43997]),
}


def test_equals_upstream_on_the_real_weights():
    clips, expected = zip(*UPSTREAM.values(), strict=True)
    result = scores("aesthetics", audio=clips)
    found = [result[f"aesthetics_{axis}_per_item"] for axis in ("pq", "ce", "cu", "pc")]
    np.testing.assert_allclose(np.transpose(found), expected, atol=1e-4)
    assert "torchaudio" not in sys.modules


def test_a_long_clip_is_resampled_without_seams():
    samples = noise(62 * 22_050 + 5)
    whole, middle = (
        sinc_resampled(read_clip((own, 22_050), {}), 16_000).samples()
        for own in (samples, samples[20 * 22_050 : 40 * 22_050])
    )
    assert len(whole) == 62 * 16_000 + 4
    np.testing.assert_allclose(whole[21 * 16_000 : 39 * 16_000], middle[16_000:-16_000], atol=1e-6)


@pytest.mark.parametrize(("clip", "cause"), [(np.zeros(8000), "silent"), (GARDEN[:800], "short")])
def test_silence_and_scraps_are_bad_items(clip, cause):
    with pytest.raises(BadItemsError, match=cause):
        scores("aesthetics", audio=[(clip, 16_000)])
