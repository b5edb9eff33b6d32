"""Speech translation on FLORES sentences: FLEURS's recordings, or the user's own speech."""

from speechgauge.core.errors import OptionError
from speechgauge.data import fleurs, flores200
from speechgauge.data.recipe import Choice, Field, Part, Recipe


def _read(choice: Choice) -> Part:
    languages = [name.strip() for name in (choice.config or "").split("-")]
    if len(languages) != 2 or not all(languages):
        raise OptionError(
            "flores_audio needs a language pair as its config (--config), "
            "such as en-zh or ja_jp-ko_kr."
        )
    source, target = languages
    split = "dev" if choice.split == "validation" else choice.split or "test"
    if choice.speech_dir is None:
        if split == "devtest":
            raise OptionError("devtest is FLORES-200's split, which needs speech_dir.")
        return fleurs.read_fleurs(source, target, split, choice)
    if split == "train":
        raise OptionError("FLORES-200 has the splits dev and devtest, not train.")
    split = "devtest" if split == "test" else split
    return flores200.read_flores(source, target, split, choice.speech_dir, choice)


RECIPE = Recipe(
    name="flores_audio",
    summary="Speech with translations, for any pair of 102 languages",
    licence=fleurs.LICENCE,
    terms="CC BY 4.0 for FLEURS; CC BY-SA 4.0 for FLORES-200's text, used with speech_dir",
    credit=f"{fleurs.CREDIT}; {flores200.CREDIT}",
    urls=("https://huggingface.co/datasets/google/fleurs", flores200.SOURCE.url),
    configs="a language pair, such as en-zh or ja_jp-ko_kr",
    splits=("test", "dev", "validation", "train", "devtest"),
    fields={
        "id": Field("string", "the audio file's name without its extension"),
        "sentence_id": Field("int32", "FLEURS's sentence id, or FLORES-200's line from 1"),
        "reference_audio": Field("audio", "the source speech"),
        "sources": Field("string", "the source text"),
        "references": Field("string", "its translation"),
    },
    read=_read,
)
