"""The stoi module for ``evaluate.load``. README.md is its card."""

from speechgauge.metrics.reconstruction.stoi import Stoi
from speechgauge.modules.base import SpeechgaugeMetric


class StoiModule(SpeechgaugeMetric):
    scorer_class = Stoi
