"""A drop-in for prama: ``from speechgauge.compat.prama.evaluator import get_wer``."""

from speechgauge.compat.prama.evaluator import Evaluator, get_cer, get_wer
from speechgauge.compat.prama.models import WerResult
from speechgauge.compat.prama.sclite import ScliteClient

__all__ = ["Evaluator", "ScliteClient", "WerResult", "get_cer", "get_wer"]
