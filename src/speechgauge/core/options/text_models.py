"""Options of the remaining text metrics."""

from speechgauge.core.options.spec import Option, boolean, integer, string

_MODEL = "a Hub id or a local path"

TEXT_MODEL_OPTIONS: dict[str, Option] = {
    "comet_model": Option("Unbabel/wmt22-comet-da", string, _MODEL),
    "bleurt_model": Option("lucadiliello/BLEURT-20", string, _MODEL),
    "bertscore_model": Option("google-bert/bert-base-multilingual-cased", string, _MODEL),
    "bertscore_layer": Option(None, integer(0), "the layer that BERTScore reads; else tuned"),
    "idf": Option(False, boolean, "weigh BERTScore's tokens by their rarity in the references"),
    "perplexity_model": Option("openai-community/gpt2", string, _MODEL),
    "perplexity_window": Option(None, integer(2), "tokens read at once; else the model's context"),
    "perplexity_stride": Option(None, integer(1), "tokens between windows; else half a window"),
    "add_start_token": Option(True, boolean, "score each text's first token too, for perplexity"),
    "use_stemmer": Option(False, boolean, "stem English words for ROUGE"),
    "cutoff": Option(None, integer(1), "the last rank that counts for MRR; else all do"),
}
