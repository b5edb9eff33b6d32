import pytest


@pytest.fixture
def score(tmp_path, command):
    """Runs ``speechgauge score`` on two texts, saved under ``names``."""

    def run(references, predictions, *words, names=("ref.trn", "hyp.trn")):
        paths = [tmp_path / name for name in names]
        for path, text in zip(paths, (references, predictions), strict=True):
            path.write_bytes(text.encode() if isinstance(text, str) else text)
        return command("score", "--references", paths[0], "--predictions", paths[1], *words)

    return run
