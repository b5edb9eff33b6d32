"""Options of the error rates."""

from speechgauge.core.options.spec import Option, choice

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
    "alignment": Option("levenshtein", choice("levenshtein"), "how edits are counted"),
}
