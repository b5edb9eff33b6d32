"""multimetriceval's evaluators of translations, speech quality, speakers, emotions and events."""

import os
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from speechgauge.compat.multimetric_eval._bridge import is_absent, read_corpus, renamed, score
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, OptionError, warn
from speechgauge.models.asr.backends import hub_id
from speechgauge.models.runtime import unload_models
from speechgauge.text.languages import language_code, written_with_spaces

_KEYS = {"sacreBLEU": "bleu", "chrF++": "chrf", "BLEURT": "bleurt", "COMET": "comet"}
_TOKENIZERS = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}

_WAVLM = "microsoft/wavlm-base-plus-sv"
# The original's code looks here, although its manual gives the Hub id as the default.
_LOCAL_WAVLM = "./model/wavlm-base-plus-sv"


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
        corpus = read_corpus(predictions=target_text, references=reference, sources=source)
        metrics = {
            "cjk_bleu": self.use_bleu,
            "cjk_chrf": self.use_chrf,
            "bleurt": self.use_bleurt,
            "comet": source is not None,
        }
        options = {"lang": lang, "tokenize": _TOKENIZERS.get(lang, "13a"), **self._models}
        scores = score(metrics, corpus, word_order=2, truncate=True, device=self.device, **options)
        return renamed(scores, _KEYS)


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
        corpus = read_corpus(audio=target_audio, text=target_text)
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


class SpeakerSimilarityEvaluator:
    """The cosine of speaker embeddings, from WavLM, Resemblyzer or both."""

    def __init__(
        self,
        model_type: str = "wavlm",
        device: str | None = None,
        wavlm_model_path: str = _WAVLM,
        resemblyzer_weights_path: str = "pretrained.pt",
    ) -> None:
        self.model_type = model_type.lower()
        self.device = device
        if wavlm_model_path == _WAVLM and Path(_LOCAL_WAVLM).is_dir():
            wavlm_model_path = _LOCAL_WAVLM
        if resemblyzer_weights_path == "pretrained.pt" and not Path("pretrained.pt").is_file():
            resemblyzer_weights_path = "resemblyzer"
        models = {"wavlm": wavlm_model_path, "resemblyzer": resemblyzer_weights_path}
        self._models = {kind: m for kind, m in models.items() if self.model_type in (kind, "both")}
        if not self._models:
            raise OptionError(f"model_type must be wavlm, resemblyzer or both, not {model_type!r}.")

    def evaluate(self, ref_wav_path: Any, synth_wav_path: Any) -> dict[str, float]:
        """The similarity of one pair."""
        return self.evaluate_batch([ref_wav_path], [synth_wav_path])["details"][0]["score"]

    def evaluate_batch(self, ref_wav_paths: Any, synth_wav_paths: Any) -> dict[str, Any]:
        """Each model's average, and every pair's scores under ``details``."""
        corpus = read_corpus(audio=synth_wav_paths, reference_audio=ref_wav_paths)
        pairs = zip(corpus.columns["reference_audio"], corpus.columns["audio"], strict=True)
        details = [{"ref": ref, "synth": synth, "score": {}} for ref, synth in pairs]
        results: dict[str, Any] = {"details": details}
        for kind, model in self._models.items():
            options = {"speaker_model": model, "device": self.device, "per_item": True}
            scores = score({"speaker_sim": True}, corpus, **options)
            results[f"average_{kind}_similarity"] = scores["speaker_sim"]
            for detail, cosine in zip(details, scores["speaker_sim_per_item"], strict=True):
                detail["score"][f"{kind}_similarity"] = cosine
        return results


class EmotionEvaluator:
    """Whether the source's emotion is kept, and whether the output has the labelled one."""

    DEFAULT_E2V_MODEL = "iic/emotion2vec_plus_large"

    def __init__(
        self,
        e2v_model_path: str | None = None,
        custom_label_map: Mapping[str, str] | None = None,
        device: str | None = None,
    ) -> None:
        self.e2v_model_path = e2v_model_path or self.DEFAULT_E2V_MODEL
        self.custom_label_map = dict(custom_label_map or {})
        self.device = device

    def evaluate_all(
        self,
        source_audio: Any = None,
        target_audio: Any = None,
        reference_labels: Any = None,
        verbose: bool = True,
    ) -> dict[str, float]:
        """``target_audio`` with ``source_audio``, ``reference_labels`` or both."""
        if target_audio is None and reference_labels is not None:
            source_audio, target_audio = None, source_audio
        if target_audio is None or (source_audio is None and reference_labels is None):
            raise InputError("Give target_audio, with source_audio or reference_labels.")
        scores = score(
            {"emotion2vec_sim": True},
            read_corpus(audio=target_audio, reference_audio=source_audio, labels=reference_labels),
            emotion_model=self.e2v_model_path,
            label_map=self.custom_label_map or None,
            device=self.device,
        )
        names = {
            "Emotion2Vec_Cosine_Similarity": "emotion2vec_sim",
            "Audio_Emotion_Accuracy": "emotion_accuracy",
        }
        return renamed(scores, names)


class ParalinguisticEvaluator:
    """Whether laughs, coughs and sighs are kept."""

    DEFAULT_CLAP_MODEL = "laion/clap-htsat-fused"

    def __init__(
        self,
        use_continuous_fidelity: bool = True,
        use_discrete_matching: bool = True,
        clap_model_path: str | None = None,
        device: str | None = None,
    ) -> None:
        self.use_continuous_fidelity = use_continuous_fidelity
        self.use_discrete_matching = use_discrete_matching
        self.clap_model_path = clap_model_path or self.DEFAULT_CLAP_MODEL
        self.device = device

    def evaluate_all(
        self, source_audio: Any, target_audio: Any, verbose: bool = True
    ) -> dict[str, float]:
        """Each input is a folder, a list of paths, or a file that lists them."""
        names = {}
        if self.use_continuous_fidelity:
            names["Paralinguistic_Fidelity_Cosine"] = "para_fidelity"
        if self.use_discrete_matching:
            names["Event_Retention_F1"] = "para_event_f1"
        corpus = read_corpus(audio=target_audio, reference_audio=source_audio)
        options = {
            "event_model": self.clap_model_path,
            "event_detector": "threshold",
            "device": self.device,
        }
        return renamed(score({"para_event_f1": bool(names)}, corpus, **options), names)
