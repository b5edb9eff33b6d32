"""The files to upload from a folder that ``speechgauge datasets export`` wrote."""

import re
from pathlib import Path

import yaml

from speechgauge.core.errors import InputError

_NO_LICENCE = ("", "unknown", "none", "null")


def dataset_files(folder: Path, *, allow_unlicensed: bool = False) -> dict[str, Path]:
    """The card and the Parquet files. Whatever else lies in the folder stays here."""
    card = folder / "README.md"
    names = sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*.parquet"))
    tables = {name: folder / name for name in names if "/." not in f"/{name}"}
    if not card.is_file() or not tables:
        raise InputError(
            f"{folder} is not an exported data set, which is a folder with README.md and Parquet "
            "files. `speechgauge datasets export` writes one."
        )
    if not allow_unlicensed and not _has_licence(card):
        raise InputError(
            f"{card} states no licence, so the data may not be yours to share. State one as "
            "`license:` in its front matter or, if you have the right, add --allow-unlicensed."
        )
    return {"README.md": card, **tables}


def _has_licence(card: Path) -> bool:
    text = card.read_text(encoding="utf-8-sig", errors="replace")
    front_matter = re.match(r"(?s)\s*---\n(.*?)\n---", text)
    try:
        metadata = yaml.safe_load(front_matter[1]) if front_matter else None
    except yaml.YAMLError:
        raise InputError(f"The front matter of {card} is not valid YAML.") from None
    stated = metadata.get("license") if isinstance(metadata, dict) else None
    names = stated if isinstance(stated, list) and stated else [stated]
    return all(isinstance(name, str) and name.strip().lower() not in _NO_LICENCE for name in names)
