"""The evaluators that compare one voice with another: speaker, emotion and events."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from speechgauge.compat.multimetric_eval._bridge import read_corpus, renamed, score
from speechgauge.core.errors import InputError, OptionError

_WAVLM = "microsoft/wavlm-base-plus-sv"
# The original's code looks here, although its manual gives the Hub id as the default.
_LOCAL_WAVLM = "./model/wavlm-base-plus-sv"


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
        options = {"event_model": self.clap_model_path, "device": self.device}
        return renamed(score({"para_event_f1": bool(names)}, corpus, **options), names)
