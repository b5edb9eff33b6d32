"""Options of speech recognition."""

from speechgauge.core.options.spec import Option, choice, string

_BACKENDS = ("auto", "ctranslate2", "faster-whisper", "transformers", "openai-whisper", "funasr")

ASR_OPTIONS = {
    "asr_model": Option(None, string, "a Hub id or a local path; else openai/whisper-large-v3"),
    "asr_backend": Option("auto", choice(*_BACKENDS), "the library that runs the recogniser"),
}
