"""Options of the voice metrics."""

from speechgauge.core.options.spec import Option

VOICE_OPTIONS: dict[str, Option] = {}
