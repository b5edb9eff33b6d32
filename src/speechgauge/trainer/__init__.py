"""Scores during training with transformers' ``Trainer``."""

from speechgauge.trainer.audio import AudioEvaluationCallback
from speechgauge.trainer.direction import ScoreDirectionCallback
from speechgauge.trainer.text import make_compute_metrics

__all__ = ["AudioEvaluationCallback", "ScoreDirectionCallback", "make_compute_metrics"]
