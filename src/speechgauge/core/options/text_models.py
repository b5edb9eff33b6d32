"""Options of the remaining text metrics."""

from speechgauge.core.options.spec import Option

TEXT_MODEL_OPTIONS: dict[str, Option] = {}
