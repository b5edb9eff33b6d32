import json

import pytest

from speechgauge.models.cache import building
from speechgauge.models.outputs import read_outputs, write_outputs
from speechgauge.models.voice.sim_o import SIM_O
from speechgauge.models.voice.utmos_strong import RELEASE

pytestmark = pytest.mark.usefixtures("scratch_folder")

MODEL = f"models/ctranslate2-{'0' * 24}/model.bin"
STRANGERS = (
    "notes.txt",
    "outputs/ab/thesis.txt",
    "models/mine/weights.pt",
    "datasets/mine.tsv",
    "datasets/202401011200-results/mine.tsv",
)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    root = tmp_path / "cache"
    monkeypatch.setenv("SPEECHGAUGE_CACHE", str(root))
    write_outputs({"key": {"text": "heard"}}, disk=True)
    for name in (MODEL, *STRANGERS):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("12345")
    return root


def test_info_counts_what_is_ours(command, cache):
    folders = json.loads(command("cache", "info", "--json").out)["folders"]
    assert folders["outputs"]["files"] == 1 and folders["models"] == {"files": 1, "bytes": 5}
    assert str(cache) in command("cache", "info").out


def test_clear_removes_only_what_is_ours(command, cache):
    with building(download := cache / "datasets/0123456789ab-set.zip") as new:
        new.mkdir()
    assert command("cache", "clear").code == 0
    assert not read_outputs(["key"], disk=True) and (cache / MODEL).exists()
    assert command("cache", "clear", "--all").code == 0
    assert not (cache / MODEL).exists() and not download.exists()
    assert all((cache / name).exists() for name in STRANGERS)


def test_clear_removes_the_outputs_of_the_last_release(command, cache):
    (old := cache / "outputs/ab" / ("0" * 62)).write_text("{}")
    assert "Removed 2 files" in command("cache", "clear").err and not old.exists()


@pytest.mark.parametrize("release", [RELEASE, SIM_O], ids=lambda release: release.name)
def test_released_weights_are_counted_and_cleared(command, cache, release):
    (cache / "models" / release.file).write_text("123")
    folders = json.loads(command("cache", "info", "--json").out)["folders"]
    assert folders["models"] == {"files": 2, "bytes": 8}
    command("cache", "clear", "--all")
    assert [path.name for path in (cache / "models").iterdir()] == ["mine"]


def test_a_linked_folder_of_models_is_left_alone(command, cache, tmp_path):
    (cache / "models").rename(tmp_path / "shared")
    (cache / "models").symlink_to(tmp_path / "shared")
    assert "left alone" in command("cache", "clear", "--all").err
    assert (cache / MODEL).exists()


def test_no_cache_yet_is_no_error(command, tmp_path, monkeypatch):
    monkeypatch.setenv("SPEECHGAUGE_CACHE", str(tmp_path / "absent"))
    assert command("cache", "info").code == command("cache", "clear", "--all").code == 0
    assert not (tmp_path / "absent").exists()
