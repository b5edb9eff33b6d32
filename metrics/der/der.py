"""The der module for ``evaluate.load``. README.md is its card."""

from speechgauge.metrics.speakers.der import Der
from speechgauge.modules.base import SpeechgaugeMetric


class DerModule(SpeechgaugeMetric):
    scorer_class = Der
