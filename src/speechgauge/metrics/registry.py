"""The metrics by name. Each is imported only when it is asked for."""

from importlib import import_module

from speechgauge.core.errors import OptionError, did_you_mean
from speechgauge.core.scorer import Scorer

# The class of each metric, in the file of this folder that has the metric's name.
_SCORERS = {
    "cjk_bleu": "Bleu",
    "cjk_chrf": "Chrf",
    "cjk_rouge": "Rouge",
    "error_rate": "ErrorRate",
    "comet": "Comet",
    "bleurt": "Bleurt",
    "bertscore": "BertScore",
    "perplexity": "Perplexity",
    "mrr": "MeanReciprocalRank",
    "cer_consistency": "CerConsistency",
    "asr_bleu": "AsrBleu",
    "utmos": "Utmos",
    "speaker_sim": "SpeakerSimilarity",
    "emotion2vec_sim": "EmotionSimilarity",
    "para_event_f1": "ParaEventF1",
    "duration_ratio": "DurationRatio",
    "simul_latency": "SimulLatency",
}


def list_metrics() -> list[str]:
    """The names that ``load`` and ``combine`` take."""
    return list(_SCORERS)


def scorer_class(name: str) -> type[Scorer]:
    if name not in _SCORERS:
        raise OptionError(f"Unknown metric {name!r}. {did_you_mean(str(name), _SCORERS)}")
    return getattr(import_module(f"speechgauge.metrics.{name}"), _SCORERS[name])
