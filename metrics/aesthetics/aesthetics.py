"""The aesthetics module for ``evaluate.load``. README.md is its card."""

from speechgauge.metrics.voice.aesthetics import Aesthetics
from speechgauge.modules.base import SpeechgaugeMetric


class AestheticsModule(SpeechgaugeMetric):
    scorer_class = Aesthetics
