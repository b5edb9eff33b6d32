"""The mcd module for ``evaluate.load``. README.md is its card."""

from speechgauge.metrics.reconstruction.mcd import Mcd
from speechgauge.modules.base import SpeechgaugeMetric


class McdModule(SpeechgaugeMetric):
    scorer_class = Mcd
