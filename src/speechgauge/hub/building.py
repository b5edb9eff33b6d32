"""The files of a Space: the script and its library, the card, the manual and the demo."""

import ast
import json
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path

from speechgauge.app.serving import OVERVIEW
from speechgauge.core.errors import SpeechgaugeError
from speechgauge.core.files import write_atomically
from speechgauge.core.version import __version__
from speechgauge.hub.library import (
    PACKAGE,
    Source,
    bundle,
    checked_at_load,
    listed,
    reachable,
    read_source,
    requirements_of,
)
from speechgauge.hub.links import manual_files
from speechgauge.hub.ownership import (
    RECORD,
    Changes,
    changes,
    digests_by_path,
    digests_of,
    read_record,
    record_of,
)
from speechgauge.hub.pages import module_card, overview_card, uses_clips, with_sdk
from speechgauge.hub.static_pages import manual_pages, static_page
from speechgauge.metrics.registry import list_metrics, scorer_class

# Each file's content, by its path in the repository.
Files = Mapping[str, bytes]

LIBRARY = "speechgauge_library"
# Only their own module's Space needs a compiler for these.
_COMPILED = ("fastdtw", "pysptk", "pyworld")

_IMPORTS = f"""\
from .{LIBRARY} import unpacked

REQUIREMENTS = {{requirements}}

with unpacked("{{name}}", REQUIREMENTS):
{{imports}}"""
_APP = f'''\
"""The demo. Written by `speechgauge publish` {__version__}.

SPEECHGAUGE_APP_OPTIONS holds options, such as the models, as a JSON object.
SPEECHGAUGE_APP_ITEMS is how many items a model scores for one request.
"""

import os
import sys
from pathlib import Path

from {LIBRARY} import unpacked

if __name__ == "__main__":
    # A container sees all the cores of its host, and may use only these.
    if os.environ.get("CPU_CORES", "").isdigit():
        os.environ.setdefault("OMP_NUM_THREADS", os.environ["CPU_CORES"])
    with unpacked("The demo", {{{{}}}}):
        from speechgauge.app.serving import serve_space

    folder = Path(__file__).resolve().parent
    # The module's script would hide a package of its name, as pesq.py does.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != folder]
    serve_space("{{name}}", "{{org}}", folder / "clips")
'''


def repository(name: str, org: str) -> str:
    return f"{org}/{'speechgauge' if name == OVERVIEW else name}"


def cards_folder() -> Path:
    """The modules' folders: inside the package in a wheel, and beside it in a clone."""
    for folder in (PACKAGE / "hub" / "cards", PACKAGE.parents[1] / "metrics"):
        if folder.is_dir():
            return folder
    raise SpeechgaugeError("This installation lacks the modules' cards. Publish from a clone.")


def build_space(name: str, org: str, sdk: str = "gradio") -> Files:
    """A module's Space, or the overview's. The same library and arguments give the same bytes.

    Every Space gets the same library, so the modules of a release share one copy of it.
    """
    scorers = [*map(scorer_class, list_metrics() if name == OVERVIEW else [name])]
    scripts = {own: read_source(_read(own, f"{own}.py"), own) for own in list_metrics()}
    app = read_source(_APP.format(name=name, org=org), "app.py")
    # A module accepts the options of all, and the registry imports them to learn which those are.
    scoring = reachable(module for script in scripts.values() for module in script.library)
    demo = {module: s for module, s in reachable(app.library).items() if module not in scoring}
    package, library = bundle({**scoring, **demo})

    declared = [line for own in scorers for line in listed(_read(own.name, "requirements.txt"))]
    if name == OVERVIEW:
        declared = [line for line in declared if line not in _COMPILED]
    # evaluate brings pyarrow, but would let pip take one that fails beside the user's numpy.
    imported = {"pyarrow", *(package for own in scoring.values() for package in own.at_once)}
    to_load = requirements_of(declared, imported)
    to_serve = requirements_of(to_load, {p for s in demo.values() for p in s.imported})
    cards = {own.name: module_card(_read(own.name, "README.md"), own, org) for own in scorers}
    texts = {
        f"{LIBRARY}.py": library,
        "app.py": app.importing(package),
        "requirements.txt": "".join(f"{line}\n" for line in to_serve),
    }
    if name == OVERVIEW:
        texts["README.md"] = overview_card(
            scorers, org, repository(name, org), cards[scorers[0].name]
        )
        texts["index.html"] = static_page(texts["README.md"], org, cards)
    else:
        texts["README.md"] = cards[name]
        texts["index.html"] = static_page(cards[name], org, {})
        texts[f"{name}.py"] = _script(name, scripts[name], package, to_load)
    files = {path: text.encode() for path, text in texts.items()}
    manual = manual_files(cards.values(), cards_folder().parent, repository(name, org))
    files.update(manual, **manual_pages(manual, name))
    hears = any(wanted.kind.name == "audio" for own in scorers for wanted in own.inputs)
    if hears or any(map(uses_clips, cards.values())):
        clips = (PACKAGE / "demo" / "clips").glob("[!.]*.*")
        files.update({f"clips/{clip.name}": clip.read_bytes() for clip in clips})
    return for_sdk(dict(sorted(files.items())), sdk)


def for_sdk(files: Files, sdk: str) -> Files:
    """Each Space holds both the demo and the page. Its card says which the Hub shows."""
    return {**files, "README.md": with_sdk(files["README.md"].decode(), sdk).encode()}


def changes_in(folder: Path, files: Files, *, overwrite: bool = False) -> Changes:
    """Refuses to replace a file of the user's: ``metrics/<name>`` is an easy folder to name."""
    stored = folder / RECORD
    record = read_record(stored.read_bytes(), folder) if stored.is_file() else {}
    found = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*")}
    present = {path: digests_of(found[path])[0] for path in found.keys() & {*files, *record}}
    return changes(digests_by_path(files), present, record, folder, overwrite=overwrite)


def write_space(files: Files, folder: Path, *, overwrite: bool = False) -> None:
    written, deleted = changes_in(folder, files, overwrite=overwrite)
    for path in written:
        write_atomically(folder / path, files[path], durable=False)
    for path in deleted:
        (folder / path).unlink()
    # Last, so that after an interruption each file is the recorded one or the new one.
    write_atomically(folder / RECORD, record_of(digests_by_path(files)), durable=False)


def _read(name: str, file: str) -> str:
    return (cards_folder() / name / file).read_text(encoding="utf-8")


def _script(name: str, script: Source, package: str, requirements: Iterable[str]) -> str:
    """The module's own script, which checks for its packages and unpacks the library first."""
    lines = script.importing(package).splitlines(keepends=True)
    imports = [node for node in ast.parse(script.text).body if isinstance(node, ast.ImportFrom)]
    block = slice(imports[0].lineno - 1, imports[-1].end_lineno)
    checked = checked_at_load(requirements, reachable(script.library).values())
    lines[block] = [
        _IMPORTS.format(
            name=name,
            requirements=json.dumps(checked, indent=4),
            imports=textwrap.indent("".join(lines[block]), "    "),
        )
    ]
    return "".join(lines)
