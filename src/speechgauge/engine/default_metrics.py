"""Which metrics to run when the user names none."""

from collections.abc import Collection, Sequence

from speechgauge.audio.cells import CELLS_TO_JUDGE_BY, resembles_audio
from speechgauge.core.corpus import COLUMNS, STAND_INS, Corpus
from speechgauge.core.errors import InputError, MissingDependencyError, warn
from speechgauge.core.options import Options
from speechgauge.core.progress import Say
from speechgauge.core.scorer import SEVERAL_REFERENCES, Fit, Scorer
from speechgauge.engine.language import spoken_languages, with_language_codes
from speechgauge.engine.several_speakers import with_speakers_marked
from speechgauge.engine.true_pairs import uses_of_pairs
from speechgauge.metrics.protocols import PROTOCOLS, Protocol
from speechgauge.metrics.registry import list_metrics, scorer_class


def default_scorers(
    corpus: Corpus,
    of_the_format: Sequence[str],
    options: Options,
    say: Say,
    flagged: Collection[str] = (),
) -> list[type[Scorer]]:
    """A protocol's, else those that the input's format is for, else those of its columns.

    The ``flagged`` columns were given one by one, and so are meant to be used.
    """
    if not len(corpus):
        raise InputError("There are no items to score.")
    if name := options.get("protocol"):
        scorers = of_protocol(PROTOCOLS[name], corpus, options.get("lang"))
        say(f"The protocol {name} runs {', '.join(scorer.name for scorer in scorers)}.")
        return scorers
    scorers, suggested, lacking = list(map(scorer_class, of_the_format)), [], []
    if not scorers:
        every = list(map(scorer_class, list_metrics()))
        fitting = suited(every, corpus, "run", flagged)
        suggested = suited(every, corpus, "suggest", flagged)
        scorers = [*filter(is_installed, fitting)]
        lacking = [scorer for scorer in fitting if scorer not in scorers]
        if lacking and not scorers:
            lacking[0].require_extra()
        _require_a_metric(scorers, corpus)
    say(f"Picked from the columns: {', '.join(scorer.name for scorer in scorers)}.")
    if suggested:
        say(f"--metrics could also name: {', '.join(scorer.name for scorer in suggested)}.")
    if lacking:
        extras = ",".join(dict.fromkeys(scorer.extra for scorer in lacking))
        say(
            f"Extras would add {', '.join(scorer.name for scorer in lacking)}. "
            f"In a clone: pip install '.[{extras}]'"
        )
    return scorers


def is_installed(scorer: type[Scorer]) -> bool:
    try:
        scorer.require_extra()
    except MissingDependencyError:
        return False
    return True


def suited(
    scorers: Sequence[type[Scorer]], corpus: Corpus, fit: Fit, flagged: Collection[str] = ()
) -> list[type[Scorer]]:
    """Those that say of the corpus's columns that they should be run, or suggested."""
    has = with_speakers_marked(set(corpus.columns) & set(COLUMNS), corpus)
    for named in ("audio", "reference_audio"):
        generic = STAND_INS[named]
        cells = corpus.columns.get(generic, ())[:CELLS_TO_JUDGE_BY]
        if (
            generic in has
            and named not in has
            and cells
            and 2 * sum(map(resembles_audio, cells)) > len(cells)
        ):
            has = has - {generic} | {named}
    references = corpus.columns["references"] if "references" in has else ()
    if any(isinstance(cell, list | tuple) and len(cell) > 1 for cell in references):
        has.add(SEVERAL_REFERENCES)
    if {"audio", "true_audio"} <= has:
        outputs = corpus.columns.get("audio") or corpus.columns["predictions"]
        is_list = "text" in has and "true_audio" not in flagged
        has |= uses_of_pairs(outputs, corpus.columns["true_audio"], is_list=is_list)
    return [scorer for scorer in scorers if scorer.suits(has) == fit]


def of_protocol(protocol: Protocol, corpus: Corpus, lang: str | None) -> list[type[Scorer]]:
    """Those of its metrics that the corpus has columns for."""
    if not protocol.metrics:
        # A recogniser's outputs often stand beside the audio that it heard.
        return [scorer_class(protocol.text_metric)]

    def fitting(names: Sequence[str]) -> list[type[Scorer]]:
        scorers = list(map(scorer_class, names))
        found = [*suited(scorers, corpus, "run"), *suited(scorers, corpus, "suggest")]
        return [scorer for scorer in scorers if scorer in found]

    is_english = spoken_languages(with_language_codes(corpus, lang), lang) == {"en"}
    names = [name for name in protocol.metrics if is_english or name not in protocol.english_only]
    if not (scorers := fitting(names) or fitting([protocol.text_metric])):
        needed = " and ".join(own.name for own in scorer_class(names[0]).inputs if own.required)
        how = "" if "audio" in corpus.columns else " Give the speech with --audio."
        raise InputError(
            f"The protocol {protocol.name} scores speech, or ready predictions against references, "
            f"and the columns are {', '.join(corpus.columns)}. For speech, it needs {needed}.{how}"
        )
    for scorer in map(scorer_class, names if scorers[0].name in names else ()):
        if scorer not in scorers:
            needed = " and ".join(wanted.name for wanted in scorer.inputs if wanted.required)
            warn(f"The protocol's {scorer.name} is left out, as it needs the columns {needed}.")
    if protocol.speaker_model_lacking and {"audio", "reference_audio"} <= corpus.columns.keys():
        warn(
            f"The protocol's speaker similarity is left out: it is by "
            f"{protocol.speaker_model_lacking}, which speechgauge does not have, and another "
            "model's cosine is on another scale."
        )
    return scorers


def _require_a_metric(scorers: Sequence[type[Scorer]], corpus: Corpus) -> None:
    if {"delays", "source_length"} <= set(corpus.columns) and "traces" not in corpus.columns:
        raise InputError("This is a log of traces, and not a manifest. Give it with --traces.")
    if not scorers:
        raise InputError(
            f"No metric follows from the columns {', '.join(corpus.columns) or '(none)'}. Give "
            "predictions with references, or audio, or traces; or name a metric with --metrics."
        )
