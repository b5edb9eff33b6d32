"""What an agent is made of, so that a simulation goes on only with the agent that began it."""

import hashlib
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from speechgauge.core.errors import some
from speechgauge.core.signature import short_digest
from speechgauge.streaming.agents import GenericAgent
from speechgauge.streaming.contents import Contents, file_of, is_users
from speechgauge.streaming.spelled import MOST_BYTES_HASHED, spelled_files

# A run changes values, such as a counter. By those that it began with: those that it left.
_LEFT: dict[str, Mapping[str, str]] = {}


class Fingerprint:
    """``files`` has a digest for each file that is known to shape the agent.

    An agent that was made in Python also has a digest for each of its ``values``, and ``opaque``
    names the types of those that cannot be compared, such as a model's.
    """

    def __init__(self, name: str, output: Path, agent: GenericAgent | None = None) -> None:
        self.name, self._output, self._agent = name, output.resolve(), agent
        self.files: dict[str, str] = {}
        self.values: Mapping[str, str] = {}
        self.opaque: list[str] = []
        self._named: list[str] = []
        self._modules: set[str] = set()

    @classmethod
    def of_script(
        cls, script: Path, words: Iterable[str], options: Mapping[str, Any], output: Path
    ) -> "Fingerprint":
        """``words`` choose the class and its ``options``. The agent need not be loaded."""
        made = cls(" ".join([str(script.resolve()), *words]).strip(), output)
        made.files[str(script.resolve())] = _digest(script)
        contents = Contents()
        contents.digest(options)
        made._add_named(contents.texts)
        made._add_named(spelled_files(script.resolve(), made._output))
        return made

    @classmethod
    def of_agent(cls, agent: GenericAgent, output: Path) -> "Fingerprint":
        made, contents = cls(type(agent).__name__, output, agent), Contents()
        made.values, made.opaque = contents.of_agent(agent), sorted(contents.opaque)
        made._add_named(contents.texts)
        made.add_modules()
        return made

    def add_modules(self) -> None:
        """The user's modules that are loaded by now. An agent may import one as it runs."""
        for name in sys.modules.keys() - self._modules:
            self._modules.add(name)
            # The program that calls simulate is no part of the agent, but for what ``values`` has.
            is_program = name in ("__main__", "__mp_main__")
            if not is_program and is_users(name) and (file := file_of(name)):
                for path, digest in digests_today([os.path.realpath(file)]).items():
                    self.files.setdefault(path, digest)

    def drop_own_outputs(self) -> None:
        """After the first utterance: a named file that has changed is one that the agent writes."""
        for path in _changed({path: self.files[path] for path in self._named}):
            del self.files[path]
        self._named = []

    def remember_what_is_left(self, began_with: Mapping[str, str]) -> None:
        """So that this process can go on with the agent that has already run."""
        if self._agent is not None:
            _LEFT[short_digest(began_with)] = Contents().of_agent(self._agent)

    def change_since(self, record: Mapping[str, Any]) -> str | None:
        """How the agent differs from the one in a folder's record, in words that follow "made"."""
        if record.get("agent") != self.name:
            return f"with agent {record.get('agent')!r}, not {self.name!r}"
        if changed := _changed(record.get("files", {})):
            return f"by an agent that has since changed: see {some(changed)}"
        before = record.get("values", self.values)
        left = _LEFT.get(short_digest(before), before)
        if changed := [
            name
            for name in {**before, **self.values}
            if self.values.get(name) not in (before.get(name), left.get(name))
        ]:
            return f"by an agent that has since changed: see its {some(changed)}"
        return None

    def doubt_of(self, record: Mapping[str, Any]) -> str | None:
        """Why a change could have gone unseen, in words that follow "made"."""
        if "files" not in record:
            return "by an agent whose code was not recorded, and may have changed"
        if self.opaque:
            return f"by an agent that may have changed: its {some(self.opaque)} cannot be compared"
        return None

    def _add_named(self, texts: Iterable[str]) -> None:
        """The files that the agent's arguments name, and those directly in a folder so named."""
        paths = (file for text in texts for file in _files_named(text, self._output))
        for path, digest in digests_today(paths).items():
            if path not in self.files:
                self.files[path] = digest
                self._named.append(path)


def _files_named(text: str, output: Path) -> list[str]:
    """Any text may be tried: most are no path at all."""
    try:
        path = Path(text).expanduser().resolve(strict=True)
        if not text.strip("./") or output.is_relative_to(path):
            return []
        files = filter(Path.is_file, path.iterdir() if path.is_dir() else [path])
        return [str(file) for file in files if file != output / "instances.log"]
    except (OSError, ValueError, RuntimeError):
        return []


def digests_today(paths: Iterable[str]) -> dict[str, str]:
    """Of those that are still there. A library may import a temporary file."""
    found = {}
    for path in paths:
        with suppress(OSError):
            found[path] = _digest(Path(path))
    return found


def _changed(files: Mapping[str, str]) -> list[str]:
    return [path for path, digest in digests_today(files).items() if digest != files[path]]


def _digest(path: Path) -> str:
    status = path.stat()
    if status.st_size > MOST_BYTES_HASHED:
        return f"{status.st_size} bytes at {status.st_mtime_ns}"
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
