"""Options of the latency scores."""

from speechgauge.core.options.spec import Option

LATENCY_OPTIONS: dict[str, Option] = {}
