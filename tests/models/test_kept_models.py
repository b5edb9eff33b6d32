"""Models that were fetched or converted: their revision stays, and damage to them is mended."""

import hashlib
import json
import shutil
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import huggingface_hub
import pytest
from huggingface_hub import constants
from huggingface_hub.errors import EntryNotFoundError

from speechgauge import ModelError
from speechgauge.models.asr.conversion import converted
from speechgauge.models.checkpoints import Checkpoint, find_checkpoint

NAME, FIRST, SECOND = "acme/ears", "1" * 40, "2" * 40
FILES = {
    "config.json": b'{"model_type": "whisper"}',
    "generation_config.json": b'{"suppress_tokens": [1]}',
    "model.safetensors": b"the weights",
    "tokenizer_config.json": b"{}",
    "vocab.json": b'{"a": 0}',
}


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        path = urlsplit(self.path).path
        self.server.asked.append(path)
        commit = next((c for c in (FIRST, SECOND) if c in path), self.server.main)
        name = path.rpartition("/")[2]
        if "/resolve/" in path:
            content = FILES[name]
        elif "/tree/" in path:
            files = [{"type": "file", "path": n, "size": len(FILES[n]), "oid": n} for n in FILES]
            content = json.dumps(files).encode()
        else:
            siblings = [{"rfilename": name} for name in FILES]
            content = json.dumps({"id": NAME, "sha": commit, "siblings": siblings}).encode()
        self.send_response({self.server.refused: 403, self.server.absent: 404}.get(name, 200))
        if name == self.server.absent:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("X-Repo-Commit", commit)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_GET = do_HEAD = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A Hub on loopback with one model, and empty caches."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.main, server.refused, server.absent, server.asked = FIRST, None, None, []
        server.cache = tmp_path / "hub" / "models--acme--ears"
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("HF_TOKEN", "hf_reader")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("SPEECHGAUGE_CACHE", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def find():
    return find_checkpoint(NAME, "asr_model")


def content(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("flags", [[], ["--all"]])
def test_clearing_the_cache_keeps_the_revision(hub, command, flags):
    first = find()
    hub.main, hub.asked = SECOND, []
    assert command("cache", "clear", *flags).code == 0
    assert (find(), hub.asked) == (first, [])
    assert find_checkpoint(f"{NAME}@{SECOND}", "asr_model").path.name == SECOND


def test_a_deleted_model_is_fetched_at_its_revision(hub):
    first = find()
    hub.main = SECOND
    shutil.rmtree(hub.cache)
    assert find() == first and content(first.path) == FILES


def test_a_cut_file_is_refused_offline_and_fetched_again_online(hub):
    folder = find().path
    (folder / "vocab.json").write_bytes(b"{")
    constants.HF_HUB_OFFLINE = True
    with pytest.raises(ModelError, match=r"incomplete .*vocab\.json"):
        find()
    constants.HF_HUB_OFFLINE = False
    assert content(find().path) == FILES


@pytest.mark.parametrize("lost", ["generation_config.json", "tokenizer_config.json"])
@pytest.mark.parametrize("known_to", ["us", "the client", "nobody"])
def test_half_a_download_is_refused_offline_and_finished_online(hub, tmp_path, known_to, lost):
    folder = find().path
    (folder / lost).unlink()
    if known_to != "us":
        shutil.rmtree(tmp_path / "cache")
    if known_to != "the client":
        shutil.rmtree(hub.cache / "trees", ignore_errors=True)
    constants.HF_HUB_OFFLINE = True
    with pytest.raises(ModelError, match=f"incomplete .*{lost}"):
        find()
    constants.HF_HUB_OFFLINE = False
    assert content(find().path) == FILES


def test_a_download_that_fails_midway_is_refused_offline(hub):
    hub.refused = "vocab.json"
    with pytest.raises(ModelError):
        find()
    constants.HF_HUB_OFFLINE = True
    with pytest.raises(ModelError, match="incomplete"):
        find()


def test_a_model_that_another_program_fetched_is_used_offline(hub):
    for name in FILES:
        huggingface_hub.hf_hub_download(NAME, name)
    constants.HF_HUB_OFFLINE = True
    assert content(find().path) == FILES


def test_the_revision_in_a_signature_is_found_offline(hub):
    first = find()
    constants.HF_HUB_OFFLINE = True
    assert find_checkpoint(first.identity, "asr_model") == first
    with pytest.raises(ModelError, match="no such folder"):
        find_checkpoint(f"{NAME}@{SECOND[:12]}", "asr_model")


def test_a_file_that_the_repository_lacks_is_not_missed_offline(hub):
    hub.absent = "generation_config.json"
    for name in FILES:
        with suppress(EntryNotFoundError):
            huggingface_hub.hf_hub_download(NAME, name)
    constants.HF_HUB_OFFLINE = True
    assert content(find().path).keys() == FILES.keys() - {hub.absent}


@pytest.mark.parametrize("name", ["model.bin", "tokenizer.json"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_bytes(b"wh")])
def test_a_damaged_conversion_is_made_again(tmp_path, monkeypatch, name, damage):
    made = []

    def convert(command, **_):
        made.append(target := Path(command[-1]))
        target.mkdir()
        for file in ("model.bin", "tokenizer.json"):
            (target / file).write_bytes(b"whole")
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setenv("SPEECHGAUGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(subprocess, "run", convert)
    checkpoint = Checkpoint(tmp_path, "local@0")
    damage(converted(checkpoint) / name)
    folder = converted(checkpoint)
    assert (folder / name).read_bytes() == b"whole"
    assert converted(checkpoint) == folder and len(made) == 2
    assert list(folder.parent.iterdir()) == [folder]
