"""The evaluations that papers use, each as the metrics and options that reproduce it.

docs/papers.md lists where each knowingly differs from its original.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from speechgauge.core.errors import OptionError
from speechgauge.core.options import Option, Options, choice
from speechgauge.core.scorer import Scorer


@dataclass(frozen=True)
class Protocol:
    """``source`` is a repository on GitHub, which was read at ``commit``."""

    name: str
    source: str
    commit: str
    # What it runs on speech, of which some only where all of it is English.
    metrics: tuple[str, ...]
    # What it runs on ready transcripts or translations.
    text_metric: str
    options: Options
    by_language: Mapping[str, Options] = field(default_factory=dict)
    english_only: tuple[str, ...] = ()
    # Whether it is defined for languages that ``by_language`` lacks.
    any_language: bool = False
    # The original's, which few processors have. Asking for it modifies nothing.
    precision: str = "float32"

    def covers(self, scorer: type[Scorer]) -> bool:
        return scorer.name in (*self.metrics, self.text_metric)

    def preset(self, lang: str | None) -> dict[str, Any]:
        """``lang`` is None for a metric in which language plays no part."""
        if lang and lang not in self.by_language and not self.any_language:
            raise OptionError(
                f"The protocol {self.name} is defined for {' and '.join(self.by_language)}, and "
                f"the language is {'not known' if lang == 'und' else lang}. Set lang to one of "
                "those, or leave the protocol out."
            )
        return {**self.options, **self.by_language.get(lang or "", {})}

    def signed(self, scorer: Scorer, signature: Mapping[str, Any]) -> dict[str, Any]:
        """Its name, and the options that the user changed. Their values are in ``signature``."""
        own = scorer.with_defaults(self.preset(scorer.options["lang"]))

        def is_kept(name: str) -> bool:
            # A model's short name, or the user's copy of its file, is still that model.
            model = str(signature.get(name)).partition("@")[0] if name.endswith("_model") else ""
            is_original = name == "precision" and scorer.options[name] == self.precision
            return is_original or own[name] in (scorer.options[name], model)

        # Keywords add scores, and change none of the protocol's.
        modified = [n for n in scorer.own_options if n != "keywords" and not is_kept(n)]
        return {"protocol": self.name, "modified": modified or None}


_WHISPER = "openai/whisper-large-v3"
_PARAFORMER = {"asr_model": "funasr/paraformer-zh"}
_UTMOS = {"utmos_model": "utmos22_strong"}
_ZERO_SHOT = {"average": "utterance", "speaker_model": "sim-o"}

_ALL = (
    Protocol(
        "seed-tts",
        "BytedanceSpeech/seed-tts-eval",
        "752f429",
        ("cer_consistency", "speaker_sim"),
        "error_rate",
        {"normalize": "seed-tts", **_ZERO_SHOT},
        {
            "en": {"asr_model": _WHISPER, "asr_backend": "transformers", "asr_first_seconds": 30.0},
            "zh": _PARAFORMER,
        },
    ),
    Protocol(
        "f5-tts",
        "SWivid/F5-TTS",
        "2ae2c9b",
        ("cer_consistency", "speaker_sim", "utmos"),
        "error_rate",
        {"normalize": "f5-tts", **_ZERO_SHOT, **_UTMOS},
        {
            "en": {"asr_model": _WHISPER, "asr_backend": "faster-whisper", "asr_beams": 5},
            "zh": _PARAFORMER,
        },
        precision="float16",
    ),
    Protocol(
        "open-tts",
        "huggingface/open-tts-leaderboard",
        "5b4c4c2",
        ("cer_consistency", "speaker_sim", "utmos"),
        "error_rate",
        {
            "asr_model": "Qwen/Qwen3-ASR-1.7B-hf",
            "asr_first_seconds": 30.0,
            "normalize": "open-tts",
            "speaker_model": "sim-o",
            "speaker_seconds": 30,
            **_UTMOS,
        },
        english_only=("utmos",),
        any_language=True,
        precision="bfloat16",
    ),
    Protocol(
        "seamless",
        "facebookresearch/seamless_communication",
        "0541977",
        ("asr_bleu",),
        "cjk_bleu",
        {
            "asr_model": _WHISPER,
            "asr_backend": "openai-whisper",
            "normalize": "whisper",
            "tokenize": "13a",
        },
        {lang: {"tokenize": "char"} for lang in ("zh", "ja", "th", "lo", "my")},
        any_language=True,
    ),
)
PROTOCOLS = {protocol.name: protocol for protocol in _ALL}
PROTOCOL_OPTION = {
    "protocol": Option(None, choice(*PROTOCOLS), "score as the papers that use this script do")
}


def protocol_for(scorer: type[Scorer], options: Options) -> Protocol | None:
    """A metric that is no part of the protocol runs as it would without."""
    protocol = PROTOCOLS.get(options.get("protocol", ""))
    return protocol if protocol and protocol.covers(scorer) else None
