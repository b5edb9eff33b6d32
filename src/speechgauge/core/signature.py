"""Signatures: one line that says how a score was made. Runs store them, so their form is fixed.

``metric|speechgauge:RELEASE|lang:L|...``: all but the release is the method.
"""

import functools
import hashlib
import importlib.metadata
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from speechgauge.core.version import __version__


def format_signature(metric: str, parts: Mapping[str, Any]) -> str:
    """``name:value`` pairs joined by bars. A part that is None is left out."""
    pairs = [f"{name}:{_spell(value)}" for name, value in parts.items() if value is not None]
    return "|".join([metric, f"speechgauge:{__version__}", *pairs])


def across_languages_signature(signatures: Mapping[str, str]) -> str:
    """Of the mean over languages. It names the release that measured the rows."""
    metric, release, _ = next(iter(signatures.values())).split("|", 2)
    own = [f"{lang}:[{signed.split('|', 3)[-1]}]" for lang, signed in signatures.items()]
    return "|".join([metric, release, f"lang:{','.join(signatures)}", "languages:mean", *own])


def method_of(signature: str) -> str:
    """Scores can be compared, and rows joined, where this is the same."""
    return re.sub(r"\|speechgauge:[^|]*", "", signature, count=1)


def protocol_of(signature: str) -> str | None:
    """A run records a metric's protocol here alone. After a ~ comes how it is inexact."""
    found = re.search(r"\|protocol:([^|~]+)", signature)
    return found[1] if found else None


def method_difference(first: str, second: str) -> str:
    """The parts of two methods that differ."""
    parts = [re.sub(r"\w+:\[|\]", "", method_of(signed)).split("|") for signed in (first, second)]
    ours, theirs = (
        {part.partition(":")[0]: part for part in a if part not in b}
        for a, b in (parts, parts[::-1])
    )
    pairs = [
        f"{ours.get(name, f'no {name}')} against {theirs.get(name, f'no {name}')}"
        for name in {**ours, **theirs}
    ]
    return ", ".join(pairs) or f"{first} against {second}"


def is_signature(text: str) -> bool:
    return "|speechgauge:" in text


def main_parts(signatures: Iterable[str]) -> list[str]:
    """The choices that move scores most, without their versions."""
    signed = "|".join(signatures)
    values: dict[str, dict[str, None]] = {}
    for name, value in re.findall(
        r"[|\[](lang|protocol|\w*model|normalize|tok):([^|\]@+]+)", signed
    ):
        values.setdefault(name, {})[value] = None
    parts = {name: ",".join(own) for name, own in values.items()}
    if "protocol" in parts:
        # Only some of a protocol's metrics have its marks.
        marked = [name for name in values["protocol"] if f"{name}~" not in parts["protocol"]]
        parts["protocol"] = ",".join(marked) + (" (modified)" if "|modified:" in signed else "")
    return [f"{name}:{value}" for name, value in parts.items()]


def short_digest(content: Any) -> str:
    """Of what JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


@functools.cache
def versioned(package: str) -> str:
    """A library with its version, for one whose tables or rules shape a score."""
    return f"{package}-{importlib.metadata.version(package)}"


def _spell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Mapping):
        return ",".join(f"{key}={_spell(entry)}" for key, entry in sorted(value.items()))
    if isinstance(value, list | tuple):
        return ",".join(map(_spell, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)
