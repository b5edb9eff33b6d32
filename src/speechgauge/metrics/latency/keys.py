"""The latency scores' names, meanings and units."""

from speechgauge.core.scorer import Key

_MEANINGS = {
    "yaal": "lag of the units written before the source ends",
    "al": "average lagging",
    "laal": "length-adaptive average lagging",
    "dal": "differentiable average lagging",
    "ap": "average proportion of the source read",
    "atd": "average token delay",
    "custom_atd": "token delay without the token's own length",
    "start_offset": "wait for the first output",
    "end_offset": "from the source's end to the output's",
    "discontinuity_sum": "length of the gaps in an utterance's playback",
    "discontinuity_count": "gaps in an utterance's playback",
    "start_offset_aligned": "wait for the end of the first spoken word",
    "atd_aligned": "token delay to the end of each spoken word",
    "custom_atd_aligned": "token delay to the start of each spoken word",
    "long_yaal": "LongYAAL, the main score of IWSLT 2026",
    "long_al": "al of the resegmented sentences",
    "long_laal": "laal of the resegmented sentences",
    "long_dal": "dal of the resegmented sentences",
    "long_ap": "ap of the resegmented sentences",
    "stream_laal": "StreamLAAL, the main score of IWSLT 2025",
    "rtf": "computation time over the source's duration",
}
_TITLES = {
    **{name: name.upper() for name in ("yaal", "al", "laal", "dal", "ap", "atd", "rtf")},
    **{f"long_{name}": f"Long{name.upper()}" for name in ("yaal", "al", "laal", "dal", "ap")},
    "stream_laal": "StreamLAAL",
    "start_offset": "StartOffset",
    "end_offset": "EndOffset",
}
SPEECH_HEADLINES = ("start_offset", "end_offset", "atd", "start_offset_aligned", "atd_aligned")
_UNITLESS = ("ap", "long_ap", "discontinuity_count", "rtf")


def _lag_key(name: str, meaning: str, *, aware: bool = False) -> Key:
    suffix, title_suffix = ("_ca", "-CA") if aware else ("", "")
    title = _TITLES[name] + title_suffix if name in _TITLES else ""
    unit = "" if name in _UNITLESS else "ms"
    # Now and then a system waits for a whole long source. A proportion has no such tail.
    tail = 0 if name.endswith("ap") else 12
    return Key(name + suffix, meaning, "lower", lag=True, title=title, unit=unit, tail=tail)


# Each is a mean over the outputs for which it is defined.
MEAN_KEYS = (
    *(_lag_key(name, meaning) for name, meaning in _MEANINGS.items()),
    *(
        _lag_key(name, f"{name} with computation" if name != "rtf" else "equal to rtf", aware=True)
        for name in _MEANINGS
    ),
)
LATENCY_KEYS = (
    *MEAN_KEYS,
    Key(
        "long_bleu",
        "BLEU of the resegmented output, from 0 to 100",
        "higher",
        title="BLEU",
        out_of=100,
    ),
    Key(
        "long_chrf",
        "chrF of the resegmented output, from 0 to 100",
        "higher",
        title="chrF",
        out_of=100,
    ),
    Key("latency_empty", "empty outputs, which are left out", count=True, out_of=1),
    Key("long_empty", "sentences that got no output", count=True),
)
