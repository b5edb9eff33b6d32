"""The base of the loading scripts, for ``datasets`` releases that still run them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import datasets

from speechgauge.core.version import __version__
from speechgauge.data.arrow import arrow_table, features_of
from speechgauge.data.loading import find_recipe, read_part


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
