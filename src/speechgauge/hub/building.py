"""The files of a Space: the script, the library files that it needs, the card and the demo."""

import ast
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from speechgauge.core.errors import InputError, SpeechgaugeError
from speechgauge.core.files import write_atomically
from speechgauge.core.version import __version__
from speechgauge.hub.card import published_card, uses_clips
from speechgauge.hub.library import PACKAGE, Source, flat_name, flatten, reachable
from speechgauge.hub.requirements import checked_at_load, listed, requirements_of
from speechgauge.metrics.registry import scorer_class

# Each file's content, by its path in the repository.
Files = Mapping[str, bytes]

# The paths that a build may write. Other files in a Space are its owner's.
BUILT_PATTERNS = ("*.py", "demo/*.py", "clips/*", "README.md", "requirements.txt")
_MARK = "Written by `speechgauge publish`"

_CHECK = """\
from speechgauge.hub.installed import require_packages

require_packages(
    "{name}",
    {packages},
)
"""
_LISTING = """
# evaluate fetches only the files that this script names, and reads this string for them.
'''
{imports}
'''
# evaluate's cache does not see a change that follows a hash sign, but sees this.
LIBRARY_SHA256 = "{digest}"
"""
_APP = '''\
"""The demo of {name}. {mark} {version}.

The variable SPEECHGAUGE_APP_OPTIONS holds options, such as the models, as a JSON object.
"""

import sys
import types
from pathlib import Path

# The library files import each other as parts of a package, which is made here.
HERE = Path(__file__).resolve().parent
sys.modules["library"] = types.ModuleType("library")
sys.modules["library"].__path__ = [str(HERE), str(HERE / "demo")]

from library.app_serving import serve_space
from library.{module} import {scorer}

if __name__ == "__main__":
    serve_space({scorer}, "{org}", HERE / "clips")
'''


def cards_folder() -> Path:
    """The modules' folders: inside the package in a wheel, and beside it in a clone."""
    for folder in (PACKAGE / "hub" / "cards", PACKAGE.parents[1] / "metrics"):
        if folder.is_dir():
            return folder
    raise SpeechgaugeError("This installation lacks the modules' cards. Publish from a clone.")


def build_space(name: str, org: str) -> Files:
    """The same library and arguments always give the same bytes."""
    scorer = scorer_class(name)
    folder = cards_folder() / name
    script, card, declared = (
        (folder / file).read_text(encoding="utf-8")
        for file in (f"{name}.py", "README.md", "requirements.txt")
    )
    needed = list(reachable(flatten(script, name)).values())
    packages = checked_at_load(requirements_of(listed(declared), needed), needed)
    main = flatten(_with_check(script, name, packages), name)
    library = reachable(main)
    app = flatten("from speechgauge.app.serving import serve_space", "app.py")
    demo = {flat: source for flat, source in reachable(app).items() if flat not in library}
    lines = requirements_of(listed(declared), [*library.values(), *demo.values()])
    texts = {
        f"{name}.py": main.text + _listing(library),
        **{f"{flat}.py": source.text for flat, source in library.items()},
        **{f"demo/{flat}.py": source.text for flat, source in demo.items()},
        "app.py": _APP.format(
            name=name,
            mark=_MARK,
            version=__version__,
            module=flat_name(scorer.__module__),
            scorer=scorer.__name__,
            org=org,
        ),
        "README.md": published_card(card, org, name),
        "requirements.txt": "".join(f"{line}\n" for line in lines),
    }
    files = {path: text.encode() for path, text in texts.items()}
    if uses_clips(card) or any(wanted.kind.name == "audio" for wanted in scorer.inputs):
        clips = (PACKAGE / "demo" / "clips").glob("[!.]*.*")
        files.update({f"clips/{clip.name}": clip.read_bytes() for clip in clips})
    return dict(sorted(files.items()))


def check_destination(folder: Path) -> None:
    """Only an earlier build is replaced: ``metrics/<name>`` is an easy folder to name."""
    app = folder / "app.py"
    if app.is_file() and _MARK.encode() in app.read_bytes():
        return
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists, and is not an earlier build. Name another folder.")


def write_space(files: Files, folder: Path) -> None:
    check_destination(folder)
    # First, as it marks the folder as a build even if this one is interrupted.
    write_atomically(folder / "app.py", files["app.py"], durable=False)
    for path, content in files.items():
        write_atomically(folder / path, content, durable=False)
    for pattern in BUILT_PATTERNS:
        for file in folder.glob(pattern):
            if file.relative_to(folder).as_posix() not in files:
                file.unlink()


def _with_check(script: str, name: str, packages: Mapping[str, str]) -> str:
    """The script, checking for its packages before its first import."""
    first = next(n for n in ast.parse(script).body if isinstance(n, ast.Import | ast.ImportFrom))
    lines = script.splitlines(keepends=True)
    spelled = json.dumps(packages, indent=4).replace("\n", "\n    ")
    lines.insert(first.lineno - 1, _CHECK.format(name=name, packages=spelled) + "\n")
    return "".join(lines)


def _listing(library: Mapping[str, Source]) -> str:
    digest = hashlib.sha256("".join(source.text for source in library.values()).encode())
    imports = "\n".join(f"from .{flat} import *" for flat in library)
    return "\n" + _LISTING.format(imports=imports, digest=digest.hexdigest())
