"""The signal_distance module for ``evaluate.load``. README.md is its card."""

from speechgauge.metrics.reconstruction.signal_distance import SignalDistance
from speechgauge.modules.base import SpeechgaugeMetric


class SignalDistanceModule(SpeechgaugeMetric):
    scorer_class = SignalDistance
