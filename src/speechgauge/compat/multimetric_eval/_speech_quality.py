"""``SpeechQualityEvaluator``."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from speechgauge.compat.multimetric_eval._bridge import is_absent, read_corpus, renamed, score
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import warn
from speechgauge.models.asr.backends import hub_id
from speechgauge.text.languages import language_code, written_with_spaces


class SpeechQualityEvaluator:
    """Naturalness of generated speech, and whether it says its text."""

    def __init__(
        self,
        use_wer: bool = True,
        use_utmos: bool = True,
        whisper_model: str = "medium",
        utmos_model_path: str | None = None,
        utmos_ckpt_path: str | None = None,
        device: str | None = None,
    ) -> None:
        self.use_wer = use_wer
        self.use_utmos = use_utmos
        self.whisper_model_name = whisper_model
        self.device = device
        self._utmos_model = utmos_ckpt_path or _utmos_weights(utmos_model_path)

    def evaluate_all(
        self, target_audio: Any, target_text: Any = None, target_lang: str = "en"
    ) -> dict[str, float]:
        """``target_text`` is what the speech should say. Without it only UTMOS is given."""
        lang = language_code(target_lang or "en")
        if not self.use_wer or is_absent(target_text):
            target_text = None
        if self.use_wer and target_text is None:
            warn("Consistency is left out, as it needs target_text. use_wer=False silences this.")
        corpus = read_corpus(lang, audio=target_audio, text=target_text)
        scores = score(
            {"utmos": self.use_utmos, "cer_consistency": target_text is not None},
            corpus,
            lang=lang,
            normalize="multimetriceval",
            per_item=True,
            device=self.device,
            utmos_model=self._utmos_model,
            **_whisper_options(os.fspath(self.whisper_model_name)),
        )
        if lang in ("zh", "ja", "ko"):
            return renamed(scores, {"UTMOS": "utmos", "CER_Consistency": "cer_consistency"})
        if target_text is not None and not written_with_spaces(lang):
            scores["wer_consistency"] = _wer_between_spaces(corpus, scores)
        return renamed(scores, {"UTMOS": "utmos", "WER_Consistency": "wer_consistency"})


def _wer_between_spaces(corpus: Corpus, scores: dict[str, Any]) -> float:
    """The original gives a WER even for Thai, where what spaces part are phrases."""
    heard = scores["cer_consistency_transcript_per_item"]
    texts = Corpus({"predictions": heard, "references": corpus.columns["text"]})
    return score({"error_rate": True}, texts, lang="und", normalize="multimetriceval")["wer"]


def _utmos_weights(model_path: str | None) -> str | Path | None:
    """The path named a copy of SpeechMOS's code, which is not needed; weights in it are used."""
    if model_path is None or not Path(model_path).is_dir():
        return model_path
    return next(iter(sorted(Path(model_path).rglob("utmos22_strong*.pt*"))), None)


def _whisper_options(name: str) -> dict[str, Any]:
    """With openai-whisper installed, its decoding and its downloads are used, as before."""
    has_package = find_spec("whisper") is not None
    backend = "openai-whisper" if has_package else "auto"
    if "/" in name or Path(name).exists():
        return {"asr_model": name, "asr_backend": backend}
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    downloaded = cache / "whisper" / f"{hub_id(name).removeprefix('openai/whisper-')}.pt"
    model = downloaded if has_package and downloaded.is_file() else name
    return {"asr_model": model, "asr_backend": backend}
