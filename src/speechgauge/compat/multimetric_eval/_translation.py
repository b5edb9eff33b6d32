"""``TranslationEvaluator``."""

from typing import Any

from speechgauge.compat.multimetric_eval._bridge import is_absent, read_corpus, renamed, score
from speechgauge.core.errors import warn
from speechgauge.models.loaded import unload_models
from speechgauge.text.languages import language_code

_KEYS = {"sacreBLEU": "bleu", "chrF++": "chrf", "BLEURT": "bleurt", "COMET": "comet"}
_TOKENIZERS = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}


class TranslationEvaluator:
    """BLEU, chrF++, COMET and BLEURT of translated text."""

    def __init__(
        self,
        use_bleu: bool = True,
        use_chrf: bool = True,
        use_comet: bool = True,
        use_bleurt: bool = False,
        comet_model: str = "Unbabel/wmt22-comet-da",
        bleurt_path: str | None = None,
        bleurt_model: str | None = None,
        device: str | None = None,
    ) -> None:
        self.use_bleu = use_bleu
        self.use_chrf = use_chrf
        self.use_comet = use_comet
        self.use_bleurt = use_bleurt
        self.device = device
        self._models = {"comet_model": comet_model, "bleurt_model": bleurt_path or bleurt_model}

    def __enter__(self) -> "TranslationEvaluator":
        return self

    def __exit__(self, *exception: object) -> None:
        self.cleanup()

    def cleanup(self) -> None:
        """Free the models' memory. They load again when they are needed."""
        unload_models()

    def evaluate_all(
        self, reference: Any, target_text: Any, source: Any = None, target_lang: str = "en"
    ) -> dict[str, float]:
        """Each input is a list of texts, or the path of a file of them."""
        lang = language_code(target_lang or "en")
        if not self.use_comet or is_absent(source):
            source = None
        if self.use_comet and source is None:
            warn("COMET is left out, as it needs source. use_comet=False silences this.")
        corpus = read_corpus(lang, predictions=target_text, references=reference, sources=source)
        metrics = {
            "cjk_bleu": self.use_bleu,
            "cjk_chrf": self.use_chrf,
            "bleurt": self.use_bleurt,
            "comet": source is not None,
        }
        options = {"lang": lang, "tokenize": _TOKENIZERS.get(lang, "13a"), **self._models}
        return renamed(score(metrics, corpus, device=self.device, **options), _KEYS)
