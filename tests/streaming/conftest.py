import numpy as np
import pytest
import soundfile


@pytest.fixture
def wavs(tmp_path):
    """Sources of 1, 2 and 1.5 s."""
    folder = tmp_path / "sources"
    folder.mkdir()
    paths = [str(folder / f"{number}.wav") for number in range(3)]
    for path, seconds in zip(paths, (1, 2, 1.5), strict=True):
        soundfile.write(path, 0.3 * np.sin(np.arange(int(16000 * seconds)) / 9), 16000)
    return paths
