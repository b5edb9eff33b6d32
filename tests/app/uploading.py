"""Asking the overview, as a visitor's browser does."""

import csv
import json
import zipfile
from pathlib import Path

from gradio_client import handle_file

from speechgauge.app.choices import AUTO, CHOICES
from speechgauge.app.overview_boxes import FILES, SETTINGS


def ask(client, manifest=(), metrics=(), *, skip=False, lang=AUTO, **boxes):
    """Returns the result, the downloads by name, and the command."""
    choices = [values[0] for values in CHOICES.values()]
    boxes["manifest"] = manifest
    first, *files = ([*map(handle_file, boxes.pop(name, ()))] for name in FILES)
    ticked = ("in_order", "resegment", "ground_truth")
    settings = [boxes.pop(name, False if name in ticked else "") for name in SETTINGS]
    assert not boxes
    values = [first, list(metrics), skip, lang, *choices, *files, *settings]
    result, downloads, command = client.predict(*values, api_name="/overview")
    files = {Path(path).name: Path(path) for path in downloads["value"] or ()}
    return result, files, command["value"]


class Direct:
    """In the place of Gradio's client, which takes half a second for each answer."""

    def __init__(self, app):
        [self._event] = [event for event in app.fns.values() if event.api_name == "overview"]

    def predict(self, *values, api_name):
        return self._event.fn(*map(self._as_received, values))

    def _as_received(self, value):
        if isinstance(value, list):
            return [*map(self._as_received, value)]
        return value["path"] if isinstance(value, dict) else value


def written(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def archive(folder, members, name="upload.zip"):
    with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED) as zipped:
        for member, content in members.items():
            zipped.writestr(member, content)
    return folder / name


def manifest(folder, *rows):
    return written(folder, "items.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


def read_items(downloads):
    with downloads["items.csv"].open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_scores(downloads):
    return json.loads(downloads["scores.json"].read_text())["scores"]
