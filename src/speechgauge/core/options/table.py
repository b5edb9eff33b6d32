"""The table of all options, and checking what a user gave against it."""

from typing import Any

from speechgauge.core.corpus import COLUMNS
from speechgauge.core.errors import OptionError, did_you_mean, warn
from speechgauge.core.options.asr import ASR_OPTIONS
from speechgauge.core.options.common import COMMON_OPTIONS
from speechgauge.core.options.edits import EDIT_OPTIONS
from speechgauge.core.options.latency import LATENCY_OPTIONS
from speechgauge.core.options.overlap import OVERLAP_OPTIONS
from speechgauge.core.options.spec import Option, Options
from speechgauge.core.options.text_models import TEXT_MODEL_OPTIONS
from speechgauge.core.options.voice import VOICE_OPTIONS

OPTIONS: dict[str, Option] = {
    **COMMON_OPTIONS,
    **OVERLAP_OPTIONS,
    **EDIT_OPTIONS,
    **ASR_OPTIONS,
    **VOICE_OPTIONS,
    **LATENCY_OPTIONS,
    **TEXT_MODEL_OPTIONS,
}


def parse_options(given: Options, *, strict: bool = True) -> dict[str, Any]:
    """Check names and values. None means not given. Unless strict, an unknown name only warns."""
    parsed = {}
    for name, value in given.items():
        if name not in OPTIONS:
            known = [*OPTIONS] if strict else [*OPTIONS, *COLUMNS]
            message = f"Unknown option {name!r}. {did_you_mean(name, known)}"
            if strict:
                raise OptionError(message)
            warn(f"{message} It is ignored.")
        elif value is not None:
            try:
                parsed[name] = OPTIONS[name].parse(value)
            except ValueError as error:
                raise OptionError(f"The option {name} {error}, not {value!r}.") from None
    return parsed


def with_defaults(options: Options) -> dict[str, Any]:
    return {name: options.get(name, option.default) for name, option in OPTIONS.items()}
