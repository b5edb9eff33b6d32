"""From a visitor's manifest, archive or loose files to a corpus."""

import difflib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from speechgauge.app.limits import UNPACKED_BYTES
from speechgauge.app.uploads import log_lines
from speechgauge.core.corpus import AUDIO_COLUMNS, COLUMNS, Corpus
from speechgauge.core.errors import InputError, some, warn
from speechgauge.inputs.archives import extract
from speechgauge.inputs.columns.cells import flatten
from speechgauge.inputs.columns.manifest import read_manifest
from speechgauge.inputs.columns.systems import require_one_system
from speechgauge.inputs.formats.readers import read_table
from speechgauge.inputs.formats.table import InputFile
from speechgauge.inputs.headers import meaning
from speechgauge.inputs.paths import is_audio_name, walk

_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")
# Not Parquet, which can unpack to any size.
_MANIFESTS = (".tsv", ".csv", ".jsonl", ".json", ".lst", ".log")
_USUAL_NAMES = ("manifest", "metadata", "meta", "instances")


def gather(uploads: Sequence[Path], folder: Path) -> Path:
    """Puts the uploads, unpacked, into the empty ``folder``. Returns the manifest among them."""
    archives = [upload for upload in uploads if upload.name.lower().endswith(_ARCHIVES)]
    if len(archives) > 1:
        raise InputError("Upload one archive at a time.")
    if sum(upload.stat().st_size for upload in uploads) > UNPACKED_BYTES:
        raise InputError(f"Together, the files are over the limit of {UNPACKED_BYTES >> 20} MB.")
    for archive in archives:
        extract(archive, folder, max_bytes=UNPACKED_BYTES)
    for upload in uploads:
        if (folder / upload.name).exists():
            raise InputError(f"Two of the files are called {upload.name}.")
        if upload not in archives:
            shutil.copyfile(upload, folder / upload.name)
    return folder / _manifest_among(walk(folder, _MANIFESTS))


def read_bundle(manifest: Path, folder: Path) -> Corpus:
    if manifest.suffix.lower() == ".log":
        return Corpus({"traces": log_lines(manifest)}, counted_as="line")
    _refuse_ways_out(manifest, folder)
    corpus = read_manifest(manifest)
    require_one_system(corpus.columns, manifest.name)
    absent = [name for name in COLUMNS if name not in corpus.columns]
    for header in (name for name in corpus.columns if name not in COLUMNS):
        if near := difflib.get_close_matches(header, absent, n=1, cutoff=0.75):
            warn(f"No module reads the header {header!r}. If it means {near[0]}, rename it so.")
    return corpus


def _manifest_among(names: Sequence[str]) -> str:
    if not names:
        raise InputError(
            "The upload has no manifest. Add a table with one row an item, in a file that ends "
            f"with {', '.join(_MANIFESTS[:-1])} or {_MANIFESTS[-1]}."
        )
    usual = [name for name in names if Path(name).stem.lower() in _USUAL_NAMES] or names
    if len(usual) > 1:
        raise InputError(f"Several files could be the manifest: {some(usual)}. Keep only one.")
    return usual[0]


def _refuse_ways_out(manifest: Path, folder: Path) -> None:
    """Before the reader looks for any file, so that no answer depends on what the server holds."""
    table = read_table(InputFile(manifest))
    for header, cells in zip(table.headers, table.columns, strict=True):
        holds_names = meaning(header) in ("id", *AUDIO_COLUMNS)
        # A dialogue's cell lists its prompts.
        entries = ((number, own) for number, c in enumerate(cells, 1) for own in flatten([c]))
        for number, cell in entries:
            cell = cell.get("path") if isinstance(cell, dict) else cell
            if not (isinstance(cell, str) and (holds_names or is_audio_name(cell))):
                continue
            name = cell.strip().strip('"').replace("\\", "/")
            path = Path(os.path.normpath(manifest.parent / name))
            if name.startswith(("~", "/")) or not path.is_relative_to(folder):
                raise InputError(
                    f"Item {number} of {manifest.name} names {cell[:200]!r}, which is outside "
                    "the upload. Paths must be relative to the manifest."
                )
