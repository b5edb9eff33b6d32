"""``speechgauge.load_dataset`` and ``speechgauge.list_datasets``."""

from typing import TYPE_CHECKING, Any

from speechgauge.data.catalogue import RECIPES, find_recipe, read_part
from speechgauge.io.text_files import AnyPath

if TYPE_CHECKING:
    import datasets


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
) -> "datasets.Dataset":
    """One split of a data set, whose columns have the names that the metrics take.

    Args:
        name: One of ``list_datasets()``.
        config: "speech", "song" or "all" for ravdess; a pair such as "en-zh" for flores_audio.
        split: "test" by default. flores_audio also has "dev" and "train".
        data_dir: The files, as a folder or an archive. Without it they are downloaded.
        speech_dir: For flores_audio, your own speech for FLORES-200's text.
        cache_dir: Where downloads are unpacked, instead of speechgauge's cache.
    """
    recipe = find_recipe(name)
    part = read_part(
        recipe, config, split=split, data_dir=data_dir, speech_dir=speech_dir, cache_dir=cache_dir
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
