"""``Dataset``, and the functions that find one."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from speechgauge.compat.multimetric_eval._bridge import require_path
from speechgauge.core.errors import InputError, OptionError
from speechgauge.core.files import temporary_sibling
from speechgauge.data import little_prince, ravdess
from speechgauge.data.fetching import place
from speechgauge.data.loading import read_part
from speechgauge.inputs.paths import exists
from speechgauge.inputs.text_files import read_text
from speechgauge.models.cache import is_whole

_SOURCES = {
    "zh-en-littleprince": little_prince.SOURCE,
    "materials2": None,
    "RAVDESS": ravdess.SOURCES["speech"],
    "flores200_f5_audio": None,
}
_INDEX = "dataset_paired.json"
_SPEECH = "source_speech_path"


class Dataset:
    """Entries with ``id``, ``source_speech_path``, ``source_text`` and ``reference_text``."""

    def __init__(self, data: list[dict[str, Any]], base_dir: str) -> None:
        self._data = data
        self._base_dir = Path(base_dir)

    def __len__(self) -> int:
        return len(self._data)

    def __getitem__(self, idx: int) -> dict[str, Any]:
        entry = dict(self._data[idx])
        if entry.get(_SPEECH):
            entry[_SPEECH] = little_prince.locate(entry[_SPEECH], self._base_dir)
        return entry

    @property
    def ids(self) -> list[Any]:
        return [entry.get("id", f"sample_{at}") for at, entry in enumerate(self._data)]

    @property
    def source_texts(self) -> list[str]:
        return [entry["source_text"] for entry in self._data]

    @property
    def reference_texts(self) -> list[str]:
        return [entry["reference_text"] for entry in self._data]

    @property
    def audio_paths(self) -> list[str]:
        return [self[at].get(_SPEECH, "") for at in range(len(self))]

    def verify_audio_files(self) -> dict[str, Any]:
        """How many of the audio files exist, and which do not."""
        lost = [path for path in self.audio_paths if not exists(path, Path())]
        found = len(self) - len(lost)
        return {"total": len(self), "found": found, "missing": len(lost), "missing_files": lost}


def list_datasets() -> list[str]:
    """The names that ``load_dataset`` takes."""
    return list(_SOURCES)


def get_dataset_info(name: str, cache_dir: str | None = None) -> dict[str, Any]:
    """Where a data set comes from, and whether it is here. Nothing is downloaded."""
    source = _SOURCES[_known(name)]
    folder = _own_copy(name, cache_dir)
    is_here = folder.is_dir()
    if source is not None and not is_here:
        folder = place(source, Path(cache_dir) if cache_dir else None)
        is_here = is_whole(folder)
    info: dict[str, Any] = {
        "name": name,
        "url": source.url if source else None,
        "cache_dir": str(folder),
        "is_downloaded": is_here,
    }
    if is_here:
        dataset = load_dataset(name, cache_dir)
        info["num_samples"] = len(dataset)
        info["audio_complete"] = not dataset.verify_audio_files()["missing"]
    return info


def load_dataset(name: str, cache_dir: str | None = None, force_download: bool = False) -> Dataset:
    """The copy in ``cache_dir/name`` (by default ``./datasets/name``), else the download."""
    source = _SOURCES[_known(name)]
    folder = _own_copy(name, cache_dir)
    if folder.is_dir() and not (force_download and source):
        if (folder / _INDEX).is_file():
            return create_dataset_from_json(folder / _INDEX)
        return _read(name, folder, cache_dir)
    if source is None:
        raise InputError(
            f"The data set {name} was never published. Put a copy with its {_INDEX} in {folder}, "
            "or use speechgauge.load_dataset('flores_audio', ...)."
        )
    with _set_aside(place(source, Path(cache_dir) if cache_dir else None), force_download):
        return _read(name, None, cache_dir)


def create_dataset_from_json(json_path: Any) -> Dataset:
    """A JSON list of entries, with their audio in the folder ``audio`` beside it."""
    require_path(json_path)
    try:
        entries = json.loads(read_text(json_path))
    except json.JSONDecodeError as error:
        raise InputError(f"{json_path} is not valid JSON: {error}") from None
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InputError(f"{json_path} must hold a list of objects.")
    return Dataset(entries, str(Path(json_path).absolute().parent))


def _known(name: str) -> str:
    if name not in _SOURCES:
        raise OptionError(f"Unknown data set {name!r}. There are {', '.join(_SOURCES)}.")
    return name


def _own_copy(name: str, cache_dir: str | None) -> Path:
    return Path(cache_dir or "datasets", name)


def _read(name: str, folder: Path | None, cache_dir: str | None) -> Dataset:
    if name != "RAVDESS":
        entries = little_prince.read_paired(folder, cache_dir)
    else:
        config = None if folder else "speech"
        entries = [
            {
                **row,
                _SPEECH: row["audio"],
                "source_text": row["text"],
                "reference_text": row["text"],
            }
            for row in read_part(ravdess.RECIPE, config, data_dir=folder, cache_dir=cache_dir).rows
        ]
    # The paths are absolute already, and the root contains them all.
    return Dataset(entries, Path().absolute().anchor)


@contextmanager
def _set_aside(download: Path, wanted: bool) -> Iterator[None]:
    """Hide an earlier download, and put it back if the new one fails."""
    if not (wanted and download.exists()):
        yield
        return
    hidden = download.rename(temporary_sibling(download))
    try:
        yield
    finally:
        if download.exists():
            shutil.rmtree(hidden)
        else:
            hidden.rename(download)
