"""Running the examples in cards and docs."""

import contextlib
import io
import re


def python_blocks(path):
    """The page's Python blocks, less those after the comment ``<!-- not run -->``."""
    text = path.read_text(encoding="utf-8")
    return re.findall(r"(?s)(?<!<!-- not run -->\n)```python\n(.*?)```", text)


def run_page(path):
    """Runs the blocks in one namespace. ``print(...)  # text`` must print that text."""
    namespace = {"__name__": "example"}
    for block in python_blocks(path):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(block, str(path), "exec"), namespace)
        for promised in re.findall(r"(?m)^print\(.*\)  # (.*)$", block):
            assert promised in printed.getvalue().splitlines(), printed.getvalue()
