"""Input from NIST's files: TRN against TRN, and STM against CTM."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import BadItem, InputError, advice, some
from speechgauge.core.options import Options
from speechgauge.inputs.formats.nist import (
    NistFile,
    Utterance,
    pair_stm_ctm,
    pair_trn,
    resembles_trn,
)
from speechgauge.inputs.sources import Reading, Sources, is_path
from speechgauge.inputs.text_files import as_path, plain_name, read_lines
from speechgauge.text.sclite.markup import Markup

_FORMATS = ("trn", "stm", "ctm")
# Suffixes that TRN files often have, as in dev.ref and ref.trn.detok, and that plain text may too.
_PERHAPS_TRN = {".ref", ".hyp", ".trn"}
_AS_SCLITE = {"alignment": "sclite", "markup": "nist", "normalize": "none", "ignore_case": True}


def is_nist(sources: Sources) -> bool:
    if sources.nist_format:
        return sources.nist_format != "none"
    given = [*sources.of("references"), *sources.of("predictions")]
    paths = [Path(path) for path in given if is_path(path) and path]
    if any(map(_named_format, paths)):
        return True
    return (
        len(paths) == 2
        and all(_PERHAPS_TRN.intersection(path.suffixes) and path.is_file() for path in paths)
        and any(resembles_trn(_read(path, sources)) for path in paths)
    )


def read_nist(sources: Sources, options: Options, say: Callable[[str], None]) -> Reading:
    files = sorted(name for name, source in sources.given if is_path(source) and source)
    if (
        files != ["predictions", "references"]
        or len(sources.given) > 2
        or sources.manifest is not None
    ):
        raise InputError("NIST files take one --references, one --predictions and no other input.")
    if sources.resegment or sources.documents or sources.segmentation or sources.ground_truth:
        raise InputError("NIST files are paired by id or by time, as they stand.")
    paths = as_path(sources.of("references")[0]), as_path(sources.of("predictions")[0])
    timed = (sources.nist_format or _pairing(*paths)) == "stm"
    pairing = "STM against CTM" if timed else "TRN against TRN"
    plain = advice(" (--nist-format none reads plain text)")
    say(f"Reading {pairing}, with NIST's markup{plain}.")
    references, predictions = (_read(path, sources) for path in paths)
    if "normalize" not in options:
        _refuse_unseen_differences([references, predictions])
    ignore_case = {**_AS_SCLITE, **options}["ignore_case"]
    if timed:
        utterances = [s.utterance for s in pair_stm_ctm(references, predictions, ignore_case)]
    else:
        utterances = pair_trn(references, predictions, sources.nist_ids, ignore_case)
    _refuse_markup_as_text(utterances, sources.metrics, options)
    return Reading(_corpus(utterances, predictions.name), ["error_rate"], _AS_SCLITE)


def _refuse_unseen_differences(files: Sequence[NistFile]) -> None:
    differences = [file.unseen_differences() for file in files]
    for file, own in zip(files, differences, strict=True):
        for what, lines in own.items():
            # Letters that both files decompose still match.
            if lines and not ("NFC" in what and all(other[what] for other in differences)):
                raise InputError(
                    f"{file.name} has {what} at line {some(lines)}, which sclite would count as "
                    "errors. Give --set normalize=basic to fold them, or --set normalize=none "
                    "to count as sclite does."
                )


def _refuse_markup_as_text(
    utterances: list[Utterance], metrics: Sequence[str], options: Options
) -> None:
    others = [name for name in metrics if name != "error_rate"]
    if not others or options.get("markup") == "none":
        return
    markup = Markup(options.get("optional_words", False), options.get("fragments", False))
    if marked := [u.id for u in utterances if not markup.is_plain(f"{u.reference} {u.prediction}")]:
        raise InputError(
            f"Only error_rate reads NIST's markup, and {some(others)} would score it as text in "
            f"{some(marked)}. If it is text, add --set markup=none."
        )


def _corpus(utterances: list[Utterance], predictions_name: str) -> Corpus:
    absent = BadItem(f"has no line in {predictions_name}")
    columns: dict[str, list[Any]] = {
        "predictions": [absent if u.prediction is None else u.prediction for u in utterances],
        "references": [u.reference for u in utterances],
        "speaker": [u.speaker or "(unnamed)" for u in utterances],
    }
    return Corpus(columns, [u.id for u in utterances])


def _read(path: Path, sources: Sources) -> NistFile:
    return NistFile(str(path), read_lines(path, sources.encoding), sources.in_order)


def _named_format(path: Path) -> str | None:
    """The suffix, or the whole name, as Kaldi's recipes have a file called ``stm``."""
    name = plain_name(path).rpartition(".")[2]
    return name if name in _FORMATS else None


def _pairing(references: Path, predictions: Path) -> str:
    named = _named_format(references), _named_format(predictions)
    if named in (("stm", "ctm"), ("stm", None), (None, "ctm")):
        return "stm"
    if set(named) <= {"trn", None}:
        return "trn"
    given = " against ".join((name or "text").upper() for name in named)
    timed = ", nor is time-mediated alignment" if named == ("ctm", "ctm") else ""
    raise InputError(
        f"{given} is not supported{timed}. Give --references and --predictions as TRN and TRN, "
        "or as STM and CTM."
    )
