import pytest


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes exactly as given, and returns the path."""

    def save(name, content=""):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def score(command):
    """The command, without intervals."""
    return lambda *words: command("score", "--json", "--set", "confidence=false", *words)


@pytest.fixture
def compare_texts(score, write):
    """Writes predictions and references under these names, and scores them."""

    def run(predictions, references, *more, names=("hyp.txt", "ref.txt")):
        files = write(names[0], predictions), write(names[1], references)
        return score("--predictions", files[0], "--references", files[1], *more)

    return run
