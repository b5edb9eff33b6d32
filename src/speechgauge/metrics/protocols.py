"""The evaluations that papers use, each as the metrics and options that reproduce it.

docs/reference/protocols.md lists where each knowingly differs from its original.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from speechgauge.core.errors import OptionError
from speechgauge.core.options import Option, Options, choice
from speechgauge.core.scorer import Scorer
from speechgauge.models.devices import FLOAT32, means_cuda
from speechgauge.text.languages import CHINESE, UNKNOWN, written_with_spaces


class Difference(NamedTuple):
    """A way in which we cannot match the original. ``mark`` follows the name in a signature.

    It concerns the metrics that read ``option``. Replacing that ends it, unless it is ``lasting``.
    """

    mark: str
    option: str
    holds: Callable[[Options], bool]
    lasting: bool = False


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
    # For the languages that ``by_language`` lacks; None if it is not defined for them.
    otherwise: Options | None = None
    # Whether it has rules for English that other languages in the same script do not get.
    needs_language: bool = False
    english_only: tuple[str, ...] = ()
    # The original's, which few processors have. Asking for it modifies nothing.
    precision: str = FLOAT32
    differences: tuple[Difference, ...] = ()
    speaker_model_lacking: str = ""

    def preset(self, lang: str | None) -> dict[str, Any]:
        """``lang`` is None for a metric in which language plays no part."""
        if not lang:
            return dict(self.options)
        own = self.by_language.get(lang, self.otherwise)
        if own is None:
            raise OptionError(
                f"The protocol {self.name} is defined for {' and '.join(self.by_language)}, and "
                f"the language is {'not known' if lang == UNKNOWN else lang}. Set lang to one of "
                "those, or leave the protocol out."
            )
        if lang == UNKNOWN and self.needs_language:
            raise OptionError(
                f"The protocol {self.name} scores English and other languages differently, and "
                "the language is not known. Set lang."
            )
        return {**self.options, **own}


@dataclass(frozen=True)
class AppliedProtocol:
    """A protocol as one metric follows it, where the user has ``given`` these options.

    ``on_gpu`` is given where other processes do the scoring.
    """

    protocol: Protocol
    scorer: type[Scorer]
    given: Options
    on_gpu: bool | None

    def preset(self, lang: str | None) -> dict[str, Any]:
        preset = self.protocol.preset(lang)
        if self._is_in_float16({**preset, **self.given}):
            preset["precision"] = "float16"
        return preset

    def signed(self, scorer: Scorer, signature: Mapping[str, Any]) -> dict[str, Any]:
        """Its name, marked where it is inexact, and the options that the user changed."""
        protocol, options = self.protocol, scorer.options
        own = scorer.with_defaults(self.preset(options["lang"]))

        def is_kept(name: str) -> bool:
            # A model's short name, or the user's copy of its file, is still that model.
            model = str(signature.get(name)).partition("@")[0] if name.endswith("_model") else ""
            is_original = name == "precision" and options[name] == protocol.precision
            return is_original or own[name] in (options[name], model)

        # Keywords add scores, and change none of the protocol's.
        modified = [n for n in scorer.own_options if n != "keywords" and not is_kept(n)]
        marks = [
            difference.mark
            for difference in protocol.differences
            if difference.option in scorer.own_options
            and (difference.lasting or difference.option not in modified)
            and difference.holds(options)
        ]
        name = f"{protocol.name}~{','.join(marks)}" if marks else protocol.name
        return {"protocol": name, "modified": modified or None}

    def _is_in_float16(self, options: Options) -> bool:
        """The originals leave openai-whisper at its default, which is float16 on a GPU."""
        runs_it = (
            "asr_backend" in self.scorer.own_options
            and options.get("asr_backend") == "openai-whisper"
            and isinstance(options["asr_model"], str)
        )
        if runs_it and self.on_gpu is not None:
            return self.on_gpu
        return runs_it and means_cuda(options.get("device", "auto"))


def _by_character(*original: str) -> Difference:
    """The original counts words in all but these languages, even where no spaces mark them."""
    return Difference(
        "by-character",
        "alignment",
        lambda o: not written_with_spaces(o["lang"]) and o["lang"] not in original,
        lasting=True,
    )


_OPENCC = Difference("opencc", "normalize", lambda o: o["lang"] in CHINESE)
# Only the user's own function can bring the leaderboards' tables.
_NO_TABLES = Difference(
    "no-tables",
    "normalize",
    lambda o: o["lang"] == "en" and isinstance(o["normalize"], str),
    lasting=True,
)
_NO_DITHER = Difference("no-dither", "asr_model", lambda o: o["lang"] == "zh")
_NO_FALLBACK = Difference("no-fallback", "asr_model", lambda o: o["lang"] != "zh")

_WHISPER = "openai/whisper-large-v3"
_OPENAI_WHISPER = {"asr_model": _WHISPER, "asr_backend": "openai-whisper"}
_PARAFORMER = {"asr_model": "funasr/paraformer-zh"}
_UTMOS = {"utmos_model": "utmos22_strong"}
_ZERO_SHOT = {"average": "utterance", "speaker_model": "sim-o", "speaker_channel": "first"}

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
        differences=(_OPENCC, _NO_DITHER),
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
        differences=(
            _OPENCC,
            _NO_DITHER,
            _NO_FALLBACK,
            Difference("no-timestamps", "asr_model", lambda o: o["lang"] == "en"),
            Difference(
                FLOAT32, "asr_model", lambda o: o["lang"] == "en" and o["precision"] == FLOAT32
            ),
        ),
    ),
    Protocol(
        "cv3",
        "FunAudioLLM/CV3-Eval",
        "f3b7ed5",
        ("cer_consistency", "dnsmos"),
        "error_rate",
        {"normalize": "cv3", "average": "utterance", "dnsmos_windows": "upstream"},
        {"zh": _PARAFORMER},
        otherwise=_OPENAI_WHISPER,
        differences=(_OPENCC, _by_character("zh", "ja"), _NO_DITHER, _NO_FALLBACK),
        speaker_model_lacking="ERes2Net",
    ),
    Protocol(
        "open-asr",
        "huggingface/open_asr_leaderboard",
        "d1e99b2",
        (),
        "error_rate",
        {"normalize": "open-asr"},
        {"en": {"alignment": "compounds", "empty_references": "drop"}},
        otherwise={"alignment": "compounds+pairs", "empty_references": "drop-blank"},
        needs_language=True,
        differences=(_NO_TABLES, _by_character()),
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
            "utmos_seconds": 30,
            **_UTMOS,
        },
        {"en": {"alignment": "compounds+hyphens"}, **{lang: {} for lang in (*CHINESE, "ja", "ko")}},
        otherwise={"alignment": "compounds+hyphens+pairs"},
        needs_language=True,
        english_only=("utmos",),
        precision="bfloat16",
        differences=(
            _OPENCC,
            _NO_TABLES,
            _by_character("zh", "yue", "ja"),
            Difference(FLOAT32, "asr_model", lambda o: o["precision"] == FLOAT32),
        ),
    ),
    Protocol(
        "seamless",
        "facebookresearch/seamless_communication",
        "0541977",
        ("asr_bleu",),
        "cjk_bleu",
        {**_OPENAI_WHISPER, "normalize": "whisper", "tokenize": "13a"},
        {lang: {"tokenize": "char"} for lang in ("zh", "ja", "th", "lo", "my")},
        otherwise={},
    ),
)
PROTOCOLS = {protocol.name: protocol for protocol in _ALL}
PROTOCOL_OPTION = {
    "protocol": Option(None, choice(*PROTOCOLS), "score as the papers that use this script do")
}


def protocol_for(
    scorer: type[Scorer], options: Options, on_gpu: bool | None = None
) -> AppliedProtocol | None:
    """A metric that is no part of the protocol runs as it would without."""
    protocol = PROTOCOLS.get(options.get("protocol", ""))
    if protocol and scorer.name in (*protocol.metrics, protocol.text_metric):
        return AppliedProtocol(protocol, scorer, options, on_gpu)
    return None
