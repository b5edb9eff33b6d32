"""Publish, then stock ``evaluate.load`` in a process that cannot import speechgauge."""

import importlib
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hub.stand_in import TOKEN, running_hub
from huggingface_hub import constants

import speechgauge
from speechgauge.cli.main import main
from speechgauge.hub.requirements import import_name, listed
from support.samples import AUDIO, TEXTS, TINY

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

PAIR = {"predictions": ["今天天气真好"], "references": ["今天天气很好"]}
# What evaluate and the packages that the modules list bring with them.
BROUGHT = {"huggingface_hub", "numpy", "safetensors", "tokenizers", "webrtcvad", "yaml"}


def as_a_stranger(folder, endpoint, calls, absent=(), python=sys.executable, **environment):
    (folder / "calls").write_bytes(pickle.dumps((calls, absent)))
    finished = subprocess.run(
        [python, Path(__file__).with_name("stranger.py"), "calls", "results"],
        cwd=folder,
        env={
            **os.environ,
            "HF_ENDPOINT": endpoint,
            "HF_MODULES_CACHE": str(folder / "modules"),
            "HF_EVALUATE_CACHE": str(folder / "downloads"),
            **environment,
        },
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stderr[-4000:]
    results, new_models, imports = pickle.loads((folder / "results").read_bytes())
    return SimpleNamespace(results=results, new_models=new_models, imports=imports)


def approximately(result):
    return {
        key: pytest.approx(value, rel=1e-4, abs=1e-5, nan_ok=True)
        if isinstance(value, float)
        else value
        for key, value in result.items()
    }


@pytest.fixture(scope="module")
def trip(tmp_path_factory, model_folder):
    folder = tmp_path_factory.mktemp("stranger")
    calls, expected = {}, {}
    for name in speechgauge.list_metrics():
        columns, options = importlib.import_module(f"cases.{name}").case(model_folder)
        columns = {column: cells[:2] for column, cells in columns.items()}
        expected[name] = speechgauge.load(name, **options).compute(**columns)
        # Without the disk cache, the copies must run their models.
        calls[name] = (f"acme/{name}", {**options, "cache": False}, columns)
    speech = {"predictions": AUDIO[2:3], "references": TEXTS[2:3]}
    calls["new clip"] = ("acme/asr_bleu", calls["asr_bleu"][1], speech)
    mixed = {"predictions": TEXTS[:2], "references": TEXTS[:2], "audio": AUDIO[:2]}
    options = {"lang": "en", "asr_model": TINY}
    calls["combined"] = (["acme/cjk_bleu", "acme/cer_consistency"], options, mixed)
    calls["pinned"] = ("acme/cjk_chrf", {"revision": speechgauge.__version__}, PAIR)
    calls["later"] = ("acme/cjk_chrf", {}, PAIR)
    calls["no such release"] = ("acme/cjk_rouge", {"revision": "99.0.0"}, PAIR)
    calls = {"no such release": calls.pop("no such release"), **calls}

    with running_hub() as hub:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("HF_ENDPOINT", hub.url)
            patch.setenv("HF_TOKEN", TOKEN)
            patch.setattr(constants, "HF_HUB_OFFLINE", False)
            patch.setattr(constants, "HF_HUB_DISABLE_XET", True)
            assert main(["publish", "--org", "acme"]) == 0
        # A later release of one module, under another organisation so as to leave this one be.
        later = hub.repositories["spaces/later/cjk_chrf"] = pickle.loads(
            pickle.dumps(hub.repositories["spaces/acme/cjk_chrf"])
        )
        later.commits.append({**later.at("main"), "core_version.py": b'__version__ = "9.9.9"\n'})
        for label in ("pinned", "later"):
            calls[label] = ("later/cjk_chrf", *calls[label][1:])
        online = as_a_stranger(folder, hub.url, calls)
        asked = len(hub.requests)
        offline = as_a_stranger(
            folder,
            hub.url,
            {name: calls[name] for name in ("cjk_bleu", "error_rate", "cer_consistency")},
            absent=["torch", "transformers"],
            HF_EVALUATE_OFFLINE="1",
            HF_HUB_OFFLINE="1",
        )
        assert len(hub.requests) == asked
        lacking = as_a_stranger(
            folder,
            hub.url,
            {name: calls[name] for name in ("error_rate", "perplexity")},
            absent=["torch", "transformers", "jiwer", "MeCab"],
        )
    return SimpleNamespace(
        hub=hub, expected=expected, online=online, offline=offline, lacking=lacking
    )


@pytest.mark.parametrize("name", speechgauge.list_metrics())
def test_the_published_module_gives_the_same_scores(trip, name):
    assert trip.online.results[name] == approximately(trip.expected[name])


@pytest.mark.parametrize("name", speechgauge.list_metrics())
def test_scoring_imports_only_what_the_requirements_list(trip, name):
    lines = listed(
        trip.hub.repositories[f"spaces/acme/{name}"].at("main")["requirements.txt"].decode()
    )
    imported = trip.online.imports[name] - sys.stdlib_module_names
    assert "evaluate" in imported
    assert imported - BROUGHT - set(map(import_name, lines)) == set()


def test_offline_gives_the_same_again(trip):
    assert len(trip.offline.results) == 3
    for name, result in trip.offline.results.items():
        assert result == approximately(trip.expected[name])


def test_two_modules_share_one_model(trip):
    assert trip.online.new_models["cer_consistency"] == 1
    assert trip.online.results["new clip"]["asr_chrf"] > 50
    assert trip.online.new_models["asr_bleu"] == trip.online.new_models["new clip"] == 0


def test_stock_combine_takes_the_hub_names(trip):
    result = trip.online.results["combined"]
    assert result["bleu"] == pytest.approx(100)
    assert result["cer_consistency"] < 0.1


def test_a_revision_pins_its_release(trip):
    results = trip.online.results
    assert f"|speechgauge:{speechgauge.__version__}|" in results["pinned"]["cjk_chrf_signature"]
    assert "|speechgauge:9.9.9|" in results["later"]["cjk_chrf_signature"]
    assert results["no such release"].startswith("FileNotFoundError")


def test_a_missing_dependency_says_what_to_install(trip):
    at_load, at_use = trip.lacking.results["error_rate"], trip.lacking.results["perplexity"]
    assert at_load.startswith("MissingDependencyError: error_rate needs packages")
    assert at_load.endswith("`pip install 'jiwer>=4' mecab-python3`.")
    assert at_use.startswith("MissingDependencyError")
    assert re.search(r"`pip install [^`]*transformers", at_use)


@pytest.mark.packaging
@pytest.mark.parametrize("name", ["error_rate", "cjk_bleu"])
def test_a_new_environment_needs_only_the_requirements(name, tmp_path, hub, command):
    assert command("publish", "--org", "acme", name).code == 0
    files = hub.repositories[f"spaces/acme/{name}"].at("main")
    (tmp_path / "requirements.txt").write_bytes(files["requirements.txt"])
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    python = tmp_path / "venv/bin/python"
    install = ["install", "--quiet", "--no-compile", "-r", tmp_path / "requirements.txt"]
    subprocess.run([python, "-m", "pip", *install], check=True)
    texts = {
        "ja": "猫が2匹いる",
        "zh": "有2只猫",
        "ko": "고양이가 2마리 있다",
        "English": "2 cats sat",
    }
    calls = {
        lang: (f"acme/{name}", {"lang": lang}, {"predictions": [text], "references": [text[1:]]})
        for lang, text in texts.items()
    }
    results = as_a_stranger(tmp_path, hub.url, calls, python=python).results
    for lang, (_, options, columns) in calls.items():
        expected = speechgauge.load(name, **options).compute(**columns)
        # The signature names releases, which may be newer there.
        del expected[f"{name}_signature"], results[lang][f"{name}_signature"]
        assert results[lang] == approximately(expected)
