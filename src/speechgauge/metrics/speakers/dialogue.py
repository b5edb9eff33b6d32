"""Whether each line of a dialogue came out in the right voice, judged from its script."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from speechgauge.audio.cells import AUDIO, CLIPS
from speechgauge.audio.clip import Clip
from speechgauge.core.errors import BadItem, counted
from speechgauge.core.measurements import Floats, Row, Totals
from speechgauge.core.options import Option, number
from speechgauge.core.progress import part_of_step
from speechgauge.core.scorer import (
    SPEAKERS_PROMPTS,
    Fit,
    Input,
    Item,
    Key,
    Kind,
    Note,
    each_item,
    fit,
    ratio,
)
from speechgauge.metrics.recognition.cautions import caution_notes
from speechgauge.metrics.recognition.transcribed import RecognisingScorer
from speechgauge.metrics.speakers.hearing import WINDOW_SECONDS, hear
from speechgauge.metrics.speakers.placing import Place, units_in
from speechgauge.metrics.speakers.prompts import (
    check_prompt_samples,
    check_prompts,
    excerpt,
    prompts_of,
    read_prompt_text,
)
from speechgauge.metrics.speakers.speaker_edits import SpeakerEdits, rates_of
from speechgauge.metrics.voice.stretches import Excerpt, voices_in
from speechgauge.models.asr.backends import ASR_OPTIONS, get_recogniser
from speechgauge.models.asr.recogniser import Recogniser
from speechgauge.models.asr.word_times import Timed
from speechgauge.models.voice.speakers import SPEAKER_MODEL, get_speaker_encoder
from speechgauge.models.voice.speech_detection import SpeakerEncoder
from speechgauge.text.normalise.interface import Normaliser
from speechgauge.text.normalise.normalisers import NORMALIZE_OPTIONS, get_normaliser
from speechgauge.text.turns import SCRIPT, Turn, Turns

RIGHT, WRONG, MISSING, TOO_SHORT = "right", "wrong voice", "not spoken", "too short"
_LONGEST_MINUTES = 120
_COUNTS = {
    RIGHT: Key("dialogue_turns_right", "turns in the right voice", count=True),
    WRONG: Key("dialogue_turns_wrong_voice", "turns in another voice", count=True),
    MISSING: Key("dialogue_turns_not_spoken", "turns that were not spoken", count=True),
    TOO_SHORT: Key("dialogue_turns_too_short", "turns too short to judge", count=True),
}


class _Judged(NamedTuple):
    """``voice`` is the speaker whose prompt is nearest, and ``similarity`` to the right one's."""

    turn: Turn
    verdict: str
    place: Place | None = None
    voice: str | None = None
    similarity: float | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "speaker": self.turn.speaker,
            "words": self.turn.words,
            "verdict": self.verdict,
            "start": self.place and self.place.start,
            "end": self.place and self.place.end,
            "voice": self.voice,
            "similarity": self.similarity and round(self.similarity, 4),
        }


def _share(name: str, meaning: str, title: str) -> Key:
    return Key(name, meaning, "lower", title=title, unit="%")


