"""Asking an app, and reading what it answers."""

import contextlib
import html
import io
import re
import subprocess

from gradio_client import handle_file

from speechgauge.app.choices import AUTO, CHOICES
from speechgauge.metrics.registry import scorer_class


def ask(client, name, **values):
    """Presses Score. Returns the result, the pictures and the code."""
    scorer = scorer_class(name)
    boxes = []
    for wanted in scorer.inputs:
        value = values.get(wanted.name)
        if wanted.kind.name == "clips":
            boxes.append([*map(handle_file, value or ())])
            continue
        is_file = wanted.kind.name in ("audio", "trace")
        boxes.append(value and handle_file(value) if is_file else value or "")
    boxes += [values.get("lang", AUTO)] * bool(scorer.language_from)
    boxes += [values.get(n, CHOICES[n][0]) for n in CHOICES if n in scorer.own_options]
    if "segmentation" in scorer.own_options:
        boxes.append([*map(handle_file, values.get("segmentation") or ())])
    result, pictures, code = client.predict(*boxes, api_name=f"/{name}")
    return result, pictures, code["value"]


@contextlib.contextmanager
def served(words, folder, environment):
    """Starts an app in a process of its own, and gives its address."""
    with subprocess.Popen(
        words, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            said = ""
            while (line := server.stderr.readline()) and "Serving" not in line:
                said += line
            assert line, said
            yield re.search(r"http://127\.0\.0\.1:\d+", line)[0]
        finally:
            server.kill()


def run_code(code):
    namespace = {}
    with contextlib.redirect_stdout(io.StringIO()):
        exec(code, namespace)
    return namespace["result"]


def shown_scores(page):
    return dict(re.findall(r'data-key="(\w+)">([^<]*)<', page))


def shown_error(page):
    found = re.findall(r'(?s)class="sg-error"[^>]*>(.*?)</p>', page)
    return html.unescape("\n".join(found))
