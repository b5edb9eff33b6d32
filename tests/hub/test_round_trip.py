"""Publish, then stock ``evaluate.load`` in a process that cannot import speechgauge."""

import copy
import importlib
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hub.releases import as_release
from hub.stand_in import TOKEN, running_hub
from huggingface_hub import constants

import speechgauge
from speechgauge.cli.main import main
from speechgauge.hub.library import import_name, listed, reachable
from speechgauge.metrics.recognition.transcribed import TranscriptScorer
from speechgauge.metrics.registry import scorer_class
from support.samples import AUDIO, ROOT, TEXTS, TINY

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning"),
]

PAIR = {"predictions": ["今天天气真好"], "references": ["今天天气很好"]}
# What evaluate and the packages that the modules list bring with them.
BROUGHT = {"huggingface_hub", "numpy", "safetensors", "tokenizers", "yaml"}
# The case of speaker_sim runs Resemblyzer, which is not its default and asks for itself.
BROUGHT |= {"resemblyzer", "webrtcvad"}
# What a module needs and its Space may not install, for the package's licence.
WITHHELD = {"pesq": {"pesq"}}
# Whisper runs on CTranslate2. The other models are slow to start, and score under `packaging`.
# A recogniser alone can do without.
WITH_TORCH = [
    name
    for name in speechgauge.list_metrics()
    if scorer_class(name).uses_model and not issubclass(scorer_class(name), TranscriptScorer)
]
WITHOUT_TORCH = [name for name in speechgauge.list_metrics() if name not in WITH_TORCH]
OFFLINE = ("cjk_bleu", "simul_latency", "asr_bleu")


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
    return SimpleNamespace(**pickle.loads((folder / "results").read_bytes()))


def approximately(result):
    return {
        key: pytest.approx(value, rel=1e-4, abs=1e-5, nan_ok=True)
        if isinstance(value, float)
        else value
        for key, value in result.items()
    }


@pytest.fixture(scope="module")
def published():
    with running_hub() as hub:
        hub.paid, hub.spaces_a_day = False, 100
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("HF_ENDPOINT", hub.url)
            patch.setenv("HF_TOKEN", TOKEN)
            patch.setattr(constants, "HF_HUB_OFFLINE", False)
            patch.setattr(constants, "HF_HUB_DISABLE_XET", True)
            assert main(["publish", "--org", "acme"]) == 0
        yield hub


def call_of(name, model_folder):
    columns, options = importlib.import_module(f"cases.{name}").case(model_folder)
    columns = {column: cells[:2] for column, cells in columns.items()}
    # Without the disk cache, the copies must run their models.
    return f"acme/{name}", {**options, "cache": False}, columns


def librarys_results(calls):
    return {
        name: speechgauge.load(name, **{**options, "cache": True}).compute(**columns)
        for name, (_, options, columns) in calls.items()
    }


@pytest.fixture(scope="module")
def trip(published, tmp_path_factory, model_folder):
    """Without torch. The modules that need it are only loaded."""
    folder = tmp_path_factory.mktemp("stranger")
    scored = {name: call_of(name, model_folder) for name in WITHOUT_TORCH}
    expected = librarys_results(scored)
    # A later release of one module, under another organisation so as to leave this one be.
    later = copy.deepcopy(published.repositories["spaces/acme/cjk_chrf"])
    later.commits.append(as_release(later.at("main"), "9.9.9"))
    published.repositories["spaces/later/cjk_chrf"] = later
    speech = {"predictions": AUDIO[2:3], "references": TEXTS[2:3]}
    mixed = {"predictions": TEXTS[:2], "references": TEXTS[:2], "audio": AUDIO[:2]}
    heard = {"lang": "en", "asr_model": TINY}
    calls = {
        # First, or else evaluate would fall back on the copy that it has cached.
        "no such release": ("acme/cjk_rouge", {"revision": "99.0.0"}, PAIR),
        **scored,
        **{name: (f"acme/{name}", {}, None) for name in WITH_TORCH},
        "no back end": call_of("perplexity", model_folder),
        "new clip": ("acme/asr_bleu", scored["asr_bleu"][1], speech),
        "combined": (["acme/cjk_bleu", "acme/cer_consistency"], heard, mixed),
        "pinned": ("later/cjk_chrf", {"revision": speechgauge.__version__}, PAIR),
        "later": ("later/cjk_chrf", {}, PAIR),
        "bad option": ("acme/mrr", {"cutoff": "few"}, None),
        "another's option": ("acme/mrr", {"word_times": "asr"}, None),
    }
    online = as_a_stranger(folder, published.url, calls, absent=["torch", "transformers"])
    asked = len(published.requests)
    # As a sweep of old files, or a full disk, may leave them.
    for file in folder.glob("modules/speechgauge_*/core/scorer.py"):
        file.write_text("")
        file.with_name("errors.py").unlink()
    offline = as_a_stranger(
        folder,
        published.url,
        {name: scored[name] for name in (*OFFLINE, "error_rate", "pesq")},
        absent=["torch", "transformers", "jiwer", "MeCab", "pesq"],
        HF_EVALUATE_OFFLINE="1",
        HF_HUB_OFFLINE="1",
    )
    assert len(published.requests) == asked
    return SimpleNamespace(expected=expected, online=online, offline=offline, folder=folder)


