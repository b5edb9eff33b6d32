"""The server itself: what it binds to, refuses and serves."""

import argparse
import json
import os
import socket
import sys
import urllib.error
import urllib.request

import pytest
from app.visiting import served, shown_scores
from gradio_client import Client, handle_file

from speechgauge.app import limits
from speechgauge.cli import app
from speechgauge.hub.building import build_space, write_space
from support.samples import AUDIO, ROOT


def post(address, path, content, kind="application/json"):
    request = urllib.request.Request(f"{address}gradio_api/{path}", content, {"Content-Type": kind})
    with urllib.request.urlopen(request) as response:
        return response.read()


def call(address, name, *data):
    """As a visitor's own program would, without the checks of Gradio's client."""
    event = json.loads(post(address, f"call/{name}", json.dumps({"data": data}).encode()))
    with urllib.request.urlopen(f"{address}gradio_api/call/{name}/{event['event_id']}") as stream:
        return stream.read().decode()


def test_it_listens_on_loopback_unless_told_otherwise():
    parser = argparse.ArgumentParser()
    app.add_arguments(parser)
    assert parser.parse_args([]).host == "127.0.0.1"


def test_a_path_or_an_address_is_no_upload(address):
    def file(place):
        return {"path": place, "meta": {"_type": "gradio.FileData"}}

    for cell in (file(AUDIO[0]), {"path": AUDIO[0]}, AUDIO[0]):
        assert "event: error" in call(address, "duration_ratio", cell, cell)
    own = file(f"{address}a.wav")
    assert "Upload the file itself" in call(address, "duration_ratio", own, own)


def test_files_of_the_server_are_not_served(address):
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(f"{address}gradio_api/file={ROOT / 'pyproject.toml'}")


def test_a_tokenizer_that_downloads_a_model_cannot_be_chosen(address):
    assert "event: complete" in call(address, "cjk_bleu", "a", "a", "en", "char", "no")
    assert "event: error" in call(address, "cjk_bleu", "a", "a", "en", "flores200", "no")


def test_a_large_upload_is_refused(address):
    head = b'--b\r\nContent-Disposition: form-data; name="files"; filename="a.wav"\r\n\r\n'
    body = head + bytes(limits.UPLOAD_BYTES + 1) + b"\r\n--b--\r\n"
    with pytest.raises(urllib.error.HTTPError, match="413"):
        post(address, "upload", body, "multipart/form-data; boundary=b")


def test_a_wrong_name_or_a_taken_port_is_explained(command):
    assert "Did you mean 'cjk_bleu'?" in command("app", "cjk_blue").err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        finished = command("app", "cjk_bleu", "--port", taken.getsockname()[1])
    assert finished.code == 2
    assert "Choose another port" in finished.err


@pytest.mark.slow
def test_a_built_space_serves_its_demo_without_speechgauge(tmp_path):
    write_space(build_space("duration_ratio", "acme"), tmp_path / "space")
    start = "import runpy, sys; sys.modules['speechgauge'] = None; runpy.run_path('app.py', None, '__main__')"  # noqa: E501
    environment = {**os.environ, "SPEECHGAUGE_APP_OPTIONS": '{"on_error": "skip"}'}
    with served([sys.executable, "-c", start], tmp_path / "space", environment) as address:
        visitor = Client(address, verbose=False)
        clips = [handle_file(AUDIO[0])] * 2
        result, _, code = visitor.predict(*clips, api_name="/duration_ratio")
        visitor.close()
    assert shown_scores(result)["duration_ratio"] == "1.0000"
    assert 'evaluate.load("acme/duration_ratio", on_error="skip")' in code["value"]
