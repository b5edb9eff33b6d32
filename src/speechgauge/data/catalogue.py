"""The data sets by name. Nothing here imports ``datasets``."""

from speechgauge.core.errors import InputError, OptionError, did_you_mean, warn
from speechgauge.data import flores_audio, little_prince, ravdess
from speechgauge.data.recipe import UNKNOWN_LICENCE, Choice, Part, Recipe
from speechgauge.io.text_files import AnyPath, as_path

RECIPES = {
    recipe.name: recipe for recipe in (flores_audio.RECIPE, little_prince.RECIPE, ravdess.RECIPE)
}
# multimetriceval's names.
_OTHER_NAMES = {"zh_en_littleprince": "little_prince"}
_NEVER_PUBLISHED = {
    "materials2": "Load a copy in the paired JSON layout as little_prince, with data_dir.",
    "flores200_f5_audio": "Load flores_audio with your own synthesised speech as speech_dir.",
}


def find_recipe(name: str) -> Recipe:
    key = str(name).strip().lower().replace("-", "_")
    key = _OTHER_NAMES.get(key, key)
    if key in _NEVER_PUBLISHED:
        raise OptionError(f"The data set {name} was never published. {_NEVER_PUBLISHED[key]}")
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
) -> Part:
    split = None if split is None else str(split)
    if split is not None and split not in recipe.splits:
        raise OptionError(f"{recipe.name} has no split {split!r}, only {', '.join(recipe.splits)}.")
    if speech_dir is not None and recipe is not flores_audio.RECIPE:
        raise OptionError(f"{recipe.name} takes no speech_dir. Give its files as data_dir.")
    folders = (data_dir, speech_dir, cache_dir)
    paths = [None if folder is None else as_path(folder).absolute() for folder in folders]
    part = recipe.read(Choice(config, split, *paths))
    if not part.rows:
        raise InputError(f"{data_dir or recipe.name} has no items.")
    if data_dir is None and (part.licence == UNKNOWN_LICENCE or "-nc-" in part.licence):
        warn(f"The licence of {recipe.name}: {recipe.terms}.")
    return part
