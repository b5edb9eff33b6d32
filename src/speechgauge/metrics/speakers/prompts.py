"""The voice that each speaker of a dialogue should have."""

from collections.abc import Sequence
from typing import Any

from speechgauge.audio.clip import Clip
from speechgauge.core.errors import BadItem, counted, some
from speechgauge.core.options import Options
from speechgauge.core.scorer import Item
from speechgauge.metrics.speakers.hearing import hear
from speechgauge.metrics.speakers.placing import Place
from speechgauge.metrics.voice.stretches import RATE, Excerpt
from speechgauge.models.asr.recogniser import Recogniser
from speechgauge.text.speaker_tags import tagged_turns
from speechgauge.text.turns import Turns, read_script

# A voice is not known from less.
_SHORTEST_SECONDS = 1.0


def check_prompts(item: Item) -> None:
    """Every speaker of the script has one, and no two have the same."""
    script, shared = item["text"], shared_script(item)
    known = shared.speakers if shared else list(_own_prompts(item))
    if not (lacking := [speaker for speaker in script.speakers if speaker not in known]):
        return
    if shared:
        raise BadItem(f"prompt_text has no turn of {some(lacking)}, who speaks in the text")
    raise BadItem(
        f"reference_audio has {counted(len(known), 'prompt')}, and none for {some(lacking)}. The "
        "first is for [S1], the second for [S2], and so on. One clip of all the voices needs its "
        "words with their tags, as prompt_text"
    )


def check_prompt_samples(item: Item) -> None:
    speakers: dict[str, str] = {}
    for speaker, clip in _own_prompts(item).items():
        facts = clip.facts()
        if facts.silent or facts.duration < _SHORTEST_SECONDS:
            fault = "is silent" if facts.silent else f"is shorter than {_SHORTEST_SECONDS:g} s"
            raise BadItem(f"reference_audio {clip.problem(fault)}")
        if (first := speakers.setdefault(facts.digest, speaker)) != speaker:
            raise BadItem(f"reference_audio has the same clip for {first} and {speaker}")


def shared_script(item: Item) -> Turns | None:
    """The turns of the prompt, if one clip holds several voices."""
    if len(item["reference_audio"]) > 1:
        return None
    turns = item.get("prompt_text")
    return turns if turns and len(turns.speakers) > 1 else None


def read_prompt_text(cell: Any, options: Options) -> Turns:
    """No turns for a text that has no tags: its clip then has one voice."""
    has_tags = isinstance(cell, str) and tagged_turns(cell)[1]
    return read_script(cell, options) if has_tags else Turns()


def prompts_of(item: Item, recogniser: Recogniser) -> dict[str, Excerpt]:
    if (script := shared_script(item)) is None:
        return {name: Excerpt(clip, [slice(None)]) for name, clip in _own_prompts(item).items()}
    [clip] = item["reference_audio"]
    places: dict[str, list[Place]] = {speaker: [] for speaker in script.speakers}
    for turn, own in zip(script, hear(recogniser, clip, script).places, strict=True):
        places[turn.speaker] += [own] if own else []
    for speaker, found in places.items():
        if sum(own.sounding for own in found) < _SHORTEST_SECONDS:
            little = f"has under {_SHORTEST_SECONDS:g} s in which the words of {speaker} were heard"
            raise BadItem(f"reference_audio {clip.problem(little)}. Give each speaker a prompt")
    return {speaker: excerpt(clip, found) for speaker, found in places.items()}


def excerpt(clip: Clip, places: Sequence[Place]) -> Excerpt:
    return Excerpt(clip, [slice(round(own.start * RATE), round(own.end * RATE)) for own in places])


def _own_prompts(item: Item) -> dict[str, Clip]:
    return {f"S{number}": clip for number, clip in enumerate(item["reference_audio"], 1) if clip}
