"""The items given to ``add`` and ``add_batch``, kept until ``compute``."""

import mmap
import os
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from typing import IO, Any

import numpy as np

from speechgauge.audio.cells import AUDIO, TextForAudio, lists_clips
from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Header, Samples
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import BadItem, BadItemsError, InputError, OptionError
from speechgauge.core.options import Options
from speechgauge.core.scorer import Kind, Scorer
from speechgauge.engine.columns import bind_columns, read_cell
from speechgauge.inputs.in_memory import snapshot
from speechgauge.text.languages import language_code

Columns = Mapping[str, Sequence[Any]]

_DECLARE = 'for the add and add_batch of evaluate.combine, load this module with columns=["audio"]'


class Pending:
    """Audio is copied to a temporary file, exactly: a loop may reuse its array or its file name,
    and memory must not grow with the corpus.
    """

    def __init__(self, scorer: type[Scorer]) -> None:
        self._scorer = scorer
        self.columns: dict[str, list[Any]] = {}
        # The metrics that it is combined with. Its own may read their details, and no column.
        self.beside: Sequence[str] = ()
        self._size = 0
        # By process: a forked child must not write in its parent's file.
        self._spools: dict[int, IO[bytes]] = {}

    def __len__(self) -> int:
        return self._size

    def __getstate__(self) -> dict[str, Any]:
        """A copy holds the samples themselves, as the temporary file cannot be copied."""
        columns = {name: [*map(_in_memory, cells)] for name, cells in self.columns.items()}
        return {**vars(self), "columns": columns, "_spools": {}}

    def stage(self, batch: Columns, options: Options) -> Corpus:
        """The batch, checked and copied, ready for ``extend``. Nothing is stored yet."""
        if not (size := len(Corpus(batch))):
            return Corpus({})
        bound = self.bind(batch)
        staged = {"lang": list(batch["lang"])} if "lang" in batch else {}
        problems = {}
        # Now, as an error in compute would lose all that is stored. A blank may be filled there.
        for position, lang in enumerate(staged.get("lang", ()), len(self)):
            try:
                if isinstance(lang, str) and lang.strip():
                    language_code(lang)
            except OptionError as error:
                raise InputError(f"item {position}: {error}") from None
        for wanted in self._scorer.inputs:
            if (name := bound.get(wanted.name)) is None:
                continue
            staged[name] = [self._keep(cell, wanted.kind, options) for cell in batch[name]]
            for position, cell in enumerate(staged[name], len(self)):
                if isinstance(cell, BadItem):
                    problems[str(position)] = f"{name} {cell}"
        if problems and options.get("on_error", "raise") == "raise":
            raise BadItemsError(self._scorer.name, problems)
        return Corpus.of_size(size, staged)

    def bind(self, batch: Columns) -> dict[str, str]:
        bound = bind_columns(self._scorer, batch, self.beside)
        if "lang" in batch:
            bound["lang"] = "lang"
        if self.columns and set(bound.values()) != set(self.columns):
            raise InputError(
                f"{self._scorer.name} was given {', '.join(self.columns)} before, "
                f"and {', '.join(bound.values())} now. Every batch needs the same columns."
            )
        return bound

    def extend(self, staged: Corpus) -> None:
        self._size += len(staged)
        for name, cells in staged.columns.items():
            self.columns.setdefault(name, []).extend(cells)

    def corpus(self, last_batch: Columns) -> Corpus:
        """What is stored, then ``last_batch``, which is scored at once and so needs no copy."""
        last = Corpus(last_batch)
        if not self._size:
            return last
        if not len(last):
            return Corpus.of_size(self._size, self.columns)
        self.bind(last_batch)
        columns = {name: [*cells, *last_batch[name]] for name, cells in self.columns.items()}
        return Corpus.of_size(self._size + len(last), columns)

    def clear(self) -> None:
        self.columns, self._size = {}, 0
        while self._spools:
            self._spools.popitem()[1].close()

    def _keep(self, cell: Any, kind: Kind, options: Options) -> Any:
        if kind.name == "clips":
            entries = cell if lists_clips(cell) else [cell]
            kept = [None if own is None else self._keep(own, AUDIO, options) for own in entries]
            problems = (own for own in kept if isinstance(own, BadItem))
            return read_cell(cell, kind, options) if cell is None else next(problems, kept)
        if kind.name == "audio" and options.get("sampling_rate") is None and _is_bare(cell):
            # Its rate may still come with compute.
            return snapshot(cell)
        value = read_cell(cell, kind, options)
        if isinstance(value, TextForAudio):
            return BadItem(f"{value}; {_DECLARE}")
        if not isinstance(value, Clip):
            return value if isinstance(value, BadItem | str) else snapshot(cell)
        # So that its facts and its copy come from one decoding.
        hold = value.hold()
        try:
            facts = value.facts()
        except BadItem as problem:
            return problem.with_traceback(None)
        if os.getpid() not in self._spools:
            self._spools[os.getpid()] = tempfile.TemporaryFile()  # noqa: SIM115
        spool = self._spools[os.getpid()]
        offset = spool.tell()
        # With every channel, as a fault in one can vanish in their mix.
        for block, _ in value.blocks():
            spool.write(block.astype(np.float32).tobytes())
        spool.flush()
        place = slice(offset, spool.tell())
        del hold
        decode = partial(_read_back, spool, place, facts.frames, facts.rate)
        header = partial(Header, facts.rate, facts.frames, facts.channels)
        return Clip(decode, value.name, header=header)


def _in_memory(cell: Any) -> Any:
    if isinstance(cell, list) and lists_clips(cell):
        return [*map(_in_memory, cell)]
    return Clip(partial(iter, list(cell.blocks())), cell.name) if isinstance(cell, Clip) else cell


def _is_bare(cell: Any) -> bool:
    if isinstance(cell, list):
        return len(cell) > 2 and isinstance(cell[0], float | int)
    return getattr(cell, "ndim", 0) > 0


def _read_back(spool: IO[bytes], place: slice, frames: int, rate: int) -> tuple[Samples, int]:
    """Mapped, as a parent and its forked children would move each other's place in the file."""
    with mmap.mmap(spool.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return np.frombuffer(content[place], dtype=np.float32).reshape(frames, -1), rate
