"""Options of the voice metrics."""

from speechgauge.core.options.spec import Option, list_of, number, string, string_map

_EVENTS = ["laughter", "coughing", "sighing", "breathing heavily", "throat clearing"]

VOICE_OPTIONS = {
    "utmos_model": Option(None, string, "a Hub id or a local path; else the SpeechMOS release"),
    "speaker_model": Option(
        "wavlm", string, "wavlm, resemblyzer, an x-vector model, or a Resemblyzer weights file"
    ),
    "emotion_model": Option(
        "emotion2vec/emotion2vec_plus_large", string, "an emotion2vec Hub id or local folder"
    ),
    "label_map": Option(None, string_map, "renames emotion labels, as in calm:neutral"),
    "event_model": Option("laion/clap-htsat-fused", string, "a CLAP Hub id or local folder"),
    "events": Option(_EVENTS, list_of(string), "the sounds to listen for, in English"),
    "event_threshold": Option(0.2, number(-1, 1), "the cosine over which an event is present"),
}
