"""The data sets by name, and loading one. ``datasets`` is imported only by ``load_dataset``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from speechgauge.core.errors import InputError, OptionError, did_you_mean, warn
from speechgauge.data import flores_audio, little_prince, ravdess
from speechgauge.data.recipe import UNKNOWN_LICENCE, Choice, Part, Recipe
from speechgauge.inputs.text_files import AnyPath, as_path

if TYPE_CHECKING:
    import datasets


RECIPES = {
    recipe.name: recipe for recipe in (flores_audio.RECIPE, little_prince.RECIPE, ravdess.RECIPE)
}


def find_recipe(name: str) -> Recipe:
    key = str(name).lower()
    if key not in RECIPES:
        raise OptionError(
            f"Unknown data set {name!r}. {did_you_mean(key, RECIPES)} "
            f"There are {', '.join(RECIPES)}."
        )
    return RECIPES[key]


def read_part(
    recipe: Recipe,
    config: str | None = None,
    *,
    split: str | None = None,
    data_dir: AnyPath | None = None,
    speech_dir: AnyPath | None = None,
    cache_dir: AnyPath | None = None,
    first_line: int | None = None,
    in_order: bool = False,
) -> Part:
    split = None if split is None else str(split)
    if split is not None and split not in recipe.splits:
        raise OptionError(f"{recipe.name} has no split {split!r}, only {', '.join(recipe.splits)}.")
    if speech_dir is not None and recipe is not flores_audio.RECIPE:
        raise OptionError(f"{recipe.name} takes no speech_dir. Give its files as data_dir.")
    if first_line not in (None, 0, 1):
        raise OptionError(f"first_line must be 0 or 1, not {first_line!r}.")
    if speech_dir is None and (in_order or first_line is not None):
        raise OptionError("first_line and in_order pair the files of speech_dir, so give that too.")
    if in_order and first_line is not None:
        raise OptionError("Give first_line or in_order, not both.")
    choice = Choice(
        config,
        split,
        data_dir=_absolute(data_dir),
        speech_dir=_absolute(speech_dir),
        cache_dir=_absolute(cache_dir),
        first_line=first_line,
        in_order=in_order,
    )
    part = recipe.read(choice)
    if not part.rows:
        raise InputError(f"{data_dir or recipe.name} has no items.")
    if data_dir is None and (part.licence == UNKNOWN_LICENCE or "-nc-" in part.licence):
        warn(f"The licence of {recipe.name}: {recipe.terms}.")
    return part


def _absolute(folder: AnyPath | None) -> Path | None:
    return None if folder is None else as_path(folder).absolute()


def list_datasets() -> list[str]:
    """The names that ``load_dataset`` takes."""
    return list(RECIPES)


def dataset_info(name: str) -> dict[str, Any]:
    """What is known of a data set without fetching it."""
    recipe = find_recipe(name)
    return {
        "name": recipe.name,
        "description": recipe.summary,
        "license": recipe.licence,
        "terms": recipe.terms,
        "credit": recipe.credit,
        "urls": list(recipe.urls),
        "configs": recipe.configs,
        "splits": list(recipe.splits),
        "columns": {column: field.meaning for column, field in recipe.fields.items()},
    }


def load_dataset(
    name: str,
    config: str | None = None,
    *,
    split: str | None = None,
    data_dir: AnyPath | None = None,
    speech_dir: AnyPath | None = None,
    cache_dir: AnyPath | None = None,
    first_line: int | None = None,
    in_order: bool = False,
) -> "datasets.Dataset":
    """One split of a data set, whose columns have the names that the metrics take.

    Args:
        name: One of ``list_datasets()``.
        config: "speech", "song" or "all" for ravdess; a pair such as "en-zh" for flores_audio.
        split: "test" by default. flores_audio also has "dev" and "train".
        data_dir: The files, as a folder or an archive. Without it they are downloaded.
        speech_dir: For flores_audio, your own speech for FLORES-200's text.
        cache_dir: Where downloads are unpacked, instead of speechgauge's cache.
        first_line: 0 or 1, the number that the files of speech_dir give to the first line.
        in_order: Pair the files of speech_dir with the lines in natural order.
    """
    recipe = find_recipe(name)
    part = read_part(
        recipe,
        config,
        split=split,
        data_dir=data_dir,
        speech_dir=speech_dir,
        cache_dir=cache_dir,
        first_line=first_line,
        in_order=in_order,
    )

    import datasets

    from speechgauge.data.arrow import arrow_table, features_of

    info = datasets.DatasetInfo(
        description=part.description,
        citation=part.credit,
        license=part.licence,
        features=features_of(recipe),
        dataset_name=recipe.name,
    )
    # Held in memory, as it is only text and paths: datasets' cache would miss a changed data_dir.
    return datasets.Dataset(arrow_table(recipe, part.rows), info, datasets.NamedSplit(part.split))
