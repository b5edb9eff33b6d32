"""Options of the error rates."""

from typing import Any

from speechgauge.core.options.spec import Option, boolean, choice, list_of


def _alignment(value: Any) -> str:
    try:
        return choice("levenshtein", "sclite")(value)
    except ValueError as error:
        left_out = "sclite's time-mediated alignment and lexicon segmentation are not supported"
        raise ValueError(f"{error} ({left_out})") from None


EDIT_OPTIONS = {
    "normalize": Option(
        "standard",
        choice("standard", "basic", "none", "seed-tts", "multimetriceval"),
        "what is folded before transcripts are compared",
    ),
    "average": Option(
        "corpus",
        choice("corpus", "utterance"),
        "all errors over all units, or the mean of each utterance's rate",
    ),
    "alignment": Option("levenshtein", _alignment, "how edits are counted: levenshtein or sclite"),
    "error_rates": Option(
        None,
        list_of(choice("cer", "wer", "mer", "cer_reading")),
        "which of cer, wer, mer and cer_reading to give; else they follow from the language",
    ),
    "ignore_case": Option(False, boolean, "read A to Z as a to z, as sclite does"),
    "drop_hyphens": Option(False, boolean, "leave hyphens out of cer and mer"),
    "markup": Option("none", choice("none", "nist"), "nist reads the markup of TRN and STM files"),
    "optional_words": Option(False, boolean, "in NIST markup, a missing (word) is a hit"),
    "fragments": Option(False, boolean, "in NIST markup, th- matches a word that begins so"),
}