class Dialogue(RecognisingScorer):
    name = "dialogue"
    summary = "Whether each line of a dialogue came out in the right voice."
    inputs = (
        Input("audio", AUDIO, ("predictions",)),
        Input("text", SCRIPT, ("references",)),
        Input("reference_audio", CLIPS),
        Input("prompt_text", Kind("prompt script", read_prompt_text), required=False),
    )
    keys = (
        Key(
            "dialogue_speaker_accuracy",
            "turns that are nearest to the right prompt",
            "higher",
            title="Speaker accuracy",
            unit="%",
        ),
        Key("dialogue_sim", "mean cosine of each turn with its prompt", "higher", title="Turn SIM"),
        Key(
            "dialogue_sim_worst",
            "mean cosine of each dialogue's least similar turn",
            "higher",
            title="Worst turn SIM",
        ),
        _share("dialogue_cpwer", "word errors, with each voice scored apart", "cpWER"),
        _share("dialogue_cpcer", "character errors, with each voice scored apart", "cpCER"),
        *_COUNTS.values(),
    )
    headlines = ("dialogue_speaker_accuracy", "dialogue_cpwer", "dialogue_sim", "dialogue_cpcer")
    lead = 4
    own_options = {
        **{name: own for name, own in ASR_OPTIONS.items() if name != "asr_first_seconds"},
        **SPEAKER_MODEL,
        **NORMALIZE_OPTIONS,
        "shortest_turn": Option(
            1.0, number(0.5), "the seconds of sound that a turn is judged from"
        ),
    }
    language_from = ("text",)

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(run={"audio", SPEAKERS_PROMPTS} <= columns)

    @cached_property
    def _recogniser(self) -> Recogniser:
        recogniser = get_recogniser({**self.options, "asr_first_seconds": None})
        recogniser.require_word_times()
        return recogniser

    @cached_property
    def _encoder(self) -> SpeakerEncoder:
        return get_speaker_encoder({**self.options, "speaker_seconds": None})

    @cached_property
    def _normaliser(self) -> Normaliser:
        chosen, fillers = self.options["normalize"], self.options["fillers"]
        usual = "added" if chosen == "standard" else None
        return get_normaliser(chosen, self.options["lang"], fillers or usual)

    def signature(self) -> Mapping[str, Any]:
        # The normaliser is asked first: if it is refused, no model has been downloaded.
        own = {"normalize": self._normaliser.signature()}
        models = {
            **self._recogniser.signature(),
            "listens": [*WINDOW_SECONDS],
            **self._encoder.signature(),
        }
        return {**models, **own, "shortest_turn": self.options["shortest_turn"]}

    def check(self, item: Item) -> None:
        if (minutes := item["audio"].header().duration / 60) > _LONGEST_MINUTES:
            limit = f"lasts {minutes:,.0f} minutes, over the limit of {_LONGEST_MINUTES}"
            raise BadItem(f"{self.columns['audio']} {item['audio'].problem(limit)}")
        check_prompts(item)

    def check_samples(self, item: Item) -> None:
        check_prompt_samples(item)

    def measure(self, items: Sequence[Item]) -> list[Row | BadItem]:
        def row(item: Item) -> Row:
            with part_of_step(1 / len(items)):
                return self.row(item)

        return each_item(items, row)

    def row(self, item: Item) -> Row:
        with part_of_step(0):
            prompts = self._prompt_voices(item)
        words, places = hear(self._recogniser, item["audio"], item["text"])
        judged = self._judged(item["audio"], item["text"], places, prompts)
        edits = SpeakerEdits(item["text"], _as_heard(judged, words), self._normaliser)
        row = edits.row(per_item=self.options["per_item"])
        verdicts = Counter(own.verdict for own in judged)
        similarities = [own.similarity for own in judged if own.similarity is not None]
        # One prompt is always the nearest.
        has_rivals = len(prompts) > 1
        asked = len(judged) - verdicts[TOO_SHORT]
        values = {
            **row.values,
            **{key.name: verdicts[verdict] for verdict, key in _COUNTS.items()},
            "accuracy": (verdicts[RIGHT], asked) if has_rivals else (0, 0),
            "similarity": (sum(similarities), len(similarities)),
            "worst": (min(similarities), 1) if similarities else (0, 0),
            "one_voice": int(not has_rivals),
        }
        details = {"turns": [own.to_json() for own in judged], **row.details}
        details.pop("speakers", None)
        return Row(values, {"transcript": _text_of(words), **details})

    def score(self, totals: Totals) -> dict[str, float]:
        scores = {
            "dialogue_speaker_accuracy": ratio(*totals["accuracy"]),
            "dialogue_sim": ratio(*totals["similarity"]),
            "dialogue_sim_worst": ratio(*totals["worst"]),
        }
        for rate in rates_of(self.options["lang"]):
            scores[f"dialogue_cp{rate}"] = ratio(*totals[f"cp{rate}"])
        return scores | {key.name: totals[key.name] for key in _COUNTS.values()}

    def promised_keys(self) -> list[str]:
        has_words = "wer" in rates_of(self.options["lang"])
        return [key.name for key in self.keys if has_words or key.name != "dialogue_cpwer"]

    def notes(self, totals: Totals) -> list[str | Note]:
        notes = caution_notes(self.options["lang"], totals)
        if totals["one_voice"]:
            alone = counted(totals["one_voice"], "item")
            text = f"The accuracy leaves out {alone} with one prompt, which is always the nearest."
            notes.append(Note(text, marked_by="one_voice"))
        return notes

    def _voices(self, excerpts: Sequence[Excerpt]) -> list[Floats | None]:
        voices = []
        for voice in voices_in(self._encoder, excerpts):
            if isinstance(voice, BadItem):
                raise voice
            voices.append(voice)
        return voices

    def _prompt_voices(self, item: Item) -> dict[str, Floats]:
        prompts = prompts_of(item, self._recogniser)
        found = {}
        for speaker, voice in zip(prompts, self._voices([*prompts.values()]), strict=True):
            if voice is None:
                raise BadItem(f"reference_audio has no speech in the prompt of {speaker}")
            found[speaker] = voice
        return found

    def _judged(
        self,
        clip: Clip,
        script: Turns,
        places: Sequence[Place | None],
        prompts: Mapping[str, Floats],
    ) -> list[_Judged]:
        least = self.options["shortest_turn"]
        long = {at: own for at, own in enumerate(places) if own and own.sounding >= least}
        excerpts = [excerpt(clip, [own]) for own in long.values()]
        voices = dict(zip(long, self._voices(excerpts), strict=True))
        judged = []
        for at, (turn, place) in enumerate(zip(script, places, strict=True)):
            if (voice := voices.get(at)) is not None:
                cosines = {n: float(np.clip(voice @ own, -1, 1)) for n, own in prompts.items()}
                nearest = max(cosines, key=cosines.__getitem__)
                verdict = RIGHT if nearest == turn.speaker else WRONG
                judged.append(_Judged(turn, verdict, place, nearest, cosines[turn.speaker]))
            elif at in voices:
                # The recogniser made up words where there is no speech.
                judged.append(_Judged(turn, MISSING))
            elif place or not units_in(turn.words or "", self.options["lang"]):
                # A recogniser may leave out a laugh or an "um" that is there.
                judged.append(_Judged(turn, TOO_SHORT, place))
            else:
                judged.append(_Judged(turn, MISSING))
        return judged


def _as_heard(judged: Sequence[_Judged], words: Sequence[Timed]) -> Turns:
    """Each turn's words in the voice that was heard or, if it was not judged, that was asked for.

    Words between two turns go with the earlier one.
    """
    starts = [(own.place.words.start, own.voice or own.turn.speaker) for own in judged if own.place]
    speakers = [speaker for _, speaker in starts] or [judged[0].turn.speaker]
    cuts = [0, *(start for start, _ in starts[1:]), len(words)]
    return Turns(
        Turn(speaker, _text_of(words[first:last]))
        for speaker, first, last in zip(speakers, cuts, cuts[1:], strict=False)
    )


def _text_of(words: Sequence[Timed]) -> str:
    return " ".join("".join(word.text for word in words).split())
