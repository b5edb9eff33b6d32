"""A data set's rows as an Arrow table, made with no audio library, and the loading scripts' base.

Those scripts are for ``datasets`` releases that still run them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import datasets
import pyarrow

from speechgauge.core.errors import InputError
from speechgauge.core.version import __version__
from speechgauge.data.loading import find_recipe, read_part
from speechgauge.data.recipe import Recipe


def features_of(recipe: Recipe) -> Any:
    # datasets decodes with torchcodec, and without it could not show even a row's text.
    return datasets.Features(
        {
            name: datasets.Audio(decode=False) if kind == "audio" else datasets.Value(kind)
            for name, (kind, _) in recipe.fields.items()
        }
    )


def _by_path(path: str) -> dict[str, Any]:
    return {"bytes": None, "path": path}


def arrow_table(
    recipe: Recipe,
    rows: Sequence[dict[str, Any]],
    audio_cell: Callable[[str], dict[str, Any]] = _by_path,
) -> Any:
    columns = {
        name: [
            row[name] and audio_cell(row[name]) if kind == "audio" else row[name] for row in rows
        ]
        for name, (kind, _) in recipe.fields.items()
    }
    try:
        return pyarrow.Table.from_pydict(columns, schema=features_of(recipe).arrow_schema)
    except UnicodeError as error:
        raise InputError(f"A text or file name is not valid Unicode: {error}.") from None


@dataclass
class Config(datasets.BuilderConfig):
    """``datasets`` keeps the keyword ``split`` for itself, and would have every split built."""

    source_split: str | None = None
    speech_dir: str | None = None
    first_line: int | None = None
    in_order: bool = False


class Builder(datasets.ArrowBasedBuilder, ABC):
    """Arrow-based, because the builder that takes rows needs torchcodec to write audio."""

    BUILDER_CONFIG_CLASS = Config
    # It names the folder of a prepared copy, so no release serves the rows that another read.
    VERSION = datasets.Version(".".join(__version__.split(".")[:3]))

    @property
    @abstractmethod
    def data_set(self) -> str:
        """The name that ``speechgauge.load_dataset`` takes."""

    def _info(self) -> Any:
        recipe = find_recipe(self.data_set)
        return datasets.DatasetInfo(
            description=recipe.summary,
            citation=recipe.credit,
            license=recipe.licence,
            features=features_of(recipe),
        )

    def _split_generators(self, dl_manager: Any) -> list[Any]:
        part = read_part(
            find_recipe(self.data_set),
            None if self.config.name == "default" else self.config.name,
            split=self.config.source_split,
            data_dir=self.config.data_dir,
            speech_dir=self.config.speech_dir,
            first_line=self.config.first_line,
            in_order=self.config.in_order,
        )
        self.info.license, self.info.citation = part.licence, part.credit
        return [datasets.SplitGenerator(part.split, gen_kwargs={"part": part})]

    def _generate_tables(self, part: Any) -> Iterator[tuple[int, Any]]:
        yield 0, arrow_table(find_recipe(self.data_set), part.rows)
