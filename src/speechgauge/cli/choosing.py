"""Which metrics to run when the user names none."""

from speechgauge.audio.cells import resembles_audio
from speechgauge.core.corpus import COLUMNS, Corpus
from speechgauge.core.errors import InputError


def choose_metrics(corpus: Corpus) -> tuple[list[str], list[str]]:
    """The metrics that put every column to use, and those that also fit but cost another model."""
    has = _roles(corpus)
    if {"delays", "source_length"} <= set(corpus.columns) and "traces" not in has:
        raise InputError("This is a log of traces, and not a manifest. Give it with --traces.")
    several = any(
        isinstance(cell, list | tuple) and len(cell) > 1
        for cell in corpus.columns.get("references", ())
    )
    texts, speech = {"predictions", "references"} <= has, "audio" in has
    voices = speech and "reference_audio" in has
    script = bool(has & {"text", "predictions"}) or ("references" in has and not several)
    chosen = {
        "cjk_bleu": texts,
        "cjk_chrf": texts,
        "error_rate": texts and not several and not has & {"sources", "audio", "traces"},
        "comet": texts and "sources" in has and not several,
        "cer_consistency": speech and script,
        "asr_bleu": speech and "references" in has,
        "utmos": has == {"audio"},
        "speaker_sim": voices,
        "duration_ratio": voices,
        "emotion2vec_sim": speech and "labels" in has,
        "simul_latency": "traces" in has,
    }
    possible = {
        **dict.fromkeys(["cjk_rouge", "bertscore"], texts),
        "bleurt": texts and not several,
        "utmos": speech,
        **dict.fromkeys(["emotion2vec_sim", "para_event_f1"], voices),
    }
    if not any(chosen.values()):
        raise InputError(
            f"No metric follows from the columns {', '.join(corpus.columns) or '(none)'}. Give "
            "predictions with references, or audio, or traces; or name a metric with --metrics."
        )
    return (
        [name for name, fits in chosen.items() if fits],
        [name for name, fits in possible.items() if fits and not chosen.get(name)],
    )


def _roles(corpus: Corpus) -> set[str]:
    """The columns' names, with audio under ``predictions`` or ``references`` named as audio."""
    has = set(corpus.columns) & set(COLUMNS)
    for generic, named in (("predictions", "audio"), ("references", "reference_audio")):
        cells = corpus.columns.get(generic, ())[:20]
        if named not in has and cells and 2 * sum(map(resembles_audio, cells)) > len(cells):
            has = has - {generic} | {named}
    return has
