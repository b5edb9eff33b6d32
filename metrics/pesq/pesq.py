"""The pesq module for ``evaluate.load``. README.md is its card."""

from speechgauge.metrics.reconstruction.pesq import Pesq
from speechgauge.modules.base import SpeechgaugeMetric


class PesqModule(SpeechgaugeMetric):
    scorer_class = Pesq
