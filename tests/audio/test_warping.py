import librosa
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from speechgauge.audio.warping import warping_costs, warping_path

LENGTHS = [(1, 1), (1, 7), (9, 1), (8, 8), (23, 40), (61, 17)]


def frames(lengths):
    random = np.random.default_rng(sum(lengths))
    return [random.normal(size=(length, 5)) for length in lengths]


@pytest.mark.parametrize("lengths", LENGTHS)
def test_the_path_is_librosas(lengths):
    first, second = frames(lengths)
    _, expected = librosa.sequence.dtw(C=cdist(first, second))
    assert np.transpose(warping_path(first, second)).tolist() == expected[::-1].tolist()


def test_equal_frames_go_along_the_diagonal():
    rows, columns = warping_path(np.zeros((5, 2)), np.zeros((5, 2)))
    assert rows.tolist() == columns.tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("lengths", LENGTHS[3:])
def test_weighted_costs_are_librosas(lengths):
    table = cdist(*frames(lengths))
    tables = np.stack([table, table[:, ::-1]], axis=1)
    weights = {"weights_mul": np.array([2, 1, 1.0]), "weights_add": np.array([0, 0.4, 0.4])}
    # librosa counts the first cell once.
    expected = [
        librosa.sequence.dtw(C=own.copy(), **weights)[0][-1, -1] + own[0, 0]
        for own in tables.swapaxes(0, 1)
    ]
    assert warping_costs(tables, 0.4) == pytest.approx(expected)
