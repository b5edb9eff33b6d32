"""Input from NIST's files: TRN against TRN, and STM against CTM."""

import argparse
from pathlib import Path
from typing import Any

from speechgauge.cli.display import say
from speechgauge.cli.settings import comma_list
from speechgauge.cli.sources.request import Request
from speechgauge.core.corpus import COLUMNS, Corpus
from speechgauge.core.errors import BadItem, InputError, some
from speechgauge.core.options.spec import Options
from speechgauge.io.nist_timed import pair_stm_ctm
from speechgauge.io.nist_trn import ID_STYLES, NistFile, Utterance, pair_trn, resembles_trn
from speechgauge.io.text_files import read_lines
from speechgauge.text.nist_markup import Markup

_FORMATS = ("trn", "stm", "ctm")
# Suffixes that TRN files often have, as in dev.ref and ref.trn.detok, and that plain text may too.
_PERHAPS_TRN = {".ref", ".hyp", ".trn"}
_AS_SCLITE = {"alignment": "sclite", "markup": "nist", "normalize": "none", "ignore_case": True}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--nist-format",
        choices=("trn", "stm", "none"),
        type=str.lower,
        help="read --references and --predictions as TRN, as STM and CTM, or as neither; "
        "else their suffixes tell",
    )
    parser.add_argument(
        "--nist-ids",
        choices=ID_STYLES,
        default=ID_STYLES[0],
        type=str.lower,
        help="how a TRN id names its speaker, as sclite's -i (default: the part before - or _)",
    )


def applies(arguments: argparse.Namespace) -> bool:
    if arguments.nist_format:
        return arguments.nist_format != "none"
    paths = [Path(path) for path in (*(arguments.references or ()), arguments.predictions) if path]
    if any(map(_named_format, paths)):
        return True
    return (
        len(paths) == 2
        and all(_PERHAPS_TRN.intersection(path.suffixes) and path.is_file() for path in paths)
        and any(resembles_trn(_read(path, arguments.lang)) for path in paths)
    )


def read(arguments: argparse.Namespace, options: Options) -> Request:
    others = ("manifest", *(name for name in COLUMNS if name not in ("predictions", "references")))
    if (
        not arguments.predictions
        or len(arguments.references or ()) != 1
        or any(getattr(arguments, name, None) for name in others)
    ):
        raise InputError("NIST files take one --references, one --predictions and no other input.")
    paths = Path(arguments.references[0]), Path(arguments.predictions)
    timed = (arguments.nist_format or _pairing(*paths)) == "stm"
    pairing = "STM against CTM" if timed else "TRN against TRN"
    say(f"Reading {pairing}, with NIST's markup (--nist-format none reads plain text).")
    references, predictions = (_read(path, options.get("lang")) for path in paths)
    ignore_case = {**_AS_SCLITE, **options}["ignore_case"]
    if timed:
        utterances = [s.utterance for s in pair_stm_ctm(references, predictions, ignore_case)]
    else:
        utterances = pair_trn(references, predictions, arguments.nist_ids, ignore_case)
    _refuse_markup_as_text(utterances, comma_list(getattr(arguments, "metrics", None)), options)
    return Request(_corpus(utterances, predictions.name), ["error_rate"], _AS_SCLITE)


def _refuse_markup_as_text(
    utterances: list[Utterance], metrics: list[str], options: Options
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


def _read(path: Path, lang: str | None) -> NistFile:
    return NistFile(str(path), read_lines(path, lang))


def _named_format(path: Path) -> str | None:
    """The suffix, or the whole name, as Kaldi's recipes have a file called ``stm``."""
    name = path.name.lower().rpartition(".")[2]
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
