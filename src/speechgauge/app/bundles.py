"""A visitor's files, laid out in one folder as the command would be given them."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from speechgauge.app import limits
from speechgauge.app.logs import segmentation_files
from speechgauge.app.overview_boxes import box_of
from speechgauge.app.uploads import unpacked_size
from speechgauge.core.corpus import AUDIO_COLUMNS
from speechgauge.core.errors import InputError, counted, some, warn
from speechgauge.inputs.archives import extract
from speechgauge.inputs.formats.kaldi import is_kaldi_folder
from speechgauge.inputs.headers import meaning
from speechgauge.inputs.paths import is_audio_name, is_hidden, walk
from speechgauge.inputs.sources import Sources, flag_of
from speechgauge.inputs.text_files import plain_name, read_bytes, suffix_of
from speechgauge.inputs.upload import Upload

_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")
_TABLES = (".tsv", ".csv", ".xlsx", ".lst")
_USUAL_NAMES = ("manifest", "metadata", "meta", "instances")
_FOR_PEOPLE = ("readme", "license", "licence")
# Parquet and Arrow can unpack to any size.
_UNBOUNDED = (".parquet", ".pq", ".arrow", "dataset_dict.json", "dataset_info.json")
_ONE_FILE = ("segmentation", "documents", "keywords")
_NO_COLUMNS = ("manifest", "traces", *_ONE_FILE)


class Bundle:
    """``uploads`` has the files of each box. They are copied into the empty ``folder``."""

    def __init__(self, uploads: Mapping[str, Sequence[Path]], folder: Path) -> None:
        self.folder = folder
        self._room = limits.UNPACKED_BYTES
        self._sizes: dict[Path, int] = {}
        # The folder of each box that has its own, and the files that were picked one by one.
        self._places: dict[str, Path] = {}
        self._loose: dict[str, list[Path]] = {}
        self._files = {box: self._put(box, own) for box, own in uploads.items() if own}
        self.paths = {box: self._named_by(box) for box in self._files}
        if any(map(_is_log, self.paths.get("manifest", ()))):
            if "traces" in self.paths:
                raise InputError("The Manifest box and the Log box both hold a log. Remove one.")
            self.paths["traces"] = self.paths.pop("manifest")
        self.upload = Upload(
            folder,
            [file for files in self._files.values() for file in files],
            [*self._places.values()],
            limits.CELLS,
            limits.WORKBOOK_BYTES,
        )

    def sources(self, settings: Mapping[str, Any]) -> Sources:
        self._require_small(is_long=bool(settings.get("resegment")))
        one = {box: str(self.paths[box][0]) for box in _NO_COLUMNS if box in self.paths}
        one.pop("keywords", None)
        columns = (box for box in self.paths if box not in _NO_COLUMNS)
        given = [(box, str(path)) for box in columns for path in self.paths[box]]
        return Sources(given=given, **{**one, **settings})

    @property
    def title(self) -> str:
        """The name of the manifest or the log, or else of the outputs."""
        box = next(own for own in ("manifest", "traces", *self.paths) if own in self.paths)
        path = self.paths[box][0]
        return path.name if path not in (self.folder, *self._places.values()) else box_of(box)

    @property
    def words(self) -> list[str]:
        """The command's, to be run in a folder like this one."""
        words = []
        for box, paths in self.paths.items():
            for name in (path.relative_to(self.folder).as_posix() for path in paths):
                words += [] if box == "manifest" else [flag_of(box)]
                words.append(f"./{name}" if name.startswith(("-", "~")) else name)
        return words

    @property
    def comments(self) -> list[str]:
        return [
            f"# {place.name} is a folder with the files of {box_of(box)}."
            for box, place in self._places.items()
        ]

    def account_for_all(self) -> None:
        """Once it is read. An archive or a set of clips may hold more than one test set needs."""
        used = self.upload.used
        for box, files in self._loose.items():
            if left := [f for f in files if f not in used and _may_hold_items(f)]:
                raise InputError(
                    f"Of the files in {box_of(box)}, {some(left)} would not be read. Give each "
                    "file in the box for what it holds, or remove it."
                )
        if left := [file for file in self.upload.files if file not in used]:
            warn(f"Nothing reads {counted(len(left), 'uploaded file')}: {some(left)}.")

    def on_unread_in_archive(self) -> str:
        """For an error: what it asks for may be in the archive, and belong in another box."""
        files = (file for box in ("manifest", "traces") for file in self._files.get(box, ()))
        named = {*self.upload.used, *(path for paths in self.paths.values() for path in paths)}
        if left := [f for f in files if named.isdisjoint((f, f.parent)) and _may_hold_items(f)]:
            return f" Not read were {some(left)}: give each in the box for what it holds."
        return ""

    def _put(self, box: str, uploads: Sequence[Path]) -> list[Path]:
        archives = [upload for upload in uploads if upload.name.lower().endswith(_ARCHIVES)]
        if len(archives) > 1:
            raise InputError(
                f"There are several archives in {box_of(box)}. Give each in the box for what it "
                "holds, or make one archive of them."
            )
        place = self._place(box, uploads, has_archive=bool(archives))
        files = []
        for archive in archives:
            extract(archive, place, max_bytes=self._room)
            files = [place / name for name in walk(place, ("",))]
        self._loose[box] = []
        for upload in (upload for upload in uploads if upload not in archives):
            if (place / upload.name).exists():
                raise InputError(
                    f"Two files in {box_of(box)} are called {upload.name}. Remove one, or put "
                    "them in two folders of a zip."
                )
            self._loose[box].append(Path(shutil.copyfile(upload, place / upload.name)))
        files += self._loose[box]
        if not files:
            raise InputError(f"{archives[0].name} holds no files. Upload another archive.")
        for file in files:
            self._admit(file)
        return files

    def _place(self, box: str, uploads: Sequence[Path], *, has_archive: bool) -> Path:
        """A lone file lies beside the manifest, unless that could take it for one of its own."""
        lone = self.folder / uploads[0].name
        is_apart = is_audio_name(lone.name) or not lone.suffix or lone.exists()
        if box == "manifest" or not (uploads[1:] or has_archive or is_apart):
            return self.folder
        place = self.folder / box
        while place.exists():
            place = place.with_name(f"{place.name}_")
        place.mkdir()
        return self._places.setdefault(box, place)

    def _admit(self, file: Path) -> None:
        if plain_name(file).endswith(_UNBOUNDED):
            raise InputError(
                f"{file} is Parquet or a saved data set, which this page does not read. Upload "
                "its rows as JSON Lines or TSV, with the clips as files."
            )
        self._sizes[file] = unpacked_size(file, self._room)
        self._room -= self._sizes[file]
        if self._room < 0:
            raise InputError(
                f"Unpacked, the files are over this demo's limit of {limits.UNPACKED_BYTES >> 20} "
                "MB. Upload fewer, or score them on your own machine."
            )

    def _named_by(self, box: str) -> list[Path]:
        """What the box's flag would name."""
        files = self._files[box]
        if box in ("manifest", "traces"):
            return [self._listing(box)]
        place = self._places.get(box, self.folder)
        if len(files) == 1 and (files[0].parent == place or not is_audio_name(files[0].name)):
            return files
        is_loose = files == self._loose[box]
        are_alternatives = is_loose or all(meaning(file.stem) == "references" for file in files)
        if box == "references" and are_alternatives and not self._are_items(files):
            return files
        if box in _ONE_FILE or (is_loose and any(suffix_of(file) in _TABLES for file in files)):
            also = ", or only clips" if box in AUDIO_COLUMNS else ""
            raise InputError(
                f"There are {len(files):,} files in {box_of(box)}: {some(files)}. Keep one{also}, "
                "and give each other in the box for what it holds."
            )
        # An archive is often of one folder.
        while len(inside := [own for own in place.iterdir() if not is_hidden(own.name)]) == 1:
            if not inside[0].is_dir():
                break
            place = inside[0]
        return [place]

    def _are_items(self, references: Sequence[Path]) -> bool:
        """Several files are alternatives, unless they are clips or are named as the outputs are."""
        outputs = (self._files.get(box, []) for box in ("predictions", "audio"))
        names = {file.stem for files in outputs if len(files) > 1 for file in files}
        return any(is_audio_name(file.name) or file.stem in names for file in references)

    def _listing(self, box: str) -> Path:
        """The manifest or the log, among the clips that it names."""
        files = [*filter(_may_hold_items, self._files[box])]
        if not files:
            what = "log" if box == "traces" else "table"
            raise InputError(
                f"There is no {what} in {box_of(box)}. Add the one that lists the clips, or give "
                "them in the Audio box."
            )
        lists = {file.parent for file in files if file.suffix == ".scp"}
        found = [*filter(is_kaldi_folder, sorted(lists))]
        # Lhotse's supervisions bring their recordings.
        names = {
            own.name.replace("supervisions", "recordings")
            for own in files
            if "supervisions" in own.name
        }
        found = found or [file for file in files if file.name not in names]
        if not self._loose[box]:
            found = _usual(found) or found
        if len(found) > 1:
            raise InputError(
                f"There are several tables or texts in {box_of(box)}: {some(found)}. Keep one "
                "there, and give each other in the box for what it holds, such as Predictions, "
                "References or the Segmentation box."
            )
        return found[0]

    def _require_small(self, *, is_long: bool) -> None:
        """Whole documents are aligned as they are read, before their lengths can be checked."""
        subtitles = (suffix_of(f) in (".srt", ".vtt") for f in self._files.get("references", ()))
        is_long = (
            is_long or any(subtitles) or bool(self.paths.keys() & {"segmentation", "documents"})
        )
        boxes = [*_ONE_FILE, *(("manifest", "predictions", "references") if is_long else ())]
        for box in (box for box in boxes if box in self.paths):
            files = filter(_may_hold_items, self._files[box])
            if sum(self._sizes[file] for file in files) > limits.SEGMENTATION_BYTES:
                raise InputError(
                    f"The text in {box_of(box)} is over this demo's "
                    f"{limits.SEGMENTATION_BYTES >> 20} MB. Upload a shorter one."
                )
        for path in self.paths.get("segmentation", ()):
            segmentation_files([path])


def _is_log(path: Path) -> bool:
    """simulstream's is named as JSON Lines are."""
    is_json = suffix_of(path) == ".jsonl"
    return suffix_of(path) == ".log" or (is_json and b'"total_audio_processed"' in read_bytes(path))


def _may_hold_items(file: Path) -> bool:
    return not (is_audio_name(file.name) or file.stem.lower() in _FOR_PEOPLE)


def _usual(files: Iterable[Path]) -> list[Path]:
    return [file for file in files if plain_name(file).partition(".")[0] in _USUAL_NAMES]
