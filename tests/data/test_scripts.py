import json
import os
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import pytest

from speechgauge import __version__
from speechgauge.data.loading import dataset_info, load_dataset
from support.samples import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

SCRIPTS = ROOT / "datasets_scripts"
CONFIGS = {"ravdess": "speech", "little_prince": None, "flores_audio": "en-zh"}
_LOAD = """
import json, sys, datasets
assert datasets.__version__.startswith("3.6."), datasets.__version__
scripts, copies, configs = sys.argv[1:]
print(json.dumps({
    name: list(datasets.load_dataset(
        f"{scripts}/{name}", config, data_dir=copies, split="test", trust_remote_code=True
    ))
    for name, config in json.loads(configs).items()
}))
"""


@pytest.mark.parametrize("name", CONFIGS)
def test_a_builder_gives_the_same_rows_and_its_card_names_them(name, copies, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS / name)
    builder = getattr(import_module(name), name.title().replace("_", ""))(
        config_name=CONFIGS[name], data_dir=str(copies), cache_dir=str(tmp_path / "built")
    )
    builder.download_and_prepare()
    # A copy that another release prepared, and may have misread, is in another folder.
    assert __version__ in Path(builder.cache_dir).parts
    expected = load_dataset(name, CONFIGS[name], data_dir=copies)
    assert list(builder.as_dataset("test")) == list(expected)
    card = (SCRIPTS / name / "README.md").read_text(encoding="utf-8")
    assert all(f"`{column}`" in card for column in expected.column_names)
    assert dataset_info(name)["license"] in card


@pytest.mark.upstream
def test_the_scripts_load_under_datasets_3_6(copies, tmp_path):
    if not (python := os.environ.get("SPEECHGAUGE_UPSTREAM_PYTHON")):
        pytest.skip("SPEECHGAUGE_UPSTREAM_PYTHON is not set")
    # The other process knows only the published archive's checksum.
    shutil.unpack_archive(copies / "Audio_Speech_Actors_01-24.zip", copies)
    environment = {
        **os.environ,
        "PYTHONPATH": str(ROOT / "src"),
        "HF_HOME": str(tmp_path / "home"),
        "HF_HUB_OFFLINE": "1",
    }
    words = [python, "-c", _LOAD, SCRIPTS, copies, json.dumps(CONFIGS)]
    finished = subprocess.run(words, env=environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr[-3000:]
    assert json.loads(finished.stdout) == {
        name: list(load_dataset(name, config, data_dir=copies)) for name, config in CONFIGS.items()
    }
