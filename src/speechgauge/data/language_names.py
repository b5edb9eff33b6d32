"""From a user's name for a language to a data set's own."""

from collections.abc import Sequence

from speechgauge.core.errors import OptionError, some
from speechgauge.text.languages import language_code


def pick_language(spelling: str, available: Sequence[str], data_set: str) -> str:
    """``cmn_hans_cn`` or ``zho_Hans`` for zh, and ``zho_Hant`` for zh_TW."""
    for name in available:
        if name.lower() == spelling.lower():
            return name
    code = language_code(spelling)
    same = [name for name in available if _code(name) == code]
    script = _script(spelling) or _script(code)
    fitting = [name for name in same if _script(name) == script]
    if not fitting and "_" not in spelling:
        fitting = same
    if len(fitting) != 1:
        raise OptionError(
            f"{data_set} has no one language for {spelling!r}. "
            f"It has {some(same or available, 12)}."
        )
    return fitting[0]


def _code(name: str) -> str | None:
    try:
        return language_code(name)
    except OptionError:
        return None


def _script(tag: str) -> str | None:
    import langcodes

    if not langcodes.tag_is_valid(tag):
        return None
    script = langcodes.Language.get(tag).prefer_macrolanguage().maximize().script
    return "Kore" if script == "Hang" else script  # FLORES-200 writes kor_Hang.