@pytest.fixture(scope="module")
def trip_with_torch(published, tmp_path_factory, model_folder):
    calls = {name: call_of(name, model_folder) for name in WITH_TORCH}
    expected = librarys_results(calls)
    online = as_a_stranger(tmp_path_factory.mktemp("stranger"), published.url, calls)
    return SimpleNamespace(expected=expected, online=online)


@pytest.mark.parametrize(
    "name",
    [*WITHOUT_TORCH, *(pytest.param(name, marks=pytest.mark.packaging) for name in WITH_TORCH)],
)
def test_the_same_scores_come_from_the_listed_requirements(request, published, name):
    trip = request.getfixturevalue("trip_with_torch" if name in WITH_TORCH else "trip")
    assert trip.online.results[name] == approximately(trip.expected[name])
    requirements = published.repositories[f"spaces/acme/{name}"].at("main")["requirements.txt"]
    imported = trip.online.imports[name] - sys.stdlib_module_names
    assert {"evaluate", "numpy"} <= set().union(*trip.online.imports.values())
    unlisted = imported - BROUGHT - set(map(import_name, listed(requirements.decode())))
    assert unlisted == WITHHELD.get(name, set())


def test_a_module_loads_without_its_back_end(trip):
    assert [trip.online.results[name] for name in WITH_TORCH] == WITH_TORCH


def test_a_first_load_fetches_two_files(trip, published):
    asked = [(method, path) for method, path in published.requests if "/resolve/" in path]
    own = [(method, Path(path).name) for method, path in asked if "/cer_consistency/" in path]
    script, library = "cer_consistency.py", "speechgauge_library.py"
    # The first asks for a tag of evaluate's own version. The module is loaded twice.
    first = [
        ("HEAD", script),
        ("HEAD", script),
        ("GET", script),
        ("HEAD", library),
        ("GET", library),
    ]
    assert own == [*first, *(request for request in first if request[0] == "HEAD")]


def test_a_traceback_has_the_sources_own_paths_and_lines(trip):
    frames = re.findall(
        r'File "(.*speechgauge_\w+/(.*))", line (\d+), in \w+\n +(.*)',
        trip.online.tracebacks["bad option"],
    )
    assert "core/options.py" in [path for _, path, _, _ in frames]
    for on_disk, path, line, code in frames:
        for file in (Path(on_disk), ROOT / "src/speechgauge" / path):
            assert file.read_text(encoding="utf-8").split("\n")[int(line) - 1].strip() == code


def test_a_release_is_unpacked_once(trip):
    assert len([*trip.folder.glob("modules/speechgauge_*")]) == 2


def test_the_options_of_other_modules_need_no_more_packages(trip, published):
    assert trip.online.results["another's option"] == "mrr"
    files = published.repositories["spaces/acme/mrr"].at("main")
    listed_names = set(map(import_name, listed(files["requirements.txt"].decode())))
    scoring = reachable(scorer_class(name).__module__ for name in speechgauge.list_metrics())
    assert {package for source in scoring.values() for package in source.at_once} <= listed_names


def test_offline_gives_the_same_again(trip):
    for name in OFFLINE:
        assert trip.offline.results[name] == approximately(trip.expected[name])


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
    at_load, at_use = trip.offline.results["error_rate"], trip.online.results["no back end"]
    assert at_load.startswith("MissingDependencyError: error_rate needs packages")
    assert at_load.endswith("`pip install 'jiwer>=4' 'mecab-python3>=1.0.9'`.")
    assert at_use.startswith("MissingDependencyError")
    assert re.search(r"`pip install [^`]*transformers", at_use)


def test_a_withheld_package_is_asked_for_by_name(trip):
    assert trip.offline.results["pesq"].startswith("MissingDependencyError")
    assert re.search(r"`pip install '?pesq", trip.offline.results["pesq"])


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
