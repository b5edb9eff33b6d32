"""Options of BLEU and chrF."""

from speechgauge.core.options.spec import Option, boolean, choice, integer, list_of, number

_TOKENIZERS = (
    *("13a", "intl", "char", "none", "zh", "jieba", "ja-mecab", "ko-mecab"),
    *("spm", "flores101", "flores200", "spBLEU-1K"),
)

OVERLAP_OPTIONS = {
    "tokenize": Option(None, choice(*_TOKENIZERS), "the tokenizer; else it follows the language"),
    "lowercase": Option(False, boolean, "lower-case both sides for BLEU and chrF"),
    "max_order": Option(None, integer(1, 16), "BLEU's longest n-gram; 4, or as many as weights"),
    "weights": Option(None, list_of(number(0)), "BLEU's weight for each order; else equal"),
    "smooth_method": Option("exp", choice("exp", "floor", "add-k", "none"), "BLEU's smoothing"),
    "smooth_value": Option(None, number(0), "the constant of floor and add-k smoothing"),
    "effective_order": Option(False, boolean, "leave out BLEU orders that no output reaches"),
    "char_order": Option(6, integer(1, 16), "chrF's longest character n-gram"),
    "word_order": Option(2, integer(0, 16), "chrF's longest word n-gram; 2 is chrF++, 0 is chrF"),
    "beta": Option(2, integer(1), "how much more recall weighs than precision in chrF"),
}
