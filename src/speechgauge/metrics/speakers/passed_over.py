"""Placing a short turn that the recogniser passed over or misheard, by the sound in its place."""

from collections.abc import Sequence
from itertools import groupby

from speechgauge.metrics.speakers.placing import Place, Sound, Units, units_in
from speechgauge.models.asr.word_times import Timed

# A longer turn counts as spoken only if some of its words were heard.
_MOST_UNITS = 8
# An ordinary pace, for a letter and for a Chinese, Japanese or Korean character.
_SECONDS_A_LETTER, _SECONDS_A_CHARACTER = 0.065, 0.2
_FIRST_CJK = "\u2e80"
_LEAST_SECONDS = 0.3


def with_passed_over(
    turns: Sequence[Units],
    placed: Sequence[Place | None],
    words: Sequence[Timed],
    sound: Sound,
    lang: str,
) -> list[Place | None]:
    """Such a turn gets what lies between its neighbours, if that lasts half as long as it would."""
    places = list(placed)
    spoken = [at for at, units in enumerate(turns) if units]
    for is_placed, run in groupby(range(len(spoken)), lambda n: bool(placed[spoken[n]])):
        numbers = list(run)
        lacking = [spoken[n] for n in numbers]
        if is_placed or any(len(turns[at]) > _MOST_UNITS for at in lacking) or not any(placed):
            continue
        earlier = spoken[numbers[0] - 1] if numbers[0] else None
        later = spoken[numbers[-1] + 1] if numbers[-1] + 1 < len(spoken) else None
        before, after = (None if at is None else places[at] for at in (earlier, later))
        slot = _between(before, after, words, sound, lang)
        if slot.sounding < max(_LEAST_SECONDS, sum(_seconds(turns[at]) for at in lacking) / 2):
            continue
        for at in lacking:
            # Where one of several ends is not known, so none of them is judged.
            places[at] = slot._replace(sounding=0) if lacking[1:] else slot
        if earlier is not None and before:
            places[earlier] = sound.place(before.words, before.start, min(before.end, slot.start))
        if later is not None and after:
            places[later] = sound.place(after.words, max(after.start, slot.end), after.end)
    return places


def _between(
    before: Place | None, after: Place | None, words: Sequence[Timed], sound: Sound, lang: str
) -> Place:
    """A recogniser stretches the word next to what it passes over, so that word is cut to size."""

    def longest(word: Timed) -> float:
        return 0.15 + 1.2 * _seconds(units_in(word.text, lang))

    first, last = before.words.stop if before else 0, after.words.start if after else len(words)
    start, end = 0.0, sound.seconds
    if before:
        word = words[first - 1]
        start = word.start + longest(word)
    if after:
        word = words[last]
        end = max(word.start, word.end - longest(word))
    return sound.place(range(first, last), start, end)


def _seconds(units: Units) -> float:
    return sum(
        _SECONDS_A_LETTER if c < _FIRST_CJK else _SECONDS_A_CHARACTER for c in "".join(units)
    )
