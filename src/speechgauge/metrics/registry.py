"""The metrics by name, and the options that they declare. Each is imported only when needed."""

from collections.abc import Collection, Iterable
from importlib import import_module
from typing import Any

from speechgauge.core.errors import OptionError, did_you_mean
from speechgauge.core.options import COMMON_OPTIONS, Option, Options, check_options
from speechgauge.core.scorer import Scorer
from speechgauge.metrics.protocols import PROTOCOL_OPTION

# Each metric's family, file and class.
_SCORERS = {
    "cjk_bleu": "translation.overlap.Bleu",
    "cjk_chrf": "translation.overlap.Chrf",
    "cjk_rouge": "text.cjk_rouge.Rouge",
    "error_rate": "recognition.error_rate.ErrorRate",
    "speaker_error_rate": "speakers.speaker_error_rate.SpeakerErrorRate",
    "der": "speakers.der.Der",
    "comet": "translation.comet.Comet",
    "bleurt": "translation.bleurt.Bleurt",
    "bertscore": "text.bertscore.BertScore",
    "perplexity": "text.perplexity.Perplexity",
    "mrr": "text.mrr.MeanReciprocalRank",
    "cer_consistency": "recognition.cer_consistency.CerConsistency",
    "asr_bleu": "recognition.asr_bleu.AsrBleu",
    "utmos": "voice.utmos.Utmos",
    "dnsmos": "voice.dnsmos.Dnsmos",
    "aesthetics": "voice.aesthetics.Aesthetics",
    "audio_faults": "voice.audio_faults.AudioFaults",
    "speaker_sim": "voice.speaker_sim.SpeakerSimilarity",
    "dialogue": "speakers.dialogue.Dialogue",
    "emotion2vec_sim": "voice.emotion2vec_sim.EmotionSimilarity",
    "para_event_f1": "voice.para_event_f1.ParaEventF1",
    "duration_ratio": "voice.duration_ratio.DurationRatio",
    "pesq": "reconstruction.pesq.Pesq",
    "stoi": "reconstruction.stoi.Stoi",
    "signal_distance": "reconstruction.signal_distance.SignalDistance",
    "mcd": "reconstruction.mcd.Mcd",
    "simul_latency": "latency.simul_latency.SimulLatency",
}


def list_metrics() -> list[str]:
    """The names that ``load``, ``combine`` and ``score`` take."""
    return list(_SCORERS)


def scorer_class(name: str) -> type[Scorer]:
    if name not in _SCORERS:
        raise OptionError(f"Unknown metric {name!r}. {did_you_mean(str(name), _SCORERS)}")
    file, _, scorer = _SCORERS[name].rpartition(".")
    return getattr(import_module(f"speechgauge.metrics.{file}"), scorer)


def known_options(
    wanted: Collection[str] | None = None, scorers: Iterable[type[Scorer]] = ()
) -> dict[str, Option]:
    """Every option or, to save imports, enough to hold ``wanted``. A name means one thing.

    Of the ``scorers`` in use, the user's own bring their options.
    """
    own = users_options(scorers)
    known = {**COMMON_OPTIONS, **PROTOCOL_OPTION, **own}
    for name in _SCORERS:
        if wanted is None or not known.keys() >= set(wanted):
            known.update(scorer_class(name).own_options)
    return {**known, **own}


def users_options(scorers: Iterable[type[Scorer]]) -> dict[str, Option]:
    """None may have the name of another option of these scorers."""
    scorers = list(scorers)
    # A module from the Hub may be of a release that has no is_own.
    own = [scorer for scorer in scorers if getattr(scorer, "is_own", False)]
    options = {name: option for scorer in own for name, option in scorer.own_options.items()}
    for declared in (COMMON_OPTIONS, PROTOCOL_OPTION, *(s.own_options for s in scorers)):
        for name in options.keys() & declared.keys():
            if declared[name].parse != options[name].parse:
                raise OptionError(f"Two options are called {name}. Rename yours.")
    return options


def parse_options(given: Options, scorers: Iterable[type[Scorer]] = ()) -> dict[str, Any]:
    """Any metric takes the options of all, so that they can be combined."""
    return check_options(given, known_options(given, scorers))


def is_offered(option: str, value: Any, scorer: type[Scorer]) -> bool:
    """Whether this release can score with the value that a run stores for an option."""
    if str(value).startswith("function:"):
        return True
    try:
        parse_options({option: value}, [scorer])
    except OptionError:
        return False
    return True
