import logging
import os
import re
import sys
from contextlib import redirect_stderr
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"

# Tests import rouge-score, whose logger would close pytest's stream when a server starts.
with redirect_stderr(sys.__stderr__):
    import absl.logging  # noqa: F401

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    # Each of these metrics has an extra that needs a compiler, and so may be missing.
    for metric, package in {"pesq": "pesq", "mcd": "pyworld"}.items():
        if metric in re.findall(r"[a-z]+", item.nodeid) and not find_spec(package):
            pytest.skip(f"needs the extra {metric}")
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("no CUDA device")


def _new_cache(folder, config):
    """An empty cache of outputs. Converted models are kept between runs, as each takes 12 s."""
    (folder / "models").symlink_to(config.cache.mkdir("converted-models"))
    return folder


@pytest.fixture(scope="session", autouse=True)
def _session_cache(tmp_path_factory, pytestconfig):
    with pytest.MonkeyPatch.context() as patch:
        folder = _new_cache(tmp_path_factory.mktemp("cache"), pytestconfig)
        patch.setenv("SPEECHGAUGE_CACHE", str(folder))
        yield


@pytest.fixture
def fresh_cache(tmp_path_factory, pytestconfig, monkeypatch):
    folder = _new_cache(tmp_path_factory.mktemp("cache"), pytestconfig)
    monkeypatch.setenv("SPEECHGAUGE_CACHE", str(folder))
    return folder


@pytest.fixture(scope="session")
def data():
    """The folder of public test data."""
    if not os.environ.get("SPEECHGAUGE_TEST_DATA"):
        pytest.skip("SPEECHGAUGE_TEST_DATA is not set")
    return Path(os.environ["SPEECHGAUGE_TEST_DATA"]).absolute()


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """Where tests write random-weight checkpoints, once each."""
    return tmp_path_factory.mktemp("models")


@pytest.fixture
def command(capsys):
    """Runs the command in this process, and returns its exit code, output and error output."""
    from speechgauge.cli.main import main
    from support.commands import Finished

    def run(*words):
        capsys.readouterr()
        try:
            code = main([str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
        return Finished(code, *capsys.readouterr())

    return run


@pytest.fixture
def score_texts(tmp_path, command):
    """Runs ``speechgauge score`` on two texts, saved under ``names``."""

    def run(references, predictions, *words, names=("ref.trn", "hyp.trn")):
        paths = [tmp_path / name for name in names]
        for path, text in zip(paths, (references, predictions), strict=True):
            path.write_bytes(text.encode() if isinstance(text, str) else text)
        return command("score", "--references", paths[0], "--predictions", paths[1], *words)

    return run


@pytest.fixture
def scratch_folder(tmp_path, monkeypatch):
    """The working folder, which is empty."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def funasr_generate():
    """funasr's own way from a folder to outputs. It changes logging and threads as it goes."""
    import torch
    from funasr import AutoModel

    root = logging.getLogger()
    level, handlers = root.level, list(root.handlers)

    def generate(folder, clips, **settings):
        model = AutoModel(
            model=str(folder),
            hub="hf",
            device="cpu",
            ncpu=torch.get_num_threads(),
            disable_update=True,
            disable_pbar=True,
            **settings,
        )
        return [model.generate(clip)[0] for clip in clips]

    yield generate
    root.setLevel(level)
    root.handlers[:] = handlers
