"""The speaker_error_rate module for ``evaluate.load``. README.md is its card."""

from speechgauge.metrics.speakers.speaker_error_rate import SpeakerErrorRate
from speechgauge.modules.base import SpeechgaugeMetric


class SpeakerErrorRateModule(SpeechgaugeMetric):
    scorer_class = SpeakerErrorRate
