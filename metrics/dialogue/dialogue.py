"""The dialogue module for ``evaluate.load``. README.md is its card."""

from speechgauge.metrics.speakers.dialogue import Dialogue
from speechgauge.modules.base import SpeechgaugeMetric


class DialogueModule(SpeechgaugeMetric):
    scorer_class = Dialogue
